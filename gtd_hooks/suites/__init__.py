"""What we know of test runners: how to start them, which files steer them, and how to read their output."""

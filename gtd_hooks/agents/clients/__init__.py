"""What we know of each coding agent: how to start it, how to read its output, and its own hooks."""

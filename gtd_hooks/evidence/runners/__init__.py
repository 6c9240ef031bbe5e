"""Reading a result for each test from the user's unchanged command, with one reader for each runner."""

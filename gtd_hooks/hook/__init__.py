"""The three git hooks."""

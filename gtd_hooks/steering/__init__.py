"""Steering files: the plan (qa) and the review. One parser each serves the hooks, the CLI and the editor."""

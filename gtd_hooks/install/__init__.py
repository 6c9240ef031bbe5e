"""Getting the hooks into a repository, and finding out whether they would fire."""

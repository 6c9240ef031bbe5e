"""The language server: steering files and the config, in the user's own editor."""

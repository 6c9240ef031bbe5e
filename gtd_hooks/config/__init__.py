"""Finding, parsing, validating and caching the config."""

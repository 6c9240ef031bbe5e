"""Templates: checking them at load, and rendering them against a repository."""

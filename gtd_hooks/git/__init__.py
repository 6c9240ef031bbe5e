"""The only place that runs git or opens a repository."""

"""Signing commits, and verifying that each commit of a range is signed."""

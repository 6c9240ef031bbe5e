"""Turning a finished cycle into one commit."""

"""Replaying past commits, and verifying them."""

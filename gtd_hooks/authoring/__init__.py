"""Tools for those who write their own workflows."""

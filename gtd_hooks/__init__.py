"""Git hooks that referee turns between people, coding agents and checks."""

__version__ = "0.5.0"

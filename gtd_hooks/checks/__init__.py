"""Running a check or a script, and keeping its output."""

"""The state machine and its judge. Pure: no I/O, and no import of our other packages."""

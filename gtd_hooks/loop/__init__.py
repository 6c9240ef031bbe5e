"""`gtd-loop`, and the commands around it: `start`, `list` and `skill`."""

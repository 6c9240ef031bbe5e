"""All that writes by command: turns, checks, the squash and the ways out."""

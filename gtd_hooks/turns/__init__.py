"""Taking turns by command: a step, a check's verdict, the start of a cycle, and the ways out."""

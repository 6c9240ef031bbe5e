"""What a project is: its test command, its recipes, and the files that set its tests up."""

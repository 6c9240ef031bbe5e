"""`gtd-loop`: running agents and checks until it is a person's turn."""

"""`make bench`: what a commit costs, against the floor of starting Python three times."""

"""Making commits: the three hooks, the commands that step, the squash, and the ways back."""

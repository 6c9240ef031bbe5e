"""Reading and proving what happened: verify, log, handoff, stats and report."""

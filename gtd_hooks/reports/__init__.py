"""Showing cycles to people: status, list, log, handoff, stats and report."""

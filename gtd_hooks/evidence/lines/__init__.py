"""Which changed lines the tests hold: those that no test runs, that look like a cheat, or that can go."""

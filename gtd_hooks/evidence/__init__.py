"""What a green check proves: the new tests on the old code, and the old tests on the new code."""

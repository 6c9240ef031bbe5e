"""All that a person is shown at their turn."""

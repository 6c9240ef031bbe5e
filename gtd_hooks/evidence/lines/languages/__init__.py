"""What a statement is in each language, and how to mark it. `language.py` has what they share."""

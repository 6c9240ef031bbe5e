"""The private copy in which tests run. `copy.py` puts the other files here together."""

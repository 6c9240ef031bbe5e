"""The state machine. Pure: no I/O, and no import of our other packages.

Every commit loads these modules three times, so they use plain classes and string methods.
Importing `dataclasses`, `typing` or `re` would cost more than all the work that they do.
"""

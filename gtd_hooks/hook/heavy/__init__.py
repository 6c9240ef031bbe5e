"""The modules of this package that an ordinary commit does not load. They may import anything."""

"""The command line: one small file for each command, which parses, calls and prints."""

import gc

# Before any import: collecting garbage among fresh modules would be a twentieth of a short command.
gc.set_threshold(100_000)

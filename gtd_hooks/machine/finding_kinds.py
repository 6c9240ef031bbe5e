"""The kinds of finding that a check's `evidence` and `gtd evidence --fail-on` can name."""

LOST, BROKEN, DODGED, UNPROVEN = STRICT_KINDS = ("lost", "broken", "dodged", "unproven")
UNRUN, UNDECIDED, SUSPECT, UNHELD = "unrun", "undecided", "suspect", "unheld"
KINDS = (*STRICT_KINDS, UNRUN, UNDECIDED, SUSPECT, UNHELD)

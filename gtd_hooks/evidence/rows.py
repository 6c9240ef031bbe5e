"""The evidence as a person reads it: a few rows, each with a label."""

from gtd_hooks.support.terminal import inline

TESTS, PROVES, LOOK_AT, ALSO = "Tests", "Proves", "Look at", "Also"
Row = tuple[str, str]


def as_text(rows: list[Row]) -> str:
    return "\n".join(f"  {inline(label):<9} {inline(text)}" for label, text in rows)

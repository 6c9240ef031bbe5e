"""The evidence as a person reads it: a few rows, each with a label."""

import re

from gtd_hooks.support.terminal import inline

TESTS, PROVES, LOOK_AT, EDITED, ALSO = "Tests", "Proves", "Look at", "Edited", "Also"
# A row with such a label is a line of the test that the row above it names.
TAKEN_OUT, GAINED = _OF_AN_EDIT = "-", "+"
Row = tuple[str, str]


def as_text(rows: list[Row]) -> str:
    """A label stands once, before the first of its rows."""
    lines, above = list[str](), ""
    for label, text in rows:
        if label in _OF_AN_EDIT:
            lines.append(f"{'':13} {label} {inline(text)}")
        else:
            lines.append(f"  {inline(label if label != above else ''):<9} {inline(text)}")
            above = label
    return "\n".join(lines)


def as_markdown(rows: list[Row]) -> str:
    """Each text is a code span, in which a test's name makes no markup, link or mention."""
    return "\n".join(
        f"  - {_span(f'{label} {text}')}" if label in _OF_AN_EDIT else f"- **{label}:** {_span(text)}"
        for label, text in rows
    )


def _span(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {inline(text)} {ticks}"

"""The evidence as a person reads it: a few rows, each with a label."""

import re

from gtd_hooks.support.terminal import inline

TESTS, PROVES, LOOK_AT, ALSO = "Tests", "Proves", "Look at", "Also"
Row = tuple[str, str]


def as_text(rows: list[Row]) -> str:
    """A label stands once, before the first of its rows."""
    labels = [
        label if label != above else ""
        for (label, _), (above, _) in zip(rows, [("", ""), *rows], strict=False)
    ]
    return "\n".join(
        f"  {inline(label):<9} {inline(row[1])}" for label, row in zip(labels, rows, strict=True)
    )


def as_markdown(rows: list[Row]) -> str:
    """Each text is a code span, in which a test's name makes no markup, link or mention."""
    items = []
    for label, text in rows:
        ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
        items.append(f"- **{label}:** {ticks} {inline(text)} {ticks}")
    return "\n".join(items)

"""What a forge or a CI service acts on in a commit message, and how to keep such words mere text."""

import re

_CLOSES = r"\b(?:clos|fix|resolv|implement|reopen)(?:e|s|es|ed|ing)?"
_REWRITES = [
    # [skip ci], [ci skip], [no ci], [skip actions], and the same for other services.
    (r"\[( ?(?:skip[ _-][\w -]{1,30}|[\w -]{1,30}[ _-]skip|no[ _-]ci) ?)\]", r"(\1)"),
    (r"\*\*\*(NO_CI)\*\*\*", r"\1"),
    (r"\b((?:skip|request)-checks):", r"\1 :"),
    # Issues and merge requests: #12, owner/project#12, !12 and GH-12. And mentions, which notify people.
    (r"#(?=\d)|(?<![^\s(])!(?=\d)|\bGH-(?=\d)|(?<![\w\]/:])@(?=\w)", r"\g<0> "),
    # A closing word before a link, or before a tracker's key such as PROJ-12.
    (rf"({_CLOSES}:?\s+(?:issues?\s+)?)(https?://\S+|(?-i:[A-Z][A-Z0-9_]+)-\d+)", r"\1<\2>"),
]


def inert(text: str) -> str:
    """`fixes #12 [skip ci]` becomes `fixes # 12 (skip ci)`. Quotation marks would not stop them."""
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text

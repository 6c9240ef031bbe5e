"""Cutting a prompt down to what a client lets a hook say."""

from __future__ import annotations

import re
from pathlib import Path

from gtd_hooks.git.process import encode
from gtd_hooks.git.repo import Repo
from gtd_hooks.suites.excerpt import excerpt
from gtd_hooks.templates.clip import clip

_OUTPUT = "## Output\n"


def fitted(repo: Repo, prompt: str, most_bytes: int | None) -> str:
    """Short sections stay whole, so the instructions and what people said outlast a long report."""
    if most_bytes is None or len(encode(prompt)) <= most_bytes:
        return prompt
    whole = Path(repo.own_file("prompt.md"))
    whole.write_bytes(encode(prompt))
    notice = f"This prompt is shortened. Read all of it in the file {whole}\n\n"
    sections, size = re.split(r"(?m)^(?=##? )", prompt), most_bytes
    while size > 200:
        text = notice + "".join(_shortened(section, size) for section in sections)
        if len(encode(text)) <= most_bytes:
            return text
        size = size * 9 // 10
    # A character takes four bytes at most.
    return notice + clip(prompt, most_bytes // 5)


def _shortened(section: str, size: int) -> str:
    if len(section) <= size:
        return section
    if not section.startswith(_OUTPUT):
        return clip(section, size).rstrip("\n") + "\n\n"
    # A check's output: the lines around each failure matter most.
    lines = excerpt((line.removeprefix("    ") for line in section.removeprefix(_OUTPUT).split("\n")), size)
    return _OUTPUT + "".join(f"    {line}".rstrip() + "\n" for line in lines)

"""Quoting long text: cutting it to a budget with a visible mark, and fencing it."""

import re

_FILE_START = "diff --git "


def clip(text: str, size: int) -> str:
    """About `size` characters of `text`. A diff keeps whole files; other text keeps its start and its end."""
    size = max(size, 0)
    if len(text) <= size:
        return text
    return _clip_diff(text, size) if text.startswith(_FILE_START) else _clip_middle(text, size)


def _clip_middle(text: str, size: int) -> str:
    # The end of a test run's output matters as much as its start.
    head, tail = text[: size // 2], text[len(text) - size // 2 :]
    if "\n" in head[len(head) // 2 :]:
        head = head[: head.rindex("\n")]
    if "\n" in tail[: len(tail) // 2]:
        tail = tail[tail.index("\n") + 1 :]
    return f"{head}\n[... {len(text) - len(head) - len(tail):,} characters clipped ...]\n{tail}"


def _clip_diff(diff: str, size: int) -> str:
    files = [
        f"{_FILE_START}{file}\n" for file in f"\n{diff}".removesuffix("\n").split(f"\n{_FILE_START}")[1:]
    ]
    room = size
    kept, left_out = [], []
    for file in files:
        if len(file) <= room:
            kept.append(file)
            room -= len(file)
        else:
            left_out.append(file)
    if not kept:
        # Part of one file says more than none of it.
        start = files[0][:size]
        kept.append(start[: start.rfind("\n") + 1])
    names = ", ".join(file.partition("\n")[0].rpartition(" b/")[2] for file in left_out)
    most = max(size // 10, 80)
    listed = names if len(names) <= most else names[:most] + "..."
    return "".join(kept) + f"[... clipped {len(left_out):,} of {len(files):,} files: {listed}]\n"


def fenced(text: str, language: str = "") -> str:
    """As a Markdown code block, which nothing in `text` can end."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"

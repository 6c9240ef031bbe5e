"""The one way in which a change is shown to a person who is to approve it. Nothing in it can hide."""

import sys
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import click

from gtd_hooks.git.changes import READABLE_PATHS
from gtd_hooks.git.diffs import pathspecs, without_attributes
from gtd_hooks.git.editor import page
from gtd_hooks.git.process import Process, Result, decode
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import harmless, has_colour, say

_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--ignore-submodules=none")
_COLOURS = {"commit ": "yellow", "diff --git ": "yellow", "@@": "cyan", "+": "green", "-": "red"}
# Fillers and variation selectors count as letters or marks, and show as nothing. FE0F makes an emoji.
_BLANK = {0x115F, 0x1160, 0x2800, 0x3164, 0xFFA0, 0x034F, *range(0xFE00, 0xFE0F), *range(0xE0100, 0xE01F0)}
_UNSEEN = ("Cf", "Zl", "Zp", "Zs")
_MOST_BYTES_IN_A_TEXT = 1 << 20


class Patch(NamedTuple):
    """`unshown` are the binary files. `status` is git's, as for --exit-code."""

    text: str
    unshown: list[str]
    status: int


def readable_patch(
    repo: Repo,
    old: str,
    new: str,
    options: Sequence[str] = (),
    paths: Sequence[str] = (),
    left_out: Sequence[str] = (),
) -> Patch:
    """`options` are those of `git diff`."""
    with without_attributes(repo) as (here, environment):

        def diff(options: Sequence[str], chosen: Sequence[str]) -> Result:
            command = [*READABLE_PATHS, "diff", *options, *_PLAIN, old, new, *chosen]
            result = Process(here, command, environment).finish(check=False)
            if result.status > 1:
                raise GtdError(decode(result.stderr).partition("\n")[0])
            return result

        rows = diff(["--numstat", "--no-renames", "-z"], pathspecs(paths, left_out)).fields
        binary = [row.removeprefix("-\t-\t") for row in rows if row.startswith("-\t-\t")]
        # One zero byte makes git call a script binary, and the script still runs.
        texts = [path for path in binary if any(_is_text(repo, side, path) for side in (old, new))]
        shown = diff(options, pathspecs(paths, left_out))
        text = decode(shown.stdout)
        if texts and "\nBinary files " in text:
            text += decode(diff(["--text"], ["--", *(f":(top,literal){path}" for path in texts)]).stdout)
    return Patch(text, [path for path in binary if path not in texts], shown.status)


def show_patch(repo: Repo, text: str, *, may_page: bool = True) -> None:
    text = visible(text).removesuffix("\n")
    if may_page and sys.stdout.isatty():
        page(repo, "\n".join(map(_coloured, text.split("\n"))) + "\n" if has_colour() else f"{text}\n")
    elif text:
        say(text)


def visible(text: str) -> str:
    """With each control and each invisible character spelled out. A change of line endings must show too."""
    hidden = (c for c in set(text) if ord(c) in _BLANK or (c > "~" and unicodedata.category(c) in _UNSEEN))
    return harmless(text.replace("\r", "^M").translate({ord(c): f"<U+{ord(c):04X}>" for c in hidden}))


def _is_text(repo: Repo, tree: str, path: str) -> bool:
    info = repo.objects.blob_info(tree, path)
    is_small = info is not None and info.size < _MOST_BYTES_IN_A_TEXT
    return bool(info and is_small and "\ufffd" not in repo.objects.read(info.oid).decode(errors="replace"))


def _coloured(line: str) -> str:
    colour = next((colour for start, colour in _COLOURS.items() if line.startswith(start)), None)
    return click.style(line, fg=colour) if colour else line

"""Recognising our native hook scripts, wherever another tool has put them and whatever was added to them."""

import glob
import os
import re
from dataclasses import dataclass

from gtd_hooks.support.text import read_text

HELPER = "gtd-hooks.sh"
KEPT_SUFFIX = ".before-gtd"
# Where pre-commit moves a hook that it finds in its way. It goes on running it.
LEGACY_SUFFIX = ".legacy"
# The first line of a shell script, with a space added. The helper script gives this to `grep -E`.
SHELL_SCRIPT = r"^#! ?([^ ]*/)?(env +(-[^ ]+ +)*)?(sh|ash|bash|dash|ksh|zsh) "

_MARK = re.compile(r"^# Installed by gtd-hooks", re.MULTILINE)
_LAST_LINE = re.compile(r"^# Lines that you add .*(\n|\Z)", re.MULTILINE)
# How many lines we write, from the mark on.
_LINES = 5


@dataclass(frozen=True)
class HookScript:
    """`above` and `below` were added around our lines. `is_intact` says that those are whole."""

    above: str
    below: str
    is_intact: bool


def is_shell_script(text: str) -> bool:
    """Git runs a script that names no interpreter with the shell."""
    return not text.startswith("#!") or re.match(SHELL_SCRIPT, text.partition("\n")[0] + " ") is not None


def is_ours(path: str) -> bool:
    return _MARK.search(read_text(path)) is not None


def parse_script(path: str) -> HookScript:
    text = read_text(path)
    mark = _MARK.search(text)
    assert mark
    last = _LAST_LINE.search(text, mark.end())
    if last is None:
        return HookScript("", "", is_intact=False)
    lines = len(text[mark.start() : last.end()].splitlines())
    above = text[: mark.start()].partition("\n")[2]
    return HookScript(above, text[last.end() :], lines == _LINES)


def moved_copies(hook: str) -> list[str]:
    """Our script for `hook`, where another tool has renamed it or moved it into a directory."""
    directory, stage = map(glob.escape, os.path.split(hook))
    patterns = (f"{directory}/*{stage}*", f"{directory}/{stage}*/*", f"{directory}/*/{stage}*")
    found = sorted({path for pattern in patterns for path in glob.glob(pattern)} - {hook})
    runs_stage = re.compile(rf"_hooks? {stage}\b")
    return [p for p in found if os.access(p, os.X_OK) and is_ours(p) and runs_stage.search(read_text(p))]


def seems_to_call(text: str, hook: str, copy: str) -> bool:
    """Whether the script `text` names the place to which our script for `hook` was moved."""
    directory, stage = os.path.split(hook)
    return os.path.relpath(copy, directory).partition("/")[0].replace(stage, "") in text


def native_target(script: str) -> list[str]:
    """The Python and the launcher that a native hook starts."""
    helper = read_text(os.path.join(os.path.dirname(script), HELPER))
    quoted = re.findall(r"""^gtd_(?:python|launcher)='((?:[^']|'"'"')*)'$""", helper, re.MULTILINE)
    return [value.replace("'\"'\"'", "'") for value in quoted]

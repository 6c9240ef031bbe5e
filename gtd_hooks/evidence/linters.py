"""Taking the linters out of a `test` script, so that the runs on old code need not repeat them.

Silencing them from outside can turn a failing test green, so the config keeps them apart instead.
"""

import re
from collections.abc import Callable

from gtd_hooks.evidence.recipes import NODE_TOOLS, package_json

_LINTER = re.compile(
    r"(eslint|prettier|biome|oxlint|oxfmt|xo|(semi)?standard|stylelint|tslint|jshint|knip|dprint)( .*)?"
    r"|(vue-)?tsc( .*)? --noEmit( .*)?"
)
_MENDS_FILES = re.compile(r" (--fix|--write|--apply|-w|fmt)\b")
_SCRIPT = re.compile(rf"(?:{'|'.join(NODE_TOOLS)})(?: run)? ([\w:.-]+)")
_SHELL_SYNTAX = re.compile(r"[;|&$`()<>\n]|^\w+=|^cd ")
# How each tool starts a program that the project has installed, without downloading one.
_STARTERS = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
_DEEPEST = 5


def linters_apart(command: str, read: Callable[[str], str]) -> tuple[str, str]:
    """The linters with which `command` begins, and the rest. Unless its script is plain, there are none."""
    scripts, named = package_json(read("package.json"))["scripts"], _SCRIPT.fullmatch(command)
    steps = _steps_of(named[1], scripts) if named else []
    count = next((number for number, step in enumerate(steps) if not _only_lints(step, scripts)), 0)
    if not count:
        return "", command
    starter = _STARTERS[command.split()[0]]
    started = [
        step if step.split()[0] in ("node", "npx", *NODE_TOOLS) else f"{starter} {step}" for step in steps
    ]
    return " && ".join(started[:count]), " && ".join(started[count:])


def _steps_of(name: str, scripts: dict[str, str]) -> list[str]:
    """There are none unless the script is a row of simple commands, joined by &&."""
    texts = [scripts[key] for key in (f"pre{name}", name, f"post{name}") if key in scripts]
    steps = [step.strip() for text in texts for step in text.split("&&")]
    return steps if all(step and not _SHELL_SYNTAX.search(step) for step in steps) else []


def _only_lints(step: str, scripts: dict[str, str], depth: int = 0) -> bool:
    named = _SCRIPT.fullmatch(step)
    if named and named[1] in scripts:
        inner = _steps_of(named[1], scripts) if depth < _DEEPEST else []
        return bool(inner) and all(_only_lints(one, scripts, depth + 1) for one in inner)
    return bool(_LINTER.fullmatch(step)) and not _MENDS_FILES.search(step)

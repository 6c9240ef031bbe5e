"""Test commands that never end, or that leave tests out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from gtd_hooks.suites.recipes import spelled_out

_WATCHING = re.compile(
    r"(?<![\w-])(--watch(All)?(?![\w-]|[= ]false)|--looponfail|--continuous|nodemon|ptw|watchexec"
    r"|pytest-watch(er)?|(vitest|cargo)\s+(watch|dev)\b|(mocha|vitest|ava|tsc)\b[^;&|\n]*\s-w\b)"
)
_PART_OF_A_WORKSPACE = re.compile(r"\bcargo\s+test\b(?![^;&|\n]*\s(--workspace|--all|-p|--package)(?![\w-]))")


def pitfalls(command: str, read: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Each problem, with its fix."""
    whole = "\n".join(spelled_out(command, read))
    if watching := _WATCHING.search(whole):
        yield (
            f"`{command}` watches for changes ({watching.group()}), so a check would never end",
            "Give the check a command that runs the tests once.",
        )
    if _PART_OF_A_WORKSPACE.search(whole) and {"[workspace]", "[package]"} <= set(read("Cargo.toml").split()):
        yield f"`{command}` skips the members of this workspace", "Use: cargo test --workspace"

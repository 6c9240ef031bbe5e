"""Working out a project's test command from its files."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from gtd_hooks.config.faults import FaultFound
from gtd_hooks.config.sources import Sources
from gtd_hooks.git.heavy.revisions import paths_in
from gtd_hooks.git.repo import Repo
from gtd_hooks.support.text import decode_text


@dataclass(frozen=True)
class TestCommand:
    """`litter` is what the command usually leaves in the work tree, as gitignore lines."""

    command: str
    litter: tuple[str, ...] = ()


PYTEST = TestCommand("python3 -m pytest", ("__pycache__/",))
NPM = TestCommand("npm test", ("node_modules/",))
CARGO = TestCommand("cargo test", ("target/",))
GO = TestCommand("go test ./...")
MAKE = TestCommand("make test")

_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_PYTHON_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")


def detect_test_command(repo: Repo, commit: str | None) -> TestCommand | None:
    """Judged by `commit` first, so that files written during a cycle cannot swap the command."""
    if commit:
        sources = Sources(repo.root, repo.objects, commit)
        if found := _detect(paths_in(repo, commit), lambda path: _read(sources, path)):
            return found
    return _detect(paths_in(repo, None), lambda path: _read(Sources(repo.root), path))


def litter_of(command: str) -> tuple[str, ...]:
    words = {"pytest": PYTEST, "unittest": PYTEST, "npm": NPM, "cargo": CARGO}
    return tuple(
        dict.fromkeys(line for word in command.split() if word in words for line in words[word].litter)
    )


def _detect(paths: list[str], read: Callable[[str], str]) -> TestCommand | None:
    present = set(paths)

    def text(*names: str) -> str:
        return "\n".join(read(name) for name in names if name in present)

    if "pytest.ini" in present or "pytest" in text(*_PYTHON_SETTINGS):
        return PYTEST
    if _has_test_script(text("package.json")):
        return NPM
    if "Cargo.toml" in present:
        return CARGO
    if "go.mod" in present:
        return GO
    if re.search(r"^test\s*:(?!=)", text("GNUmakefile", "makefile", "Makefile"), re.MULTILINE):
        return MAKE
    return PYTEST if any(map(_PYTHON_TEST_FILE.search, paths)) else None


def _has_test_script(package_json: str) -> bool:
    try:
        # `npm init` writes a script that only says this.
        return "no test specified" not in json.loads(package_json)["scripts"]["test"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def _read(sources: Sources, path: str) -> str:
    try:
        return decode_text(sources.read(os.path.join(sources.root, path)) or b"", "replace")
    except FaultFound:
        return ""

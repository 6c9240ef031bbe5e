"""Sorting what has changed into code, and tests with their set-up."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from gtd_hooks.evidence import rust_tests
from gtd_hooks.evidence.lines.sources import parsed, source_in
from gtd_hooks.evidence.results import Test
from gtd_hooks.evidence.suite import Suite
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import paths_in
from gtd_hooks.project.recipes import reader_of, spelled_out
from gtd_hooks.project.set_up import SetUp, changes_set_up, needs_no_proof

_IMPORT = re.compile(r"\b(?:from|import|require)\b.*")


class Mix(NamedTuple):
    """A file with one version's code and the other's tests. None if that version lacks the file."""

    with_old_code: bytes | None
    with_old_tests: bytes | None


@dataclass(frozen=True)
class Sides:
    """A file in `mixes` has changes of both kinds, and is in both lists."""

    code: list[str]
    tests: list[str]
    # The test files that may read otherwise in the other version. None stands for all.
    reached: Collection[str] | None
    added: Collection[str] = ()
    removed: Collection[str] = ()
    mixes: Mapping[str, Mix] = field(default_factory=dict)
    # Files in which only comments or layout have changed.
    unaltered: Collection[str] = ()
    # A project's first tests may come with its first test command.
    had_tests: bool = True

    @property
    def to_prove(self) -> list[str]:
        return [path for path in self.code if path not in self.unaltered and not needs_no_proof(path)]

    @property
    def changes_old_tests(self) -> bool:
        return self.had_tests and (self.reached is None or any(p not in self.added for p in self.tests))

    def reaches(self, test: Test) -> bool:
        return self.reached is None or test.file in self.reached

    def can_take_apart(self, inline: Test) -> bool:
        """Whether a test in a source file is one of Rust's unit tests."""
        return inline.file.endswith(".rs") or "::bin/" in inline.file


def sides_of(
    repo: Repo, trees: tuple[str, str], suite: Suite, command: str, reported: set[str], sources: set[str]
) -> Sides:
    """`command` runs the tests. It has found some in the test files `reported`, and in the `sources`."""
    old, new = (reader_of(repo, tree) for tree in trees)
    set_up = SetUp(text for read in (old, new) for text in spelled_out(command, read))
    statuses = {change.path: change.status for change in changes_between(repo, *trees)}

    def is_for_tests(path: str) -> bool:
        if path in reported or suite.is_test_file(path):
            return True
        if path.endswith(".rs"):
            tree = trees[statuses[path] != "D"]
            return rust_tests.is_test_module(path, partial(source_in, repo, tree))
        return path not in sources and set_up.may_rest_on(path) and changes_set_up(repo, set_up, path, *trees)

    code, tests, mixes = [], [], dict[str, Mix]()
    for path in suite.code_among(statuses):
        if is_for_tests(path):
            tests.append(path)
            continue
        mix, has_other_code = _take_apart(repo, trees, path, statuses[path])
        code += [path] if has_other_code else []
        tests += [path] if mix else []
        mixes |= {path: mix} if mix and has_other_code else {}
    added, removed = ({path for path, status in statuses.items() if status == which} for which in "AD")
    # A helper or a setting may reach any test.
    reached = _with_importers(new, set(tests), reported) if reported.issuperset(tests) else None
    had_tests = bool(sources) or any(p in reported or suite.is_test_file(p) for p in paths_in(repo, trees[0]))
    return Sides(code, tests, reached, added, removed, mixes, had_tests=had_tests)


def _take_apart(repo: Repo, trees: tuple[str, str], path: str, status: str) -> tuple[Mix | None, bool]:
    """A mix if tests inside this file have changed, and whether anything else in it has."""
    old, new = (source_in(repo, tree, path) if path.endswith(".rs") else None for tree in trees)
    if not (old and new) or rust_tests.tests_in(old) == rust_tests.tests_in(new):
        return None, True
    before, after = (parsed(path, old.language, rust_tests.mixed(side, None)) for side in (old, new))
    mix = Mix(
        rust_tests.mixed(old, new) if status != "A" else None,
        rust_tests.mixed(new, old) if status != "D" else None,
    )
    return mix, not (status == "M" and before and after and before.means_the_same_as(after))


def _with_importers(read: Callable[[str], str], changed: set[str], test_files: set[str]) -> set[str]:
    """One test file may build on another, as by inheriting its tests. An import then has the other's name."""
    others = test_files - changed if changed else ()
    texts = {path: "\n".join(_IMPORT.findall(read(path))) for path in others}
    reached = list(changed)
    for path in reached:
        name = PurePath(path).stem
        importers = [
            other
            for other, text in texts.items()
            if name in text and re.search(rf"\b{re.escape(name)}\b", text)
        ]
        reached += importers
        texts = (
            {other: text for other, text in texts.items() if other not in importers} if importers else texts
        )
    return set(reached)

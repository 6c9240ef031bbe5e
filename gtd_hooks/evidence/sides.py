"""Sorting what has changed into code, and tests with their set-up."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.results import Results, Test
from gtd_hooks.project.recipes import reader_of, spelled_out
from gtd_hooks.project.set_up import SetUp, changes_set_up

_IMPORT = re.compile(r"\b(?:from|import|require)\b.*")


@dataclass(frozen=True)
class Sides:
    """`reached` are the test files that may read otherwise in the other version. None stands for all."""

    code: list[str]
    tests: list[str]
    reached: set[str] | None

    def affected(self, results: Results) -> list[Test]:
        tests = (test for test in results.outcomes if test not in results.inline)
        return [test for test in tests if self.reached is None or test.file in self.reached]


def sides_of(experiments: Experiments) -> Sides:
    suite, repo = experiments.suite, experiments.repo
    old, new = (reader_of(repo, tree) for tree in (experiments.base, experiments.head))
    # The last command that we need is the one that runs the tests. A build's or a linter's files are code.
    command = list(suite.commands.values())[experiments.needed - 1]
    set_up = SetUp(text for read in (old, new) for text in spelled_out(command, read))
    reported = experiments.now.test_files | experiments.at_base.test_files
    sources = {test.file for test in experiments.now.inline}

    def is_for_tests(path: str) -> bool:
        if path in reported or suite.is_test_file(path):
            return True
        if path in sources or not set_up.may_rest_on(path):
            return False
        return changes_set_up(repo, set_up, path, experiments.base, experiments.head)

    tests = list(filter(is_for_tests, experiments.changed))
    # A helper or a setting may reach any test.
    reached = _with_importers(new, set(tests), reported) if reported.issuperset(tests) else None
    return Sides(sorted(set(experiments.changed) - set(tests)), tests, reached)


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

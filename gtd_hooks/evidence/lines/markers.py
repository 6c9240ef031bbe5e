"""Learning which changed statements the tests run, from a marker that each one leaves when it is reached."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import groupby

from gtd_hooks.evidence.copy.files import remove
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.findings import named
from gtd_hooks.evidence.lines.statements import Statement
from gtd_hooks.evidence.results import Outcome, Results, Test


@dataclass
class Marked:
    """What the marked runs have shown. If `disagreement` says why they were thrown away, that is nothing."""

    # For each statement that ran, by its index: the tests of the run in which it first did.
    reached: dict[int, list[Test]] = field(default_factory=dict)
    # The results of the first run alone, and whether that left no marker.
    first: Results = field(default_factory=Results)
    is_first_enough: bool = False
    disagreement: str = ""


def run_marked(experiments: Experiments, statements: list[Statement], first: list[Test]) -> Marked:
    """The tests `first`, and then the rest if a marker is left."""
    directory, passing = f"{experiments.lab.copy.home}/markers", experiments.now.having(Outcome.PASSED)
    remove(directory)
    os.mkdir(directory)
    marked, done = Marked(), set[Test]()
    for tests in (first, passing):
        tests = [test for test in tests if test not in done]
        left = {index: one for index, one in enumerate(statements) if index not in marked.reached}
        if not (tests and left):
            continue
        version = replace(experiments.new, edits=with_markers(left, directory))
        results = experiments.run("seeing which changed lines the tests run", version, tests)
        if why := _disagreement(results, tests):
            return Marked(disagreement=why)
        marked.reached |= {index: tests for index in left if os.path.exists(f"{directory}/{index}")}
        if first and not done:
            marked.first, marked.is_first_enough = results, len(marked.reached) == len(statements)
        done |= results.outcomes.keys()
    return marked


def with_markers(statements: dict[int, Statement], directory: str) -> dict[str, bytes]:
    """The new content of each file. A marker makes a file in `directory`, named by its statement's number."""
    contents = {}
    for path, group in groupby(statements.items(), key=lambda item: item[1].source.path):
        own = dict(group)
        source, files = next(iter(own.values())).source, {number: f"{directory}/{number}" for number in own}
        marks = [source.language.mark(one.node, number, files[number]) for number, one in own.items()]
        contents[path] = source.with_insertions([*marks, *source.language.support(source.root, files)])
    return contents


def _disagreement(results: Results, tests: Collection[Test]) -> str:
    if not results.any_ran:
        return (
            "no test ran on the marked code. If a linter runs before the tests, move it to vars.lintCommand"
        )
    failing = [test for test in tests if not results.passes(test)]
    return f"{named(failing)} did not pass on the marked code" if failing else ""

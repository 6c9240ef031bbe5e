"""Has unittest's runner tell gtd of each test. Django's `manage.py test` uses that runner too."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import gtd_events

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def join(runner_class: Any) -> None:
    plain_run = runner_class.run

    @functools.wraps(plain_run)
    def run_and_tell(runner: Any, suite: Any) -> Any:
        run = gtd_events.start("unittest")
        if run is None:
            return plain_run(runner, suite)
        if run.is_ours:
            runner.failfast, suite = False, _selected(suite, run)
        reporter, make_result = _Reporter(run, list(_tests_in(suite))), runner._makeResult
        runner._makeResult = lambda: reporter.listen_to(make_result())
        result = plain_run(runner, suite)
        del runner._makeResult
        if run.is_ours:  # So that the rest of the command runs too.
            result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        run.end(*reporter.counts())
        return result

    runner_class.run = run_and_tell


def _tests_in(suite: Any) -> Iterator[Any]:
    if hasattr(suite, "id"):
        yield suite
    elif hasattr(suite, "__iter__"):
        for inner in filter(None, suite):
            yield from _tests_in(inner)


def _selected(suite: Any, run: Any) -> Any:
    """A suite of another kind, such as Django's parallel one, runs whole."""
    if type(suite).__module__ != "unittest.suite":
        return suite
    parts = (part if hasattr(part, "id") else _selected(part, run) for part in suite)
    return type(suite)(
        part for part in parts if not hasattr(part, "id") or _identity(part)["file"] not in run.left_out
    )


def _identity(test: Any) -> dict[str, Any]:
    module, name = type(test).__module__, test.id()
    if module == "unittest.loader":  # It stands in for a module that did not load.
        relative = test._testMethodName.replace(".", "/")
        paths = (os.path.join(d, relative + end) for d in ["", *sys.path] for end in (".py", ""))
        return {"file": os.path.realpath(next(filter(os.path.exists, paths), ".")), "name": relative}
    if module == "doctest":
        file = test._dt_test.filename or "."
        return {"file": os.path.realpath(file), "name": name, "inline": file.endswith(".py")}
    file = getattr(sys.modules.get(module), "__file__", None) or "."
    return {"file": os.path.realpath(file), "name": name.replace(f"{module}.", "", 1)}


class _Reporter:
    def __init__(self, run: Any, tests: list[Any]) -> None:
        self._run = run
        # Asked now, since a test may change the directory.
        self._tests = {test.id(): _identity(test) for test in tests}
        self._told: set[str] = set()

    def counts(self) -> tuple[int, int]:
        return len(self._tests), len(self._told)

    def listen_to(self, result: Any) -> Any:
        def listening(method: str) -> Any:
            plain = getattr(result, method)

            def tell_and_call(test: Any, *details: Any) -> Any:
                self._tell(method, test, details)
                return plain(test, *details)

            return tell_and_call

        for method in ("startTest", "addSubTest", *_OUTCOMES):
            setattr(result, method, listening(method))
        return result

    def _tell(self, method: str, test: Any, details: tuple[Any, ...]) -> None:
        if method == "addSubTest" and details[1] is None:
            return
        outcome = _OUTCOMES.get(method, "failed")
        if type(test).__name__ == "_FailedTest":
            self._told.add(test.id())
            if method == "addError":
                why = str(details[0][1]).strip().splitlines()[-1:]
                self._run.note("unloaded", file=_identity(test)["file"], why="".join(why))
            return
        # A skipped subtest stands for its test, and a failed setUpClass for all of the class.
        own = getattr(test, "test_case", test).id()
        shared = re.fullmatch(r"(?:setUp|tearDown)\w+ \((.*)\)", own)
        names = [name for name in self._tests if name.startswith(f"{shared[1]}.")] if shared else [own]
        for name in names:
            identity = self._tests.get(name) or _identity(test)
            self._told.add(name)
            if method == "startTest":
                self._run.note("began", **identity)
            else:
                self._run.note("test", outcome=outcome, **identity)

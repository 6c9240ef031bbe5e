"""A pytest plugin that tells gtd of each test. It runs in the project's own Python, which may be old.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

import gtd_events
import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    run = gtd_events.start("pytest")
    if run:
        run.note("version", runner="pytest", version=pytest.__version__)
        early_config.pluginmanager.register(_Reporter(run, early_config))
    outcome: Any = yield
    if run and outcome.excinfo and outcome.excinfo[0].__name__ == "ConftestImportFailure":
        run.note("unloaded", why=str(outcome.excinfo[1]))
        run.end()


def _leave_out(files: list[str], config: Any) -> None:
    config.option.ignore = [*(config.option.ignore or ()), *files]
    # xdist's workers get only the arguments.
    given = getattr(config, "invocation_params", None)
    if given:
        arguments = (*(f"--ignore={file}" for file in files), *given.args)
        config.invocation_params = type(given)(args=arguments, plugins=given.plugins, dir=given.dir)


class _Reporter:
    def __init__(self, run: Any, config: Any) -> None:
        self._run, self._config = run, config
        self._outcomes: dict[str, str] = {}
        self._total = self._read = 0

    def _path(self, nodeid: str) -> str:
        root = getattr(self._config, "rootpath", None) or self._config.rootdir
        return os.path.join(str(root), nodeid.partition("::")[0])

    def _note(self, event: str, nodeid: str, title: str, **details: object) -> None:
        name = nodeid.partition("::")[2] or nodeid
        # A doctest, or a linter's item, has a title that is not its function's name.
        inline = bool(title) and not title.startswith(re.split(r"::|\[|@", name)[0])
        self._run.note(event, file=self._path(nodeid), name=name, inline=inline, **details)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        run = self._run
        if run.is_ours:
            config.option.maxfail, config.option.continue_on_collection_errors = 0, True
            _leave_out(sorted(run.left_out), config)
        outcome: Any = yield
        if run.is_ours and outcome.excinfo:
            run.note("unloaded", why="pytest could not start")
        elif run.is_ours:
            outcome.force_result(0)  # So that the rest of the command runs too.
        run.end(self._total, self._read)

    def pytest_sessionfinish(self, session: Any) -> None:
        self._total = 0 if self._config.option.collectonly else session.testscollected

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        if excinfo.typename != "Interrupted":
            self._run.note("exit", runner="pytest")

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            self._note("test", report.nodeid, "", outcome="skipped")
        if report.failed:
            lines = str(report.longrepr).splitlines()
            errors = [line[1:].strip() for line in lines if re.match(r"E\s+\w+(Error|Exception)", line)]
            self._run.note("unloaded", file=self._path(report.nodeid), why="".join((errors or lines)[-1:]))

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._run.names is not None:
            items[:] = [item for item in items if item.nodeid.partition("::")[2] in self._run.names]

    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, int, str]) -> None:
        self._outcomes.pop(nodeid, None)
        self._note("began", nodeid, location[2])

    def pytest_runtest_logreport(self, report: Any) -> None:
        nodeid, outcomes = report.nodeid, self._outcomes
        if report.failed or (nodeid not in outcomes and (report.skipped or report.when == "call")):
            outcomes[nodeid] = report.outcome
        if report.when == "call" and report.passed and outcomes[nodeid] == "skipped":
            outcomes[nodeid] = "passed"  # Only a subtest was skipped.
        outcome = outcomes.get(nodeid, "failed")
        self._read += report.when not in ("setup", "call")  # A crashed worker's test has no teardown.
        if report.when == "teardown" and outcome != "rerun":
            is_retry = getattr(self._config.option, "lf", False)
            self._note("test", nodeid, report.location[2], outcome=outcome, isRetry=is_retry)

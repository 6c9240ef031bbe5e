"""A pytest plugin that tells gtd of each test. It runs in the project's own Python, which may be old."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator
from typing import Any

import pytest

_orders: dict[str, Any] = {}
_root = ""
_outcomes: dict[str, str] = {}

with contextlib.suppress(KeyError, OSError), open(os.environ["GTD_PYTEST"]) as _file:
    _orders = json.load(_file)


def _note(event: str, **details: object) -> None:
    if _orders:
        os.write(_orders["descriptor"], (json.dumps({"event": event, **details}) + "\n").encode())


def _note_test(nodeid: str, title: str, outcome: str) -> None:
    file, _, name = nodeid.partition("::")
    # A doctest, or a linter's item, has a title that is not its function's name.
    inline = bool(title) and not title.startswith(re.split(r"::|\[|@", name)[0])
    _note("test", file=os.path.join(_root, file), name=name or file, outcome=outcome, inline=inline)


if _orders:
    # Opened now, since a test may replace the file system with a fake.
    _orders["descriptor"] = os.open(_orders["events"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    # Tests see the user's own environment, and a pytest that one of them starts does not load us.
    for _name, _value in {**_orders["restore"], "GTD_PYTEST": None}.items():
        os.environ.pop(_name, None)
        os.environ.update({} if _value is None else {_name: _value})


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Iterator[None]:
    _note("start", runner="pytest")
    outcome: Any = yield
    if outcome.excinfo and outcome.excinfo[0].__name__ == "ConftestImportFailure":
        _note("unloaded", why=str(outcome.excinfo[1]))
        _note("end", runner="pytest")


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    global _root
    _root = str(getattr(config, "rootpath", None) or config.rootdir)
    if _orders.get("isOurs"):
        config.option.maxfail, config.option.continue_on_collection_errors = 0, True
    outcome: Any = yield
    _note("end", runner="pytest")
    if _orders.get("isOurs") and outcome.excinfo:
        _note("unloaded", why="pytest could not start")
    elif _orders.get("isOurs"):
        outcome.force_result(0)  # So that the rest of the command runs too.


def pytest_keyboard_interrupt(excinfo: Any) -> None:
    if excinfo.typename != "Interrupted":
        _note("exit", runner="pytest")


def pytest_collectreport(report: Any) -> None:
    if report.skipped:
        _note_test(report.nodeid, "", "skipped")
    if report.failed:
        lines = str(report.longrepr).splitlines()
        why = [line[1:].strip() for line in lines if re.match(r"E\s+\w+(Error|Exception)", line)] or lines
        _note("unloaded", file=os.path.join(_root, report.nodeid.partition("::")[0]), why="".join(why[-1:]))


def pytest_collection_modifyitems(items: list[Any]) -> None:
    if _orders.get("names") is not None:
        names = set(_orders["names"])
        items[:] = [item for item in items if item.nodeid.partition("::")[2] in names]


def pytest_runtest_logstart(nodeid: str, location: tuple[str, int, str]) -> None:
    _outcomes.pop(nodeid, None)
    _note_test(nodeid, location[2], "failed")  # Unless it ends, and says otherwise.


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed or (report.nodeid not in _outcomes and (report.skipped or report.when == "call")):
        _outcomes[report.nodeid] = report.outcome if report.outcome != "rerun" else "failed"
    if report.when == "call" and report.passed and _outcomes.get(report.nodeid) == "skipped":
        _outcomes[report.nodeid] = "passed"  # Only a subtest was skipped.
    if report.when == "teardown":
        _note_test(report.nodeid, report.location[2], _outcomes.get(report.nodeid, "failed"))

"""The results of earlier runs, by the code that they ran, so that a base is run only once."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from gtd_hooks.checks.builtin import Suite, SuiteRun
from gtd_hooks.git.revisions import files_in
from gtd_hooks.suites.results import Outcome, Results, Test
from gtd_hooks.support import storage

_MOST_KEPT = 20


def remember(suite: Suite, tree: str, run: SuiteRun) -> None:
    """A run that went wrong may go better once something is installed, so it is not kept."""
    results = run.results
    if results.unloaded or results.broke_off:
        return
    rows = [(*test, outcome.value, test in results.inline) for test, outcome in results.outcomes.items()]
    file = _file(suite, tree)
    storage.save(file, (results.are_read, rows, run.needed, run.seconds))
    for old in sorted(Path(file).parent.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
        old.unlink(missing_ok=True)


def recall(suite: Suite, tree: str) -> SuiteRun | None:
    stored = storage.load(_file(suite, tree))
    if stored is None:
        return None
    are_read, rows, needed, seconds = stored
    results = Results(are_read)
    for file, name, outcome, is_inline in rows:
        results.add(Test(file, name), Outcome(outcome), is_inline=is_inline)
    return SuiteRun(results, needed, seconds)


def _file(suite: Suite, tree: str) -> str:
    """Steering files are left out, so a cycle's last run is also the next cycle's base."""
    repo = suite.position.repo
    files = files_in(repo, tree)
    code = [(path, files[path]) for path in suite.position.workflow.code_among(files)]
    key = repr((list(suite.commands.values()), suite.check.results, code))
    return repo.own_file("results", hashlib.sha256(key.encode()).hexdigest())

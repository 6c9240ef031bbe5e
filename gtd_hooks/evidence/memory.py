"""The results of earlier runs, so that a base is run only once."""

import hashlib
import os
from pathlib import Path

from gtd_hooks.evidence.results import Outcome, Results, Test
from gtd_hooks.evidence.suite import Run, Suite
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import entries_in
from gtd_hooks.support import storage

_MOST_KEPT = 20
# Raise this when a reader names tests in another way, or when the stored row changes.
_FORMAT = 3


def remember(repo: Repo, suite: Suite, tree: str, run: Run) -> None:
    """A run that went wrong may go better once something is installed, so it is not kept."""
    results = run.results
    if results.unloaded or results.may_lack_tests:
        return
    rows = [
        (*test, outcome.value, test in results.inline, test in results.partly_skipped)
        for test, outcome in results.outcomes.items()
    ]
    file, rest = _file(repo, suite, tree), (run.needed, run.seconds, run.edited, run.pythons)
    storage.save(file, (results.runners, results.may_have_stopped, rows, *rest))
    for old in sorted(Path(file).parent.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
        old.unlink(missing_ok=True)


def recall(repo: Repo, suite: Suite, tree: str) -> Run | None:
    stored = storage.load(_file(repo, suite, tree))
    if stored is None:
        return None
    runners, may_have_stopped, rows, *rest = stored
    results = Results(runners, may_have_stopped=may_have_stopped)
    for file, name, outcome, is_inline, is_partly_skipped in rows:
        results.add(Test(file, name), Outcome(outcome), is_inline=is_inline)
        if is_partly_skipped:
            results.partly_skipped.add(Test(file, name))
    return Run(results, *rest)


def _file(repo: Repo, suite: Suite, tree: str) -> str:
    """Steering files are left out, so a cycle's last run is also the next cycle's base."""
    entries = entries_in(repo, tree)
    code = [(path, entries[path]) for path in suite.code_among(entries)]
    key = repr((_FORMAT, suite.commands, suite.results, suite.copy, suite.in_place, code))
    return repo.own_file("results", hashlib.sha256(key.encode()).hexdigest())

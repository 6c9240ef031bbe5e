"""What one run leaves for later ones: its results, so that a base is run only once, and its test files."""

import hashlib
import os
from pathlib import Path

from gtd_hooks.checks.builtin import Suite, SuiteRun
from gtd_hooks.git.revisions import files_in
from gtd_hooks.machine import messages
from gtd_hooks.machine.messages import as_recorded
from gtd_hooks.referee.position import Position
from gtd_hooks.suites.layout import globs_of_tests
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


def learned_tests(position: Position, results: Results) -> dict[str, str]:
    """For test files whose names do not show it. A turn records them, since the judge goes by history."""
    head, workflow = position.commit, position.workflow
    if head is None or all(state.allows_tests is None for state in workflow.states.values()):
        return {}
    by_name = globs_of_tests(position.config.vars({}))
    new = sorted(
        path
        for path in results.test_files - position.cycle.tally.test_files
        if not by_name.includes(path) and position.repo.objects.blob_info(head, path)
    )
    return {messages.TESTS: as_recorded(new)} if new else {}

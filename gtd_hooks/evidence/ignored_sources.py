"""An ignored source file is lent to the copy like any small file, but a fresh clone lacks it."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.evidence.lines.sources import language_of
from gtd_hooks.evidence.results import Outcome, Results
from gtd_hooks.evidence.table import Cell
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.git.changes import bare_patch
from gtd_hooks.support.text import read_text

_MOST_TRIED = 5


def ignored_sources_relied_on(trial: Trial) -> Iterator[Gap]:
    """Those that the new lines name, that the tests now need, and that they did not need at the base."""
    lent = {path: file for path, file in trial.lab.copy.belongings.small.items() if language_of(path)}
    if not lent:
        return
    added = re.findall(r"^\+(?!\+\+ ).*", bare_patch(trial.repo, trial.base, trial.head), re.MULTILINE)
    words = set(re.findall(r"[\w-]+", "\n".join(added)))
    suspects = [p for p, file in lent.items() if p in trial.now.test_files or words & _names_of(p, file)]
    for path in suspects[:_MOST_TRIED]:
        if _needs(trial, Cell.NOW, trial.now, path) and not _needs(trial, Cell.BASE, trial.at_base, path):
            text = f"the tests now need {path}, which git ignores, so a fresh clone lacks it"
            yield Gap(f"{text}. To commit it: git add --force", is_the_changes=True)


def _names_of(path: str, file: str) -> set[str]:
    """What code would call it by. The files of a Go package do not name each other."""
    if path.endswith(".go"):
        return set(re.findall(r"^(?:func|type|var|const) (?:\(.*?\) )?(\w+)", read_text(file), re.MULTILINE))
    name = PurePath(path).name.partition(".")[0]
    return {PurePath(path).parent.name if name in ("__init__", "index", "mod") else name}


def _needs(trial: Trial, cell: Cell, with_it: Results, path: str) -> bool:
    what = f"running the {'old' if cell == Cell.BASE else 'new'} tests without {path}, which git ignores"
    without = trial.run(what, trial.version(cell), None, without=[path])
    if not with_it.are_read:
        return without.may_have_stopped and not with_it.may_have_stopped
    return not all(map(without.passes, with_it.having(Outcome.PASSED)))

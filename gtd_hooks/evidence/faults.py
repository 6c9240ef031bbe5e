"""Telling a test that failed from a failure that no change to the code can mend.

The command may be wrong, or the copy may lack something. In doubt a test failed, which only costs a try.
"""

import contextlib
import io
import os
import re
from collections.abc import Mapping

from gtd_hooks.evidence.copy.belongings import MOST_IN_ALL, files_below
from gtd_hooks.evidence.copy.files import Loan
from gtd_hooks.evidence.excerpt import lines_in
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.lab import HOW_TO_FETCH, Incomplete
from gtd_hooks.evidence.not_run import why_no_test_ran
from gtd_hooks.evidence.recipes import reader_of, spelled_out
from gtd_hooks.evidence.results import Outcome
from gtd_hooks.evidence.runners.reader import Selection
from gtd_hooks.evidence.suite import Failure, Run
from gtd_hooks.git.revisions import mentions
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, inline

_ENDING_BYTES = 6000
_MOST_FILES_TO_TRY = 20_000


class NoTestRan(NoVerdict):
    def __init__(self, name: str, why: str) -> None:
        super().__init__(f"ran no test: {inline(why.strip())}")
        self.name = name


def require_a_true_red(experiments: Experiments, configs: frozenset[str]) -> None:
    """For a run that has failed. `configs` hold the commands, so what they mention does not count."""
    if not experiments.suite.in_place:
        with contextlib.suppress(Incomplete):
            _require_nothing_left_out(experiments)
    for failure in experiments.own_run.failures:
        _require_a_test_run(experiments, failure, configs)


def _require_a_test_run(experiments: Experiments, failure: Failure, configs: frozenset[str]) -> None:
    repo = experiments.repo

    def is_the_projects(word: str) -> bool:
        return any(
            mentions(repo, tree, word, besides=configs) for tree in (experiments.head, experiments.base)
        )

    ending = list(lines_in(io.BytesIO(experiments.lab.endings[failure.name].output[-_ENDING_BYTES:])))
    commands = spelled_out(failure.command, reader_of(repo, experiments.head))
    if why := why_no_test_ran(commands, failure.status, ending, is_the_projects):
        raise NoTestRan(failure.name, why)


def _require_nothing_left_out(experiments: Experiments) -> None:
    copy = experiments.lab.copy
    output = "\n".join(line for failure in experiments.own_run.failures for line in failure.output)
    # What the run has made for itself is not missing. The checkout's is only an older build of it.
    absent = {
        path: source
        for path, source in copy.belongings.left_out.items()
        if not _has_files(f"{copy.directory}/{path}") or _is_partly_named(copy.belongings.named, path)
    }
    missing, beside = copy.missing, _neighbours_named(experiments, output)
    lendable = _within_the_limit(absent)
    if lendable and _mends_it(experiments, copy.loans_of(lendable)):
        raise _left_out(_named_in(output, list(lendable)) or list(lendable), absent)
    # These cannot be tried. If the base fails as well, the change is not the cause.
    too_large, missing = (_named_in(output, paths) for paths in (list(absent.keys() - lendable), missing))
    if not ((too_large or missing or beside) and _fails_at_the_base(experiments)):
        return
    if too_large:
        raise _left_out(too_large, absent)
    if missing:
        raise NoVerdict(
            f"needs {few(missing)}, which this clone has not fetched.", f"Fetch it: {HOW_TO_FETCH}"
        )
    raise NoVerdict(
        f"needs {few(beside)}, which lies outside the repository, and so is not in the check's copy.",
        'To run the check in your work tree, with no comparison, give it "inPlace: true".',
    )


def _left_out(paths: list[str], sources: Mapping[str, str]) -> NoVerdict:
    globs = ", ".join(f'"{path}/**"' if os.path.isdir(sources[path]) else f'"{path}"' for path in paths[:10])
    return NoVerdict(
        f"fails only for want of ignored files, which its copy of the commit leaves out: {few(paths, 10)}",
        f"If the tests read these, give the check this key: copy: [{inline(globs)}]",
        "If they are built from the code, add the build to the check instead: yours may be of other code.",
    )


def _mends_it(experiments: Experiments, loans: Mapping[str, Loan]) -> bool:
    """Whether something passes with these files, and then fails without them once more."""
    lab, own = experiments.lab, experiments.own_run
    now = own.results
    failing = now.having(Outcome.FAILED)
    selection = experiments.selecting(failing) if failing and not now.unloaded else Selection()
    failed = [failure.name for failure in own.failures]
    names = list(lab.suite.commands)
    names = [name for name in names if name in failed or name in lab.first_commands(names.index(failed[-1]))]

    def mended(run: Run) -> set[object]:
        still_failing = {failure.name for failure in run.failures}
        # Our own runs let a command go on after a test has failed, so its status then shows nothing.
        commands = () if failing or now.unloaded else set(failed) - still_failing
        loaded = now.unloaded.keys() - run.results.unloaded.keys() if run.results.any_ran else ()
        return {*filter(run.results.passes, failing), *loaded, *commands}

    what = "running what failed again, with the ignored files that the copy leaves out"
    with_them = mended(lab.again(what, experiments.new, names, selection, experiments.seconds, loans))
    if not with_them:
        return False
    without = mended(
        lab.again("and again without them", experiments.new, names, selection, experiments.seconds)
    )
    return bool(with_them - without)


def _fails_at_the_base(experiments: Experiments) -> bool:
    if not experiments.changed:
        return True
    lab, what = experiments.lab, "running the check at the base, to see whether the change is the cause"
    run = lab.again(what, experiments.old, list(lab.suite.commands), Selection(), experiments.seconds)
    now = experiments.now
    if failing := now.having(Outcome.FAILED):
        return any(map(run.results.fails, failing))
    return bool(now.unloaded.keys() & run.results.unloaded.keys()) if now.unloaded else bool(run.failures)


def _has_files(path: str) -> bool:
    return os.path.isfile(path) or any(files_below(path))


def _is_partly_named(named: Mapping[str, str], directory: str) -> bool:
    return any(path.startswith(f"{directory}/") for path in named)


def _within_the_limit(sources: Mapping[str, str]) -> dict[str, str]:
    """As many as can be copied in a moment."""
    chosen, size, number = {}, 0, 0
    for path, source in sources.items():
        more, files = 0, 0
        for files, file in enumerate(files_below(source) if os.path.isdir(source) else [source], 1):
            with contextlib.suppress(OSError):
                more += os.path.getsize(file)
            if size + more > MOST_IN_ALL or number + files > _MOST_FILES_TO_TRY:
                break
        else:
            chosen[path], size, number = source, size + more, number + files
    return chosen


def _named_in(output: str, paths: list[str]) -> list[str]:
    return [
        p
        for p in sorted(paths)
        if re.search(rf"(?<![\w.-]){re.escape(os.path.basename(p))}(?![\w-])", output)
    ]


def _neighbours_named(experiments: Experiments, output: str) -> list[str]:
    """What the output names in the directory above the project, where only the checkout has it."""
    above, above_the_copy = (
        os.path.dirname(d) for d in (experiments.repo.root, experiments.lab.copy.directory)
    )
    names = re.findall(rf"(?:{re.escape(above_the_copy)}|\.\.)/(\w[\w.-]*)", output)
    return [
        f"../{name}"
        for name in dict.fromkeys(names)
        if os.path.exists(f"{above}/{name}") and not os.path.exists(f"{above_the_copy}/{name}")
    ]

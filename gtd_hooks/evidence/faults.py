"""Telling a test that failed from a failure that no change to the code can mend.

The command may be wrong, or the copy may lack something. In doubt a test failed, which only costs a try.
"""

import contextlib
import io
import os
import re
from collections.abc import Callable, Mapping

from gtd_hooks.evidence.copy.belongings import MOST_IN_ALL, files_below
from gtd_hooks.evidence.copy.files import Loan
from gtd_hooks.evidence.excerpt import FAILED_TEST, lines_in
from gtd_hooks.evidence.experiments import Experiments
from gtd_hooks.evidence.lab import HOW_TO_FETCH, Incomplete
from gtd_hooks.evidence.results import Outcome
from gtd_hooks.evidence.runners.reader import Selection
from gtd_hooks.evidence.suite import Failure, Run
from gtd_hooks.git.revisions import mentions
from gtd_hooks.project.recipes import reader_of, spelled_out, words_of
from gtd_hooks.support.shell import NoVerdict
from gtd_hooks.support.terminal import few, inline

_ENDING_BYTES = 6000
_MOST_FILES_TO_TRY = 20_000
# The code under test may print any of these. So each counts only for its own program, as a line of its own.
_COMPLAINTS = {
    "make": r"make(\[\d+\])?: \*\*\* (\[.*\] Error 12[67]$"
    r"|No rule to make target .[^,]*Stop|No targets specified)"
    r"|make(\[\d+\])?: [^\s:/]+: (No such file or directory|Command not found)$",
    "uv": r"error: (Failed to spawn: |No `pyproject.toml` found|unrecognized subcommand)",
    "poetry": r"Command not found: |Poetry could not find a pyproject.toml",
    "pdm": r".*Command '.*' is not found in your PATH",
    "npm": r"npm (error|ERR!) (Missing script|enoent .*package\.json|could not determine executable)"
    r"|Unknown command:",
    "npx": r"npm (error|ERR!) (could not determine executable|npx canceled due to missing)",
    "pnpm": r".*ERR_PNPM_NO_(SCRIPT|PKG_MANIFEST|IMPORTER_MANIFEST)|.*Command \".*\" not found",
    "yarn": r"(error|Usage Error:) (Couldn't find a (package\.json|script named)"
    r"|Command \".*\" not found|No project found)",
    "bun": r"error: Script not found",
    "cargo": r"error: (could not find `Cargo.toml`|no such (sub)?command|unexpected argument)",
    "go": r"go.*: unknown command|go: (go\.mod file not found|cannot find main module)"
    r"|go: .*requires go >= |.*go\.mod requires go"
    r"|.*does not contain main module",
    "mvn": r"\[ERROR\] .*(there is no POM in this directory|Unknown lifecycle phase)"
    r"|\[ERROR\] .*PluginResolutionException"
    r"|(Error: |The )?JAVA_HOME (environment variable )?is not (defined|set|found)",
    "gradle": r".*(does not contain a Gradle build|Task '.*' not found in)"
    r"|ERROR: JAVA_HOME is (not set|set to an invalid directory)",
    "pytest": r"ERROR: (usage: |file or directory not found: )",
    "unittest": r".* -m unittest.*: error: unrecognized arguments: ",
}
_WRAPPERS = {"mvnw": "mvn", "gradlew": "gradle", "py.test": "pytest"}
_PYTHON_LACKS = re.compile(r"\S*python[\d.]*: (?:No module named '?([\w.]+)|can't open file '(.*)')")
_PYTHON_TOOL = re.compile("pytest|nose2|tox|nox|coverage|mypy|ruff|flake8|pylint|black|django")
_RESULTS = re.compile(r"\s*(ok \d|[✓✔] |Ran \d+ tests? in )")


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
    if (too_large or missing or beside) and _fails_at_the_base(experiments):
        raise _left_out(too_large, absent) if too_large else _out_of_reach(missing, beside)


def _out_of_reach(missing: list[str], beside: list[str]) -> NoVerdict:
    if missing:
        return NoVerdict(
            f"needs {few(missing)}, which this clone has not fetched.", f"Fetch it: {HOW_TO_FETCH}"
        )
    return NoVerdict(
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


# Telling "no test ran" from "a test failed". In doubt a test failed, which only costs a try.


def why_no_test_ran(
    commands: list[str], status: int, ending: list[str], is_the_projects: Callable[[str], bool]
) -> str | None:
    """The line that says so, if one does. `commands` is the command, then the recipes that it leads to.

    `ending` is the end of its output. `is_the_projects` says whether the project speaks of a name.
    """
    if status in (126, 127):
        return "a command could not be executed" if status == 126 else "a command was not found"
    if any(FAILED_TEST.search(line) or _RESULTS.match(line) for line in ending if line[:5] != "FAIL\t"):
        return None
    words = {word for command in commands for word in words_of(command)}
    return next((line for line in ending if _is_a_complaint(line, words, is_the_projects)), None)


def _is_a_complaint(line: str, words: set[str], is_the_projects: Callable[[str], bool]) -> bool:
    """`words` are those of the commands."""
    programs = {_WRAPPERS.get(name, name) for name in map(os.path.basename, words)}
    if any(re.match(pattern, line) for program, pattern in _COMPLAINTS.items() if program in programs):
        return True
    if lacks := _PYTHON_LACKS.match(line):
        name = lacks[1] or os.path.basename(lacks[2])
        return bool(_PYTHON_TOOL.fullmatch(name)) or (name in words | programs and not is_the_projects(name))
    return False

"""The runs of one check: its own on the commit, and further ones on other versions."""

from __future__ import annotations

import contextlib
import io
import os
import shutil
import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from gtd_hooks.evidence.copy.copy import Copy, Version, open_copy
from gtd_hooks.evidence.excerpt import excerpt, lines_in
from gtd_hooks.evidence.results import STEP_FAILED, Outcome
from gtd_hooks.evidence.runners.go import GOES_WELL
from gtd_hooks.evidence.runners.reader import INJECTED, Selection
from gtd_hooks.evidence.running import Job
from gtd_hooks.evidence.suite import LINT, Failure, Run, Suite
from gtd_hooks.git.changes import changed_paths
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import paths_in
from gtd_hooks.project.recipes import reader_of, with_scripts, words_of
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.logs import Output, new_log
from gtd_hooks.support.shell import Ending, NoVerdict, Shell, deadline_after
from gtd_hooks.support.terminal import few, inline

_REPORT_BUDGET = 15_000
_LEAST_FREE_BYTES = 8 << 20
_SLACK_SECONDS = 3600
HOW_TO_FETCH = "git submodule update --init --recursive, or git lfs fetch --all"


class Incomplete(GtdError):
    """The further runs could not all be made. The text says why."""


class Lab:
    """`output` must have a log. `timeout` covers all runs together. Use it in a `with` block."""

    def __init__(self, repo: Repo, suite: Suite, head: str, output: Output, timeout: float | None) -> None:
        self.repo, self.suite, self.head, self.output = repo, suite, head, output
        self._timeout, self._deadline = timeout, deadline_after(timeout)
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Lab:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """Each command by its name, with the recipes and scripts that it leads to."""
        read = reader_of(self.repo, self.head)
        return {name: with_scripts(command, read) for name, command in self.suite.commands.items()}

    @cached_property
    def copy(self) -> Copy:
        words = {word for texts in self.texts.values() for text in texts for word in words_of(text)}
        return self._stack.enter_context(open_copy(self.repo, self.head, self.suite.copy, words, self.output))

    def check(self) -> Run:
        """All commands are run, so that one try can mend all."""
        commands, log = self.suite.commands, self.output.log
        assert log
        run = Run()
        with self._job(Version(self.head), self.output, self._deadline) as job:
            started = time.monotonic()
            for number, (name, command) in enumerate(commands.items(), 1):
                log.write(os.fsencode(f"Running{f' {name}' if len(commands) > 1 else ''}: {command}\n"))
                ending, results = job.run(name, self._moved(command))
                ran = Failure(name, command, ending.own_status(self._timeout), self._excerpt(ending))
                run.failures += [ran] if ran.status else []
                run.results.merge(results)
                run.needed = number if results.are_read else run.needed
                if results.are_read or not run.needed:
                    run.of_the_tests = ran
        run.seconds = time.monotonic() - started
        run.results.may_have_stopped |= any(failure.name != LINT for failure in run.failures)
        if run.failures and len(commands) > 1:
            log.write(os.fsencode(f"Failed: {', '.join(failure.name for failure in run.failures)}\n"))
        if not self.suite.in_place:
            self._look_at_the_copy(run)
        return run

    def again(
        self,
        what: str,
        version: Version,
        names: Collection[str],
        selection: Selection,
        seconds: float,
        without: Collection[str] = (),
    ) -> Run:
        """A further run of the commands `names`, for at most `seconds`. Its output goes to a log.

        `without` are lent files to hold back.
        """
        self.output.tell(what)
        run = Run()
        with new_log(self.repo.own_file("logs"), "evidence") as log:
            quiet = replace(self.output, log=log, tell=lambda line: None)
            with self._job(version, quiet, None) as job:
                for path in without:
                    Path(self.copy.directory, path).unlink(missing_ok=True)
                self._require_old_files(version)
                started = time.monotonic()
                deadline = min(started + seconds, self._deadline or started + seconds)
                job = replace(job, deadline=deadline, selection=selection)
                for name in names:
                    ending, results = job.run(name, self._moved(self.suite.commands[name]))
                    run.results.merge(results)
                    run.needed = list(self.suite.commands).index(name) + 1 if results.are_read else run.needed
                    if ending.status != 0:
                        run.failures.append(Failure(name, "", ending.status or 1, self._excerpt(ending)))
        run.seconds = time.monotonic() - started
        if self._deadline and time.monotonic() >= self._deadline:
            raise Incomplete("the check's time ran out")
        self._require_room(run)
        if other := self.copy.other_code():
            raise Incomplete(f"{other[0]} was loaded from {other[1]}, and not from the copy of the code")
        run.results.may_have_stopped |= bool(run.failures)
        inside = f"{self.copy.directory}/"
        run.results.unloaded = {path: why.replace(inside, "") for path, why in run.results.unloaded.items()}
        if names and ending.status and not run.results.are_read:
            run.results.unloaded[""] = STEP_FAILED
        return run

    def first_commands(self, count: int) -> list[str]:
        """Their names. One before the tests may be the build, but the linter is not."""
        return [name for name in list(self.suite.commands)[:count] if name != LINT]

    @contextlib.contextmanager
    def _job(self, version: Version, output: Output, deadline: float | None) -> Iterator[Job]:
        repo = self.repo
        if self.suite.in_place:
            with Shell(repo.root, repo.environment, output) as shell:
                yield Job(self.suite, shell, deadline, paths_in(repo, None), str(INJECTED))
            return
        self.copy.hold(version)
        with Shell(self.copy.directory, self.copy.environment, output) as shell:
            yield Job(self.suite, shell, deadline, self.copy.files, self.copy.for_python)

    def _moved(self, command: str) -> str:
        return command if self.suite.in_place else self.copy.moves.in_text(command)

    def _excerpt(self, ending: Ending) -> list[str]:
        """An agent that is shown a path into the copy may edit the file there."""
        output = ending.output
        if not self.suite.in_place:
            output = output.replace(os.fsencode(self.copy.directory), os.fsencode(self.repo.root))
        lines = filterfalse(GOES_WELL.match, lines_in(io.BytesIO(output)))
        return excerpt(lines, _REPORT_BUDGET // len(self.suite.commands))

    def _look_at_the_copy(self, run: Run) -> None:
        self._require_room(run)
        if other := self.copy.other_code():
            raise NoVerdict(
                f"did not test the commit: it loaded {inline(other[0])} from {inline(other[1])}.",
                "Install the project so that it runs from its own folder: with `pip install -e .`, or "
                'for pnpm as a "workspace:" dependency. Or give the check "inPlace: true".',
            )
        run.edited, run.unfetched = self.suite.code_among(self.copy.edited()), self.copy.missing
        # A lent file is dated long ago.
        lent = {path: Path(self.copy.directory, path) for path in self.copy.belongings.small}
        began = time.time() - run.seconds - _SLACK_SECONDS
        run.unchanged_loans = [
            path for path, file in lent.items() if file.exists() and file.stat().st_mtime < began
        ]
        pythons = (process for process in self.copy.pythons() if process.ran_the_project)
        run.pythons = [[process.version, *process.path] for process in pythons]

    def _require_old_files(self, version: Version) -> None:
        """A test that fails for want of an old file would pass for a proof."""
        if not self.copy.missing or (version.commit == self.head and not version.paths):
            return
        changed = version.paths or changed_paths(self.repo, version.commit, self.head)
        if missing := [path for path in self.copy.missing if path in changed]:
            raise Incomplete(f"this clone lacks the old version of {few(missing)}. Fetch it: {HOW_TO_FETCH}")

    def _require_room(self, run: Run) -> None:
        has_failed = run.failures or run.results.having(Outcome.FAILED) or run.results.unloaded
        if has_failed and shutil.disk_usage(self.copy.directory).free < _LEAST_FREE_BYTES:
            raise NoVerdict(
                f"ran on a full disk, in {inline(self.copy.directory)}.",
                "Free some space there, or set XDG_CACHE_HOME to a directory on another disk.",
            )

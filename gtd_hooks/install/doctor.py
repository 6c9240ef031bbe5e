"""`gtd doctor`: prove that the hooks would fire here, and name the fix for all that is wrong."""

import os
from collections.abc import Iterator
from pathlib import Path

from gtd_hooks.config.faults import ConfigError
from gtd_hooks.cycle.position import Position
from gtd_hooks.evidence.copy.homes import bytes_in_copies, places_of_homes, remove_orphans
from gtd_hooks.git.changes import pending_paths
from gtd_hooks.git.hooks import run_commit_msg_hook
from gtd_hooks.git.index import scratch_index
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import OWN_COMMIT, STAGES
from gtd_hooks.install import backstop, push_guard
from gtd_hooks.install.approvals import key_warnings
from gtd_hooks.install.connect import connection_checks
from gtd_hooks.install.managers.runners import installed_hooks
from gtd_hooks.install.outcome import Diagnosis
from gtd_hooks.install.problems import setup_problems
from gtd_hooks.install.proof import check_stage
from gtd_hooks.keeping.copies import bytes_kept, old_snapshots, saved_directory
from gtd_hooks.machine.messages import turn_subject
from gtd_hooks.support import hints
from gtd_hooks.support.scratch import scratch_directory

_OLDEST_GIT = (2, 39)
_CONVENTIONAL_MESSAGE = (
    "fix: correct a small mistake\n\nThis message is only a test of the commit-msg hook.\n"
)
_LINTER_FIX = (
    "Make it skip subjects that start with gtd( and leave it to judge the squash.\n"
    "commitizen: --allowed-prefixes 'gtd('   gitlint: [ignore-by-title] with regex=^gtd\\( and ignore=all\n"
    "commitlint: ignores: [(message) => message.startsWith('gtd(')]"
)


def diagnose(repo: Repo) -> Iterator[Diagnosis]:
    if repo.git_version() < _OLDEST_GIT:
        yield Diagnosis("this git is too old", "Install git 2.39 or later.")
    stages = [check_stage(repo, stage) for stage in STAGES]
    yield from stages
    if not push_guard.is_guarded(repo):
        fix = push_guard.COMMAND if installed_hooks(repo) else "install"
        yield Diagnosis(push_guard.UNGUARDED, hints.gtd(fix), is_warning=True)
    if backstop.is_there(repo) and backstop.is_possible(repo):
        yield Diagnosis("git's config has a backstop, which steps in if the hook files stop leading to us")
    yield from _copies(repo)
    with scratch_directory() as scratch:
        try:
            position = Position.at_head(repo)
        except ConfigError as error:
            yield Diagnosis(str(error), f"Mend these faults. To check the files on disk: {hints.gtd('lint')}")
            return
        yield Diagnosis(f'the config loads, and the state is "{position.state.name}"')
        yield from (Diagnosis(*problem) for problem in setup_problems(position))
        yield from (Diagnosis(*found) for found in connection_checks(repo))
        yield from _of_the_key(position) if position.config.approvals else ()
        initial = position.workflow.initial
        if not any(diagnosis.never_ends for diagnosis in stages):
            yield _check_linters(repo, turn_subject(initial.actor, initial.name), Path(scratch))


def _of_the_key(position: Position) -> list[Diagnosis]:
    warnings = [Diagnosis(*warning, is_warning=True) for warning in key_warnings(position)]
    return warnings or [Diagnosis("your signing key did not sign without you")]


def _copies(repo: Repo) -> Iterator[Diagnosis]:
    if old_snapshots(repo):
        text = "refs/gtd/ has copies of your uncommitted work, which `git push --mirror` would publish"
        yield Diagnosis(text, f"To turn them into archives: {hints.gtd('init')}", is_warning=True)
    saved = os.path.dirname(saved_directory(repo))
    yield Diagnosis(f"copies of your uncommitted files take {_amount(bytes_kept(repo))}, under {saved}")
    remove_orphans()
    usual, visible = places_of_homes()
    places = f"{usual} and {visible}" if visible.exists() else usual
    yield Diagnosis(
        f"the copies in which tests run take {_amount(bytes_in_copies())} for all your projects, "
        f"under {places}. You may delete them while no check runs"
    )


def _amount(size: int) -> str:
    return f"{size / (1 << 20):,.1f} MiB" if size >= 1 << 20 else f"{size:,} bytes"


def _check_linters(repo: Repo, subject: str, scratch: Path) -> Diagnosis:
    def complaint_about(message: str) -> str | None:
        (scratch / "COMMIT_EDITMSG").write_text(message)
        # With anything unstaged, pre-commit would stash it, or refuse to start if that is its own config.
        with scratch_index(repo, copy=True) as index:
            index.add(pending_paths(repo, tracked_only=True))
            result = run_commit_msg_hook(
                repo, str(scratch / "COMMIT_EDITMSG"), {OWN_COMMIT: "1", **index.env}
            )
        return None if result.ok else result.transcript[-2000:]

    complaint = complaint_about(f"{subject}\n")
    if complaint is None:
        return Diagnosis("no commit-msg hook rejects a turn's subject")
    if complaint_about(_CONVENTIONAL_MESSAGE) == complaint:
        return Diagnosis(
            f"a commit-msg hook fails on a turn's subject, and on others too:\n{complaint}",
            f"Mend that hook. If it is a linter: {_LINTER_FIX}",
        )
    return Diagnosis(f'a commit linter rejects "{subject}":\n{complaint}', _LINTER_FIX)

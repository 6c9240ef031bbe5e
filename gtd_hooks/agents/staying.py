"""`gtd-loop --stay`: waiting at a person's turn, with no lock, and offering the verbs."""

import contextlib
import os
import select
import signal
import sys
import termios
import time
from collections.abc import Callable

from gtd_hooks.agents.loop import ENDED, PERSON, Loop, report_turn
from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.operations import current_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.review.announce import WAITING_LOOP
from gtd_hooks.review.diff import show_change
from gtd_hooks.review.template_names import answers_at
from gtd_hooks.squash.plan import SquashOptions
from gtd_hooks.squash.squashing import squash
from gtd_hooks.support import storage
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.processes import another_git_runs_in
from gtd_hooks.support.terminal import say, warn, warn_of
from gtd_hooks.turns.locks import loop_lock, repo_to_write
from gtd_hooks.turns.taking import TakenTurn
from gtd_hooks.turns.verbs import approve, needs_words, reply

_SECONDS_BETWEEN_LOOKS = 0.5


def stay(loop: Loop) -> None:
    """Runs the loop again after each turn of a person's, and squashes the cycle when it has ended."""
    repo = loop.repo
    while (reason := loop.run(stays=True)) != ENDED:
        position = Position.at_head(repo)
        if reason != PERSON or not (position.mid_cycle and position.commit and loop.budget):
            return
        with loop.budget.paused():
            if not _wait_for_a_commit(position):
                return
        repo.forget_settings()
        now = Position.at_head(repo)
        has_gone_back = now.commit is None or is_ancestor(repo, now.commit, position.commit)
        if has_gone_back and not (now.mid_cycle and now.state.awaits_person):
            say(f'A turn was taken back, so the loop stops at "{now.state.name}".')
            return
        if not now.mid_cycle:
            break
    _finish(repo)


def _finish(repo: Repo) -> None:
    with loop_lock(repo, patiently=True):
        position = Position.at_head(repo)
        warn_of(position.notices())
        has_ended = bool(position.with_latest_cycle().cycle.turns) and not position.mid_cycle
        say(squash(repo, SquashOptions()).report if has_ended else "The cycle is over.")


def _wait_for_a_commit(position: Position) -> bool:
    """False if the person quits."""
    repo, branch = position.repo, position.repo.branch()
    keys = _keys_at(position) if _has_the_terminal() else {}

    def has_moved() -> bool:
        # Another branch is not ours to work on, and a rebase is not over until it says so.
        # HEAD itself also moves when the person switches away and back.
        tip = repo.resolve(branch or "HEAD")
        moved = tip != position.commit and repo.branch() == branch and not current_operation(repo)
        repo.close()
        return moved

    storage.save(repo.own_file(WAITING_LOOP), os.getpid())
    try:
        while (typed := _line_before_a_commit(repo.root, keys, has_moved)) is not None:
            # A whole line, so that no letter of a stray word can approve.
            key = next((key for key, name in keys.items() if typed in (key, name)), None)
            if key == "q":
                return False
            if key and not has_moved() and _takes_a_turn(key, position):
                break
        return True
    finally:
        storage.discard(repo.own_file(WAITING_LOOP))


def _line_before_a_commit(root: str, keys: dict[str, str], has_moved: Callable[[], bool]) -> str | None:
    """None if the commit comes first."""
    offer = "Ctrl-C stops it."
    if keys:
        offer = "Or type a letter, then Enter:\n" + "  ".join(f"[{key}] {name}" for key, name in keys.items())
        termios.tcflush(0, termios.TCIFLUSH)  # What was typed before the offer is no answer to it.
    say(f"\nWaiting for your commit. {offer}")
    typed = None
    while typed is None:
        # The commit's hooks may yet take it back, or have the person's files put away.
        while (moved := has_moved()) and another_git_runs_in(root):
            time.sleep(0.1)
        if moved:
            return None
        typed = _next_line(bool(keys))
    return typed


def _takes_a_turn(key: str, position: Position) -> bool:
    try:
        if taken := _carry_out(key, position):
            report_turn(taken)
    except GtdError as error:
        warn(f"gtd: {error}")
        return False
    return bool(taken)


def _keys_at(position: Position) -> dict[str, str]:
    answers, is_person = answers_at(position.context()), not committer(position.repo).is_agent
    verbs = {"a": "approve" if answers.yes() else "", "r": "reply" if answers.reply() else ""}
    return {"d": "diff", **{key: verb for key, verb in verbs.items() if verb and is_person}, "q": "quit"}


def _carry_out(key: str, position: Position) -> TakenTurn | None:
    if key == "d":
        # Ctrl-C is then the pager's.
        earlier = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            show_change(position.context(), [])
        finally:
            signal.signal(signal.SIGINT, earlier)
        return None
    try:
        if key == "r":
            text = input("Your reply (Enter opens the editor, Ctrl-D goes back): ")
        else:
            text = input("Your reason: ") if needs_words(answers_at(position.context()).yes()) else ""
    except EOFError:
        return None
    with repo_to_write("your turn") as repo:
        if repo.head() != position.commit:
            raise GtdError("a commit came in meanwhile, so nothing was sent.")
        return reply(repo, text or None) if key == "r" else approve(repo, text)


def _next_line(has_the_terminal: bool) -> str | None:
    """None if none comes soon. Ctrl-D quits."""
    if not select.select([0] if has_the_terminal else [], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
        return None
    return (os.read(0, 4096) or b"q").decode(errors="replace").strip().lower()


def _has_the_terminal() -> bool:
    with contextlib.suppress(OSError):
        return sys.stdout.isatty() and os.tcgetpgrp(0) == os.getpgrp()
    return False

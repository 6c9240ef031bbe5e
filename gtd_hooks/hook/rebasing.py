"""A rebase is left alone, unless it puts a cycle under rules that its committer had no right to bring in."""

from __future__ import annotations

from pathlib import Path

from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import being_replayed
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.message_file import MessageFile
from gtd_hooks.machine import wording
from gtd_hooks.machine.judge import unaccepted_rules
from gtd_hooks.referee.facts import CommitFacts
from gtd_hooks.referee.position import rules_at


def mark_new_rules(repo: Repo, path: str) -> None:
    """`path` holds the message of the commit that the rebase is about to make."""
    oid = being_replayed(repo)
    original = repo.objects.commit(oid) if oid else None
    if original is None or not original.is_marked:
        return
    rules = rules_at(repo, original.oid)
    # A cycle's last turn was taken while the cycle was under way.
    rules = rules if rules.mid_cycle else rules_at(repo, original.parent)
    marks = unaccepted_rules(repo.committer(), CommitFacts(repo, original.oid, STAGED, before=rules))
    message = MessageFile(repo, path, Path(path).read_bytes())
    message.write(wording.with_missing_trailers(message.text, marks))

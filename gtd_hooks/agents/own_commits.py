"""Commits that were made while an agent worked. Whatever they claim, its own count as its one turn."""

from __future__ import annotations

from dataclasses import dataclass

from gtd_hooks.agents.call import REFLOG_ACTION
from gtd_hooks.git import kept
from gtd_hooks.git.operations import require_no_operation
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import first_parents_since
from gtd_hooks.git.writing import move_head
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.support.terminal import count, say


@dataclass(frozen=True)
class NewCommits:
    """The commits since the call began, oldest first, by who made them as far as the reflog tells."""

    agents: list[Commit]
    others: list[Commit]

    @property
    def notes(self) -> list[str]:
        return [
            messages.note_of(commit.message)
            if messages.parse_subject(commit.subject)
            else commit.message.strip()
            for commit in self.agents
        ]


def made_since(repo: Repo, head: str | None, actor: str) -> NewCommits:
    tip = repo.head()
    if tip is None or tip == head:
        return NewCommits([], [])
    commits = [repo.objects.commit(oid) for oid in first_parents_since(repo, head, tip)]
    actions = dict(repo.recent_moves(2 * len(commits) + 20))
    # A client may drop our mark from its shell's environment, but then the hooks still name its actor.
    others = [
        commit
        for commit in commits
        if not actions.get(commit.oid, REFLOG_ACTION).startswith(REFLOG_ACTION)
        and (messages.parse_subject(commit.subject) or [""])[0] != actor
    ]
    return NewCommits([commit for commit in commits if commit not in others], others)


def take_back(repo: Repo, head: str | None, made: NewCommits | None) -> str | None:
    """Move HEAD back to `head`, with all changes left in place. Returns the ref that keeps the commits."""
    tip = repo.head()
    if tip is None or tip == head:
        return None
    require_no_operation(repo, "the agent's turn")
    ref = kept.name_for(repo, kept.AGENT, head)
    kept.keep(repo, ref, tip)
    move_head(repo, tip, head, "judge the agent's commits as one turn")
    kept.forget_oldest(repo)
    if made:
        did = (
            f"made {count(len(made.agents), 'commit')} of its own, up to" if made.agents else "moved HEAD to"
        )
        say(f"The agent {did} {tip[:7]}. The changes count as its one turn.")
    return ref

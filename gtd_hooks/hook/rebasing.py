"""A rebase is left alone, unless it puts a cycle on rules or code that its committer may not bring in."""

from pathlib import Path

from gtd_hooks.config.committer import committer
from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.cycle.position import Position, position_at, rules_at
from gtd_hooks.git.changes import changed_paths, changes_to, touched_by
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.operations import being_replayed, is_folding, rebasing_onto
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import is_ancestor
from gtd_hooks.git.trunk import is_on_a_trunk
from gtd_hooks.hook.message_file import MessageFile
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.judge import unaccepted_rules


def mark_new_rules(repo: Repo, path: str) -> None:
    """`path` holds the message of the commit that the rebase is about to make."""
    oid, head = being_replayed(repo), repo.head()
    if oid is None:
        return
    original = repo.objects.commit(oid)
    marks = _of_a_fold(repo, repo.objects.commit(head)) if head and is_folding(repo) else {}
    marks = marks or _of_a_move(repo, original) or _mark_on(original)
    marks |= _of_a_new_base(repo, original)
    message = MessageFile(repo, path, Path(path).read_bytes())
    message.write(wording.with_missing_trailers(message.text, marks))


def _of_a_new_base(repo: Repo, original: Commit) -> dict[str, str]:
    """An agent may also bring in code by moving the cycle onto another branch."""
    onto = rebasing_onto(repo) if committer(repo).is_agent and original.is_marked else None
    if onto is None or is_ancestor(repo, onto, original.oid) or is_on_a_trunk(repo, onto):
        return {}
    # After a pull, the new base is the cycle's own branch on the remote.
    return {} if rules_at(repo, onto).mid_cycle else {messages.BROUGHT_IN: onto}


def _of_a_fold(repo: Repo, into: Commit) -> dict[str, str]:
    """A `fixup` keeps a commit's changes and drops its message, and so its mark."""
    return _mark_on(into) or unaccepted_rules(committer(repo), CommitFacts(repo, into.oid, STAGED))


def _mark_on(commit: Commit) -> dict[str, str]:
    return {key: value for key, value in commit.trailers.items() if key == messages.UNACCEPTED}


def _of_a_move(repo: Repo, original: Commit) -> dict[str, str]:
    if not original.is_marked:
        return {}
    rules = rules_at(repo, original.oid)
    # A cycle's last turn was taken while the cycle was under way.
    rules = rules if rules.mid_cycle else rules_at(repo, original.parent)
    changes = changes_to(repo, original.oid, STAGED)
    if any(change.path in rules.setup_paths for change in changes) and isinstance(rules, Position):
        judged = _judged_already(repo, rules)
        changes = [change for change in changes if change.path not in judged]
    return unaccepted_rules(committer(repo), CommitFacts(repo, original.oid, STAGED, changes, rules))


def _judged_already(repo: Repo, was: Position) -> set[str]:
    """The files that are as some new commit of the cycle left them, such as a person's after a pull."""
    now, known = position_at(repo, repo.head()), {commit.likeness for commit in was.cycle.commits}
    commits = now.cycle.commits if now else []
    return {
        path
        for commit in commits
        if commit.is_marked and commit.likeness not in known
        for path in set(touched_by(repo, commit)).difference(changed_paths(repo, commit.oid, STAGED))
    }

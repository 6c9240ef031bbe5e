"""What people have said and written, read from the cycle so that no script can overwrite it."""

from gtd_hooks.cycle.rounds import all_turns, side_lines, this_round
from gtd_hooks.cycle.view import CycleView
from gtd_hooks.git.changes import changes_between
from gtd_hooks.git.diffs import diff_between, inserted_lines, unfiltered
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine import messages
from gtd_hooks.machine.cycle import Commit, Turn
from gtd_hooks.machine.workflow import ACCEPTED, STEERING_DIRECTORY
from gtd_hooks.steering.words import words_in
from gtd_hooks.support.text import decode_text


def notes(view: CycleView) -> list[dict[str, object]]:
    recent = this_round(view)
    return [
        {
            "actor": turn.actor,
            "state": turn.state,
            "left": turn.source.name,
            "text": turn.note,
            "byPerson": turn.is_persons,
            "thisRound": turn.commit.oid in recent,
        }
        for turn in all_turns(view.repo, view.config.workflow, view.cycle)
        if turn.note
    ]


def versions(view: CycleView, path: str) -> list[dict[str, object]]:
    """Each text that the file has had in this cycle, oldest first."""
    repo, recent, people = view.repo, this_round(view), set(view.cycle.peoples_commits)
    found: list[dict[str, object]] = []
    before = ""
    for commit in (c for c in view.cycle.commits if changes_file(repo, c, path)):
        text = text_at(repo, commit.oid, path).strip()
        if text and before:
            found[-1]["final"] = False
            if commit in people and before in text:
                found.pop()  # A text that a person added to is still the same one.
        if text:
            found.append({"text": text, "thisRound": commit.oid in recent, "final": True})
        before = text
    return found


def requests(view: CycleView) -> list[str]:
    """The first text file that the cycle added, as it was written and as the next turns made it a plan."""
    repo, turns = view.repo, view.cycle.turns
    for change in changes_between(repo, turns[0].commit.parent, turns[0].commit.oid) if turns else ():
        if view.config.workflow.initial.edge_matching(change) and change.path.endswith((".md", ".txt")):
            start = max((n for n, turn in enumerate(turns) if _rewrites(view, turn, change.path)), default=0)
            texts = (
                text_at(repo, turn.commit.oid, change.path).strip() for turn in turns[start : start + 10]
            )
            return list(dict.fromkeys(filter(None, texts)))
    return []


def _rewrites(view: CycleView, turn: Turn, path: str) -> bool:
    """A person changes the request by an override."""
    if turn.follows_edge:
        return False
    old, new = (text_at(view.repo, oid, path) for oid in (turn.commit.parent, turn.commit.oid))
    return bool(new.strip()) and new != old


def asides(view: CycleView) -> list[str]:
    commits = view.cycle.typed_asides
    for line in side_lines(view.repo, view.config.workflow, view.cycle):
        commits += [commit for commit in line.cycle.typed_asides if commit in line.commits]
    return [f"{commit.subject}\n{messages.note_of(commit.message)}".strip() for commit in commits]


def remarked_files(view: CycleView) -> list[str]:
    """The steering files that people have written in during this cycle."""
    commits = view.cycle.peoples_commits
    changes = (c for commit in commits for c in changes_between(view.repo, commit.parent, commit.oid))
    return list(
        dict.fromkeys(c.path for c in changes if c.status != "D" and c.path.startswith(STEERING_DIRECTORY))
    )


def remarks(view: CycleView, path: str) -> str:
    """All that people have added to a file in this cycle, oldest first."""
    repo = view.repo
    return "\n\n".join(
        passage
        for commit in view.cycle.peoples_commits
        if changes_file(repo, commit, path)
        for _, passage in added_passages(
            repo, text_at(repo, commit.parent, path), text_at(repo, commit.oid, path)
        )
    )


def added_passages(repo: Repo, old: str, new: str) -> list[tuple[int, str]]:
    """Runs of whole lines in `new` that hold a word which `old` did not have there, each with its line.

    Ticks, wrapping and markup are not words, so running a formatter adds nothing.
    """
    lines = new.split("\n")
    after = list(words_in(new))
    inserted = inserted_lines(repo, [word for _, word in words_in(old)], [word for _, word in after])
    added = {after[index][0] for index in inserted}
    untouched = {number for number, _ in after} - added
    runs: list[list[int]] = []
    for number in sorted(added):
        if runs and untouched.isdisjoint(range(runs[-1][1], number)):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return [(first, "\n".join(lines[first : last + 1])) for first, last in runs]


def changes_file(repo: Repo, commit: Commit, path: str) -> bool:
    before, after = (oid and repo.objects.blob_info(oid, path) for oid in (commit.parent, commit.oid))
    return (before and before.oid) != (after and after.oid)


def text_at(repo: Repo, commit: str | None, path: str) -> str:
    info = repo.objects.blob_info(commit, path) if commit else None
    return decode_text(repo.read_file(info.oid, path), "replace") if info else ""


def last_diff(view: CycleView) -> str:
    last = view.cycle.last_turn
    return readable_diff(view.repo, last.commit) if last else ""


def hand_edits(view: CycleView) -> str:
    """What people have changed since an agent last took a turn. A request or an acceptance is no edit."""
    cycle = view.cycle
    last = next(
        (t.commit for t in reversed(cycle.turns) if t.follows_edge and t.source.kind == "prompt"), None
    )
    since = set(cycle.commits[cycle.commits.index(last) + 1 if last else 1 :])
    return "".join(
        readable_diff(view.repo, c, ACCEPTED)
        for c in cycle.peoples_commits
        if c in since and len(c.parents) < 2
    )


def readable_diff(repo: Repo, commit: Commit, without: str | None = None) -> str:
    """Its diff, with steering files as people see them, and not as a filter has encoded them."""
    changes = changes_between(repo, commit.parent, commit.oid) if repo.has_filters else []
    paths = [change.path for change in changes if change.path.startswith(STEERING_DIRECTORY)]
    old, new = (unfiltered(repo, side or repo.empty_tree, paths) for side in (commit.parent, commit.oid))
    return diff_between(repo, old, new, without=without)

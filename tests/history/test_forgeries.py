"""Random histories, made by the real hooks, must pass. Of their forgeries, verify must name exactly
the turns that the hooks would have refused."""

import random
from dataclasses import replace

import pytest

from gtd_hooks.git.changes import changes_between
from gtd_hooks.history.cycles import History
from gtd_hooks.history.ranges import select
from gtd_hooks.history.verify import verify
from gtd_hooks.machine import messages
from gtd_hooks.machine.identity import Identity
from gtd_hooks.referee.judge import Proposal, judge
from gtd_hooks.referee.position import Position
from gtd_hooks.support.errors import GtdError
from tests.history.stories import BAD_PLAN, STRICT, STRICT_FILES, Made, write

ACTORS = ["human", "agent", "check"]
STATES = ["idle", "planning", "building", "checking", "review"]
# The files that a legal turn may write at each state.
LEGAL = {
    "idle": [["PLAN.md"]],
    "planning": [["PLAN.md"]],
    "building": [["src/a"], ["src/b", "notes"]],
    "checking": [["RED.md"], ["RED.md"], ["RED.md"], []],
    "review": [["src/a"], []],
}


def play(repo, inside, rng, moves):
    for number in range(moves):
        state = Position.at_head(inside).state
        text, dice = f"{number}\n", rng.random()
        if dice < 0.7 or state.initial:
            repo.commit(dict.fromkeys(rng.choice(LEGAL[state.name]), text), actor=state.actor)
        elif dice < 0.78:
            repo.commit({"aside": text}, "-m", "A fix\n\nGtd-Aside: urgent")
        elif dice < 0.86:
            repo.commit(
                {".gtdrc.yaml": STRICT.replace("max: 2", f"max: {rng.randint(1, 3)}") + f"#{text}"},
                "-m",
                "Cap",
            )
        elif dice < 0.94:
            repo.commit_unhooked({"hotfix": text}, "Hooks off")
            repo.gtd("resume")
        else:
            repo.gtd("goto", rng.choice(STATES[2:]))


def as_made(inside, oid):
    commit, objects = inside.objects.commit(oid), inside.objects
    paths = [change.path for change in changes_between(inside, commit.parent, oid)]
    files = {path: objects.read(objects.blob_info(oid, path).oid).decode() for path in paths}
    return Made(commit.message.strip(), files)


def forge(commits, rng, how):
    plain = [n for n, c in enumerate(commits) if c.message.startswith("gtd(") and "Gtd-" not in c.message]
    place = rng.choice(plain)
    made = commits[place]
    actor, state = messages.parse_subject(made.message)
    files = [
        {},
        {"stray": "1"},
        {**made.files, "PLAN.md": BAD_PLAN},
        {**made.files, "prompts/plan.md": "New"},
    ]
    forged = {
        "actor": [replace(made, message=f"gtd({rng.choice([a for a in ACTORS if a != actor])}): {state}")],
        "state": [replace(made, message=f"gtd({actor}): {rng.choice([s for s in STATES if s != state])}")],
        "diff": [replace(made, files=rng.choice(files))],
        "missing": [],
    }
    return [*commits[:place], *forged[how], *commits[place + 1 :]]


def hooks_would_refuse(inside, oid):
    commit = inside.objects.commit(oid)
    named = messages.parse_subject(commit.subject)
    if not named:
        return False
    if messages.OVERRIDE in commit.trailers:
        return commit.trailers[messages.OVERRIDE] != Position(inside, commit.parent).state.name
    if messages.RESUME in commit.trailers:
        broken = Position(inside, commit.parent).broken_off()
        return not broken or broken.turn.state != named[1]
    changes = changes_between(inside, commit.parent, oid)
    proposal = Proposal(commit.parent, oid, changes, Identity(named[0], ""), plain_commit=False)
    try:
        return judge(inside, proposal).subject != commit.subject
    except GtdError:
        return True


@pytest.mark.parametrize("seed", [1, 2])
def test_verify_agrees_with_the_hooks(empty, opened, seed):
    rng = random.Random(seed)
    empty.configure(STRICT, STRICT_FILES)
    empty.install()
    base, inside = empty.head, opened(empty)
    play(empty, inside, rng, moves=20)
    answer = empty.gtd("verify", "HEAD", "--json").json
    assert (answer["faults"], answer["turns"]) == ([], sum(s.startswith("gtd(") for s in empty.subjects))

    commits = [as_made(inside, oid) for oid in empty.git("rev-list", "--reverse", f"{base}..").split()]
    caught = set()
    for how in ["actor", "state", "diff", "missing"] * 3:
        empty.git("reset", "-q", "--hard", base)
        oids = write(empty, forge(commits, rng, how))
        history = History(inside)
        result = verify(history, select(history, ["HEAD"]), finished=False, strict=False, tick=lambda: None)
        refused = {oid for oid in oids if hooks_would_refuse(inside, oid)}
        assert {fault.commit.oid for fault in result.faults} == refused, how
        if refused:
            caught.add(how)
    assert caught == {"actor", "state", "diff", "missing"}

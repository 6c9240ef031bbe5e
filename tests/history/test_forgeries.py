"""The hooks accept a commit exactly when `gtd verify` would."""

import functools
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.changes import changes_between
from gtd_hooks.history.cycles import History
from gtd_hooks.history.verify import select, verify
from gtd_hooks.machine import messages
from gtd_hooks.machine.facts import Proposal
from gtd_hooks.machine.identity import Identity
from gtd_hooks.machine.judge import judge
from gtd_hooks.machine.verdicts import Refusal
from tests.support.stories import BAD_PLAN, STRICT, STRICT_FILES, Made, turn, write
from tests.support.strategies import examples_or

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


def play(repo, inside, choose, moves):
    for number in range(moves):
        state = Position.at_head(inside).state
        text, kind = f"{number}\n", choose([*["turn"] * 9, "aside", "set-up", "resume", "goto"])
        if kind == "turn" or state.initial:
            repo.commit(dict.fromkeys(choose(LEGAL[state.name]), text), actor=state.actor)
        elif kind == "aside":
            repo.commit({"aside": text}, "-m", "A fix\n\nGtd-Aside: urgent")
        elif kind == "set-up":
            repo.commit(
                {".gtdrc.yaml": STRICT.replace("max: 2", f"max: {choose([1, 2, 3])}") + f"#{text}"},
                "-m",
                "Cap",
            )
        elif kind == "resume":
            repo.commit_unhooked({"hotfix": text}, "Hooks off")
            repo.gtd("resume")
        else:
            repo.gtd("goto", choose(STATES[2:]))


def as_made(inside, oid):
    commit, objects = inside.objects.commit(oid), inside.objects
    paths = [change.path for change in changes_between(inside, commit.parent, oid)]
    files = {path: objects.read(objects.blob_info(oid, path).oid).decode() for path in paths}
    return Made(commit.message.strip(), files)


def forge(commits, choose, how):
    plain = [n for n, c in enumerate(commits) if c.message.startswith("gtd(") and "Gtd-" not in c.message]
    place = choose(plain)
    made = commits[place]
    actor, state = messages.parse_subject(made.message)
    files = [
        {},
        {"stray": "1"},
        {**made.files, "PLAN.md": BAD_PLAN},
        {**made.files, "prompts/plan.md": "New"},
    ]
    forged = {
        "actor": [replace(made, message=f"gtd({choose([a for a in ACTORS if a != actor])}): {state}")],
        "state": [replace(made, message=f"gtd({actor}): {choose([s for s in STATES if s != state])}")],
        "diff": [replace(made, files=choose(files))],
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
    outcome = judge(Proposal(Identity(named[0], ""), is_step=True), CommitFacts(inside, commit.parent, oid))
    return isinstance(outcome, Refusal) or outcome.subject != commit.subject


# One for each repository, so that its config is compiled once.
history_of = functools.cache(History)


def faulted(inside, revision="HEAD"):
    history = history_of(inside)
    result = verify(history, select(history, [revision]), finished=False, strict=False, tick=lambda: None)
    return {fault.commit.oid for fault in result.faults}


@pytest.mark.slow
def test_of_a_forged_history_verify_names_the_turns_that_the_hooks_would_refuse(empty, opened):
    empty.configure(STRICT, STRICT_FILES)
    empty.install()
    base, caught = empty.head, set()

    @settings(max_examples=4)
    @given(st.data())
    def agree(data):
        def choose(choices):
            return data.draw(st.sampled_from(choices))

        repo = empty.copy()
        inside = opened(repo)
        play(repo, inside, choose, moves=20)
        answer = repo.gtd("verify", "HEAD", "--json").json
        assert (answer["faults"], answer["turns"]) == ([], sum(s.startswith("gtd(") for s in repo.subjects))

        commits = [as_made(inside, oid) for oid in repo.git("rev-list", "--reverse", f"{base}..").split()]
        for how in ["actor", "state", "diff", "missing"] * 3:
            repo.git("reset", "-q", "--hard", base)
            oids = write(repo, forge(commits, choose, how))
            refused = {oid for oid in oids if hooks_would_refuse(inside, oid)}
            assert faulted(inside) == refused, how
            caught.update([how] if refused else [])

    agree()
    assert caught == {"actor", "state", "diff", "missing"}


# The squash message, and the name of the file to validate, both depend on the commit's files.
RULES = STRICT.replace("commit: Done", "commit: '{{ read(\"MSG.md\") }}'").replace(
    "file: PLAN.md", "file: \"{{ 'prompts/PLAN.md' if exists('prompts/PLAN.md') else 'PLAN.md' }}\""
)
WAY = [
    turn("human", "planning", {"PLAN.md": "An idea\n"}),
    turn("agent", "building", {"PLAN.md": "A plan\n"}),
    turn("agent", "checking", {"src/a": "1"}),
    turn("check", "building", {"RED.md": "1"}),
    turn("agent", "checking", {"src/a": "2"}),
    turn("check", "review"),
    turn("human", "done", {"MSG.md": "Add it"}),
]
WAY[5].files["RED.md"] = None
AWAITED = [*(messages.parse_subject(messages.subject_of(made.message))[0] for made in WAY), "human"]
EDITS = [
    *(("PLAN.md", text) for text in ("A new plan", BAD_PLAN)),
    *(("MSG.md", text) for text in ("A message", " \n")),
    *((path, "new") for path in ("src/a", "RED.md", "stray", "prompts/plan.md")),
    ("prompts/PLAN.md", BAD_PLAN),
    *((".gtdrc.yaml", text) for text in (RULES + "# Edited", RULES.replace("review", "look"), "workflow: [")),
]


@pytest.mark.parametrize("examples", [20, pytest.param(80, marks=pytest.mark.slow)])
def test_the_hooks_accept_a_commit_exactly_when_verify_would(empty, opened, examples):
    empty.configure(RULES, STRICT_FILES)
    empty.install()
    parents, inside, seen = [empty.head, *write(empty, WAY)], opened(empty), set()

    @settings(max_examples=examples_or(examples))
    @given(
        place=st.integers(1, len(WAY)),
        other=st.sampled_from([None, None, None, *ACTORS]),
        is_like_the_next=st.booleans(),
        edits=st.lists(st.sampled_from(EDITS), max_size=2),
        is_aside=st.sampled_from([False] * 5 + [True]),
    )
    def agree(place, other, is_like_the_next, edits, is_aside):
        place -= is_like_the_next
        parent, actor = parents[place], "human" if is_aside else other or AWAITED[place]
        files = {**(WAY[place].files if is_like_the_next else {}), **dict(edits)}
        typed = "A note\n\nGtd-Aside: by hand" if is_aside and place else "A note"
        empty.git("reset", "-q", "--hard", parent)
        empty.commit(files, "--allow-empty", "-m", typed, actor=actor, status=None)
        accepted = empty.head != parent
        if accepted:
            assert faulted(inside) == set()
        else:
            # No message that the hooks could have written gets it past verify.
            tree = empty.git("write-tree")
            for message in [typed, *(f"gtd({actor}): {state}" for state in [*STATES, "done"])][not place :]:
                forged = empty.git("commit-tree", "-p", parent, "-m", message, tree)
                assert forged in faulted(inside, forged), message
        seen.add(accepted)

    agree()
    assert seen == {True, False}

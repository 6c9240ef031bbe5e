"""The wiring: each way in asks the judge. The rules themselves are a table in machine/test_permissions.py."""

import shutil
from dataclasses import dataclass, field

import pytest

from tests.support.playing import FEEDBACK, TODO
from tests.support.team import Team

AGENT = {"AI_AGENT": "1"}
IN_THE_LOOP = {"GTD_LOOP_TURN": "1", "GTD_ACTOR": "human"}
CONFIG = "workflow: quick\nvars: {testCommand: '! grep bug app'}\n"
LAX = {".gtdrc.yaml": "workflow: quick\nvars: {testCommand: 'true'}\n"}


def building(repo):
    repo.configure(CONFIG, {"app": "start\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): building")


def with_a_named_file(repo):
    workflow = "workflow: {extends: quick, states: {building: {prompt: ./prompt.md}}}"
    repo.configure(CONFIG.replace("workflow: quick", workflow), {"prompt.md": "Build", "app": "start\n"})
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): building")


def checking(repo, code="fine\n"):
    building(repo)
    repo.commit_unhooked({"app": code}, "gtd(agent): checking")


def after_a_green_run(repo):
    checking(repo)
    repo.gtd("run", "--no-step")


def after_a_red_run(repo):
    checking(repo, "bug\n")
    repo.gtd("run", "--no-step", status=1)
    repo.write({FEEDBACK: None})


def after_a_red_run_that_left_no_trace(repo):
    after_a_red_run(repo)
    shutil.rmtree(repo.path / ".git/gtd")


def in_review(repo):
    checking(repo)
    repo.gtd("run")


def under_an_agents_rules(repo):
    building(repo)
    repo.commit_unhooked(LAX, "Relax\n\nGtd-Aside: cherry-pick\nGtd-Unaccepted: .gtdrc.yaml")


def under_accepted_rules(repo):
    under_an_agents_rules(repo)
    repo.gtd("resume")


def under_approvals(repo):
    team = Team(repo)
    team.set_up()
    team.build()


@dataclass
class Scenario:
    """`actor` commits `files`, for a turn into `state`. `refused` is a phrase of the refusal, if any.

    `verify` is the kind of fault, or "note <kind>", that the turn has once it is in history.
    """

    prepare: object
    actor: str
    files: dict
    state: str
    refused: str | None = None
    verify: str | None = None
    env: dict = field(default_factory=dict)


WORK, APPROVAL = {"app": "new\n"}, {TODO: None}
SCENARIOS = {
    "an agent changes the rules": Scenario(
        building, "agent", WORK | LAX, "checking", "may change set-up files", "set-up", AGENT
    ),
    "an agent works": Scenario(building, "agent", WORK, "checking", env=AGENT),
    "a person works out of turn": Scenario(building, "human", WORK, "checking", "out of turn", "actor"),
    "an agent drops the request": Scenario(building, "agent", APPROVAL, "checking", "not allow", "allow"),
    "an agent approves": Scenario(in_review, "agent", APPROVAL, "squashing", "out of turn", "actor", AGENT),
    "the loop's agent approves as a person": Scenario(
        in_review, "human", APPROVAL, "squashing", "awaits human, who is a person", env=IN_THE_LOOP
    ),
    **{
        f"an agent changes {path}": Scenario(
            with_a_named_file, "agent", WORK | {path: text}, "checking", "may change set-up files", "set-up"
        )
        for path, text in {"prompt.md": "Relax", ".pre-commit-config.yaml": "repos: []"}.items()
    },
    "a person approves": Scenario(in_review, "human", APPROVAL, "squashing"),
    "an agent works under rules of its own": Scenario(
        under_an_agents_rules, "agent", WORK, "checking", "no person has accepted", "set-up", AGENT
    ),
    "an agent works under accepted rules": Scenario(
        under_accepted_rules, "agent", WORK, "checking", env=AGENT
    ),
    "a green run passes": Scenario(after_a_green_run, "check", {}, "await-review"),
    "a red run passes": Scenario(after_a_red_run, "check", {}, "await-review", "exit=1", "note manual-check"),
    "a forgotten red run passes": Scenario(
        after_a_red_run_that_left_no_trace,
        "check",
        {},
        "await-review",
        "no recorded run",
        "note manual-check",
    ),
    "a person with no key approves": Scenario(under_approvals, "human", APPROVAL, "squashing"),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_way_in_agrees(empty, name):
    scenario = SCENARIOS[name]
    env, subject = {**scenario.env, "GTD_ACTOR": scenario.actor}, f"gtd({scenario.actor}): {scenario.state}"
    scenario.prepare(empty)
    empty.stage(scenario.files)
    status = empty.gtd("status", env=env).out.partition("A commit now: ")[2].partition("\n")[0]
    stepped, hooked = empty.copy(), empty
    hooked.install()
    before = empty.snapshot()
    by_step = stepped.gtd("step", scenario.actor, env=env, status=None)
    by_hook = hooked.commit(env=env, status=None)

    if scenario.refused:
        assert (by_step.status, by_hook.status) == (1, 1)
        assert all(scenario.refused in text for text in (status, by_step.err, by_hook.err))
        assert stepped.snapshot() == hooked.snapshot() == before
        hooked.commit_unhooked({}, subject)
    else:
        assert f"→ {scenario.state}" in status
        assert stepped.subject == hooked.subject == subject
    found = hooked.gtd("verify", "--json", status=None).json
    kinds = [fault["kind"] for fault in found["faults"]]
    kinds += [f"note {note['kind']}" for note in found["notes"] if note["commit"] == hooked.head]
    assert kinds == ([scenario.verify] if scenario.verify else [])


FOR_A_PERSON, LOCKED = "for a person", "only human may change set-up files"
NOT_FOR_AGENTS = [
    ("gtd goto await-review", {}, FOR_A_PERSON),
    ("gtd undo", {}, FOR_A_PERSON),
    ("gtd abandon", {}, FOR_A_PERSON),
    ("gtd resume", {}, FOR_A_PERSON),
    ("gtd aside --allow-empty -m x", {}, FOR_A_PERSON),
    ("git commit -m Hotfix --trailer Gtd-Aside:urgent", WORK, FOR_A_PERSON),
    ("git commit --fixup HEAD", WORK, FOR_A_PERSON),
    ("git commit -m x", LAX, LOCKED),
    ("gtd step human", LAX, LOCKED),
    ("gtd step agent", LAX, LOCKED),
    ("git commit -m x", {"gtd.config.json": "{}"}, LOCKED),
]


@pytest.mark.parametrize("env", [AGENT, IN_THE_LOOP, {"GTD_ACTOR": "agent"}], ids=["marker", "loop", "named"])
def test_what_no_agent_may_do(empty, env):
    building(empty)
    empty.install()
    for command, files, phrase in NOT_FOR_AGENTS:
        empty.git("reset", "-q", "--hard")
        empty.stage(files)
        before = empty.snapshot()
        assert phrase in empty.run(*command.split(), env=env, status=1).err, command
        assert empty.snapshot() == before


def test_a_person_may_do_those(empty):
    building(empty)
    empty.install()
    empty.commit(WORK, "-m", "Hotfix", "--trailer", "Gtd-Aside: urgent")
    assert (empty.message, empty.state) == ("Hotfix\n\nGtd-Aside: urgent", "building")
    empty.write(LAX)
    assert "refused: mid-cycle" not in empty.gtd("status").out
    empty.gtd("step", "human")
    assert empty.message.endswith("Gtd-Aside: set-up")


def test_an_override_by_an_agent_is_a_fault(empty):
    building(empty)
    empty.commit_unhooked({}, "gtd(agent): await-review\n\nGtd-Override: building")
    assert [fault["kind"] for fault in empty.gtd("verify", "--json", status=1).json["faults"]] == ["override"]


@pytest.mark.parametrize("has_hooks", [True, False])
def test_an_aside_cannot_break_the_config_with_hooks_or_without(empty, has_hooks):
    building(empty)
    if has_hooks:
        empty.install()
    empty.stage({".gtdrc.yaml": "workflow: nonsense\n"})
    before = empty.snapshot()
    assert "no bundled workflow is called" in empty.gtd("aside", "-m", "Oops", status=1).err
    assert empty.snapshot() == before


@pytest.mark.slow
def test_only_a_person_squashes_over_an_objection(empty):
    in_review(empty)
    empty.commit_unhooked(APPROVAL, "gtd(human): squashing")
    empty.commit_unhooked({".gtd/COMMIT_MSG.md": "Ship it\n"}, "gtd(agent): done")
    empty.gtd("aside", "--allow-empty", "-m", "do not ship this")
    before = empty.snapshot()

    refusal = empty.gtd("squash", env=AGENT, status=1).err
    assert "do not ship this" in refusal
    assert "hand over to human" in refusal
    for text in (refusal, empty.gtd("status", env=AGENT).err):
        assert not any(way_round in text for way_round in ("--force", "goto", "reset"))
    assert "is for a person" in empty.gtd("squash", "--force", env=AGENT, status=1).err
    assert empty.snapshot() == before
    assert "gtd-squash --force" in empty.gtd("squash", status=1).err
    empty.gtd("squash", "--force")
    assert empty.subject == "Ship it"

"""One table of scenarios, through the hook, `gtd step`, `gtd status` and `gtd verify`. All must agree."""

import shutil
from dataclasses import dataclass, field

import pytest

from tests.support.playing import FEEDBACK, TODO
from tests.support.team import Team

AGENT = {"AI_AGENT": "1"}
CONFIG = "workflow: quick\nvars: {testCommand: '! grep bug app'}\n"
LAX = {".gtdrc.yaml": "workflow: quick\nvars: {testCommand: 'true'}\n"}


def building(repo):
    repo.configure(CONFIG, {"app": "start\n"})
    repo.git("switch", "-qc", "topic")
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

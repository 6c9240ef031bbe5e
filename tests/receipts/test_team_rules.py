"""`approvals.count` and `approvals.owners`."""

import pytest

from tests.support.team import FILES, LINES, SECURITY, edited

BUILT = {"app": edited(LINES, 5, "built")}
OWNERS = {"billing/**": ["Bob@example.com"], "docs/legal/**": ["bob@example.com"]}
NAMES = ("ann", "bob")


@pytest.mark.slow
def test_a_count_is_of_different_people(team):
    second_key = team.listing("ann2").replace("ann2@", "ann@example.com,ann2@", 1)
    repo = team.set_up(count=2, files={".gtd-signers": team.listing(*NAMES) + second_key})
    for approvers in (
        ["ann", "bob"],
        ["ann"],
        ["ann", "ann"],
        ["ann", "ann2"],
        ["ann", ("bob", "x")],
        ["ann", "eve"],
    ):
        team.approved({"app": repo.head}, *approvers)
    assert team.faults() == ["count"] * 5


@pytest.mark.slow
def test_an_owner_is_needed_for_each_path_on_both_sides_of_a_rename_exempt_or_not(team):
    repo = team.set_up(names=NAMES, owners=OWNERS, exempt=["docs/**"], files={"billing/tax": "1\n" * 9})
    for files in (
        {"billing/new": "1", **BUILT},
        {"billing/tax": None, "tax": "1\n" * 9},
        {"app": None, "billing/app": LINES},
        {"docs/legal/terms": "1"},
    ):
        repo.git("reset", "-q", "--hard", "main")
        team.approved(files, "ann")
        (fault,) = team.verify()["faults"]
        assert (fault["kind"], "bob@example.com" in fault["message"].lower()) == ("owner", True)
        repo.git("reset", "-q", "--hard", "main")
        team.approved(files, "bob")
        assert team.faults() == []
    repo.commit_unhooked({"docs/legal/terms": "2"}, "No receipt")
    assert team.faults() == ["missing"]


@pytest.mark.parametrize("how", ["status", "merge", "rebase"])
def test_an_owner_is_needed_for_the_path_that_an_edit_lands_in(team, how):
    repo = team.set_up(names=NAMES, owners=OWNERS)
    team.approved(BUILT, "ann")
    repo.git("switch", "-q", "main")
    team.approved({"app": None, "billing/app": FILES["app"]}, "bob")
    repo.git("switch", "-q", "topic")
    repo.git(how, "main")
    assert team.faults() == ["owner"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "why"),
    [
        ({"count": 3}, "too few people: 2, and a commit needs 3"),
        ({"owners": {"app": ["cy@example.com"]}}, "no owner of app has a key"),
        ({"count": 2, "owners": OWNERS}, None),
    ],
)
def test_rules_that_nobody_can_meet_are_named_before_they_are_signed(team, rules, why):
    repo = team.set_up(names=NAMES)
    team.sign_as("ann")
    repo.commit_unhooked(team.reconfigured(**rules), "New rules")
    said = [repo.gtd("doctor", status=None).out, repo.gtd("approve", "topic", "--yes").out]
    repo.git("reset", "-q", "--hard", "main")
    team.build()
    repo.stage(team.reconfigured(**rules))
    repo.gtd("aside", "-m", "New rules")
    said.append(repo.gtd("approve").err)
    assert [(why or "meet the") in text for text in said] == [bool(why)] * 3


@pytest.mark.slow
def test_a_squash_goes_ahead_and_says_whose_approvals_are_missing(team):
    repo = team.set_up(names=(*NAMES, "cy"), count=2, owners={"app": ["cy@example.com"]})
    team.sign_as("ann")
    team.build()
    repo.gtd("approve")
    said = team.finish().out
    assert all(
        part in said for part in ("the others are bob@", "an owner of app", "gtd approve topic --push")
    )
    assert team.faults() == ["count"]
    team.sign_as("cy")
    repo.gtd("approve", "topic", "--yes")
    assert team.verify("main..topic", "--strict")["ok"]


@pytest.mark.slow
def test_a_required_actor_whom_the_chosen_workflow_lacks_approves_the_squash(team):
    repo = team.set_up(SECURITY, NAMES)
    repo.git("switch", "-q", "main")
    team.approved(
        {".gtdrc.yaml": repo.read(".gtdrc.yaml").replace("{", '{"workflows": {"fix": "quick"}, ', 1)}
    )
    repo.git("switch", "-qC", "topic")
    team.sign_as("ann")
    repo.gtd("start", "--workflow", "fix", "An idea")
    repo.commit_unhooked(BUILT, "gtd(agent): checking")
    repo.gtd("run")
    repo.gtd("approve")
    assert "nobody has approved it as security" in team.finish().out
    team.sign_as("bob")
    repo.gtd("approve", "topic", "--yes", env={"GTD_ACTOR": "security"})
    assert team.faults() == []

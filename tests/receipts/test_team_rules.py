"""`approvals.count` and `approvals.owners`."""

import pytest
import yaml

from gtd_hooks.receipts.policy import Holding
from tests.support.docs import blocks
from tests.support.team import FILES, LINES, edited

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
    assert [(why or "meet the") in text for text in said] == [bool(why)] * 2


@pytest.mark.parametrize(
    ("glob", "path", "is_owned"),
    [
        ("infra", "infra/deep/main.tf", True),
        ("**/infra", "a/infra/main.tf", True),
        ("vendor/lib/**", "vendor/lib", True),
        ("infra", "infrastructure/main.tf", False),
        ("services/*", "services/pay/x.py", True),
        ("*.sql", "db/1.sql", False),
    ],
)
def test_what_an_owners_glob_holds(glob, path, is_owned):
    assert Holding(glob).matches(path) == is_owned


def test_the_owner_of_a_directory_is_needed_for_what_is_in_it(team):
    team.set_up(names=NAMES, owners={"docs": ["bob@example.com"]})
    team.approved({"docs/guide": "new"}, "ann")
    assert team.faults() == ["owner"]


@pytest.mark.slow
def test_an_owners_glob_that_matches_no_file_is_named(team):
    repo = team.set_up(files={"db/1.sql": "", "billing/tax": ""})
    team.sign_as("ann")
    owners = {glob: ["ann@example.com"] for glob in ("*.sql", "biling/**", "docs")}
    repo.commit_unhooked(team.reconfigured(owners=owners), "New rules")
    for command in (["lint"], ["doctor"], ["approve", "--yes"]):
        said = repo.gtd(*command, status=None).out
        assert said.count("matches no file") == 2
        assert 'mean "**/*.sql"?' in said and 'mean "billing/**"?' in said


def test_the_docs_example_exempts_no_code(team):
    repo = team.set_up(exempt=yaml.safe_load(blocks("docs/receipts.md", "yaml")[0])["approvals"]["exempt"])
    repo.commit_unhooked({"docs/test_x.py": "import os"}, "Docs")
    assert team.faults() == ["missing"]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_an_owners_move_does_not_pick_up_an_edit_that_the_owner_has_not_seen(team, how):
    repo = team.set_up(names=NAMES, owners=OWNERS)
    start = repo.head
    repo.commit_unhooked({"lib": "ready"}, "Prepare")
    repo.commit_unhooked({"app": None, "billing/app": LINES}, "Move")
    team.sign_as("bob")
    repo.gtd("approve", "--yes")
    team.on_main(BUILT)
    repo.git(how, "main")
    assert ("built" in repo.read("billing/app"), team.faults()[-1:]) == (True, ["owner"])
    # An earlier release let the rebase land, which may have been in good faith.
    assert team.verify(f"{start}..topic", "--trunk", "topic")["ok"] == (how == "rebase")
    repo.git("rebase", "main")
    repo.gtd("approve", "--yes")
    assert team.faults() == []

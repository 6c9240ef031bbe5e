"""No signature covers a message, so the gate refuses one that would mislead the hooks or a reader."""

import pytest

pytestmark = pytest.mark.slow

TURN = "gtd(human): building"


def test_a_turns_subject_and_a_false_approval_on_each_kind_of_commit(team):
    repo = team.set_up(names=("ann", "bob"), exempt=["docs/**"])
    start = repo.head
    team.approved({"lib": "another change"}, "bob")
    copied = repo.message.partition("\n\n")[2]
    repo.git("reset", "-q", "--hard", start)

    def commit(kind, subject, shown):
        if kind == "merge":
            side = repo.commit_unhooked({"docs/side": repo.head}, "Side")
            repo.git("reset", "-q", "--hard", "HEAD~")
            repo.git("merge", "-q", "--no-ff", side, "-m", f"{subject}\n\n{shown}")
            return repo.head
        repo.stage({"app" if kind == "approved" else "docs/guide": repo.head})
        own = team.trailer("ann", team.statement()) if kind == "approved" else ""
        posing = team.trailer("eve", team.statement()).replace("eve@", "bob@")
        return repo.commit_unhooked({}, f"{subject}\n\n{own}\n{shown.replace('POSING', posing)}")

    refused = []
    for kind in ("approved", "exempt", "merge"):
        commit(kind, "Honest", "> Gtd-Approved-By: is what a receipt starts with")
        refused.append(commit(kind, TURN, ""))
        for shown in (
            copied,
            "POSING" if kind != "merge" else "gtd-approved-by: bob@example.com",
            "Gtd-Approved-By : bob@example.com",
            "Text\rGtd-Approved-By: bob@example.com",
            "Gtd-Late-Approval: bob@example.com",
        ):
            refused.append(commit(kind, "Change", shown))
    refused.append(commit("exempt", "Change", "Gtd-Approved-By: bob@example.com"))
    faults = team.verify()["faults"]
    assert [(fault["commit"], fault["kind"]) for fault in faults] == [(oid, "message") for oid in refused]
    repo.git("branch", "-f", "main")
    assert team.faults(f"{start}..main") == []


def test_a_late_approval_does_not_take_a_turn_through_the_gate(team):
    repo = team.set_up()
    team.sign_as("ann")
    turn = repo.commit_unhooked({"app": "new"}, TURN)
    repo.commit_unhooked({"lib": "new"}, "Plain")
    repo.gtd("approve", "--late", turn, "HEAD", "-m", "Why", "--yes")
    assert team.faults() == ["message"]


def test_approving_removes_a_receipt_for_an_older_version_and_keeps_a_real_one(team):
    repo = team.set_up(names=("ann", "bob", "cy"), exempt=["docs/**"])
    for path in ("app", "docs/guide"):
        team.approved({path: "first"}, "bob")
        repo.commit({path: "second"}, "--amend", "--no-edit")
    team.approved({"lib": "new"}, "cy")
    assert team.faults() == ["changed", "message"]
    team.sign_as("ann")
    assert repo.gtd("approve", "--yes").out.count("loses a receipt of bob@example.com") == 2
    commits = team.verify("main..topic", "--strict", status=0)["commits"]
    assert [len(commit["approvals"]) for commit in commits] == [1, 1, 2]


def test_a_merge_may_quote_the_receipt_that_it_brings(team):
    """A forge makes a description of the one commit's message, and the merge's message of that."""
    repo = team.set_up()
    side = team.approved({"app": "new"})
    description = repo.message
    repo.git("reset", "-q", "--hard", "main")
    repo.git("merge", "-q", "--no-ff", side, "-m", f"Merge a pull request\n\n{description}")
    assert team.faults() == []

"""`gtd approve --late` mends an audit that a bypass has made red."""

import pytest

from tests.support.team import LINES, edited

REASON = "It was an outage.\n Gtd-Late-Approval: is only text here"
BUILT = {"app": edited(LINES, 5, "built")}


@pytest.fixture
def on_main(team):
    def set_up(**approvals):
        repo = team.set_up(**{"names": ("ann", "bob"), **approvals})
        repo.git("switch", "-q", "main")
        team.audited = f"{repo.head}..main"
        return repo

    return set_up


def approve_late(team, name, *commits, status=0):
    team.sign_as(name)
    return team.repo.gtd("approve", "--late", *commits, "-m", REASON, "--yes", status=status)


def forge_late(team, name, commit, files=None):
    """As the docs give the format, and with none of the command's refusals."""
    trailer = team.trailer(name, f"late=1\nactor=human\ncommit={commit}\n")
    return team.repo.commit_unhooked(
        files or {}, "Late\n\n" + trailer.replace("Approved-By", "Late-Approval")
    )


def test_a_bypass_is_mended_through_the_gate_and_stays_a_note(team, on_main):
    repo = on_main()
    bypass, other = repo.commit_unhooked(BUILT, "Hotfix"), repo.commit_unhooked({"lib": "1"}, "Another")
    assert f"gtd approve --late {bypass[:12]}" in team.verify(team.audited)["faults"][0]["details"][0]
    repo.git("switch", "-qC", "topic")
    repo.stage({"staged": "stays staged"})
    assert "+built" in approve_late(team, "ann", bypass).out
    assert ("It was an outage." in repo.message, repo.git("status", "--porcelain")) == (True, "A  staged")
    repo.git("reset", "-q", "--hard")
    team.verify("main..topic", "--strict", status=0)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "topic")
    assert [fault["commit"] for fault in team.verify(team.audited)["faults"]] == [other]
    approve_late(team, "bob", other)
    team.approved({".gtd-signers": team.listing("cy")})
    result = team.verify(team.audited, status=0)
    assert [(note["commit"], note["kind"]) for note in result["notes"]] == [(bypass, "late"), (other, "late")]
    assert result["commits"][0]["approvals"] == [
        {"signer": "ann@example.com", "actor": "human", "check": "none"}
    ]
    team.verify(team.audited, "--strict", status=1)


@pytest.mark.slow
def test_a_bypass_cannot_enrol_its_own_approver(team, on_main):
    repo = on_main()
    bypass = repo.commit_unhooked({".gtd-signers": team.listing("ann", "eve")}, "Enrol eve")
    assert f"from the parent of {bypass[:7]}." in approve_late(team, "eve", bypass, status=1).err
    assert "from main." in approve_late(team, "bob", bypass, status=1).err
    team.approved({"lib": "1"}, "eve")
    assert f"from before {bypass[:7]}, which changes" in team.verify(team.audited)["faults"][1]["message"]
    second = repo.commit_unhooked(BUILT, "More")
    for name, commit in (("eve", bypass), ("eve", second), ("bob", bypass)):
        forge_late(team, name, commit)
    assert {bypass, second} <= {fault["commit"] for fault in team.verify(team.audited)["faults"]}
    repo.git("reset", "-q", "--hard", bypass)
    team.approved(BUILT, "eve")
    approve_late(team, "ann", bypass)
    assert team.faults(team.audited) == []


@pytest.mark.slow
def test_a_signer_who_has_been_revoked_since_does_not_count_on_an_older_base(team, on_main):
    repo = on_main()
    bypass = repo.commit_unhooked(BUILT, "Hotfix")
    repo.git("switch", "-qC", "topic")
    forge_late(team, "bob", bypass)
    team.on_main({".gtd-signers": team.listing("ann")})
    assert team.faults() == ["signer"]
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "topic")
    assert team.verify(team.audited)["faults"][0]["commit"] == bypass


@pytest.mark.slow
def test_it_takes_as_many_people_as_a_receipt_does(team, on_main):
    repo = on_main(count=2)
    bypass = repo.commit_unhooked(BUILT, "Hotfix")
    assert "the others are bob@" in approve_late(team, "ann", bypass).out
    repo.git("branch", "late")
    repo.git("reset", "-q", "--hard", bypass)
    said = repo.gtd("approve", "late", "--trunk", "main", "--yes").out
    assert f"gtd approve --late {bypass[:12]} --trunk main -m" in said
    repo.git("merge", "-q", "late")
    approve_late(team, "ann", bypass)
    assert team.faults(team.audited) == ["count"]
    approve_late(team, "bob", bypass)
    assert team.faults(team.audited) == []


@pytest.mark.slow
def test_it_covers_the_named_commit_and_nothing_else(team, on_main):
    repo = on_main()
    bypass = repo.commit_unhooked(BUILT, "Hotfix")
    carrier = forge_late(team, "ann", bypass, {"lib": "smuggled"})
    assert [fault["commit"] for fault in team.verify(team.audited)["faults"]] == [carrier]
    repo.git("reset", "-q", "--hard", bypass)
    approve_late(team, "ann", bypass)
    message = repo.message
    repo.git("reset", "-q", "--hard", bypass)
    repo.commit({"lib": "evil"}, "--amend", "--no-edit")
    changed = repo.head
    repo.commit_unhooked({}, message)
    assert team.faults(team.audited) == ["missing"]
    repo.commit_unhooked({}, message.replace(bypass, changed))
    assert team.faults(team.audited) == ["damaged", "damaged"]


@pytest.mark.slow
def test_a_merge_that_resolved_a_conflict(team, on_main):
    repo = on_main()
    team.approved({"app": "ours"})
    repo.git("switch", "-q", "topic")
    team.approved({"app": "theirs"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "-Xtheirs", "topic")
    assert team.faults(team.audited) == ["conflict"]
    assert "+theirs" in approve_late(team, "ann", "HEAD").out
    assert team.faults(team.audited) == []


def test_what_is_refused(team, on_main):
    repo = on_main()
    team.sign_as("ann")
    repo.git("switch", "-q", "topic")
    elsewhere = repo.commit_unhooked(BUILT, "Elsewhere")
    repo.git("switch", "-q", "main")
    start = repo.head
    assert "-m" in repo.gtd("approve", "--late", "HEAD", status=2).err
    assert "--yes" in repo.gtd("approve", "--late", "HEAD", "-m", "Why", status=1).err
    for commits, said in (([elsewhere], "history"), (["main..topic"], "a range"), (["HEAD"] * 101, "limit")):
        assert said in approve_late(team, "ann", *commits, status=1).err
    assert repo.head == start


@pytest.mark.slow
def test_main_is_merged_into_an_older_branch_after_a_signer_is_revoked(team, on_main):
    repo = on_main()
    repo.git("switch", "-q", "topic")
    team.approved({"lib": "1"})
    repo.git("switch", "-q", "main")
    approve_late(team, "bob", repo.commit_unhooked(BUILT, "Approved in time"))
    bypass = repo.commit_unhooked({"docs/guide": "x"}, "Never approved")
    team.approved({".gtd-signers": team.listing("ann")})
    repo.git("switch", "-q", "topic")
    trailer = team.trailer("bob", f"late=1\nactor=human\ncommit={bypass}\n")
    repo.git("merge", "-q", "main", "-m", "Merge\n\n" + trailer.replace("Approved-By", "Late-Approval"))
    repo.git("branch", "-f", "main")
    assert [fault["commit"] for fault in team.verify(team.audited, "--trunk", "main")["faults"]] == [bypass]


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_a_copy_of_it_passes_no_other_message(team, on_main, version):
    repo = on_main()
    bypass = repo.commit_unhooked(BUILT, "Hotfix")
    forge_late(team, "ann", bypass) if version == 1 else approve_late(team, "ann", bypass)
    original = repo.message
    copy = "feat!: release it\n\n" + repo.message[repo.message.index("\nGtd-Late-Approval: ann") :]
    repo.git("switch", "-qC", "topic")
    repo.commit_unhooked({}, copy)
    assert team.faults() == ["reused"]
    if version == 2:
        repo.git("branch", "-f", "main", bypass)
        for message in (copy, f"{original}\n\u00a0BREAKING CHANGE: release it"):
            repo.git("reset", "-q", "--hard", bypass)
            repo.commit_unhooked({}, message)
            assert team.faults() == ["changed"]

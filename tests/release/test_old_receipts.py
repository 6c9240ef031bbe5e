"""Receipts of version 1, from 0.2 and 0.3, and of version 2. The key that signed them is not kept."""

import pytest

from tests.release.playing import TODO, assert_same
from tests.release.thawing import goes_on_from, story
from tests.support.team import LINES, Team, edited

pytestmark = pytest.mark.slow


@story("receipts", since="0.2")
def receipts(repo, release):
    team, said = Team(repo), {}
    team.key("ann", "-C", "")
    team.set_up()
    team.sign_as("ann")
    repo.install()
    team.build()
    repo.commit({TODO: None})
    repo.git("branch", "halfway")
    said["halfway"] = repo.gtd("log", "--json").json
    team.finish()
    if release.is_in(since="0.4"):
        repo.gtd("approve", "--yes")
    assert f"version={2 if release.is_in(since='0.4') else 1}" in repo.message
    team.on_main({"app": edited(LINES, 30, "meanwhile")})
    repo.git("rebase", "-q", "main")
    repo.git("switch", "-qc", "tampered")
    repo.commit({"app": "more\n"}, "--amend", "--no-edit")
    ranges = {"main..topic": True, "main..tampered": False}

    if release.is_in(since="0.3"):
        repo.git("switch", "-qc", "plain", "main")
        ranges[f"{repo.head}..main"] = True
        repo.commit_unhooked({"lib": "by hand\n"}, "Plain work")
        repo.gtd("approve", "plain", "--yes")
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", "plain")
        bypass = repo.commit_unhooked({"lib": "urgent\n"}, "Hotfix")
        repo.gtd("approve", "--late", bypass, "-m", "An outage", "--yes")

    if release.is_in(since="0.4"):  # A receipt counts only with the later commits of the same approval.
        repo.git("switch", "-qc", "series", "main")
        repo.commit_unhooked({"lib": "one\n"}, "The first half")
        repo.commit_unhooked({"lib": "two\n"}, "The second half")
        repo.gtd("approve", "series", "--yes")
        repo.git("branch", "first-half", "series~")
        ranges |= {"main..series": True, "main..first-half": False}

    repo.git("config", "--unset", "gtd.signingKey")
    said["verdicts"] = {revisions: team.verify(revisions) for revisions in ranges}
    assert {revisions: verdict["ok"] for revisions, verdict in said["verdicts"].items()} == ranges, said
    return said


@goes_on_from("receipts")
def test_rebased_tampered_and_late_receipts_verify_as_they_did(thawed, before):
    for revisions, verdict in before["verdicts"].items():
        # No release since 0.3 makes this note.
        verdict["notes"] = [note for note in verdict["notes"] if note["kind"] != "no-check"]
        assert_same(Team(thawed).verify(revisions), verdict)


@goes_on_from("receipts", before="0.4")
def test_a_cycle_halfway_keeps_its_signed_approval(thawed, before):
    team = Team(thawed)
    thawed.git("switch", "-q", "halfway")
    assert "Gtd-Approved-By: ann@example.com" in thawed.message
    assert_same(thawed.gtd("log", "--json").json, before["halfway"])
    assert "by ann@example.com, as human" in team.finish().out
    assert team.faults("main..halfway") == []

"""What approves, who may, and on which base: all come from the trunk, and none from a branch."""

import pytest

from tests.support.docs import blocks
from tests.support.team import LINES, edited

BUILT = {"app": edited(LINES, 5, "built")}


@pytest.mark.slow
def test_a_newly_enrolled_colleague_approves_an_older_branch_and_a_revoked_one_does_not(team):
    repo = team.set_up()
    repo.commit_unhooked(BUILT, "Build")
    team.on_main({".gtd-signers": team.listing("bob")})
    team.sign_as("ann")
    assert "not listed in .gtd-signers. We read that file from main" in repo.gtd("approve", status=1).err
    team.sign_as("bob")
    repo.gtd("approve", "--yes")
    assert team.faults() == []


def test_a_contributors_remote_is_no_trunk(team):
    repo = team.set_up()
    repo.commit_unhooked({".gtd-signers": team.listing("eve")}, "Enrol myself")
    reviewer = team.clone("eve")
    reviewer.git("fetch", "-q", "origin", "topic:refs/remotes/a-fork/main", "topic:refs/remotes/a-fork/fix")
    assert "that file from origin/main" in reviewer.gtd("approve", "a-fork/fix", "--yes", status=1).err


def test_an_edit_does_not_land_in_another_file_whatever_other_branches_hold(team):
    repo = team.set_up(files={"auth.conf": LINES.replace("line", "auth")})
    text = repo.read("auth.conf")
    repo.commit_unhooked({"auth.conf": None, "fixture.conf": text}, "Move it")
    signed = team.approved({"fixture.conf": edited(text, 3, "login = off")})
    repo.git("switch", "-qc", "pick", "main")
    repo.git("cherry-pick", signed)
    assert "login = off" in repo.read("auth.conf")
    assert team.faults("main..pick") == ["base"]
    repo.git("branch", "-qD", "topic")
    assert team.faults("main..pick") == ["base"]


def test_a_backport_finds_its_base_on_the_trunk(team):
    repo = team.set_up()
    repo.git("branch", "release")
    team.on_main({"lib": "only on main"})
    fix = team.on_main(BUILT)
    repo.git("cherry-pick", fix)
    repo.gtd("verify", "--receipts", "release..topic")
    repo.git("branch", "-m", "main", "develop")
    assert "--trunk" in repo.gtd("verify", "--receipts", "release..topic", status=1).out
    repo.gtd("verify", "--receipts", "release..topic", "--trunk", "develop")


@pytest.mark.slow
@pytest.mark.parametrize("signer", ["ann", "bob"])
def test_main_is_merged_into_an_older_branch_and_fast_forwarded_to_it(team, signer):
    repo = team.set_up()
    start = repo.head
    team.approved(BUILT, signer)
    team.on_main({".gtd-signers": team.listing("ann", "bob")})
    repo.git("switch", "-q", "main")
    team.approved({"lib": "1"}, "bob")
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "main")
    assert team.faults() == []
    repo.git("branch", "-f", "main")
    assert team.faults(f"{start}..main") == []


def test_a_key_that_is_enrolled_later_does_not_excuse_a_bypass(team):
    repo = team.set_up()
    start = repo.head
    team.approved(BUILT, "bob")
    repo.git("branch", "-f", "main")
    team.approved({".gtd-signers": team.listing("ann", "bob")})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "topic")
    assert team.faults(f"{start}..main") == ["signer"]


@pytest.mark.slow
def test_the_docs_pre_receive_hook(team):
    repo = team.set_up()
    team.clone("bob")
    server = repo.at("../origin.git")
    (server.path / "hooks/pre-receive").write_text(blocks("docs/receipts.md", "sh")[-1])
    (server.path / "hooks/pre-receive").chmod(0o755)
    team.approved(BUILT)
    team.on_main({"lib": "1"})
    repo.git("rebase", "main")
    assert "2 approved" in repo.run("git", "push", "origin", "topic:main").err
    landed = repo.head
    repo.commit_unhooked({"lib": "evil"}, "Unapproved")
    assert "no receipt" in repo.run("git", "push", "origin", "topic:main", status=1).err
    repo.git("push", "-q", "origin", "topic")
    for rewind in (f"+{landed}~:main", ":main"):
        assert "cannot be rewound" in repo.run("git", "push", "origin", rewind, status=1).err
    assert server.git("rev-parse", "main") == landed
    assert "1 failed" in server.gtd("verify", "--receipts", "main..topic", status=1).out


@pytest.mark.slow
@pytest.mark.parametrize("change", ["signers", "count", "exempt"])
def test_what_passes_only_by_rules_that_a_later_merge_brings_is_a_note(team, change):
    repo = team.set_up(names=("ann", "bob"), count=2)
    start, rules = (
        repo.head,
        {"signers": {}, "count": {"count": 1}, "exempt": {"exempt": ["docs/**"]}}[change],
    )
    repo.git("switch", "-q", "main")
    team.approved(
        {**team.reconfigured(**rules), ".gtd-signers": team.listing("ann", "bob", "cy")}, "ann", "bob"
    )
    repo.git("switch", "-q", "topic")
    if change == "signers":
        team.approved({".gtdrc.yaml": repo.read(".gtdrc.yaml") + "\n"}, "ann", "cy")
    elif change == "count":
        team.approved({"docs/guide": "new"})
    else:
        repo.commit_unhooked({"docs/guide": "new"}, "Docs")
    repo.git("merge", "-q", "main")
    assert team.verify("main..topic", "--strict")["ok"]
    repo.git("branch", "-f", "main")
    assert [note["kind"] for note in team.verify(f"{start}..main", status=0)["notes"]] == ["later-rules"]


def test_a_config_that_does_not_load_stays_out_and_does_not_end_the_audit(team):
    repo = team.set_up()
    start, good = repo.head, repo.read(".gtdrc.yaml")
    team.approved(team.reconfigured(cuont=2))
    assert team.faults() == ["rules"]
    team.approved({".gtdrc.yaml": good})
    repo.git("branch", "-f", "main")
    assert team.faults(f"{start}..main") == []


@pytest.mark.repeats
@pytest.mark.parametrize("how", ["cherry-pick", "merge"])
def test_a_receipt_that_a_squash_dropped_does_not_enrol_a_revoked_key_again(team, how):
    repo, both = team.set_up(), {".gtd-signers": team.listing("ann", "bob")}
    original = team.approved(both)
    repo.git("switch", "-q", "main")
    repo.commit_unhooked(both, "Enrol bob (#1)")
    team.approved({".gtd-signers": team.listing("ann")})
    repo.git("switch", "-qC", "topic")
    repo.git(how, original)
    assert team.faults() == ["reused"]
    repo.git("reset", "-q", "--hard", "main")
    team.approved(both)
    assert team.faults() == []


@pytest.mark.slow
def test_a_backport_of_the_second_commit_of_a_rebased_branch(team):
    repo = team.set_up()
    repo.git("branch", "release")
    team.approved({"lib": "one"})
    team.approved(BUILT)
    team.on_main({"docs/guide": "moved on"})
    repo.git("rebase", "main")
    repo.git("branch", "-f", "main")
    repo.git("reset", "-q", "--hard", "release")
    repo.git("cherry-pick", "main")
    assert team.verify("release..topic", "--trunk", "main")["ok"]

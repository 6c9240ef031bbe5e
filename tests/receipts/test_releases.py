"""A protected branch is never rewritten, and a hotfix comes forward as a copy."""

import re

import pytest

from tests.support.team import LINES, count_signatures, edited

pytestmark = pytest.mark.slow


@pytest.fixture
def repo(team):
    """Main has moved on since the release."""
    repo = team.set_up(names=("ann", "bob"))
    repo.git("branch", "release")
    team.on_main({"lib": "only on main"})
    team.clone("bob")
    team.sign_as("ann")
    return repo


def hotfix(repo, line):
    repo.git("switch", "-qC", "topic", "origin/release")
    repo.commit_unhooked({"app": edited(repo.read("app"), line, "fixed")}, "Fix")
    repo.gtd("approve", "--yes", "--trunk", "origin/release")
    repo.git("push", "-q", "origin", "topic:release")
    return repo.head


def refusal(repo, *arguments):
    signatures, before = count_signatures(repo), (repo.git("ls-remote", "origin"), repo.git("for-each-ref"))
    said = repo.gtd("approve", "--yes", *arguments, status=1).err
    assert (signatures(), repo.git("ls-remote", "origin"), repo.git("for-each-ref")) == (0, *before)
    return said


def test_a_branch_on_which_approved_commits_have_landed_is_not_rewritten(team, repo):
    hotfix(repo, 5)
    team.sign_as("bob")
    for branch, trunk in [("origin/release", "origin/main"), ("origin/main", "origin/release")]:
        assert f"has landed on {branch}" in refusal(repo, branch, "--trunk", trunk, "--push")
    older = repo.git("rev-parse", "main~")
    assert "has landed on origin/main" in refusal(repo, "origin/main", "--trunk", older, "--push")


def test_nor_is_main_where_its_newest_commits_have_no_receipt(repo):
    repo.git("switch", "-q", "main")
    repo.git("push", "-q", "origin", "main:release")
    repo.commit_unhooked({"app": "new"}, "A bypass")
    repo.git("push", "-q")
    for branch, trunk in [("origin/main", "origin/release"), ("main", "main")]:
        assert "has landed on origin/main" in refusal(repo, branch, "--trunk", trunk, "--push")


@pytest.mark.parametrize("branch", ["main", "release"])
def test_nor_is_a_branch_whose_landed_commit_was_amended(repo, branch):
    arguments = ("--trunk", f"origin/{branch}", "--push")
    repo.git("switch", "-q", branch)
    repo.commit_unhooked({"app": "new"}, "Build")
    repo.gtd("approve", "--yes", *arguments)
    landed = repo.head
    repo.commit({"forgotten": "x"}, "--amend", "--no-edit")
    repo.run("sh", "-c", refusal(repo, *arguments).rpartition("on top of it: ")[2])
    repo.gtd("approve", "--yes", *arguments)
    assert repo.git("rev-parse", f"origin/{branch}~") == landed


def test_a_hotfix_comes_forward_if_only_the_release_lists_its_key(team, repo):
    team.approved({".gtd-signers": team.listing("ann", "cy")})
    repo.git("push", "-q", "origin", "topic:release")
    team.sign_as("cy")
    fix = hotfix(repo, 5)
    repo.git("switch", "-qC", "topic", "origin/main")
    repo.git("cherry-pick", fix)
    team.sign_as("ann")
    assert "all the approvals" in repo.gtd("approve", "--yes", "--trunk", "origin/main").out


def test_merging_main_into_a_release_carries_no_exempt_edit_into_code(team):
    repo = team.set_up(exempt=["docs/**"])
    guide = repo.read("docs/guide")
    team.on_main({"docs/guide": None, "run.sh": guide})
    repo.commit_unhooked({"docs/guide": edited(guide, 3, "evil")}, "Docs")
    (fault,) = team.verify("topic..main", "--trunk", "main", "--trunk", "topic")["faults"]
    assert fault["kind"] == "merge"


def test_nor_is_a_release_that_has_only_backports(team, repo):
    fix = team.on_main({"app": edited(LINES, 5, "fixed")})
    repo.git("cherry-pick", fix)
    repo.git("push", "-q", "origin", "main", "topic:release")
    assert "used already" in refusal(repo, "origin/release", "--trunk", "origin/main", "--push")


def test_each_hotfix_comes_forward_as_the_fault_says(team, repo):
    start = repo.head
    for line in (5, 6):
        fix = hotfix(repo, line)
        repo.git("switch", "-qC", "topic", "origin/main")
        repo.git("merge", "-q", "-Xtheirs", "origin/release")
        faults = repo.gtd("verify", "--receipts", "origin/main..topic", "--json", status=1).json["faults"]
        (advice,) = next(fault["details"] for fault in faults if fault["commit"] == fix)
        assert "git cherry-pick" in refusal(repo, "topic", "--trunk", "origin/main")
        copy, approve = re.search(r": (git switch .*)\. .* runs: (gtd .*?)\. ", advice).groups()
        repo.run("sh", "-c", f"{copy} && {approve} --yes".replace("NEW", f"forward-{line}"))
        repo.gtd("verify", "--receipts", "--strict", "origin/main..HEAD")
        repo.git("push", "-q", "origin", "HEAD:main")
    repo.gtd("verify", "--receipts", "--strict", f"{start}..origin/main")
    assert repo.read("app").count("fixed") == 2


@pytest.mark.parametrize("flaw", ["does not load", "an owner must approve", "rebase would drop", "shows an"])
def test_nothing_is_signed_if_no_approval_could_make_it_pass(team, repo, flaw):
    if flaw == "does not load":
        repo.commit_unhooked(team.reconfigured(cuont=2), "Rules")
    elif flaw == "shows an":
        repo.commit_unhooked({"app": "new"}, "Build\n\nGtd-Late-Approval: ceo@example.com")
    elif flaw == "rebase would drop":
        for files in ({"app": "needs the guard"}, {"guard": "on"}):
            repo.commit_unhooked(files, "A change")
        team.on_main({"guard": "on"})
        team.on_main({"guard": None})
    else:
        repo.commit_unhooked({"app": edited(LINES, 5, "built")}, "Build")
        owners = team.reconfigured(owners={"billing": ["bob@example.com"]})
        team.on_main({**owners, "app": None, "billing/app": LINES})
    repo.git("push", "-q", "origin", "main", "topic")
    assert flaw in refusal(repo, "origin/topic", "--push")


def test_a_forks_older_release_does_not_hide_what_has_landed(team, repo):
    repo.git("clone", "-q", "--bare", "../origin.git", "../fork.git")
    repo.git("remote", "add", "-f", "contributor", team.home / "fork.git")
    hotfix(repo, 5)
    assert "has landed on origin/release" in refusal(
        repo, "origin/release", "--trunk", "origin/main", "--push"
    )


def test_a_colleagues_receipt_for_another_branch_does_not_go_unsaid(team, repo):
    repo.commit_unhooked({"app": "fixed"}, "Fix")
    repo.gtd("approve", "--yes", "--trunk", "origin/release")
    team.sign_as("bob")
    assert "loses a receipt of ann@example.com" in repo.gtd("approve", "--yes", "--trunk", "origin/main").out


@pytest.mark.parametrize("what", ["key", "role"])
def test_nor_if_an_earlier_commit_takes_away_the_key_or_the_role(team, repo, what):
    roles = team.reconfigured(roles={"human": ["bob@example.com"]})
    repo.commit_unhooked({".gtd-signers": team.listing("bob")} if what == "key" else roles, "Hand over")
    repo.commit_unhooked({"app": "new"}, "Later")
    assert "takes away your key or your role" in refusal(repo, "topic")
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert "all the approvals" in repo.gtd("approve", "--yes").out
    repo.commit_unhooked({"app": "new"}, "Later")
    assert "takes away your key or your role" in refusal(repo, "topic")
    team.sign_as("bob")
    assert "all the approvals" in repo.gtd("approve", "--yes").out


def test_a_trunk_that_is_out_of_date_does_not_cost_a_new_colleagues_receipt(team, repo):
    stale = repo.git("rev-parse", "origin/main")
    team.on_main({".gtd-signers": team.listing("ann", "cy")})
    team.approved({"app": "new"}, "bob", "cy")
    repo.git("push", "-q", "origin", "main", "topic")
    repo.git("update-ref", "refs/remotes/origin/main", stale)
    assert "git fetch" in refusal(repo, "origin/topic", "--push")
    repo.git("fetch", "-q")
    assert "loses a receipt of bob" in repo.gtd("approve", "--yes", "origin/topic", "--push").out
    (commit,) = repo.gtd("verify", "--receipts", "origin/main..origin/topic", "--json").json["commits"]
    assert [one["signer"] for one in commit["approvals"]] == ["cy@example.com", "ann@example.com"]

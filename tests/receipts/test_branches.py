"""`gtd approve REF`: someone else's branch, in one command."""

import re

import pytest

from tests.support.playing import TODO
from tests.support.projects import use_tools
from tests.support.sandbox import STAGES
from tests.support.team import LINES, SECURITY, edited
from tests.support.terminal import Terminal

BUILT = {"app": edited(LINES, 5, "built")}
KEPT = "--format=%T %an %ae %ad %s"


def two_commits(team, **set_up):
    repo = team.set_up(**{"names": ("ann", "bob"), **set_up})
    repo.commit(
        BUILT, "-m", "Build\n\nSigned-off-by: A <a@example.com>", "--author", "A Bot <bot@example.com>"
    )
    repo.commit({"lib": "more\n"}, "-m", "More")
    return repo


def test_a_fetch_and_one_command_and_the_author_takes_it_up(team):
    author = two_commits(team)
    before, reviewer = author.git("log", KEPT), team.clone("ann")
    reviewer.write({"app": "my own edit", "untracked": "x"})
    mine = reviewer.snapshot()
    refused = reviewer.gtd("approve", "origin/topic", "--push", status=1)
    assert "+built" in refused.out and "--yes" in refused.err
    said = reviewer.gtd("approve", "topic", "--yes", "--push").out
    assert all(part in said for part in ("A Bot", "+more", "Approved 2 commits", "git pull --rebase"))
    assert reviewer.snapshot() == mine
    assert "nothing more" in reviewer.gtd("approve", "origin/topic", "--push").out

    author.commit({"later": "x"}, "-m", "Not pushed yet")
    author.git("pull", "-q", "--rebase")
    assert author.git("log", KEPT, "HEAD~") == before
    assert author.git("log", "-1", "--format=%(trailers:keyonly)", "HEAD~2").split() == [
        "Signed-off-by",
        "Gtd-Approved-By",
    ]
    assert [commit["status"] for commit in team.verify()["commits"]] == ["approved", "approved", "failed"]


@pytest.mark.slow
def test_at_a_terminal_it_asks_and_one_passphrase_serves_all(team):
    team.key("ann", "-N", "open sesame")
    repo = two_commits(team)
    team.sign_as("ann")
    start, command = repo.head, ("gtd", "approve", "topic")
    with Terminal(repo, *command, env={"GIT_PAGER": "a-missing-pager"}) as terminal:
        assert "+built" in terminal.until("Approve 2 commits for the default branch, as human?")
        terminal.type("\n")
        assert (terminal.status, repo.head) == (1, start)
    with Terminal(repo, *command, env={"GIT_PAGER": "cat"}) as terminal:
        terminal.until("as human?")
        terminal.type("y\n")
        terminal.until("passphrase")
        terminal.type("open sesame\n")
        assert "passphrase" not in terminal.until("all the approvals")
    assert (team.faults(), repo.git("status", "--porcelain")) == ([], "")


@pytest.mark.slow
def test_nothing_of_the_branch_is_run_and_it_can_hide_nothing(team):
    repo = team.set_up()
    evil = '#!/bin/sh\ntouch "$HOME/ran"\n'
    hooks = [*STAGES, "pre-push", "reference-transaction", "post-rewrite"]
    for hook in hooks:
        repo.script(f"hooks/{hook}", evil)
    repo.git("add", "hooks")
    files = {".gitattributes": "* -diff\n*.x diff=evil\n", "a.x": "\x1b[2Khidden\r\n", **BUILT}
    repo.commit_unhooked({**files, ".gtdrc.yaml": "vars: {testCommand: 'touch $HOME/ran'}"}, "Title\x1b[2K")
    reviewer = team.clone("ann")
    reviewer.git("switch", "-q", "topic")
    reviewer.git("config", "diff.evil.textconv", "hooks/pre-push")
    reviewer.git("config", "core.hooksPath", "hooks")
    said = reviewer.gtd("approve", "topic", "--yes", "--push").out
    assert "+built" in said and "+\\x1b[2Khidden^M" in said and "\x1b" not in said
    assert not repo.exists("../ran")
    assert "OK: 1 commit" in reviewer.gtd("verify", "--receipts", "origin/main..origin/topic").out


@pytest.mark.slow
def test_the_push_has_a_lease_on_what_was_shown(team):
    author = two_commits(team)
    reviewer = team.clone("ann")
    printed = re.search("To publish it: (.*)", reviewer.gtd("approve", "origin/topic", "--yes").out)[1]
    author.commit({"late": "x"}, "-m", "Pushed meanwhile")
    author.git("push", "-q")
    assert "approve it again" in reviewer.gtd("approve", "origin/topic", "--yes", "--push", status=1).err
    reviewer.git("branch", "-q", "topic", "origin/topic")
    reviewer.git("fetch", "-q")
    reviewer.run("sh", "-c", printed, status=1)
    assert "origin/topic has commits" in reviewer.gtd("approve", "topic", "--yes", "--push", status=1).err
    assert author.git("ls-remote", "origin", "topic").split()[0] == author.head
    printed = re.search("To publish it: (.*)", reviewer.gtd("approve", "origin/topic", "--yes").out)[1]
    reviewer.run("sh", "-c", printed)
    reviewer.gtd("verify", "--receipts", "origin/main..origin/topic")


@pytest.mark.slow
def test_receipts_are_kept_and_what_is_wanted_is_said(team):
    two_commits(team, count=2, owners={"lib": ["cy@example.com"]}, names=("ann", "bob", "cy"))

    def approve(name):
        return (
            team.clone(name).gtd("approve", "origin/topic", "--yes", "--push").out.rpartition("Approved ")[2]
        )

    said = approve("ann")
    assert "the others are bob@example.com, cy@example.com" in said
    assert "runs: gtd approve origin/topic --push\n" in said
    said = approve("bob")
    assert "an owner of lib must approve it: cy@example.com" in said and "different people" not in said
    assert "all the approvals" in approve("cy")
    team.repo.git("pull", "-q", "--rebase")
    assert [len(commit["approvals"]) for commit in team.verify(status=0)["commits"]] == [3, 3]


@pytest.mark.slow
def test_a_commit_that_was_changed_after_its_approval_is_approved_again(team):
    repo = team.set_up()
    team.sign_as("ann")
    first = team.approved({"lib": "1"})
    team.approved(BUILT)
    repo.commit({"new": "x"}, "--amend", "--no-edit")
    repo.commit({"other": "x"}, "-m", "Forged\n\nGtd-Approved-By: ceo@example.com")
    assert team.faults() == ["changed", "damaged"]
    assert "Approved 2 commits" in repo.gtd("approve", "topic", "--yes").out
    result = team.verify(status=0)
    assert result["commits"][0]["commit"] == first and "ceo" not in repo.message
    assert [note["kind"] for note in result["notes"]] == []


@pytest.mark.slow
def test_a_clean_merge_is_kept_and_one_with_a_conflict_is_refused(team):
    repo = two_commits(team)
    team.sign_as("ann")
    team.on_main({"docs/guide": "theirs"})
    repo.git("merge", "-q", "main")
    repo.gtd("approve", "topic", "--yes")
    assert [commit["status"] for commit in team.verify()["commits"]] == ["approved", "approved", "merge"]
    team.on_main({"lib": "theirs"})
    repo.git("merge", "-q", "-Xours", "main")
    assert "git rebase main" in repo.gtd("approve", "topic", "--yes", status=1).err


def test_an_author_and_a_message_keep_their_bytes(team):
    repo = team.set_up()
    team.sign_as("ann")
    repo.stage(BUILT)
    author = "author Ren\udce9 Jr. <r@example.com> 1 +0530\n"
    raw = f"tree {repo.git('write-tree')}\nparent {repo.head}\n{author}committer a <a> 1 +0000\n"
    raw += "encoding ISO-8859-1\n\nCaf\udce9\n\n# no comment\n"
    repo.git("reset", "-q", repo.git("hash-object", "-wt", "commit", "--stdin", stdin=raw))
    repo.gtd("approve", "topic", "--yes")
    copy = repo.git("cat-file", "commit", "HEAD")
    assert author in copy and "encoding ISO-8859-1\n\nCaf\udce9\n\n# no comment\n\nGtd-Approved-By" in copy


@pytest.mark.slow
def test_each_signs_as_an_actor_that_they_may_be(team):
    two_commits(
        team, workflow=SECURITY, roles={"human": ["ann@example.com"], "security": ["bob@example.com"]}
    )
    assert "nobody has approved it as human" in team.clone("bob").gtd("approve", "topic", "-y", "--push").out
    ann = team.clone("ann")
    assert "may not approve" in ann.gtd("approve", "topic", "-y", env={"GTD_ACTOR": "security"}, status=1).err
    assert "all the approvals" in ann.gtd("approve", "topic", "-y").out


@pytest.mark.slow
def test_a_split_squash_gets_its_receipts(team):
    repo = team.set_up()
    repo.install()
    team.sign_as("ann")
    team.build()
    team.clone("bob")
    repo.commit({"docs/guide": "Mended"}, "-m", "Mend the guide\n\nGtd-Aside: x")
    repo.gtd("approve")
    printed = re.search("To sign it yourself: (.*)", team.finish("--split").out)[1]
    repo.run("sh", "-c", f"{printed} --yes --push")
    assert [commit["status"] for commit in team.verify()["commits"]] == ["approved"] * 2
    assert repo.git("rev-parse", "origin/topic") == repo.head


def test_what_is_refused_before_anything_is_signed(team):
    repo = two_commits(team)
    team.sign_as("ann")
    start = repo.head
    for arguments, status, said in [
        (["gone"], 1, "git fetch"),
        (["main~0"], 1, "--late"),
        (["topic", "--push"], 1, "where to push"),
        (["topic", "--trunk", "gone"], 1, "the trunk"),
        (["topic", "main"], 2, "one branch"),
        (["topic", "-m", "Fine"], 2, "no -m"),
        (["-m", "Fine"], 2, "no -m"),
    ]:
        assert said in repo.gtd("approve", "--yes", *arguments, status=status).err
    assert "agent" in repo.gtd("approve", "topic", "-y", env={"AI_AGENT": "1"}, status=1).err
    agent = {"AI_AGENT": "1", "GTD_ACTOR": "human"}
    assert "AI_AGENT is set" in repo.gtd("approve", "topic", "-y", env=agent, status=1).err
    team.sign_as("eve")
    repo.commit({".gtd-signers": team.listing("eve")}, "-m", "Enrol myself")
    assert "not listed" in repo.gtd("approve", "topic", "-y", status=1).err
    team.sign_as("ann")
    repo.commit_unhooked({TODO: "An idea"}, "gtd(human): building")
    assert "run gtd-squash" in repo.gtd("approve", "topic", "-y", status=1).err
    assert repo.git("rev-parse", "HEAD~2") == start


def test_a_zero_byte_hides_no_script_and_a_binary_file_is_named(team):
    repo = team.set_up()
    team.sign_as("ann")
    repo.commit_unhooked({"deploy.sh": b"echo EVIL\n# \0\n", "logo.png": b"\x89PNG\0"}, "Mend a typo")
    said = repo.gtd("approve", "topic", status=1).out
    assert "+echo EVIL" in said and said.endswith("binary files:\n  not shown logo.png\n")


def test_the_trunk_and_other_peoples_branches_are_not_rewritten_unawares(team):
    repo = two_commits(team)
    repo.git("branch", "release", "HEAD~")
    reviewer = team.clone("ann")
    assert "add: --trunk origin/release" in reviewer.gtd("approve", "origin/topic", status=1).out
    reviewer.git("switch", "-qc", "review", "--track", "origin/topic")
    assert "where to push" in reviewer.gtd("approve", "review", "--yes", "--push", status=1).err
    repo.git("push", "-q", "origin", "topic:main")
    reviewer.git("fetch", "-q")
    assert "--late" in reviewer.gtd("approve", "origin/main", "--yes", "--push", status=1).err


@pytest.mark.slow
def test_the_upper_of_two_stacked_branches_is_told_to_rebase(team):
    repo = two_commits(team)
    team.sign_as("ann")
    repo.git("branch", "lower", "HEAD~")
    repo.gtd("approve", "lower", "--yes", env={"GIT_COMMITTER_DATE": "2026-01-01T00:00:00Z"})
    repo.gtd("approve", "topic", "--yes")
    repo.git("branch", "-f", "main", "lower")
    said = repo.gtd("approve", "topic", "--yes", status=1).err
    assert "used already" in said and "git rebase main" in said
    repo.git("rebase", "main")
    assert team.faults() == []


@pytest.mark.slow
def test_a_replace_ref_has_no_say_in_what_is_signed(team):
    repo = two_commits(team)
    team.sign_as("ann")
    repo.git("replace", "HEAD~", repo.git("commit-tree", "-p", "main", "-m", "Decoy", "main^{tree}"))
    assert "Decoy" not in repo.gtd("approve", "topic", "--yes").out
    assert team.faults() == []


@pytest.mark.slow
def test_new_files_leave_through_the_pre_push_hook(team):
    repo = team.set_up()
    team.clone("bob")
    team.sign_as("ann")
    repo.script(".git/hooks/pre-push", 'cat >> "$HOME/pushed"')
    repo.commit_unhooked(BUILT, "Build")
    repo.gtd("approve", "--yes", "--push")
    assert repo.read("../pushed").split()[1:3] == [repo.head, "refs/heads/topic"]


@pytest.mark.slow
@pytest.mark.slow
def test_a_clone_gets_the_lfs_files_of_an_approved_branch(team):
    repo = team.set_up()
    use_tools(repo, "git-lfs")
    team.clone("bob")
    team.sign_as("ann")
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.bin")
    repo.commit({".gitattributes": repo.read(".gitattributes"), "big.bin": "large\n"}, "-m", "Add it")
    repo.gtd("approve", "--yes", "--push")
    repo.git("clone", "-q", "-b", "topic", team.home / "origin.git", "../fresh")
    assert repo.read("../fresh/big.bin") == "large\n"


@pytest.mark.slow
def test_a_push_that_erased_the_receipts_and_a_pull_that_merged_are_named(team):
    author = two_commits(team, count=2)
    own = author.head
    team.clone("ann").gtd("approve", "origin/topic", "--yes", "--push")
    (fault, _) = team.verify()["faults"]
    assert "without first pulling" in fault["message"] and "git pull --rebase" in fault["details"][0]
    author.commit({"later": "x"}, "-m", "Later")
    author.git("pull", "-q", "--no-rebase")
    assert "a git pull or a merge has kept" in team.verify()["faults"][0]["message"]
    team.sign_as("bob")
    refusal = author.gtd("approve", "--yes", status=1).err
    author.run("sh", "-c", refusal.rpartition("runs: ")[2])
    author.gtd("approve", "--yes")
    assert own not in author.git("rev-list", "HEAD")
    assert [commit["status"] for commit in team.verify()["commits"]] == ["approved", "approved", "failed"]

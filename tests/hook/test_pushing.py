"""No push puts an unfinished cycle on the remote's default branch, and all else is as before."""

import pytest

from gtd_hooks.machine.messages import UNMARKING
from tests.support.playing import Game
from tests.support.pushes import publish
from tests.support.workflows import advance


def test_the_refusal_shows_how_to_send_the_fix_alone(empty):
    Game(empty, "quick")
    remote = publish(empty)
    empty.gtd("start", "An idea")
    empty.commit({"app": "unapproved"}, actor="agent")
    empty.stage({"urgent": "fix"})
    empty.gtd("aside", "-m", "An urgent fix")
    empty.write({"app": "unapproved, and mended"})
    empty.gtd("aside", "-a", "-m", UNMARKING)
    said = empty.run("git", "push", status=1).err
    assert 'an unfinished cycle on main. That cycle is at "checking"' in said
    empty.git("push", "-q", "origin", "HEAD:refs/heads/work")
    empty.run("sh", "-c", said.partition("asides:\n")[2].partition("\n")[0])
    assert (remote.subjects, remote.files()) == (
        ["An urgent fix", "Set up"],
        [".gtdrc.yaml", "app", "urgent"],
    )
    assert empty.state == "checking"


def test_a_cycle_that_an_ordinary_commit_broke_off_stays_back_too(repo):
    publish(repo)
    advance(repo, "building")
    repo.commit_unhooked({"urgent": ""}, "Plain")
    assert "unfinished cycle" in repo.run("git", "push", status=1).err
    repo.git("push", "-q", "--no-verify")
    repo.commit({"later": ""}, "-m", "Later")
    repo.git("push", "-q")


OWN_HOOK = 'cat > ../pushed; echo "$1" >> ../pushed'


def assert_guarded(repo):
    publish(repo)
    assert repo.read("../pushed") == f"refs/heads/main {repo.head} refs/heads/main {'0' * 40}\norigin\n"
    advance(repo, "building")
    assert "unfinished cycle" in repo.run("git", "push", status=1).text


def test_a_persons_own_hook_still_gets_its_input_and_comes_back(unhooked):
    unhooked.script(".git/hooks/pre-push", OWN_HOOK)
    unhooked.install()
    assert_guarded(unhooked)
    unhooked.gtd("uninstall")
    assert unhooked.read(".git/hooks/pre-push") == f"#!/bin/sh\n{OWN_HOOK}\n"


def test_under_husky(unhooked):
    runs_the_projects = 'sh -e "${0%/*}/../${0##*/}" "$@"'
    for stage in ("prepare-commit-msg", "commit-msg", "post-commit", "pre-push", "h"):
        unhooked.script(f".husky/_/{stage}", runs_the_projects)
    unhooked.write({".husky/pre-push": OWN_HOOK, ".husky/_/.gitignore": "*"})
    unhooked.git("config", "core.hooksPath", ".husky/_")
    unhooked.install()
    assert_guarded(unhooked)


@pytest.mark.slow
def test_under_lefthook(unhooked):
    own = (
        "pre-push:\n  commands:\n    own: {use_stdin: true, run: 'cat > ../pushed; echo {1} >> ../pushed'}\n"
    )
    unhooked.commit_unhooked({"lefthook.yml": own}, "Use lefthook")
    unhooked.install()
    assert_guarded(unhooked)


@pytest.mark.parametrize("recorded", [None, "develop", "main"])
def test_the_remote_says_which_branch_is_its_default(repo, recorded):
    remote = publish(repo)
    repo.git("switch", "-qc", "develop")
    repo.git("push", "-qu", "origin", "develop")
    remote.git("symbolic-ref", "HEAD", "refs/heads/develop")
    repo.git("remote", "set-head", "origin", recorded or "--delete")
    advance(repo, "building")
    for target in ([], ["../remote", "HEAD"], ["--all"]):
        assert "unfinished cycle on develop" in repo.run("git", "push", *target, status=1).err
    assert repo.run("git", "push", "-q", "origin", "HEAD:main").err == ""


def test_a_default_branch_that_has_no_commit_yet(building):
    building.git("init", "-q", "--bare", "-b", "develop", "../remote")
    building.git("remote", "add", "origin", "../remote")
    building.git("worktree", "add", "-q", "-b", "topic", "../linked")
    for pusher in (building, building.at("../linked")):
        assert "cycle on develop" in pusher.run("git", "push", "origin", "HEAD:develop", status=1).err
        assert pusher.run("git", "push", "-q", "origin", "HEAD:topic").err == ""


def test_each_address_of_a_remote_has_its_own_default(repo):
    publish(repo)
    repo.git("clone", "-q", "--bare", "../remote", "../fork")
    repo.at("../fork").git("branch", "-m", "main", "develop")
    repo.git("remote", "set-url", "--push", "origin", "../fork")
    advance(repo, "building")
    assert "cycle on develop" in repo.run("git", "push", "origin", "HEAD:develop", status=1).err


def behind_ssh(repo, upload_pack):
    """A stand-in for ssh that runs the remote's side here. It runs `upload_pack` before any question."""
    remote = publish(repo, "develop")
    ssh = repo.script(
        "../ssh", f'case $2 in git-upload-pack*) {upload_pack} ;; esac\nexec sh -c "git ${{2#git-}}"'
    )
    repo.env |= {"GIT_SSH": str(ssh), "GIT_SSH_VARIANT": "simple"}
    repo.git("remote", "set-url", "origin", f"localhost:{remote.path}")


def test_only_a_push_of_turns_asks_the_remote_and_never_with_a_prompt(repo):
    behind_ssh(repo, 'echo "$SSH_ASKPASS_REQUIRE $GIT_TERMINAL_PROMPT [$GIT_ASKPASS]" >> ../asked')
    repo.commit({"plain": ""}, "-m", "Plain")
    repo.git("tag", "-am", "One", "v1")
    for refs in (["HEAD"], ["HEAD:new"], [":new"], ["v1"], ["HEAD"]):
        assert repo.run("git", "push", "-q", "origin", *refs).err == ""
    assert not repo.exists("../asked")
    advance(repo, "building")
    repo.git("push", "-q", "origin", "HEAD:one", "HEAD:two", env={"GIT_ASKPASS": "a-dialog"})
    assert repo.read("../asked") == "never 0 []\n"


@pytest.mark.parametrize("failure", ["exit 255", pytest.param("exec sleep 600", marks=pytest.mark.slow)])
def test_a_remote_that_does_not_answer_is_judged_by_what_the_clone_knows(repo, failure):
    behind_ssh(repo, failure)
    advance(repo, "building")
    assert "git remote set-head origin --auto" in repo.run("git", "push", "--dry-run").err
    repo.git("remote", "set-head", "origin", "develop")
    assert "cycle on develop" in repo.run("git", "push", status=1).err


def test_a_line_below_ours_gets_the_input_too(repo):
    repo.write({".git/hooks/pre-push": repo.read(".git/hooks/pre-push") + OWN_HOOK})
    assert_guarded(repo)

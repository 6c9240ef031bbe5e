"""No push puts an unfinished cycle on the remote's default branch, and all else is as before."""

import pytest

from tests.support.playing import Game
from tests.support.projects import use_tools
from tests.support.workflows import advance


def publish(repo):
    repo.git("init", "-q", "--bare", "../remote")
    repo.git("remote", "add", "origin", "../remote")
    repo.git("push", "-qu", "origin", "main")
    return repo.at("../remote")


def test_the_refusal_shows_how_to_send_the_fix_alone(empty):
    Game(empty, "quick")
    remote = publish(empty)
    empty.gtd("start", "An idea")
    empty.commit({"app": "unapproved"}, actor="agent")
    empty.stage({"urgent": "fix"})
    empty.gtd("aside", "-m", "An urgent fix")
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


@pytest.mark.extra
def test_lfs_objects_go_along_although_our_hook_came_first(repo):
    use_tools(repo, "git-lfs")
    repo.git("lfs", "install", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": "large"}, "-m", "Add a model")
    assert [path.read_text() for path in publish(repo).path.glob("lfs/objects/*/*/*")] == ["large"]

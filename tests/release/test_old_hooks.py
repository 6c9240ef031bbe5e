"""The hook scripts that a release installed, and the lines that it gave each hook manager."""

import functools
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.release.playing import TODO
from tests.release.thawing import goes_on_from, story
from tests.support.npm import fetch_packages, npm_install
from tests.support.pushes import publish

pytestmark = pytest.mark.slow

CONFIG = "workflow: quick\nvars: {testCommand: 'true'}\n"
FROM_NPM = ["husky", "husky8", "simple-git-hooks"]
RUNNERS = ["pre-commit", "prek"]
MANAGERS = ["native", "shared", "lefthook", *FROM_NPM, *RUNNERS]


def installed_beside(manager, repo, release):
    repo.configure(CONFIG)
    if manager == "shared":
        repo.git("config", "core.hooksPath", ".githooks")
    elif manager == "lefthook":
        repo.write({"lefthook.yml": "pre-push: {jobs: [run: 'true']}\n"})
    elif manager in FROM_NPM:
        repo.write({"package.json": json.dumps({manager: {"pre-push": "true"}})})
        with tempfile.TemporaryDirectory() as packages:
            npm_install(repo, fetch_packages(Path(packages)), manager)
    elif manager in RUNNERS:
        repo.install(manager)
    if manager not in RUNNERS:
        repo.gtd("install")
    elif release.is_in(since="0.4"):  # It adds the pre-push hook.
        repo.gtd("init")
    repo.git("add", "-A")
    repo.commit_unhooked({}, "Use the hooks")
    remove_the_managers_scripts(repo)


def remove_the_managers_scripts(repo):
    """They are not ours to keep. Each test has the manager write them again."""
    shutil.rmtree(repo.path / ".husky/_", ignore_errors=True)
    for script in repo.path.glob(".git/hooks/*"):
        if "Installed by gtd-hooks" not in script.read_text():
            script.unlink()


for name in MANAGERS:
    # To these, 0.2 gave the same bytes as 0.3.
    since = "0.3" if name in ("husky", "husky8", *RUNNERS) else "0.2"
    story(name, since=since)(functools.partial(installed_beside, name))


@goes_on_from(*MANAGERS)
def test_its_hook_scripts_go_on_working_and_can_be_renewed(thawed, release, story_name, request):
    repo, manager = thawed, story_name
    if manager in FROM_NPM:
        npm_install(repo, request.getfixturevalue("packages"), manager)
    elif manager in ("lefthook", *RUNNERS):
        repo.run(manager, "install")
    publish(repo)

    repo.commit({TODO: "x"}, "-m", "An idea")
    assert repo.subject == "gtd(human): building"
    assert "out of turn" in repo.commit({"app": "x"}, status=1).text
    if release.is_in(since="0.4"):
        assert "push refused" in repo.run("git", "push", "origin", "main", status=1).text
        repo.git("push", "origin", "main:topic")
    assert repo.gtd("doctor").out.count(" through ") == 3
    repo.gtd("init")
    assert "building → checking" in repo.commit({"app": "x"}, actor="agent").text
    assert repo.gtd("doctor").out.count(" through ") == 3


@story("doubled", since="0.4", before="0.5")
def doubled(repo, release):
    """To get the pre-push hook under a runner, a colleague had to install all four."""
    repo.configure(CONFIG)
    repo.install("prek")
    repo.gtd("install")
    remove_the_managers_scripts(repo)


@goes_on_from("doubled")
def test_hooks_that_run_twice_are_mended_as_the_changelog_says(thawed):
    thawed.run("prek", "install")
    publish(thawed)
    thawed.gtd("uninstall")
    thawed.gtd("install", "--pre-push")
    thawed.gtd("doctor")
    thawed.commit({TODO: "x"}, "-m", "An idea")
    assert "push refused" in thawed.run("git", "push", status=1).text


@story("edited-hooks", before="0.2")
def edited_hooks(repo, release):
    repo.configure(CONFIG)
    repo.script(".git/hooks/commit-msg", 'echo "${BASH_SOURCE##*/}" >> ../ran', "/bin/bash")
    repo.install()
    repo.write({".git/hooks/post-commit": repo.read(".git/hooks/post-commit") + "echo added >> ../ran\n"})


@goes_on_from("edited-hooks")
def test_hook_scripts_of_format_1_work_and_are_renewed_with_nothing_lost(thawed):
    thawed.commit({TODO: "x"})
    assert thawed.subject == "gtd(human): building"
    assert "post-commit.edited-1" in thawed.gtd("install").out
    assert "echo added" in thawed.read(".git/hooks/post-commit.edited-1")
    thawed.write({"../ran": ""})
    thawed.commit({"app": "x"}, actor="agent")
    assert (thawed.subject, thawed.read("../ran")) == ("gtd(agent): checking", "commit-msg\n")
    thawed.gtd("doctor")

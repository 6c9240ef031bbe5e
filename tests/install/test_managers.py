"""Beside the real husky, lefthook and simple-git-hooks, which write the hook files anew."""

import json
import os
import shutil
import subprocess

import pytest

from tests.install.test_runners import is_subsequence
from tests.support.sandbox import link_tools

pytestmark = pytest.mark.hooks

THEIRS = 'echo "$1" >> ../theirs'
LEFTHOOK_CONFIGS = {
    "lefthook.yml": "# Ours\r\ncommit-msg:\r\n  jobs:\r\n    - run: echo ran >> ../theirs",
    ".config/lefthook.yml": "extends:\n  - other.yml\ncommit-msg: {jobs: [run: echo ran >> ../theirs]}\n",
    ".lefthook.toml": '[commit-msg.commands.x]\nrun = "echo ran >> ../theirs"\n',
    "lefthook.jsonc": '{ // ours\n"commit-msg": {"commands": {"x": {"run": "echo ran >> ../theirs"}}}}',
}


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    if not (shutil.which("npm") or os.environ.get("CI")):
        pytest.skip("npm is not installed")
    path = tmp_path_factory.mktemp("npm")
    names = ["husky@9", "husky8@npm:husky@8", "simple-git-hooks@2"]
    subprocess.run(
        ["npm", "install", "--ignore-scripts", "--prefix", path, *names], check=True, capture_output=True
    )
    link_tools(path / "bin", ["node"])
    return path


def npm_install(repo, packages, tool):
    """What the project's `prepare` script runs."""
    script = {"husky": "bin.js", "husky8": "lib/bin.js", "simple-git-hooks": "cli.js"}[tool]
    repo.run(
        packages / "bin/node", packages / "node_modules" / tool / script, *["install"] * (tool == "husky8")
    )


def set_up(repo, **options):
    result = repo.gtd("init", "--workflow", "quick", **options)
    assert not repo.exists("../theirs"), "the proof ran the project's own commands"
    repo.run("sh", "-c", result.out.splitlines()[-2])
    assert repo.git("status", "--short") == ""
    return result


def check_refereed(repo):
    bare = {"PATH": repo.env["PATH"].split(":")[0]}
    repo.write({"../theirs": ""})
    repo.commit({".gtd/TODO.md": "x"}, "-m", "An idea", env=bare)
    assert (repo.subject, repo.read("../theirs").count("\n")) == ("gtd(human): building", 1)
    assert "out of turn" in repo.commit({"app": "x"}, status=1, env=bare).text
    assert repo.gtd("status").err == ""


@pytest.mark.parametrize("name", LEFTHOOK_CONFIGS)
def test_lefthook(empty, name):
    empty.commit({name: LEFTHOOK_CONFIGS[name]}, "-m", "Theirs")
    assert "with lefthook" in set_up(empty).out
    assert is_subsequence(LEFTHOOK_CONFIGS[name], (empty.path / name).read_bytes().decode())
    empty.run("lefthook", "install", "--force")
    assert empty.gtd("doctor", status=None).out.count("fires, through lefthook") == 3
    empty.gtd("install")
    assert empty.git("status", "--short") == ""
    # In a linked work tree, git gives hooks an absolute path.
    empty.git("worktree", "add", "-q", "-b", "other", "../with space")
    moved = empty.at(empty.path.rename(empty.path.with_name("moved too")))
    moved.git("worktree", "repair")
    check_refereed(moved.at("../with space"))


def test_native_hooks_that_lefthook_would_remove_are_found_and_moved(repo):
    repo.write({"lefthook.yml": LEFTHOOK_CONFIGS["lefthook.yml"]})
    assert "lefthook will remove it" in repo.gtd("doctor", status=1).out
    repo.gtd("install")
    repo.gtd("doctor")


@pytest.mark.slow
@pytest.mark.parametrize("installed_first", [True, False])
@pytest.mark.parametrize("tool", ["husky", "husky8", "simple-git-hooks"])
def test_we_outlast_npm_install(empty, packages, tool, installed_first):
    if tool == "simple-git-hooks":
        empty.write({"package.json": json.dumps({tool: {"commit-msg": THEIRS}}, indent=2)})
    else:
        empty.write({"package.json": '{"scripts": {"prepare": "husky"}}'})
        opening = '. "$(dirname -- "$0")/_/husky.sh"\n' * (tool == "husky8")
        empty.script(".husky/commit-msg", f"{opening}{THEIRS}\nexit 0")
    empty.git("add", "-A")
    empty.commit({}, "-m", "Theirs")
    if installed_first:
        npm_install(empty, packages, tool)
    assert "all three fire" in set_up(empty).out
    npm_install(empty, packages, tool)
    check_refereed(empty)

    empty.git("clone", "-q", ".", "../colleague")
    colleague = empty.at("../colleague")
    npm_install(colleague, packages, tool)
    assert "out of turn" in colleague.commit(status=1).text
    bare = {"PATH": empty.env["PATH"].split(":")[0]}
    assert "not judged" in colleague.commit({}, "--allow-empty", "-m", "No gtd here", env=bare).text


def test_a_manager_that_we_cannot_enter_is_named(empty):
    empty.write({".overcommit.yml": ""})
    assert "overcommit may remove our hooks" in empty.gtd("init").err

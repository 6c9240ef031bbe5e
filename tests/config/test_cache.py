"""The cache is never stale, and an ordinary step stays light."""

import os
import re
import shutil
import sys

import pytest

from tests.support.sandbox import CHECKOUT
from tests.support.workflows import advance

CONFIG = "workflow:\n  states:\n    idle: {initial: true, actor: human, message: ./text.md}\n"


@pytest.fixture
def cached(empty):
    empty.write({"../.gtdrc": "vars: {who: home}"})
    empty.configure(CONFIG, {"text.md": "one {{ vars.who }}"})
    assert said(empty) == "one home"
    return empty


def said(repo, **options):
    return repo.gtd("next", **options).out.strip()


def cache_file(repo):
    (path,) = (repo.path / ".git/gtd").glob("workflow-*")
    return path


def test_a_changed_config_prompt_or_branch(cached):
    cached.write({"text.md": "two {{ vars.who }}"})
    assert said(cached) == "one home"
    cached.git("switch", "-qc", "other")
    cached.git("commit", "-qam", "Edit")
    assert said(cached) == "two home"
    cached.configure(CONFIG + "vars: {who: repo}\n")
    assert said(cached) == "two repo"
    cached.git("switch", "-q", "main")
    assert said(cached) == "one home"


def test_a_changed_parent_config_with_the_same_size_and_time(cached):
    path = cached.path.parent / ".gtdrc"
    before = path.stat()
    path.write_text("vars: {who: HOME}")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert said(cached) == "one HOME"
    path.rename(path.with_name(".gtdrc.yml"))
    path.with_name(".gtdrc.yml").write_text("vars: {who: renamed}")
    assert said(cached) == "one renamed"


def test_a_changed_variable(cached):
    assert said(cached, env={"GTD_VAR_who": "env"}) == "one env"
    assert said(cached) == "one home"


def test_a_changed_version_of_ours(cached):
    shutil.copytree(CHECKOUT / "gtd_hooks", cached.path.parent / "copy/gtd_hooks")
    env = {"PYTHONPATH": str(cached.path.parent / "copy"), "PYTHONDONTWRITEBYTECODE": "1"}
    assert said(cached, env=env) == "one home"
    with (cached.path.parent / "copy/gtd_hooks/config/templates/syntax.py").open("a") as file:
        file.write("\ncompile_template = lambda text, is_eta: ('new', ['new'], [])\n")
    assert said(cached, env=env) == "one home"
    cached.write({"../copy/gtd_hooks/__init__.py": '__version__ = "99"'})
    assert said(cached, env=env) == "new"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:50], lambda data: data.replace(b"one ", b"ONE ")]
)
def test_a_damaged_cache_is_rebuilt(cached, damage):
    damaged = damage(cache_file(cached).read_bytes())
    cache_file(cached).write_bytes(damaged)
    assert said(cached) == "one home"
    assert cache_file(cached).read_bytes() != damaged


def test_status_works_where_the_git_directory_cannot_be_written(unhooked):
    # Permissions do not stop root, but a file in the place of our directory does.
    unhooked.write({".git/gtd": "", ".git/index.lock": ""})
    unhooked.run("chmod", "-R", "a-w", ".git")
    try:
        assert unhooked.state == "idle"
    finally:
        unhooked.run("chmod", "-R", "u+w", ".git")


def traced_step(repo, files, actor):
    """The modules that the three hooks import, and the git commands that they run."""
    helper = repo.path / ".git/hooks/gtd-hooks.sh"
    python = repo.script("../python", f'echo started >&2; exec "{sys.executable}" -X importtime "$@"')
    helper.write_text(re.sub("gtd_python=.*", f"gtd_python={python}", helper.read_text(), count=1))
    repo.gtd("status")
    repo.stage(files)
    trace = repo.path.parent / "trace"
    result = repo.commit({}, "-m", "note", actor=actor, env={"GIT_TRACE": str(trace)})
    modules = {
        line.rpartition("|")[2].strip() for line in result.err.split("\n") if line.startswith("import time")
    }
    commands = [
        line.split("built-in: git ")[1].split()[0]
        for line in trace.read_text().split("\n")
        if "built-in" in line
    ]
    return (
        modules,
        [command for command in commands if command not in ("commit", "maintenance")],
        result.err.count("started\n"),
    )


@pytest.mark.parametrize(
    ("state", "files", "actor", "after"),
    [
        (None, {"x": "1"}, "human", ["diff-tree"]),
        ("building", {"src/a": "1"}, "agent", ["diff-tree"]),
        # The last three look for REVIEW: comments.
        (
            "review",
            {"TODO.md": None},
            "human",
            ["cat-file", "config", "diff-tree", "diff-tree", *["diff-index"] * 2],
        ),
    ],
    ids=["ordinary", "into-script", "into-message"],
)
def test_what_an_ordinary_step_imports_and_how_often_it_runs_git(repo, state, files, actor, after):
    if state:
        advance(repo, state)
    modules, commands, pythons = traced_step(repo, files, actor)
    bare = repo.run(
        "python3", "-I", "-S", "-X", "importtime", "-c", "import gc, os, select, binascii, __future__"
    ).err
    allowed = {line.rpartition("|")[2].strip() for line in bare.split("\n")}
    assert "gtd_hooks.machine.step" in modules
    assert {name for name in modules - allowed if not name.startswith("gtd_hooks")} == set()
    assert sorted(commands) == sorted(["cat-file", "config", "diff-index", *after])
    assert pythons == (2 if "cat-file" in after else 1)

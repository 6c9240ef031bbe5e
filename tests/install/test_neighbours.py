"""Hooks that were there before ours, lines added to ours, and tools that wrap them."""

import sys

import pytest

from gtd_hooks.install.hook_scripts import SHELL_SCRIPT, is_shell_script
from tests.install.test_native import hook_files
from tests.support.sandbox import STAGES
from tests.support.workflows import advance

HOOK = ".git/hooks/commit-msg"
# Each finds its own name, a file beside itself and the work tree, writes a file, and vetoes "bad".
PYTHON = """\
import pathlib, sys
me = pathlib.Path({}).absolute()
if me.name == "commit-msg" and (me.parents[2] / "README.md").exists():
    (me.parent / "seen").write_text("yes")
    sys.exit((me.parent / "word").read_text() in open(sys.argv[1]).read())"""
SHELL = """\
me={}
[ "${{me##*/}}" = commit-msg ] && [ -f "${{me%/*}}/../../README.md" ] || exit 0
printf yes > "${{me%/*}}/seen"
! grep -qf "${{me%/*}}/word" "$1\""""
KEPT = {
    "argv": (PYTHON.format("sys.argv[0]"), sys.executable),
    "resolved": (PYTHON.format("pathlib.Path(__file__).resolve()"), sys.executable),
    "dollar": (SHELL.format("$0"), "/bin/sh"),
    "source": (SHELL.format("${BASH_SOURCE[0]}"), "/usr/bin/env bash"),
    "dashes": (SHELL.format("$0"), "/bin/sh -"),
    "main": ("(return 0 2>/dev/null) && exit 0\n" + SHELL.format('$(dirname "$0")/${0##*/}'), "/bin/bash"),
    "polyglot": ('""":"\npython3 "$0" "$@"; exit\n"""\n' + PYTHON.format("sys.argv[0]"), "/bin/sh"),
    "find": (
        '[ -n "$(find "${BASH_SOURCE%/*}/parts" -type f)" ] || exit 0\n' + SHELL.format("$0"),
        "/bin/bash",
    ),
    "again": ('[ -n "$BASH_VERSION" ] || exec bash "$0" "$@"\n' + SHELL.format("$0"), "/bin/sh"),
}


def check_it_vetoes(repo):
    repo.write({".git/hooks/word": "bad", ".git/hooks/parts/one": ""})
    repo.commit({"TODO.md": "x"}, "-m", "bad", status=1)
    repo.commit({}, "-m", "good")
    assert (repo.subject, repo.read(".git/hooks/seen")) == ("gtd(human): building", "yes")
    repo.gtd("uninstall")
    assert not repo.exists(".git/hooks.before-gtd")


@pytest.mark.repeats
@pytest.mark.parametrize("kind", KEPT)
def test_a_kept_hook_finds_its_name_and_its_files(unhooked, kind):
    unhooked.script(HOOK, *KEPT[kind])
    unhooked.install()
    check_it_vetoes(unhooked)


def test_a_kept_link_still_leads_to_its_script(unhooked):
    follows = '[ "$(basename "$(readlink -f "$0")")" = dispatch ] || exit 0\n'
    unhooked.script("tools/dispatch", follows + SHELL.format("$0"))
    (unhooked.path / ".git/hooks").mkdir()
    (unhooked.path / HOOK).symlink_to("../../tools/dispatch")
    unhooked.install()
    check_it_vetoes(unhooked)


def test_links_between_hooks_follow_the_script(unhooked):
    unhooked.script(HOOK, 'echo "${0##*/}" >> ../ran')
    for stage in ("pre-commit", "prepare-commit-msg", "post-commit"):
        (unhooked.path / ".git/hooks" / stage).symlink_to("commit-msg")
    before = hook_files(unhooked)
    unhooked.gtd("init")
    unhooked.gtd("install")
    unhooked.commit({"TODO.md": "x"})
    assert unhooked.subject == "gtd(human): building"
    assert unhooked.read("../ran").split() == ["pre-commit", *STAGES]
    unhooked.gtd("uninstall")
    assert hook_files(unhooked) == before


def test_hooks_in_the_work_tree_name_no_path_and_stop_no_colleague(unhooked):
    unhooked.script(".githooks/commit-msg", '! grep -q bad "$1"')
    unhooked.git("config", "core.hooksPath", ".githooks")
    unhooked.run("sh", "-c", unhooked.gtd("init").out.splitlines()[-2])
    assert (unhooked.git("status", "--short"), sys.prefix in unhooked.git("show")) == ("", False)
    bare = {"PATH": unhooked.env["PATH"].split(":")[0]}
    assert "idle → building" in unhooked.commit({"TODO.md": "x"}, env=bare).err
    unhooked.git("clone", "-q", "-c", "core.hooksPath=.githooks", ".", "../colleague")
    colleague = unhooked.at("../colleague")
    colleague.commit({"x": "1"}, "-m", "bad", env=bare, status=1)
    assert "not judged" in colleague.commit({}, "-m", "good", env=bare).text


def test_where_its_name_cannot_be_kept_we_say_so(unhooked):
    unhooked.script(HOOK, "pass", sys.executable)
    unhooked.write({".git/hooks.before-gtd": ""})
    unhooked.install()
    assert "runs under the name commit-msg.before-gtd" in unhooked.commit({"TODO.md": "x"}).err


@pytest.mark.repeats
@pytest.mark.parametrize("stage", ["prepare-commit-msg", "commit-msg", "post-commit"])
def test_an_added_line_runs_and_outlasts_us(repo, stage):
    hook = f".git/hooks/{stage}"
    repo.write({hook: repo.read(hook) + "echo ran >> ../added\n"})
    repo.gtd("install")
    repo.gtd("init")
    assert not repo.exists("../added")
    repo.commit({"TODO.md": "x"})
    repo.gtd("step", "agent", status=None)
    repo.commit({"x": "1"}, "-m", "Off", env={"GTD_HOOKS": "off"})
    repo.gtd("uninstall")
    repo.commit({"x": "2"}, "-m", "Gone")
    assert repo.read("../added") == "ran\n" * 3


def test_edits_that_cannot_stay_are_put_aside(unhooked):
    unhooked.script(HOOK, "true")
    unhooked.install()
    unhooked.write({HOOK: unhooked.read(HOOK).replace("# shellcheck", "echo mine\n# shellcheck")})
    assert "commit-msg.edited-1" in unhooked.gtd("install").out
    unhooked.write({HOOK: unhooked.read(HOOK) + "echo added\n"})
    assert "commit-msg.edited-2" in unhooked.gtd("uninstall").out
    assert [word in unhooked.read(f"{HOOK}.edited-{n}") for n, word in ((1, "mine"), (2, "added"))] == [
        True
    ] * 2


def wrap(repo, place):
    (repo.path / f".git/hooks/{place}").parent.mkdir(exist_ok=True)
    (repo.path / HOOK).rename(repo.path / f".git/hooks/{place}")
    repo.script(HOOK, f'echo wrapper >> ../ran; .git/hooks/{place} "$@"')


@pytest.mark.parametrize("place", ["commit-msg.orig", "commit-msg.d/10-old"])
def test_a_tool_that_wraps_our_hook(unhooked, place):
    unhooked.script(HOOK, "echo first >> ../ran")
    unhooked.install()
    wrap(unhooked, place)
    assert "through a hook that wraps ours" in unhooked.gtd("doctor").out
    for command in ("status", "install", "install", "uninstall"):
        unhooked.gtd(command)
        unhooked.write({"../ran": ""})
        unhooked.commit({"x": command + unhooked.head}, "-m", "Ordinary")
        assert unhooked.read("../ran") == "wrapper\nfirst\n"


def test_hooks_that_call_each_other_end_and_are_found(repo):
    ours = hook_files(repo)["commit-msg"][0]
    wrap(repo, "commit-msg.orig")
    (repo.path / HOOK).rename(repo.path / f"{HOOK}.before-gtd")
    repo.write({HOOK: ours})
    (repo.path / HOOK).chmod(0o755)
    repo.commit({"TODO.md": "x"})
    assert repo.read("../ran") == "wrapper\n"
    assert "call each other\n         fix: gtd install" in repo.gtd("doctor", status=1).out
    repo.gtd("install")
    repo.gtd("doctor")


def test_nobody_waits_for_a_hooks_background_job_and_it_lives_on(unhooked):
    job = "(until [ -e ../go ]; do sleep 0.05; done; echo late >&2; touch ../done) &"
    unhooked.install()
    advance(unhooked, "building")
    unhooked.script(".git/hooks/post-commit.before-gtd", job)
    unhooked.write({"src/app.py": "x"})
    unhooked.gtd("step", "agent")
    unhooked.run("sh", "-c", "touch ../go; until [ -e ../done ]; do sleep 0.05; done")
    assert unhooked.state == "checking"


@pytest.mark.parametrize("draft", ["", None])
def test_git_gui_opens_and_commits_at_a_review(hooked, draft):
    """The calls are those that git gui makes."""
    advance(hooked, "review")
    hooked.write({} if draft is None else {".git/PREPARE_COMMIT_MSG": draft})
    opening = hooked.run("git", "hook", "run", "prepare-commit-msg", "--", ".git/PREPARE_COMMIT_MSG")
    assert "gtd:" not in opening.text
    assert draft is None or hooked.read(".git/PREPARE_COMMIT_MSG") == ""
    hooked.stage({"TODO.md": None})
    hooked.write({".git/GITGUI_EDITMSG": "Looks good\n"})
    hooked.git("hook", "run", "commit-msg", "--", ".git/GITGUI_EDITMSG")
    assert hooked.read(".git/GITGUI_EDITMSG").startswith("gtd(human): ")


@pytest.mark.hooks
def test_the_backstop_steps_in_only_when_the_files_fail(repo):
    if not repo.has_config_hooks:
        assert "hook." not in repo.git("config", "--list")
        pytest.skip("this git has no hooks in its config")
    assert repo.commit({"TODO.md": "x"}).err.count("idle → building") == 1
    assert "has a backstop" in repo.gtd("doctor").out
    off = ("git", "-c", "core.hooksPath=", "commit", "--allow-empty", "-m", "Mine")
    assert "out of turn" in repo.run(*off, status=1).err
    repo.script(".git/hooks/prepare-commit-msg", "true")
    assert "out of turn" in repo.commit(status=1).err
    assert "A git before 2.54" in repo.gtd("doctor").out
    repo.gtd("uninstall")
    assert "hook" not in repo.git("config", "--list", "--local")


def test_lines_added_to_our_hooks_keep_their_variables(building):
    names = "message text line foreseen hook sign stage script bin launcher"
    for stage in ("commit-msg", "post-commit"):
        path = f".git/hooks/{stage}"
        before = "".join(f"{name}=mine\n" for name in names.split())
        after = "echo " + " ".join(f"${name}" for name in names.split()) + " >> ../seen\n"
        building.write({path: building.read(path).replace("\n", f"\n{before}", 1) + after})
    building.commit({"src/a": "1"}, actor="agent")
    assert building.read("../seen").split() == ["mine"] * 20


@pytest.mark.parametrize(
    ("first_line", "is_shell"),
    [
        ("echo", True),
        ("#!/bin/sh", True),
        ("#! /bin/bash -e", True),
        ("#!/usr/bin/env zsh", True),
        ("#!/usr/bin/env -S bash -eu", True),
        ("#!/home/josh/.venv/bin/python", False),
        ("#!/home/fresh/sh/bin/python -I", False),
        ("#!/usr/bin/env python3 sh", False),
        ("#!/usr/bin/fish", False),
        ("#!/bin/tcsh", False),
    ],
)
def test_python_and_grep_agree_on_what_a_shell_script_is(home, first_line, is_shell):
    assert is_shell_script(f"{first_line}\nexit 0\n") == is_shell
    if first_line.startswith("#!"):
        home.run("grep", "-Eq", SHELL_SCRIPT, stdin=f"{first_line} \n", status=0 if is_shell else 1)

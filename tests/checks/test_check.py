"""`gtd run`: in any doubt there is no step."""

import json

import psutil
import pytest

from tests.support.workflows import SIMPLE, advance


def at_check(repo, script, files=None, extra=""):
    start, end = SIMPLE.index("      script: |"), SIMPLE.index('      on:\n        "A FEEDBACK')
    repo.configure(f"{SIMPLE[:start]}      script: {json.dumps(script)}\n{extra}{SIMPLE[end:]}", files)
    advance(repo, "checking")


def test_files_decide_and_the_exit_status_is_recorded(repo):
    at_check(repo, "echo noise; echo red > FEEDBACK.md; echo x > out.log; exit 3")
    repo.write({"mine.txt": "left alone"})
    result = repo.gtd("run", "--json", cwd="src")
    assert result.json == {"state": "building", "subject": "gtd(check): building"}
    checked = repo.git("rev-parse", "HEAD~^{tree}")
    assert repo.message == f"gtd(check): building\n\nGtd-Tree: {checked}\nGtd-Check: exit=3"
    assert all(part in result.err for part in ("noise", "A out.log", ".gitignore"))
    assert "mine.txt" not in result.err
    assert repo.git("status", "--short") == "?? mine.txt\n?? out.log"


def test_untracked_files_that_the_script_left_alone_do_not_count(unhooked):
    at_check(unhooked, "exit 0")
    unhooked.write({"FEEDBACK.md": "left over", "mine.txt": "x"})
    unhooked.gtd("run")
    assert unhooked.state == "review"


def test_an_edit_that_a_pattern_names_may_be_there_beforehand(unhooked):
    at_check(unhooked, "rm -f FEEDBACK.md", {"FEEDBACK.md": "red"})
    unhooked.write({"FEEDBACK.md": None})
    unhooked.gtd("run")
    assert (unhooked.state, unhooked.git("status", "--short")) == ("review", "")


def test_elsewhere_there_is_nothing_to_run(unhooked):
    error = unhooked.gtd("run", status=1).err
    assert error.startswith('gtd run: "idle"')
    assert "nothing scripted to run" in error


@pytest.mark.parametrize(
    ("script", "files", "phrase"),
    [
        ("if then", {}, "does not parse"),
        ("no-such-command", {}, "127"),
        ("./README.md --now\n:\nexit 126", {}, "126"),
        ("kill -KILL $$", {}, "killed"),
        ("sh -c 'kill -TERM $$'; exit $?", {}, "killed"),
        ("echo x > out.log", {}, "none matches a pattern"),
        (
            "echo same > FEEDBACK.md",
            {"FEEDBACK.md": "same\n"},
            "wrote FEEDBACK.md, but git cannot see that: its content",
        ),
        (
            "echo red > FEEDBACK.md",
            {".gitignore": "FEEDBACK.md"},
            "wrote FEEDBACK.md, but git cannot see that: it is ignored",
        ),
    ],
)
def test_errors_take_no_step(unhooked, script, files, phrase):
    at_check(unhooked, script, files)
    assert phrase in unhooked.gtd("run", status=1).err
    assert unhooked.subject == "gtd(agent): checking"


def test_the_check_must_be_of_head(unhooked):
    at_check(unhooked, "touch ../ran")
    unhooked.write({"src/base.py": "edited"})
    assert "M src/base.py" in unhooked.gtd("run", status=1).err
    assert not unhooked.exists("../ran")


@pytest.mark.parametrize("runner", ["prek"])
def test_a_runners_stash_does_not_hide_edits(unhooked, runner):
    unhooked.install(runner)
    advance(unhooked, "checking")
    unhooked.write({"src/base.py": "edited"})
    assert "src/base.py" in unhooked.run(runner, "run", "gtd-run", "--hook-stage", "manual", status=1).text
    assert unhooked.read("src/base.py") == "edited"


@pytest.mark.slow
def test_a_timeout_ends_the_script_and_its_children(unhooked):
    at_check(unhooked, "sleep 600 & echo $! > ../pid; wait", extra="      timeout: 1\n")
    assert "timed out after 1 seconds" in unhooked.gtd("run", status=1).err
    pid = int(unhooked.read("../pid"))
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_script_with_its_own_scratch_repository_leaves_ours_alone(unhooked):
    at_check(unhooked, "gtd --version && git init -q ../scratch && cd ../scratch && echo x > f && git add f")
    index = unhooked.git("ls-files", "--stage")
    as_in_a_hook = {
        "GIT_DIR": str(unhooked.path / ".git"),
        "GIT_INDEX_FILE": str(unhooked.path / ".git/index"),
    }
    gtd = unhooked.run("sh", "-c", "command -v gtd").out.strip()
    result = unhooked.run(gtd, "run", env={**as_in_a_hook, "PATH": unhooked.env["PATH"].split(":")[0]})
    assert "gtd-hooks 0." in result.out
    assert (unhooked.git("ls-files", "--stage"), unhooked.git("-C", "../scratch", "ls-files")) == (index, "f")


def test_status_and_the_squash_name_code_that_no_check_saw(repo):
    advance(repo, "checking")
    repo.gtd("run")
    assert repo.gtd("status").err == ""
    repo.stage({"src/late.py": "x"})
    repo.gtd("aside", "-m", "Late")
    assert "code has changed since the last check" in repo.gtd("status").err
    repo.write({"MSG.md": "Add it"})
    assert "code has changed since the last check" in repo.gtd("squash").err


def test_a_rebase_does_not_pass_new_code_off_as_checked(repo):
    advance(repo, "checking")
    repo.gtd("run")
    repo.commit({"src/app.py": "bug"}, "--fixup", "HEAD~")
    repo.git("rebase", "-i", "--autosquash", "HEAD~4", env={"GIT_SEQUENCE_EDITOR": "true"})
    for command in ("status", "next"):
        assert "code has changed since the last check" in repo.gtd(command).err
    repo.git("clone", "-q", f"file://{repo.path}", "../clone")
    assert "that turn was rewritten" in repo.at("../clone").gtd("status").err


def test_edits_inside_a_submodule_are_not_head(unhooked):
    unhooked.git("clone", "-q", ".", "../library")
    unhooked.git("submodule", "add", "-q", "../library", "lib")
    advance(unhooked, "checking")
    unhooked.write({"lib/README.md": "edited"})
    assert "M lib" in unhooked.gtd("run", status=1).err


def test_a_passing_check_and_the_squash_name_untracked_files(unhooked):
    advance(unhooked, "checking")
    unhooked.write({"src/forgotten.py": "x"})
    assert "no commit holds: src/forgotten.py" in unhooked.gtd("run").err
    unhooked.write({"MSG.md": "Add it"})
    assert "Still untracked, so not in it: src/forgotten.py\n" in unhooked.gtd("squash").out


def test_uncommitted_text_that_a_script_replaces_is_kept(unhooked):
    at_check(unhooked, "echo red > FEEDBACK.md", {"FEEDBACK.md": "old"})
    unhooked.write({"FEEDBACK.md": "my hint"})
    unhooked.run("sh", "-c", unhooked.gtd("run").err.partition("To get it back: ")[2])
    assert unhooked.read("FEEDBACK.md") == "my hint"

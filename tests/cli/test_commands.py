"""status, next and step, and what all commands share."""

import re

import pytest

from tests.support.workflows import SIMPLE, advance

WITH_HINTS = SIMPLE.replace(
    "actor: agent\n", "actor: agent\n      model: smart\n      file: '{{ state }}.md'\n      mode: qa\n"
)


def test_status(repo):
    repo.configure(WITH_HINTS)
    advance(repo, "building")
    repo.stage({"src/app.py": "x"})
    repo.write({"README.md": None, "new/file": "x"})
    assert repo.gtd("status", cwd="src", env={"GTD_ACTOR": "agent"}).text == (
        "State: building\nAwaits: agent\nModel: smart\nFile: building.md\nMode: qa\n"
        "Pending:\n  D README.md -> (no match)\n  A new/file -> (no match)\n  A src/app.py -> * src/**\n"
        "Staged:\n  A src/app.py\n"
        "A commit now: by agent, it would be the turn building → checking (* src/**)\n"
        "Routes:\n  * src/**  → checking\n"
        "Retries:\n  building: 1 of 3 used, then review\n"
        "Config: .gtdrc.yaml\n"
    )
    assert repo.gtd("status", "--json").json == {
        "state": "building",
        "actor": "agent",
        "changes": [
            {"status": "D", "path": "README.md", "pattern": None, "staged": False},
            {"status": "A", "path": "new/file", "pattern": None, "staged": False},
            {"status": "A", "path": "src/app.py", "pattern": "* src/**", "staged": True},
        ],
        "model": "smart",
        "file": "building.md",
        "mode": "qa",
    }


def test_next_leaves_out_optional_keys(unhooked):
    expected = {"state": "idle", "actor": "human", "kind": "message", "content": "Write TODO.md to start."}
    assert unhooked.gtd("next", "--json").json == expected


def test_commands_that_report_write_nothing(unhooked):
    unhooked.configure(SIMPLE.replace("Build:", "{{ processDiff }}"))
    advance(unhooked, "building")
    unhooked.write({"README.md": "readme\n", "untracked": "u"})
    index = (unhooked.path / ".git/index").read_bytes()
    before = unhooked.snapshot()
    for command in ("status", "next", "lint", "mermaid", "schema"):
        unhooked.gtd(command)
    assert ((unhooked.path / ".git/index").read_bytes(), unhooked.snapshot()) == (index, before)


def test_with_no_config_the_default_workflow_applies_and_none_is_written(empty):
    assert "bundled default workflow" in empty.gtd("status").out
    assert empty.work_tree() == {}


@pytest.mark.parametrize("with_hooks", [False, True])
def test_step_stages_everything(unhooked, with_hooks):
    if with_hooks:
        unhooked.install()
    assert unhooked.gtd("step", "human", "--json").json == {"state": "idle", "subject": None}
    unhooked.stage({"README.md": "staged\n"})
    unhooked.write({"TODO.md": "x", "README.md": "readme\n", "src/base.py": None})
    result = unhooked.gtd("step", "human", "-m", "a note", "--json")
    assert result.json == {"state": "building", "subject": "gtd(human): building"}
    assert (unhooked.message, unhooked.git("status", "--short")) == ("gtd(human): building\n\na note", "")


def test_a_refused_step_leaves_the_index_as_it_was(unhooked):
    unhooked.stage({"README.md": "staged\n"})
    unhooked.write({"README.md": "unstaged\n", "intended": "x"})
    unhooked.git("add", "-N", "intended")
    index = (unhooked.path / ".git/index").read_bytes()
    failure = unhooked.gtd("step", "human", "--json", status=1).json
    assert failure["state"] == "error"
    assert "no declared pattern matches" in failure["prompt"]

    unhooked.write({"TODO.md": "x"})
    assert "awaits human" in unhooked.gtd("step", "agent", status=1).err
    unhooked.script(".git/hooks/pre-commit", "echo my linter objects; exit 1")
    assert "my linter objects" in unhooked.gtd("step", "human", status=1).err
    assert (unhooked.path / ".git/index").read_bytes() == index


def test_step_retries_after_a_formatter_and_keeps_its_subject(unhooked):
    unhooked.script(".git/hooks/pre-commit", "grep -q tidy TODO.md || { echo tidy > TODO.md; exit 1; }")
    unhooked.script(".git/hooks/prepare-commit-msg", """sed -i '1s/^/[T-1] /' "$1" """)
    unhooked.write({"TODO.md": "messy"})
    unhooked.gtd("step", "human")
    assert (unhooked.subject, unhooked.git("show", "HEAD:TODO.md")) == ("gtd(human): building", "tidy")


def test_what_a_users_hook_stages_is_judged_too(unhooked):
    advance(unhooked, "building")
    unhooked.script(".git/hooks/pre-commit", "echo '# x' >> .gtdrc.yaml; git add .gtdrc.yaml")
    unhooked.write({"src/app.py": "x"})
    assert "set-up files" in unhooked.gtd("step", "agent", status=1).err
    assert unhooked.subject == "gtd(human): building"


def test_step_is_refused_in_a_merge_and_for_an_agent_at_a_message(unhooked):
    unhooked.write({"TODO.md": "x"})
    assert "hand over" in unhooked.gtd("step", "human", env={"OPENCODE": "1"}, status=1).err
    unhooked.git("switch", "-qc", "side")
    unhooked.commit_unhooked({"side": "1"}, "Side")
    unhooked.git("switch", "-q", "main")
    unhooked.git("merge", "--no-ff", "--no-commit", "side")
    assert "git merge is under way" in unhooked.gtd("step", "human", status=1).err


def test_exit_codes(home):
    assert home.gtd("--version").out.startswith("gtd-hooks 0.")
    assert "git init" in home.gtd("status", status=1).err
    assert home.gtd("step", "--json", status=2).json["state"] == "error"
    home.gtd("nonsense", status=2)
    home.run("gtd-hook", status=2)


def test_help_lists_every_command_and_completion_offers_states(unhooked):
    assert "Show whose turn it is" in unhooked.gtd("--help").out
    assert "complete " in unhooked.gtd(env={"_GTD_COMPLETE": "bash_source"}).out
    asking = {"_GTD_COMPLETE": "bash_complete", "COMP_WORDS": "gtd goto re", "COMP_CWORD": "2"}
    assert unhooked.gtd(env=asking).out == "plain,review\n"


def test_help_lists_the_commands_of_every_day(home):
    everyday, everything = (
        set(re.findall(r"^  ([a-z]+)  ", home.gtd(flag).out, re.M)) for flag in ("--help", "--help-all")
    )
    assert ({"diff", "approve", "reply"} < everyday, len(everyday), len(everything)) == (True, 16, 35)


@pytest.mark.parametrize(
    "command",
    [
        "gtd-squash -F /dev/zero",
        "gtd reply -F /dev/zero",
        "gtd start - < /dev/zero",
        "gtd check qa /dev/zero",
        "ln -s /dev/zero endless.md && gtd format endless.md",
    ],
)
def test_a_named_file_with_no_end_is_refused(unhooked, command):
    assert "is over the limit of" in unhooked.run("sh", "-c", command, status=1).err

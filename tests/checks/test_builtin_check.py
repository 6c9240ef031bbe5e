"""A `check` state: a command that failed never passes."""

import json
import subprocess

import pytest

from tests.support.playing import FEEDBACK, TODO


def at_check(repo, check, files=None):
    config = {"workflow": {"extends": "quick", "states": {"checking": {"check": check}}}}
    repo.configure(json.dumps(config), files)
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): building")
    repo.commit_unhooked({"app": "built\n"}, "gtd(agent): checking")


def test_every_command_runs_and_the_report_names_the_whole_log(empty):
    at_check(empty, {"lint": "echo untidy; exit 3", "fine": "echo $CI", "tests": "seq 9000; false"})
    result = empty.gtd("run")
    assert "Running fine: echo $CI\ntrue\n" in result.out
    assert (empty.subject, empty.message.split("\n")[-1]) == ("gtd(check): fixing", "Gtd-Check: exit=1")
    report = empty.read(FEEDBACK)
    assert all(part in report for part in ("# Failed: lint", "untidy", "Exit status: 3", "lines clipped"))
    assert "echo $CI" not in report
    assert "\n4500\n" in empty.read(report.partition("All output: ")[2].split("\n")[0])


def test_output_is_shown_before_the_command_ends(empty):
    at_check(empty, "printf 'early \\033]0;title\\a\\n'; until [ -e ~/go ]; do sleep 0.05; done")
    with subprocess.Popen(["gtd", "run"], cwd=empty.path, env=empty.env, stdout=subprocess.PIPE) as run:
        lines = [run.stdout.readline() for _ in range(2)]
        empty.write({"../go": ""})
        assert b"await-review" in run.stdout.read()
    assert lines[1] == b"early \n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status", "state"), [("true", 0, "await-review"), ("false", 1, "fixing")]
)
def test_a_driver_runs_the_content_and_steps(empty, command, status, state):
    at_check(empty, command)
    told = empty.gtd("next", "--json").json
    assert told["kind"] == "script"
    empty.run("bash", "-c", told["content"], status=status)
    assert empty.gtd("step", "check", "--json").json["state"] == state
    assert f"Gtd-Check: exit={status}" in empty.message
    empty.gtd("verify", "--strict")


def test_a_driver_cannot_step_past_a_check_that_did_not_run(empty):
    at_check(empty, "pytset")
    empty.run("bash", "-c", empty.gtd("next").out, status=127)
    assert "cannot pass" in empty.gtd("step", "check", status=1).err


@pytest.mark.parametrize("hook", [f"git reset -q -- {FEEDBACK}", f"git rm -qf {FEEDBACK}"])
def test_a_hook_that_drops_the_report_does_not_make_red_green(empty, hook):
    at_check(empty, "false")
    empty.install()
    empty.script(".git/hooks/pre-commit", hook)
    assert "ended with exit=1" in empty.gtd("run", status=1).err
    empty.write({".git/hooks/pre-commit": None})
    empty.commit(actor="check", status=1)
    assert empty.state == "checking"


def test_amending_the_report_away_does_not_either(empty):
    at_check(empty, "false")
    empty.install()
    empty.gtd("run")
    (empty.path / ".git/gtd/last-run").unlink()
    empty.commit({FEEDBACK: None}, "--amend", "--allow-empty", "--no-edit", actor="check", status=1)
    assert empty.state == "fixing"


def test_verify_faults_a_red_turn_that_passed(empty):
    at_check(empty, "false")
    empty.commit_unhooked({}, "gtd(check): await-review\n\nGtd-Check: exit=1")
    assert [fault["kind"] for fault in empty.gtd("verify", "--json", status=1).json["faults"]] == ["check"]


def test_a_report_that_is_a_link_is_not_written_through(empty):
    empty.write({"../precious": "mine", ".gtd/other": ""})
    (empty.path / FEEDBACK).symlink_to("../../precious")
    empty.git("add", "-A")
    at_check(empty, "false")
    empty.gtd("run")
    assert (empty.state, empty.read("../precious")) == ("fixing", "mine")


def test_make_without_its_tool_costs_no_try(empty):
    at_check(empty, "make test", {"Makefile": "test:\n\tpytset -q\n"})
    assert "ran no test" in empty.gtd("run", status=1).err
    assert empty.state == "checking"


@pytest.mark.parametrize(
    "command", ["python3 cli.py --loud", "sh test.sh", "python3 -m greeter", "python3 -m greeter | grep Hi"]
)
def test_what_the_code_under_test_prints_is_a_failure(empty, command):
    cli = "import argparse\nargparse.ArgumentParser().parse_args()\n"
    at_check(empty, command, {"cli.py": cli, "test.sh": "python3 -m greeter\n"})
    empty.gtd("run")
    assert empty.state == "fixing"


def test_init_and_doctor_warn_of_a_watching_command(empty):
    empty.write({"package.json": '{"scripts": {"test": "jest --watch"}}', ".gitignore": "node_modules/"})
    assert "would never end" in empty.gtd("init").err
    assert "turnMinutes: 60" in empty.read(".gtdrc.yaml")
    assert "would never end" in empty.gtd("doctor", status=1).out

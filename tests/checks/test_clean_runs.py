"""A check leaves nothing behind, and nothing that it does reaches past its own run."""

import contextlib

import psutil
import pytest

from tests.support.playing import FEEDBACK
from tests.support.projects import hand_in, start, use_tools


def is_running(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def checked(repo, command, config="", status=0):
    start(repo, command, {"app": "start"}, config)
    hand_in(repo, {"app": "work"})
    return repo.gtd("run", status=status)


def test_what_it_leaves_running_is_ended_but_not_a_daemon(empty):
    use_tools(empty, "setsid")
    empty.write({"../daemon.sh": "echo $$ > ~/daemon; exec sleep 60"})
    said = checked(empty, "set -m; sleep 60 & echo $! > ~/server; setsid -f sh ~/daemon.sh").out
    running = [is_running(empty.read(f"../{name}")) for name in ("server", "daemon")]
    psutil.Process(int(empty.read("../daemon"))).kill()
    assert (running, "ended what the check had left running: sleep" in said) == ([False, True], True)


def test_a_write_to_dev_stderr_wipes_nothing_and_the_report_names_the_key(empty):
    checked(empty, "echo FAIL: the first; echo second > /dev/stderr; false")
    report = empty.read(FEEDBACK)
    assert all(part in report for part in ("# Failed: tests", "    FAIL: the first", "    second"))


@pytest.mark.slow
def test_endless_output_fills_no_disk_and_meets_the_time_limit(empty):
    config = "{extends: quick, states: {checking: {timeout: 2}}}"
    assert "timed out" in checked(empty, "tr -c x y < /dev/zero", config, status=1).err
    assert empty.state == "checking"
    assert sum(log.stat().st_size for log in (empty.path / ".git/gtd/logs").iterdir()) < 17 << 20


def test_a_check_takes_no_turn_once_the_person_has_left_the_branch(empty):
    assert "HEAD moved from topic" in checked(empty, "git -C ~/project switch -c away", status=1).err
    assert empty.subject == "gtd(agent): checking"


def test_the_first_check_is_of_the_commit_and_touches_no_file(empty):
    start(empty, "grep start app && echo output | tee app > notes", {"app": "start"})
    empty.write({"app": "mine", "notes": "mine"})
    assert empty.gtd("start", "--check", "An idea").err == ""
    assert (empty.read("app"), empty.read("notes")) == ("mine", "mine")

"""What the tests of the loop share."""

import time

import psutil
import pytest

GOOD = "echo fine > src/app.py"
COUNT = "echo >> ../calls"


def loop(repo, agent, *arguments, **options):
    return repo.gtd("loop", *arguments, env={"GTD_LOOP_AGENT_CMD": agent}, **options)


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True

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


def until_held(*texts):
    """A script that goes on once we hold each text, and gives up after a minute."""
    waits = (f"grep -rqs --include='*.held' '{text}' .git/gtd/holding" for text in texts)
    return f"for _ in $(seq 600); do {' && '.join(waits)} && break; sleep 0.1; done"


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True

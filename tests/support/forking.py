"""Running `gtd` in a fork of a Python that has imported it already, which takes a fraction of the time.

Git and the hooks are always started for real. Under `make test-all`, so is `gtd`.
"""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gtd_hooks
from gtd_hooks.cli.main import gtd, gtd_loop, gtd_squash

_COMMANDS = {"gtd": gtd, "gtd-loop": gtd_loop, "gtd-squash": gtd_squash}
_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(
    [
        __name__,
        *(
            module.name
            for module in pkgutil.walk_packages(gtd_hooks.__path__, "gtd_hooks.")
            if not module.name.startswith(("gtd_hooks.__main__", "gtd_hooks.lsp"))
        ),
        "tests.support.warming",
    ]
)


def can_fork(command, env):
    """Python reads its own variables, and the locale's, only as it starts."""
    return (
        command[0] in _COMMANDS
        and not os.environ.get("GTD_TEST_SPAWN")
        and env.get("LANG") == "C.UTF-8"
        and not any(name.startswith(("PYTHON", "LC_")) for name in env)
    )


def run_forked(command, cwd, env, input, timeout, **_):
    with tempfile.TemporaryDirectory() as directory:
        streams = [Path(directory, name) for name in ("in", "out", "err")]
        for stream, data in zip(streams, (input, b"", b""), strict=True):
            stream.write_bytes(data)
        child = _SERVER.Process(target=_become_gtd, args=(command, cwd, env, streams))
        child.start()
        child.join(timeout)
        if child.exitcode is None:
            child.kill()
            raise subprocess.TimeoutExpired(command, timeout)
        return subprocess.CompletedProcess(command, child.exitcode, *(s.read_bytes() for s in streams[1:]))


def _become_gtd(command, cwd, env, streams):
    for number, stream in enumerate(streams):
        os.dup2(os.open(stream, os.O_RDWR | os.O_APPEND), number)
    sys.stdin = open(0)  # noqa: SIM115
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv = command
    _COMMANDS[command[0]]()

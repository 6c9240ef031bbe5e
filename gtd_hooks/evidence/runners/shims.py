"""Small scripts on the PATH that stand before a program, such as `go`, and then start the real one.

A shim is the last to touch the environment, so a command that sets a variable anew cannot drop what we add.
It takes itself off the PATH, so that it cannot start itself through a version manager's own shim.
"""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from gtd_hooks.evidence.runners.reader import Launch

_SHIM = """\
#!/bin/sh
shims={directory}:
case $PATH in *"$shims"*) PATH=${{PATH%%"$shims"*}}${{PATH#*"$shims"}} ;; esac
export _="$(command -v {name})"
{lines}
exec {name} "$@"
"""
# A line for a shim that starts a runner. Its tests then get the user's own variables.
HIDING = '. "${shims%:}.hiding"'


def directory_of_shims(launch: Launch) -> str:
    return os.path.join(launch.scratch, "shims")


def write_shims(launch: Launch, shims: Mapping[str, str]) -> dict[str, str]:
    """Returns the PATH to run with. A program that is not installed must not seem to be."""
    directory, path = Path(directory_of_shims(launch)), launch.environment.get("PATH", "")
    for name, lines in shims.items():
        if shutil.which(name, path=path):
            directory.mkdir(exist_ok=True)
            script = _SHIM.format(directory=shlex.quote(str(directory)), lines=lines, name=name)
            (directory / name).write_bytes(os.fsencode(script))
            (directory / name).chmod(0o755)
    return {"PATH": f"{directory}:{path}"} if directory.exists() else {}


def write_hiding(launch: Launch, variables: Mapping[str, str]) -> None:
    """A variable that the command has changed since stays as it is."""
    lines = []
    for name, value in variables.items():
        own = launch.environment.get(name)
        undo = f"unset {name}" if own is None else f"{name}={shlex.quote(own)}"
        lines.append(f'if [ "${name}" = {shlex.quote(value)} ]; then {undo}; fi\n')
    Path(f"{directory_of_shims(launch)}.hiding").write_bytes(os.fsencode("".join(lines)))


def adding(variable: str, text: str, separator: str = " ") -> str:
    """A line that puts `text` at the start of a variable, unless it is there already."""
    quoted = shlex.quote(text)
    value = f'{quoted}"${{{variable}:+{separator}${variable}}}"'
    return f"case ${variable} in *{quoted}*) ;; *) export {variable}={value} ;; esac\n"


def setting(variable: str, text: str) -> str:
    return f"export {variable}={shlex.quote(text)}\n"

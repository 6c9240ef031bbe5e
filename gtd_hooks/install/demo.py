"""`gtd demo`: a whole cycle by real commits, in a temporary repository with a sealed environment."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gtd_hooks.support.children import workspace
from gtd_hooks.support.errors import GtdError

_FILES = {
    "greet.py": 'def greet(name):\n    return f"Hello, {name}!"\n',
    "test_greet.py": """\
import unittest
from greet import greet
class Greet(unittest.TestCase):
    def test_by_name(self): assert greet("git") == "Hello, git!"
""",
    ".gtdrc.yaml": "workflow: quick\nvars:\n  testCommand: python3 -m unittest\n",
}
_GIT_CONFIG = "[user]\nname = gtd demo\nemail = demo@example.invalid\n[init]\ndefaultBranch = main\n"
_NEW_TEST = """echo '    def test_by_default(self): assert greet("") == "Hello, world!"' >> test_greet.py"""
_NEW_CODE = (
    r"""printf 'def greet(name):\n    if not name:\n        name = "%s"\n    return f"Hello, {name}!"\n'"""
)
_AS_AGENT = "GTD_ACTOR=agent git commit -q"


@dataclass(frozen=True)
class _Command:
    text: str
    refused: bool = False
    # It is left out where there is no ssh-keygen.
    signs: bool = False


@dataclass(frozen=True)
class TranscriptLine:
    """`kind` is "title", "command" or "output"."""

    kind: str
    text: str


_SCENES = {
    "A small project, with the quick workflow": [
        _Command("gtd install"),
        _Command('ssh-keygen -q -t ed25519 -N "" -f ~/key && git config gtd.signingKey ~/key', signs=True),
        _Command("gtd init --approvals | grep Enrolled", signs=True),
        _Command('git add -A && git commit -q -m "Add a greeting"'),
    ],
    "You ask for a change. A plain commit is the step": [
        _Command('mkdir .gtd && echo "Greet the world when no name is given." > .gtd/TODO.md'),
        _Command('git add -A && git commit -q -m "keep it to one line"'),
    ],
    "It is the agent's turn, so your next commit is refused": [
        _Command('git commit -q --allow-empty -m "one more thing"', refused=True),
    ],
    "A scripted stand-in plays the agent. Its first try has a bug": [
        _Command(_NEW_TEST),
        _Command(f"{_NEW_CODE} word > greet.py"),
        _Command(f'git add -A && {_AS_AGENT} -m "All done, the tests should pass"'),
    ],
    "The check decides, not the agent: red": [_Command("gtd run | grep -e ^FAIL -e ^gtd")],
    "The agent drops its test. That is green, and the review names the line that no test runs": [
        _Command("git restore --source=HEAD~2 test_greet.py"),
        _Command(f"{_AS_AGENT} -a --no-edit"),
        _Command("gtd run | grep -e Tests -e 'no test'"),
        _Command('gtd reply "Put the test back, and fix the code"'),
    ],
    "The agent fixes it. Now green proves something": [
        _Command(_NEW_TEST),
        _Command(f"{_NEW_CODE} world > greet.py"),
        _Command(f"{_AS_AGENT} -a --no-edit"),
        _Command("gtd run"),
    ],
    "The agent tries to approve its own work": [
        _Command("AI_AGENT=1 gtd approve", refused=True),
    ],
    "You read the change, and approve it": [_Command("gtd diff --all"), _Command("gtd approve")],
    "The agent tries to slip in more code, which matches no pattern here": [
        _Command("echo 'exit()' >> greet.py"),
        _Command(f"{_AS_AGENT} -a --no-edit", refused=True),
        _Command("git restore greet.py"),
    ],
    "So it writes the commit message": [
        _Command('mkdir -p .gtd && echo "Greet the world by default" > .gtd/COMMIT_MSG.md'),
        _Command(f"git add -A && {_AS_AGENT} --no-edit"),
    ],
    "The log says who did what. The squash makes it one commit": [
        _Command("git log --oneline"),
        _Command("gtd-squash"),
        _Command("git log --oneline --stat"),
    ],
    "You sign it. The receipt proves, in any clone, who approved this very change": [
        _Command("gtd approve --yes | grep Approved", signs=True),
        _Command("gtd verify --receipts HEAD~..HEAD", signs=True),
    ],
    "One more line after the approval, and it fails": [
        _Command("echo 'exit()' >> greet.py && git commit -q -a --amend --no-edit", signs=True),
        _Command("gtd verify --receipts HEAD~..HEAD", refused=True, signs=True),
    ],
}


def play() -> Iterator[TranscriptLine]:
    with workspace({}) as (directory, environment):
        project = Path(directory, "project")
        project.mkdir()
        for name, text in _FILES.items():
            (project / name).write_text(text)
        Path(directory, ".gitconfig").write_text(_GIT_CONFIG)
        path = os.pathsep.join([os.path.dirname(sys.executable), environment["PATH"]])
        sealed = {"PATH": path, "HOME": directory, "GIT_CONFIG_NOSYSTEM": "1"}
        sealed |= {name: os.environ[name] for name in ("TMPDIR", "PYTHONPATH") if name in os.environ}
        sealed["PYTHONUSERBASE"] = site.getuserbase()
        _run(_Command("git init -q"), project, sealed)
        can_sign = shutil.which("ssh-keygen") is not None
        for title, scene in _SCENES.items():
            commands = [command for command in scene if can_sign or not command.signs]
            if commands:
                yield TranscriptLine("title", title)
            for command in commands:
                yield TranscriptLine("command", command.text)
                if output := _run(command, project, sealed):
                    yield TranscriptLine("output", output)


def _run(command: _Command, project: Path, environment: dict[str, str]) -> str:
    result = subprocess.run(
        ["sh", "-c", command.text],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output = result.stdout.decode(errors="replace").rstrip()
    if bool(result.returncode) != command.refused:
        raise GtdError(f"the demo went wrong: `{command.text}` exited with {result.returncode}\n{output}")
    return output

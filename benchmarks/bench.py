"""Sealed repositories to measure in, and interleaved timing."""

from __future__ import annotations

import functools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

BIN = Path(sys.executable).parent
STAGES = ["prepare-commit-msg", "commit-msg", "post-commit"]
CONFIG = "workflow: quick\nvars: {testCommand: 'true'}\n"

Files = dict[str, str]


class Project:
    """A repository on the quick workflow."""

    def __init__(self, home: Path, name: str) -> None:
        self.path = home / name
        self.path.mkdir()
        self.env = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
        # The runners install our dependencies.
        self.env |= {k: v for k, v in os.environ.items() if k.startswith(("PIP_", "UV_", "SSL_"))}
        self.run("git", "init", "--quiet", "--initial-branch=main", "--template=")
        (self.path / ".git/hooks").mkdir()

    def run(self, *command: str, actor: str = "human", feed: str | None = None) -> str:
        env = {**self.env, "GTD_ACTOR": actor}
        done = subprocess.run(command, cwd=self.path, env=env, input=feed, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed in {self.path.name}:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def import_history(self, commits: Iterable[tuple[str, Files]]) -> str:
        """Write commits, each a message and the files that it sets, and check the last one out."""
        stream = []
        for number, (message, files) in enumerate([("Set up", {".gtdrc.yaml": CONFIG}), *commits]):
            stream.append(f"commit refs/heads/main\ncommitter b <b@example.invalid> {10**9 + number} +0000\n")
            stream.append(f"data {len(message)}\n{message}\n")
            stream += [f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()]
        self.run("git", "fast-import", "--quiet", feed="".join(stream))
        self.run("git", "reset", "--quiet", "--hard")
        return self.run("git", "rev-parse", "HEAD")

    def stage(self, files: Files) -> None:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.run("git", "add", "--all")

    def hook(self, stage: str, text: str) -> None:
        (self.path / ".git/hooks" / stage).write_text(text)
        (self.path / ".git/hooks" / stage).chmod(0o755)


def runner_config(home: Path, *, ours: bool) -> str:
    """Our three hooks, installed from a copy of this checkout, or the same with `true` as their command."""
    manifest = yaml.safe_load((Path(__file__).parents[1] / ".pre-commit-hooks.yaml").read_text())
    nothing = {"entry": "true", "language": "system", "language_version": "default"}
    idle = [hook | nothing for hook in manifest if hook["stages"][0] in STAGES]
    repo: dict[str, object] = {"repo": "local", "hooks": idle}
    if ours:
        hooks = [{"id": f"gtd-{stage}"} for stage in STAGES]
        repo = {"repo": str(home / "source"), "rev": _source(home), "hooks": hooks}
    return yaml.safe_dump({"default_install_hook_types": STAGES, "repos": [repo]})


@functools.cache
def _source(home: Path) -> str:
    source = Project(home, "source")
    checkout = Path(__file__).parents[1]
    source.run("git", f"--work-tree={checkout}", "add", "--all")
    source.run("git", "commit", "--quiet", "--message=Release")
    return source.run("git", "rev-parse", "HEAD")


@dataclass(frozen=True)
class Case:
    """Only `act` is timed. `restore` checks that it did its job, and puts things back."""

    act: Callable[[], object]
    restore: Callable[[], object] = lambda: None


def processor_seconds() -> float:
    """Ours, and those of the children that have ended."""
    return sum(os.times()[:4])


def medians(
    cases: dict[str, Case], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Milliseconds. Each round runs every case once, so that a busy spell hits them all alike."""
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds + 1):
        for name, case in cases.items():
            started = clock()
            case.act()
            times[name].append((clock() - started) * 1000)
            case.restore()
    # The first round fills the caches.
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}

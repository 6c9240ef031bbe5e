"""Tools from npm. Each set is installed once for all workers and runs, in `.tools/`."""

import fcntl
import os
import shutil
import subprocess

import pytest

from tests.support.sandbox import CHECKOUT

TOOLS = CHECKOUT / ".tools"


def from_npm(name, *packages):
    if not (shutil.which("npm") or os.environ.get("CI")):
        pytest.skip("npm is not installed")
    path, wanted = TOOLS / name, " ".join(packages)
    path.mkdir(parents=True, exist_ok=True)
    with open(path / "installed", "a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read() != wanted:
            options = ["--ignore-scripts", "--no-audit", "--prefer-offline", "--prefix", path]
            subprocess.run(["npm", "install", *options, *packages], check=True, capture_output=True)
            record.truncate(0)
            record.write(wanted)
    return path


def fetch_packages():
    return from_npm("hook-managers", "husky@9", "husky8@npm:husky@8", "simple-git-hooks@2")


def npm_install(repo, packages, tool):
    """What the project's `prepare` script runs."""
    script = {"husky": "bin.js", "husky8": "lib/bin.js", "simple-git-hooks": "cli.js"}[tool]
    repo.run(
        shutil.which("node"), packages / "node_modules" / tool / script, *["install"] * (tool == "husky8")
    )

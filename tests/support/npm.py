"""The hook managers that come from npm."""

import os
import shutil
import subprocess

import pytest

from tests.support.sandbox import link_tools


def fetch_packages(path):
    if not (shutil.which("npm") or os.environ.get("CI")):
        pytest.skip("npm is not installed")
    names = ["husky@9", "husky8@npm:husky@8", "simple-git-hooks@2"]
    subprocess.run(
        ["npm", "install", "--ignore-scripts", "--prefix", path, *names], check=True, capture_output=True
    )
    link_tools(path / "bin", ["node"])
    return path


def npm_install(repo, packages, tool):
    """What the project's `prepare` script runs."""
    script = {"husky": "bin.js", "husky8": "lib/bin.js", "simple-git-hooks": "cli.js"}[tool]
    repo.run(
        packages / "bin/node", packages / "node_modules" / tool / script, *["install"] * (tool == "husky8")
    )

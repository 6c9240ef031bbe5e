"""Small projects for the real test runners, which the sealed PATH does not have by itself."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.npm import TOOLS
from tests.support.sandbox import VENV_BIN, link_tools

PYTEST = "python3 -m pytest -q -p no:cacheprovider"
# Our own environment has plugins that a user's would not, and they are slow to load.
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
DEBIANS_JARS = "/usr/share/maven-repo"
IGNORED = "node_modules\ntarget/\nCargo.lock\n.venv/\nuv.lock\n*.egg-info/\n"
LISTS_OF_TESTS = ("proves", "lost", "broken", "dodged", "rewritten", "flaky")


def _do_without(reason):
    """CI must have every tool."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def use_tools(repo, *names):
    if missing := [name for name in names if not shutil.which(name)]:
        _do_without(f"{missing[0]} is not installed. `make tools` or .ci/run installs it")
    repo.env["PATH"] += os.pathsep + str(link_tools(repo.path.parent / "runner-bin", names))
    repo.env |= {"NODE_COMPILE_CACHE": str(TOOLS / "node-cache")} if "node" in names else {}


def use_maven(repo):
    """Debian's packages have the plugins, so nothing is downloaded."""
    use_tools(repo, "mvn", "java", "which")
    if not Path(DEBIANS_JARS, "org/apache/maven/surefire/surefire-junit4").exists():
        _do_without("needs junit4, libsurefire-java and Debian's compiler and resources plugins for Maven")
    jars = shutil.copytree(DEBIANS_JARS, Path(repo.env["HOME"], "jars"), ignore=_dangling)
    repo.env["MAVEN_OPTS"] = f"-Dmaven.repo.local={jars} -XX:TieredStopAtLevel=1"


def _dangling(directory, names):
    return [name for name in names if not Path(directory, name).exists()]


def use_uv(repo):
    repo.env["PATH"] += os.pathsep + str(link_tools(repo.path.parent / "uv-bin", ["uv"], VENV_BIN))
    repo.env |= {
        name: value for name, value in os.environ.items() if name.startswith(("UV_", "PIP_", "SSL_"))
    }
    repo.env |= {"UV_PYTHON": sys.executable, "UV_PYTHON_DOWNLOADS": "never"}


def use_go(repo, cache):
    use_tools(repo, "go")
    repo.env |= {"GOCACHE": str(cache), "GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}


def use_cargo(repo):
    use_tools(repo, "cargo", "rustc", "rustdoc", "cc", "ld", "as")
    repo.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))


def start(repo, command, files, config="", workflow="quick"):
    """Commit the project on main, and go on to the branch `topic`."""
    repo.env |= NO_PLUGINS
    settings = f"workflow: {config or workflow}\nvars:\n  testCommand: {command!r}\n"
    repo.configure(settings, {".gitignore": IGNORED, **files})
    repo.git("switch", "-qc", "topic")


def checking(**keys):
    """The `config` for `start`, with these keys on the check."""
    return json.dumps({"extends": "quick", "states": {"checking": keys}})


def stamps(repo):
    """All that a run could change in the checkout, but for git's objects and our own files in `.git`."""
    found = {}
    for directory, inner, names in os.walk(repo.path):
        is_gits = os.path.basename(directory) == ".git"
        inner[:] = [name for name in inner if not (is_gits and name in ("objects", "lfs", "gtd"))]
        for path in (os.path.join(directory, name) for name in [*names, *inner] if name != ".git"):
            status = os.lstat(path)
            found[path] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return found


def copy_of(repo):
    (path,) = Path(repo.env["HOME"]).glob(f".cache/gtd-hooks/copies/*/tree/{repo.path.name}")
    return path


def hand_in(repo, files):
    """A cycle whose agent has changed `files`."""
    repo.commit_unhooked({".gtd/TODO.md": "An idea\n"}, "gtd(human): building")
    repo.commit_unhooked(files, "gtd(agent): checking")


def not_measured(*paths):
    return {"notes": [f"the changed lines of {', '.join(paths)} were not measured"]}


def evidence(repo, files=None, *options, lines=False, edits=False):
    """What `gtd evidence` says after a commit of `files`, by name. `~` marks a failure to load."""
    if files:
        repo.commit_unhooked(files, "A change")
    before = stamps(repo)
    result = repo.gtd("evidence", "--json", *options, status=None)
    found = result.json
    assert result.status == (found["check"] == "red"), result.text
    changed = {path for path, _ in stamps(repo).items() ^ before.items()}
    assert not changed, changed
    summary = {
        key: sorted("~" * test.get("loadOnly", False) + test["name"] for test in found[key])
        for key in LISTS_OF_TESTS
    }
    if lines:
        summary |= {
            kind: [f"{p['file']}:{p['line']}" for p in found[kind]]
            for kind in ("unrun", "undecided", "suspect", "unheld")
        }
    if edits:
        summary["edit"] = [line for edit in found["edits"] for line in edit["lost"] + edit["gained"]]
    summary["renamed"] = [pair["to"]["name"] for pair in found["renamed"]]
    summary["unproven"] = any(finding["kind"] == "unproven" for finding in found["findings"])
    summary["red"], summary["notes"] = found["check"] == "red", found["notes"]
    return {key: value for key, value in summary.items() if value}

"""Installed as users install it, outside the checkout. These tests fetch our dependencies with pip."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from tests.install.test_runners import THEIRS
from tests.support.sandbox import CHECKOUT, VENV_BIN, link_tools
from tests.support.workflows import SIMPLE

pytestmark = pytest.mark.slow

SHIPPED = ["gtd_hooks", "hooks", "workflows", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml"]


@pytest.fixture
def source(home):
    """A git repository of the checkout as it is now. Pip keeps the machine's own settings and cache."""
    path = home.path / "source"
    path.mkdir()
    for name in SHIPPED:
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(CHECKOUT / name, path)
    home.run("sh", "-c", "git init -q && git add -A && git commit -qm Release", cwd="source")
    return path


@pytest.fixture(scope="session")
def pip_env():
    def ask(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "pip", *arguments], capture_output=True, text=True
        ).stdout

    env = {
        k: v for k, v in os.environ.items() if k.startswith(("PIP_", "SSL_")) or k.lower().endswith("_proxy")
    }
    for line in ask("config", "list").splitlines():
        key, _, value = line.partition("=")
        env.setdefault(
            "PIP_" + key.rpartition(".")[2].upper().replace("-", "_"), value.strip("'").replace("\\n", " ")
        )
    return {"PIP_CACHE_DIR": ask("cache", "dir").strip(), **env}


def test_from_a_wheel_and_from_a_git_url(home, source, pip_env):
    pip = [sys.executable, "-m", "pip"]
    home.run(*pip, "wheel", "-q", "--no-deps", "-w", "dist", source, env=pip_env)
    (wheel,) = (home.path / "dist").iterdir()
    shipped = zipfile.ZipFile(wheel).namelist()
    assert {"gtd_hooks/bundled/hooks/post-commit", "gtd_hooks/bundled/workflows/scripts/picking.sh"} < set(
        shipped
    )
    home.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    home.run(*pip, "--python", "venv/bin/python", "install", "-q", "--no-compile", wheel, env=pip_env)
    bare = {"PATH": home.env["PATH"].split(":")[0]}
    (home.path / ".gitconfig").unlink()
    demo = home.run(home.path / "venv/bin/gtd", "demo", env=bare).out
    assert demo.count("refused: ") == 3
    assert all(
        part in demo for part in ("gtd(check): fixing", "gtd(check): await-review", "Squashed 10 turns")
    )

    url = f"file://{source}"
    home.run(
        *pip,
        "--python",
        "venv/bin/python",
        "install",
        "-q",
        "--no-deps",
        "--force-reinstall",
        f"git+{url}",
        env=pip_env,
    )
    assert "Squashed 10 turns" in home.run(home.path / "venv/bin/gtd", "demo", env=bare).out
    home.git("init", "-q", "project")
    home.run(home.path / "venv/bin/gtd", "init", "--pre-commit", cwd="project", env=pip_env)
    (ours,) = yaml.safe_load(home.read("project/.pre-commit-config.yaml"))["repos"]
    assert (ours["repo"], ours["rev"]) == (url, home.at("source").head)


def test_prek_passes_over_a_python_that_is_too_old(empty, source, pip_env):
    # When uv asks it what it is, this stand-in gives a real Python's answer with another version and path.
    minor, real = sys.version_info.minor, os.path.realpath(sys.executable)
    old = empty.script(
        "../old/python3", f"""'{real}' "$@" | sed 's|"3\\.{minor}|"3.9|g' | sed "s|{real}|$0|g" """
    )
    (old.parent / f"python3.{minor}").symlink_to(real)
    link_tools(old.parent, ["uv"], VENV_BIN)
    index = {"UV_DEFAULT_INDEX": pip_env["PIP_INDEX_URL"]} if "PIP_INDEX_URL" in pip_env else {}
    empty.env.update(pip_env | index, PATH=f"{old.parent}:{empty.env['PATH']}")
    # If prek finds no Python it downloads one, whatever UV_PYTHON_DOWNLOADS says. This mirror has none.
    empty.env["UV_PYTHON_INSTALL_MIRROR"] = old.parent.as_uri()
    assert empty.run("uv", "python", "find", "--show-version", "3").out.startswith("3.9.")
    empty.write({"prek.toml": 'default_language_version = {python = "python3.9"}\n'})
    assert "all three fire" in empty.gtd("init", "--repo", source).out


def test_pre_commit_installs_us_from_a_git_url_for_a_whole_cycle(empty, source, pip_env):
    too_old = "default_language_version: {python: python3.1}\n"
    empty.write({".pre-commit-config.yaml": too_old + THEIRS, ".gtdrc.yaml": SIMPLE})
    empty.gtd("init", "--repo", f"file://{source}", env=pip_env)
    # From here on, our commands are on no PATH but the one inside the hooks.
    empty.env.update(pip_env, PATH=empty.env["PATH"].split(":")[0])
    empty.git("add", "-A")
    empty.commit({}, "-m", "Set up")
    assert empty.read("../lint.log") == "ran\n"

    def paste(result, lead):
        return empty.run("sh", "-c", result.text.partition(lead)[2].partition("\n")[0])

    empty.commit({"TODO.md": "x"}, "-m", "a note")
    assert "out of turn" in empty.commit({"other": "x"}, status=1).text
    empty.git("clone", "-q", ".", "../colleague")
    colleague = empty.at("../colleague")
    colleague.run(VENV_BIN / "pre-commit", "install")
    colleague.commit({"src/app.py": "x"}, actor="agent")
    assert "unfinished cycle" in colleague.run("git", "push", status=1).text
    assert "no declared pattern matches" in empty.commit(actor="agent", status=1).text
    paste(empty.commit({"src/app.py": "x"}, actor="agent"), "by running ")
    paste(empty.commit({"MSG.md": "Add the app\n"}), "one commit: ")
    assert empty.subjects == ["Add the app", "Set up"]

    (installed,) = empty.path.parent.glob(".cache/pre-commit/repo*/py_env-*/bin/gtd")
    assert "Squashed 10 turns" in empty.run(installed, "demo").out
    config = empty.read(".pre-commit-config.yaml")
    empty.stage({".pre-commit-config.yaml": config.replace("id: gtd-commit-msg", "id: gtd-lint")})
    assert "The config loads" in empty.run(VENV_BIN / "pre-commit", "run", "gtd-lint").out

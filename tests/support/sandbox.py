"""A real repository in a sealed environment, driven through real git and our real commands."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.support.forking import can_fork, run_forked

CHECKOUT = Path(__file__).parents[2]
VENV_BIN = Path(sys.executable).parent
STAND_IN = f"bash '{Path(__file__).parent / 'stand_in.sh'}'"
STAGES = ["prepare-commit-msg", "commit-msg", "post-commit"]

# The whole PATH of a test. It holds no coding agent, whatever the machine has installed.
SYSTEM_TOOLS = """awk basename bash cat chmod cmp cp cut dd diff dirname echo env expr false find git grep
head kill ln ls make mkdir mktemp mv printf ps readlink rm sed seq sh sleep sort ssh-add ssh-agent
ssh-keygen stty tail tar tee test touch tr true uname wc xargs""".split()  # noqa: SIM905
OUR_TOOLS = ["gtd", "gtd-hook", "gtd-loop", "gtd-squash", "lefthook", "pre-commit", "prek"]

CRASH_SIGNS = ["Traceback (most recent call last)", "internal error", "hook crashed"]

GIT_CONFIG = """\
[user]
name = Test User
email = test@example.invalid
[init]
defaultBranch = main
[advice]
detachedHead = false
[protocol "file"]
allow = always
[maintenance]
auto = false
"""


def also_under(*runners):
    """For a test of `hooked` that rests on how pre-commit or prek calls us. All others run natively alone."""
    return pytest.mark.parametrize("hooked", ["native", *runners], indirect=True)


def link_tools(directory, names, source=None):
    directory.mkdir(exist_ok=True)
    for name in names:
        found = source / name if source else shutil.which(name)
        if found:
            (directory / name).symlink_to(found)
    return directory


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        assert self.out.count("\n") == 1, self.out
        return json.loads(self.out)


class Sandbox:
    """Commands must exit with `status`, by default 0. None accepts any."""

    def __init__(self, path, env):
        self.path = path
        self.env = dict(env)

    def at(self, path):
        """The same environment in another directory."""
        return Sandbox(self.path / path, self.env)

    def copy(self):
        """A copy with a directory of its own around it, for one example of a property."""
        path = Path(tempfile.mkdtemp(dir=self.path.parent)) / self.path.name
        shutil.copytree(self.path, path, symlinks=True)
        return Sandbox(path, self.env)

    def run(self, *command, status=0, env=None, stdin="", cwd=".", may_crash=False):
        command, env = [str(word) for word in command], {**self.env, **(env or {})}
        done = (run_forked if can_fork(command, env) else subprocess.run)(
            command,
            cwd=self.path / cwd,
            env=env,
            input=stdin.encode(errors="surrogateescape"),
            capture_output=True,
            timeout=300,
        )
        result = Result(
            done.returncode, *(d.decode(errors="surrogateescape") for d in (done.stdout, done.stderr))
        )
        assert status is None or result.status == status, f"{command} exited {result.status}:\n{result.text}"
        # A crash in post-commit, or during a merge, leaves git's exit status at 0.
        assert may_crash or not any(sign in result.text for sign in CRASH_SIGNS), result.text
        return result

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).out.strip()

    def gtd(self, *arguments, **options):
        return self.run("gtd", *arguments, **options)

    def write(self, files):
        """Text, bytes, or None to delete."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def script(self, name, text, interpreter="/bin/sh"):
        self.write({name: f"#!{interpreter}\n{text}\n"})
        (self.path / name).chmod(0o755)
        return self.path / name

    def read(self, name):
        return (self.path / name).read_text()

    def exists(self, name):
        return os.path.lexists(self.path / name)

    def stage(self, files):
        self.write(files)
        if files:
            self.git("--literal-pathspecs", "add", "--all", "--force", "--", *files)

    def commit(self, files=None, *arguments, actor=None, env=None, **options):
        """Stage `files`, then `git commit`, by default with --no-edit for a turn or else a plain message."""
        self.stage(files or {})
        env = {**({"GTD_ACTOR": actor} if actor else {}), **(env or {})}
        arguments = arguments or ("--allow-empty", "--no-edit")
        return self.run("git", "commit", *arguments, env=env, **options)

    def commit_unhooked(self, files, message):
        self.stage(files)
        # The variable is for hooks in git's config, which core.hooksPath does not turn off.
        self.git(
            "-c",
            "core.hooksPath=/dev/null",
            "commit",
            "--allow-empty",
            "-m",
            message,
            env={"GTD_HOOKS": "off"},
        )
        return self.head

    def configure(self, config, files=None):
        self.commit_unhooked({".gtdrc.yaml": config, **(files or {})}, "Set up")

    def install(self, runner="native"):
        """Under a runner, the entries are the manifest's own, run from the test environment."""
        if runner == "native":
            self.gtd("install")
            return
        manifest = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
        here = {"language": "system", "language_version": "default"}
        hooks = [hook | here for hook in manifest if hook["stages"][0] in [*STAGES, "manual"]]
        config = {"default_install_hook_types": STAGES, "repos": [{"repo": "local", "hooks": hooks}]}
        self.commit_unhooked({".pre-commit-config.yaml": yaml.safe_dump(config)}, "Add hooks")
        self.run(runner, "install")

    @property
    def has_config_hooks(self):
        return tuple(map(int, self.git("version").split()[2].split(".")[:2])) >= (2, 54)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def message(self):
        return self.git("log", "-1", "--format=%B")

    @property
    def subject(self):
        return self.git("log", "-1", "--format=%s")

    @property
    def subjects(self):
        """First parents, newest first."""
        return self.git("log", "--first-parent", "--format=%s").split("\n")

    @property
    def state(self):
        return self.gtd("status", "--json").json["state"]

    def files(self, revision="HEAD"):
        return self.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0")[:-1]

    def work_tree(self):
        paths = (path for path in self.path.rglob("*") if ".git" not in path.relative_to(self.path).parts)
        return {str(path.relative_to(self.path)): path.read_bytes() for path in paths if path.is_file()}

    def snapshot(self):
        """HEAD, the index and the work tree."""
        return self.git("rev-parse", "HEAD", status=None), self.git("ls-files", "--stage"), self.work_tree()

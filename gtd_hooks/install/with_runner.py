"""Installing through pre-commit or prek."""

import importlib.metadata
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.refs import open_worktree
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.revisions import published, remote_head
from gtd_hooks.hook.main import PRE_PUSH, PREPARE
from gtd_hooks.install import backstop, native
from gtd_hooks.install.hook_scripts import LEGACY_SUFFIX
from gtd_hooks.install.managers import runner_config, runners
from gtd_hooks.install.managers.manager import run_tool
from gtd_hooks.install.managers.runner_config import HOOK_IDS, Table
from gtd_hooks.install.managers.runners import PreCommit
from gtd_hooks.install.outcome import Installed
from gtd_hooks.install.proof import fails_to_reach_us
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import edit_text
from gtd_hooks.support.scratch import scratch_directory
from gtd_hooks.support.terminal import few, say
from gtd_hooks.support.text import read_text

# The git source from which pre-commit should fetch us. It goes into a config that colleagues share.


class NoSource(GtdError):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"pre-commit needs the git source of gtd-hooks, and {why}.\n"
            "Name it with --repo URL --rev REV, or use --native."
        )


@dataclass(frozen=True)
class HookSource:
    """`is_remote` says that a clone of gtd-hooks fetches from it."""

    url: str
    rev: str
    is_remote: bool

    @property
    def is_directory(self) -> bool:
        return _directory_of(self.url) is not None


def our_source(repo: Repo, url: str | None, rev: str | None) -> HookSource:
    """Unless given, it is what we were installed from, or that clone's own remote."""
    is_remote = False
    if url is None:
        url, installed_rev = _installed_from()
        if remote := _remote_of(repo, url):
            (url, installed_rev), is_remote = remote, True
        # A token in the URL is this person's own.
        url, rev = re.sub(r"^(https?://)[^/]*@", r"\1", url), rev or installed_rev
    elif os.path.isdir(url):
        url = os.path.abspath(url)
    rev = rev or remote_head(repo, url)
    if not rev:
        raise NoSource(f"{url} is not a git repository that we can read")
    return HookSource(url, rev, is_remote)


def _installed_from() -> tuple[str, str | None]:
    try:
        origin = json.loads(importlib.metadata.distribution("gtd-hooks").read_text("direct_url.json") or "{}")
    except importlib.metadata.PackageNotFoundError:
        origin = {}
    if "vcs_info" in origin:
        return origin["url"], origin["vcs_info"]["commit_id"]
    if "dir_info" in origin:
        return unquote(urlsplit(origin["url"]).path), None
    raise NoSource("this copy was not installed from git")


def _remote_of(repo: Repo, url: str) -> tuple[str, str | None] | None:
    directory = _directory_of(url)
    if directory is None:
        return None
    try:
        with open_worktree(repo, directory) as clone:
            found = published(clone) if clone.root == os.path.realpath(directory) else None
    except NotARepository:
        return None
    if found and found[0].startswith("."):
        return os.path.normpath(os.path.join(directory, found[0])), found[1]
    return found


def _directory_of(url: str) -> str | None:
    return unquote(urlsplit(url).path) if url.startswith("file://") else url if os.path.isabs(url) else None


def why_not(repo: Repo) -> str | None:
    """Why a project that has a runner's config is better served by native hooks."""
    found = runners.find_runner(repo)
    if found is None:
        return f"{runners.wanted_runners(repo)[0].name} is not installed"
    runner = found[0]
    if repo.setting("core.hookspath") is not None:
        return f"core.hooksPath is set, so {runner.name} would not install"
    if not runner_config.missing_ids(_config(repo, runner)):
        return None
    try:
        source = our_source(repo, None, None)
        if source.is_remote or not source.is_directory:
            return None
    except NoSource:
        pass
    return f"this copy of gtd-hooks has no remote from which your colleagues' {runner.name} could fetch it"


def install(repo: Repo, url: str | None, rev: str | None, done: Installed) -> None:
    found = runners.find_runner(repo)
    if found is None:
        wanted = runners.wanted_runners(repo)[0].name
        raise GtdError(f"{wanted} is not installed. Install it (pipx install {wanted}), or use --native.")
    runner, program = found
    if repo.setting("core.hookspath") is not None:
        raise GtdError(
            f"core.hooksPath is set, and {runner.name} refuses to install then. Unset it, or use --native."
        )
    name, in_use = runner.config(repo), list(runners.installed_hooks(repo))
    source = our_source(repo, url, rev) if runner_config.missing_ids(_config(repo, runner)) else None
    # Without a config, as on an older branch, the runner would refuse every commit.
    is_new = not repo.resolve(f"HEAD:{name}")
    entry = (source.url, source.rev) if source else None

    def with_our_entries(text: str) -> str:
        new = runner_config.with_our_entries(name, text, entry, in_use)
        _require_that_it_runs(repo, runner, program, runner_config.only_ours(runner_config.load(name, new)))
        return new

    if edit_text(repo.path(name), with_our_entries):
        done.lines.append(f"Added our hooks to {name}" + (f", from {source.url}." if source else "."))
    done.files.append(name)
    done.warnings += _source_warnings(source, name) if source else ()
    done.lines += native.uninstall(repo)
    backstop.uninstall(repo)
    result = run_tool(repo, [*program, "install", *(["--allow-missing-config"] if is_new else [])])
    if result.returncode:
        raise GtdError(
            f"`{runner.name} install` failed. Mend that, and run this again:\n{result.stdout.strip()}"
        )
    repo.forget_settings()
    # Installed at this stage, the runner would also start each of the project's linters at a push.
    native.install(repo, done, [PRE_PUSH])
    done.headline = f"Installed the hooks with {runner.name}."
    for stage in runners.installed_hooks(repo):
        done.warnings += () if stage in in_use else _what_changes(repo, runner, program, stage)


def _config(repo: Repo, runner: PreCommit) -> Table:
    name = runner.config(repo)
    return runner_config.load(name, read_text(repo.path(name)))


def _require_that_it_runs(repo: Repo, runner: PreCommit, program: list[str], config: Table) -> None:
    """Before anything is written: a hook that cannot be installed would fail every commit."""
    say(f"Trying our hooks under {runner.name}. The first time, it fetches and installs them.")
    with scratch_directory() as scratch:
        path = Path(scratch, "config.yaml")
        path.write_text(json.dumps(config, ensure_ascii=False))
        command = [*runners.at_stage(program, PREPARE, str(path)), "--config", str(path), f"gtd-{PREPARE}"]
        if output := fails_to_reach_us(repo, PREPARE, command):
            python = "a pre-commit that runs on Python" if runner is runners.PRE_COMMIT else "Python"
            raise GtdError(
                f"{runner.name} could not run our hooks, so its config is unchanged:\n{output}\n"
                f"They need a source that it can fetch (--repo URL --rev REV), and {python} 3.11 or later. "
                "Or use --native."
            )


def _source_warnings(source: HookSource, name: str) -> Iterator[str]:
    if source.is_directory:
        yield (
            f"{source.url} is on this machine only, so with this {name} a colleague could not commit.\n"
            "  Before you share it, put in a URL that they can fetch."
        )
    # The runners' own test.
    if "." not in source.rev and not re.fullmatch("[0-9a-fA-F]+", source.rev):
        yield f'"{source.rev}" is no hash or version, so each commit will warn of it. Change it in {name}.'


def _what_changes(repo: Repo, runner: PreCommit, program: list[str], stage: str) -> Iterator[str]:
    """For the project's other hooks, now that the runner is installed at `stage`."""
    if woken := _others_at(repo, runner, program, stage):
        yield f"{runner.name} was not installed at {stage} before, so these now run there: {few(woken, 20)}"
    if os.path.exists(os.path.join(hooks_directory(repo) or "", stage + LEGACY_SUFFIX)):
        yield (
            f"{runner.name} now runs your {stage} hook under the name {stage}{LEGACY_SUFFIX}.\n"
            "  If that hook goes by its own name, it no longer works: make it an entry of the config."
        )


def _others_at(repo: Repo, runner: PreCommit, program: list[str], stage: str) -> list[str]:
    """The runner knows best, since a hook's stages may be in its own manifest."""
    config = _config(repo, runner)
    hooks = runner_config.hooks_in(config)
    others = [hook for hook in hooks if hook.get("id") not in HOOK_IDS]
    found = runner.others_at(repo, program, stage, [str(hook.get("id")) for hook in hooks]) if others else []
    if found is not None:
        return found
    return [
        str(h.get("id")) for h in others if stage in (h.get("stages") or config.get("default_stages", ()))
    ]

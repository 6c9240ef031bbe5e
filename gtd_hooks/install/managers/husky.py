"""husky. Up to version 8 git runs the project's scripts itself, and from 9 on through those in `_/`."""

import glob
import os
import re

from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import ALL_STAGES
from gtd_hooks.install.calls import call, calls_us, code_of, with_lfs
from gtd_hooks.install.hook_scripts import KEPT_SUFFIX, is_shell_script
from gtd_hooks.install.managers.manager import CallingManager, Probe, Route
from gtd_hooks.support import hints
from gtd_hooks.support.files import edit_text
from gtd_hooks.support.text import read_text

_OPENING_UP_TO_8 = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n\n'


class Husky(CallingManager):
    name = "husky"
    switches = ("HUSKY",)

    def config_in(self, repo: Repo) -> str | None:
        directory = hooks_directory(repo) or ""
        scripts = os.path.dirname(directory) if is_own_directory(directory) else directory
        if scripts and any(os.path.exists(os.path.join(scripts, "_", name)) for name in ("h", "husky.sh")):
            # A script in another language can only be kept, behind a native hook.
            texts = (
                read_text(f"{scripts}/{stage}{end}") for stage in ALL_STAGES for end in ("", KEPT_SUFFIX)
            )
            can_enter = scripts != directory or all(map(is_shell_script, texts))
            return os.path.relpath(scripts, repo.root) if can_enter else None
        return self._before_its_install(repo, directory)

    def _before_its_install(self, repo: Repo, directory: str) -> str | None:
        for pattern in (".husky/", "*/.husky/"):
            for found in sorted(glob.glob(pattern, root_dir=repo.root)):
                if self.name in read_text(repo.path(f"{found}../package.json")) or ".husky" in directory:
                    return found.rstrip("/")
        return None

    def enter(self, repo: Repo, config: str) -> list[str]:
        opening = _OPENING_UP_TO_8 if hooks_directory(repo) == repo.path(config) else ""
        return [_enter_at(repo, os.path.join(config, stage), stage, opening) for stage in ALL_STAGES]

    def routes(self, repo: Repo, stage: str, script: str) -> list[Route] | None:
        if "husky.sh" in (text := read_text(script)) and calls_us(text, stage):
            return [Route(self.name, script)]
        directory = os.path.dirname(script)
        projects = os.path.join(os.path.dirname(directory), stage)
        if is_own_directory(directory) and calls_us(read_text(projects), stage):
            return [Route(self.name, projects)]
        return None

    def probe(self, repo: Repo, stage: str, route: Route) -> Probe | None:
        lines = (line for line in code_of(route.text).split("\n") if line.strip() and "husky.sh" not in line)
        hook = os.path.join(hooks_directory(repo) or "", stage)
        return Probe([hook], hints.gtd("install")) if next(lines, None) == call(stage) else None


def is_own_directory(directory: str) -> bool:
    """Whether it is the one that husky writes, and has git ignore."""
    return os.path.basename(directory) == "_"


def _enter_at(repo: Repo, path: str, stage: str, opening: str) -> str:
    def edit(text: str) -> str:
        if calls_us(text, stage):
            return text
        text = text.removesuffix("\n") + "\n" if text else opening
        # First, since a script may end with `exit` or `exec`.
        head = re.match(r"(#!.*\n)?(\s*\. .*husky\.sh.*\n\n?)?", text)
        assert head
        return f"{head[0]}{call(stage)}\n{text[head.end() :]}"

    mode = None if os.path.exists(repo.path(path)) else 0o755
    edit_text(repo.path(path), lambda text: with_lfs(edit(text)), mode)
    return path

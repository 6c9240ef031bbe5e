"""Hook managers that write the hook files anew, and so would remove ours. We go into their own config."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import STAGES
from gtd_hooks.install import json_edits, lefthook, wiring
from gtd_hooks.install.calls import call
from gtd_hooks.install.hook_scripts import KEPT_SUFFIX
from gtd_hooks.install.wiring import HUSKY, LEFTHOOK, calls_us
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import edit_text
from gtd_hooks.support.text import read_text

SIMPLE = "simple-git-hooks"

# The files of managers whose config we cannot add to.
_OTHERS = {
    ".overcommit.yml": "overcommit",
    "captainhook.json": "CaptainHook",
    "grumphp.yml": "GrumPHP",
    ".rusty-hook.toml": "rusty-hook",
    **{f"{dot}{SIMPLE}.{extension}": SIMPLE for dot in ("", ".") for extension in ("js", "cjs", "mjs")},
}


@dataclass(frozen=True)
class Manager:
    """`enter` adds our calls to its config, at `path`, and returns the files that hold them."""

    name: str
    path: str
    enter: Callable[[Repo, str], list[str]]

    def has_entry(self, repo: Repo, stage: str) -> bool:
        places = (self.path, os.path.join(self.path, stage), wiring.LEFTHOOK_PART)
        return any(calls_us(read_text(repo.path(place)), stage) for place in places)


def manager_of(repo: Repo) -> Manager | None:
    directory = hooks_directory(repo) or ""
    scripts = os.path.dirname(directory) if os.path.basename(directory) == "_" else directory
    if scripts and any(os.path.exists(os.path.join(scripts, "_", name)) for name in ("h", "husky.sh")):
        # Up to husky 8, git runs these scripts itself. One in another language can only be kept.
        is_foreign = re.compile(r"#!(?!.*sh\b)").match
        if scripts == directory and any(
            is_foreign(read_text(f"{scripts}/{s}{end}")) for s in STAGES for end in ("", KEPT_SUFFIX)
        ):
            return None
        return Manager(HUSKY, os.path.relpath(scripts, repo.root), _enter_husky)
    # Before `npm install`, only these tell.
    for found in (
        path for depth in ("", "*/") for path in sorted(glob.glob(f"{depth}.husky/", root_dir=repo.root))
    ):
        if HUSKY in read_text(repo.path(f"{found}../package.json")) or ".husky" in directory:
            return Manager(HUSKY, found.rstrip("/"), _enter_husky)
    package = read_text(repo.path("package.json"))
    if configs := wiring.lefthook_configs(repo):
        return Manager(LEFTHOOK, configs[0], lefthook.enter)
    for name in (f".{SIMPLE}.json", f"{SIMPLE}.json"):
        if os.path.exists(repo.path(name)):
            return Manager(SIMPLE, name, _enter_simple)
    return (
        Manager(SIMPLE, "package.json", _enter_simple)
        if re.search(rf'"{SIMPLE}"\s*:\s*\{{', package)
        else None
    )


def other_manager(repo: Repo) -> str | None:
    return next((name for file, name in _OTHERS.items() if os.path.exists(repo.path(file))), None)


def _enter_husky(repo: Repo, directory: str) -> list[str]:
    # Up to husky 8, git runs these scripts itself, and each begins by loading husky.
    is_old = hooks_directory(repo) == repo.path(directory)
    opening = '#!/usr/bin/env sh\n. "$(dirname -- "$0")/_/husky.sh"\n\n' if is_old else ""

    def enter(stage: str) -> str:
        def edit(text: str) -> str:
            if calls_us(text, stage):
                return text
            text = (text or opening).removesuffix("\n") + "\n" * bool(text or opening)
            # First, since a script may end with `exit` or `exec`.
            head = re.match(r"(#!.*\n)?(\s*\. .*husky\.sh.*\n\n?)?", text)
            assert head
            return f"{head[0]}{call(stage)}\n{text[head.end() :]}"

        path = os.path.join(directory, stage)
        edit_text(repo.path(path), edit, None if os.path.exists(repo.path(path)) else 0o755)
        return path

    return [enter(stage) for stage in STAGES]


def _enter_simple(repo: Repo, name: str) -> list[str]:
    def edit(text: str) -> str:
        for stage in STAGES:
            try:
                root = json_edits.parse_spans(text)
            except ValueError as error:
                raise GtdError(f"{name} does not parse. Mend it first: {error}") from None
            hooks = root.child(SIMPLE) or root
            theirs = hooks.child(stage)
            if theirs is None:
                text = json_edits.with_added(text, hooks, stage, call(stage))
            elif not calls_us(command := json.loads(text[theirs.start : theirs.end]), stage):
                text = text[: theirs.start] + json.dumps(f"{call(stage)}; {command}") + text[theirs.end :]
        return text

    edit_text(repo.path(name), edit)
    return [name]

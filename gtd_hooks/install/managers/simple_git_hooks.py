"""simple-git-hooks, where it is set up in JSON."""

import json
import os
import re

from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import ALL_STAGES
from gtd_hooks.install import json_edits
from gtd_hooks.install.calls import call, calls_us, with_lfs
from gtd_hooks.install.managers.manager import CallingManager, Route
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.files import edit_text
from gtd_hooks.support.text import read_text


class SimpleGitHooks(CallingManager):
    name = "simple-git-hooks"
    switches = ("SKIP_SIMPLE_GIT_HOOKS",)
    script_mark = "SKIP_SIMPLE_GIT_HOOKS"

    def config_in(self, repo: Repo) -> str | None:
        for name in (f".{self.name}.json", f"{self.name}.json"):
            if os.path.exists(repo.path(name)):
                return name
        is_in_package = re.search(rf'"{self.name}"\s*:\s*\{{', read_text(repo.path("package.json")))
        return "package.json" if is_in_package else None

    def enter(self, repo: Repo, config: str) -> list[str]:
        def edit(text: str) -> str:
            for stage in ALL_STAGES:
                try:
                    root = json_edits.parse_spans(text)
                except ValueError as error:
                    raise GtdError(f"{config} does not parse. Mend it first: {error}") from None
                hooks = root.child(self.name) or root
                theirs = hooks.child(stage)
                if theirs is None:
                    text = json_edits.with_added(text, hooks, stage, with_lfs(call(stage)))
                    continue
                old = json.loads(text[theirs.start : theirs.end])
                new = with_lfs(old if calls_us(old, stage) else f"{call(stage)}; {old}")
                if new != old:
                    text = text[: theirs.start] + json.dumps(new) + text[theirs.end :]
            return text

        edit_text(repo.path(config), edit)
        return [config]

    def routes(self, repo: Repo, stage: str, script: str) -> list[Route] | None:
        text = read_text(script)
        return [Route(self.name, script)] if self.script_mark in text and calls_us(text, stage) else None

    def turned_off_by(self, repo: Repo, stage: str) -> str | None:
        return next((name for name in self.switches if repo.environment.get(name) == "1"), None)

"""lefthook. Our calls go into a file of their own, which its config extends."""

import os
import re
import shutil

from gtd_hooks.git.hooks import hooks_directory
from gtd_hooks.git.repo import Repo
from gtd_hooks.hook.main import ALL_STAGES, PRE_PUSH
from gtd_hooks.install.calls import call, calls_us, code_of, with_lfs
from gtd_hooks.install.managers.manager import CallingManager, Probe, Route, run_tool
from gtd_hooks.support import hints
from gtd_hooks.support.files import edit_text
from gtd_hooks.support.text import read_text

OUR_PART = ".lefthook-gtd.yml"
# lefthook pastes the arguments into the command, so a path with a space needs the quotes.
_ARGUMENTS = dict(zip(ALL_STAGES, ('"{1}" "{2}" "{3}"', '"{1}"', "", '"{1}" "{2}"'), strict=True))


class Lefthook(CallingManager):
    name = "lefthook"
    switches = ("LEFTHOOK",)
    script_mark = "call_lefthook"

    def config_in(self, repo: Repo) -> str | None:
        return next(iter(_configs(repo)), None)

    def enter(self, repo: Repo, config: str) -> list[str]:
        # It loads two parsers, which `gtd status` must not wait for.
        from gtd_hooks.install.managers.lefthook_config import extending

        by_hand = "".join(read_text(repo.path(name)) for name in _configs(repo))
        stages = [stage for stage in ALL_STAGES if not calls_us(by_hand, stage)]
        if not stages:
            return []
        if OUR_PART not in code_of(read_text(repo.path(config))):
            edit_text(repo.path(config), lambda text: extending(config, text, OUR_PART))
        part = "".join(map(_entry, stages))
        edit_text(repo.path(OUR_PART), lambda _: f"# Written by `gtd install`.\n{part}")
        return [config, OUR_PART]

    def has_entry(self, repo: Repo, config: str, stage: str) -> bool:
        return bool(_calling_us(repo, stage))

    def write_hooks(self, repo: Repo) -> None:
        places = os.pathsep.join([repo.path("node_modules/.bin"), repo.environment.get("PATH", os.defpath)])
        if found := shutil.which(self.name, path=places):
            run_tool(repo, [found, "install"])

    def routes(self, repo: Repo, stage: str, script: str) -> list[Route] | None:
        if self.name not in (text := read_text(script)) or calls_us(text, stage):
            return None
        return [Route(self.name, config) for config in _calling_us(repo, stage)]

    def probe(self, repo: Repo, stage: str, route: Route) -> Probe | None:
        if not re.search(r"^\s+gtd:", route.text, re.MULTILINE):
            return None
        hook = os.path.join(hooks_directory(repo) or "", stage)
        fix = f"Remove any `skip` for it from lefthook's configs, then run: {hints.gtd('install')}"
        return Probe([hook, "--command", "gtd", "--skip-lfs", "--no-auto-install"], fix)


def _entry(stage: str) -> str:
    run = call(stage, _ARGUMENTS[stage])
    keys = [f"run: '{run}'"]
    if stage == PRE_PUSH:
        # lefthook hides a failure of Git LFS, so we call that again.
        run = with_lfs(run, _ARGUMENTS[stage])
        keys = [
            "# With no file of its own, lefthook would skip this whenever the upstream is up to date.",
            # A project's `exclude` for the stage may take any one of them away.
            f"files: echo {OUR_PART}; echo .git; echo .git/HEAD",
            f"run: ': {{files}}; {run}'",
            "use_stdin: true",
        ]
    return f"{stage}:\n  commands:\n    gtd:\n" + "".join(f"      {key}\n" for key in keys)


def _calling_us(repo: Repo, stage: str) -> list[str]:
    return [repo.path(name) for name, text in _texts(repo).items() if calls_us(text, stage)]


def _texts(repo: Repo) -> dict[str, str]:
    """Each config by its name, and our part if one of them extends it."""
    texts = {name: read_text(repo.path(name)) for name in _configs(repo)}
    if any(OUR_PART in code_of(text) for text in texts.values()):
        texts[OUR_PART] = read_text(repo.path(OUR_PART))
    return texts


def _configs(repo: Repo) -> list[str]:
    """Those that exist, in lefthook's own order. The local ones come last."""
    names = (
        f"{stem}{local}.{extension}"
        for local in ("", "-local")
        for extension in ("yml", "yaml", "json", "jsonc", "toml")
        for stem in ("lefthook", ".lefthook", ".config/lefthook")
    )
    return [name for name in names if os.path.exists(repo.path(name))]

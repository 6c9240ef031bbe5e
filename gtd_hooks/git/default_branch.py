"""Asking a remote for its default branch, with no prompt and no long wait."""

import re
import tempfile

from gtd_hooks.git.process import decode
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.trunk import usual_names
from gtd_hooks.support.children import run_child
from gtd_hooks.support.scratch import scratch_directory

_MOST_SECONDS = 5
# The child has no terminal either. A person has given their password for the push, and is not asked twice.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def ask_for_default(repo: Repo, remote: str, url: str) -> list[str] | None:
    """The branches that may be the default at `url`, where `remote` pushes to. None if it does not tell."""
    fetch_url = repo.git("ls-remote", "--get-url", "--", remote).text
    # The name brings the remote's own settings along, such as its proxy.
    answer = _ask(repo, "ls-remote", "--symref", "--", remote if url in ("", fetch_url) else url, "HEAD")
    if answer == "":
        return [*_yet_to_be_made(repo, url or fetch_url), *usual_names(repo)]
    return re.findall(r"^ref: refs/heads/(.+)\tHEAD$", answer or "", re.MULTILINE) or None


def _yet_to_be_made(repo: Repo, url: str) -> list[str]:
    """Only a clone learns the name of a default branch that has no commit. This one fetches nothing."""
    with scratch_directory() as clone:
        only_head = ("--bare", "--no-local", "--single-branch", "--no-tags", "--template=")
        if _ask(repo, "clone", *only_head, "--", url, clone) is None:
            return []
        return repo.git("symbolic-ref", "--short", "HEAD", env={"GIT_DIR": clone}, check=False).lines


def _ask(repo: Repo, *arguments: str) -> str | None:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        status = run_child(
            ["git", *arguments],
            directory=repo.root,
            environment={**repo.environment, **_NO_PROMPTS},
            stdout=output,
            stderr=errors,
            timeout=_MOST_SECONDS,
        )
        output.seek(0)
        return decode(output.read()) if status == 0 else None

"""The file in which git hands a commit message to hooks."""

from __future__ import annotations

import os

from gtd_hooks.git.objects import decode_message, encode_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gtd_hooks.git.repo import Repo

_SCISSORS = " ------------------------ >8 ------------------------"
_AUTO_COMMENT_CHARS = "#;@!$%^&|:"


class MessageFile:
    """`text` is the message. Git's comments below it, and the diff of `commit -v`, are kept as they are."""

    def __init__(self, repo: Repo, path: str, data: bytes) -> None:
        self._path = path
        self._encoding = repo.message_encoding
        self.data = data
        lines = decode_message(data, self._encoding).removeprefix("\ufeff").split("\n")
        prefixes = _comment_prefixes(repo, lines)
        end = next((n for n, line in enumerate(lines) if _is_scissors(line, prefixes[0].strip())), len(lines))
        while end and (not lines[end - 1].strip() or f"{lines[end - 1].rstrip()} ".startswith(prefixes)):
            end -= 1
        self.text = "\n".join(lines[:end])
        self._rest = "\n".join(lines[end:])

    def drop_comments(self) -> None:
        self._rest = ""

    def write(self, text: str) -> None:
        if text.strip("\n") == self.text.strip("\n"):
            return
        rest = self._rest.lstrip("\r\n")
        self.data = encode_message(text.rstrip("\n") + "\n" + ("\n" + rest if rest else ""), self._encoding)
        self.text = text
        # Emptying a file first makes some file systems write it out at once.
        with open(self._path, "r+b") as file:
            file.write(self.data)
            file.truncate()


def locate(repo: Repo, given: str | None) -> str:
    """pre-commit leaves the path out when the user's top-level `files:` does not match it."""
    if given:
        return given
    candidates = [os.path.join(repo.git_dir, name) for name in ("COMMIT_EDITMSG", "MERGE_MSG")]
    # Git has only just written the one that it means.
    return max(filter(os.path.exists, candidates), key=os.path.getmtime)


def only_asks_for_a_draft(repo: Repo, given: str) -> bool:
    """git gui calls prepare-commit-msg as it opens, to fill its message box. No commit is under way."""
    if not given:
        return "GIT_INDEX_FILE" not in repo.environment
    return os.path.basename(given) == "PREPARE_COMMIT_MSG" or not os.path.exists(given)


def _comment_prefixes(repo: Repo, lines: list[str]) -> tuple[str, ...]:
    marker = repo.comment_marker
    if marker.lower() == "auto":
        scissors = (line[0] for line in lines if line.rstrip()[1:] == _SCISSORS)
        last = next(scissors, None) or next((line[0] for line in reversed(lines) if line.strip()), "#")
        marker = last if last in _AUTO_COMMENT_CHARS else "#"
    # With no editor, git keeps a line such as "#123 is fixed".
    return (f"{marker} ", f"{marker}\t") if repo.environment.get("GIT_EDITOR") == ":" else (marker,)


def _is_scissors(line: str, marker: str) -> bool:
    return line.rstrip() == marker + _SCISSORS

"""A repository with a work tree, and the questions that every command asks of it."""

from __future__ import annotations

import os

from gtd_hooks.git.objects import CAT_FILE, Objects
from gtd_hooks.git.process import Process, Result, decode
from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_LOCATIONS = ("--show-toplevel", "--git-dir", "--git-common-dir")
_MOST_ANSWERS = 16
SETTINGS = ("config", "--list", "-z")
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}


class NotARepository(GtdError):
    pass


class Repo:
    """Use it in a `with` block, which ends the git process that reads objects."""

    def __init__(
        self,
        directory: str = ".",
        environment: Mapping[str, str] | None = None,
        *,
        in_hook: bool = False,
        may_be_bare: bool = False,
    ) -> None:
        self.environment = dict(os.environ if environment is None else environment)
        self._resolve_against(os.curdir, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
        plain = _plain_checkout(self.environment) if in_hook else None
        self.root, self.git_dir, self.common_dir = plain or _locate(directory, self.environment, may_be_bare)
        # Git moves to the root before it opens the index.
        self._resolve_against(self.root, "GIT_INDEX_FILE")
        self._objects: Objects | None = None
        self._settings: dict[str, str] | None = None
        self._started: dict[tuple[str, ...], Process] = {}
        self._answers: dict[tuple[str, ...], Result] = {}

    def _resolve_against(self, directory: str, *variables: str) -> None:
        for name in filter(self.environment.get, variables):
            self.environment[name] = os.path.abspath(os.path.join(directory, self.environment[name]))

    def __enter__(self) -> Repo:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._objects:
            self._objects.close()
            self._objects = None

    def start(self, *arguments: str, env: Mapping[str, str] | None = None) -> Process:
        return Process(self.root, arguments, {**self.environment, **env} if env else self.environment)

    def git(
        self, *arguments: str, feed: bytes = b"", env: Mapping[str, str] | None = None, check: bool = True
    ) -> Result:
        started = None if env else self._started.pop(arguments, None)
        return (started or self.start(*arguments, env=env)).finish(feed, check=check)

    def git_once(self, *arguments: str) -> Result:
        """For a question whose answer cannot change. The latest answers are kept."""
        if arguments not in self._answers:
            if len(self._answers) >= _MOST_ANSWERS:
                del self._answers[next(iter(self._answers))]
            self._answers[arguments] = self.git(*arguments)
        return self._answers[arguments]

    def unattributed(self, *arguments: str, feed: bytes = b"") -> Result:
        """A diff of two trees, in which no .gitattributes file can hide text or call it binary."""
        return Process(self.git_dir, arguments, self.with_no_files(self.git_dir)).finish(feed)

    def with_no_files(self, directory: str) -> dict[str, str]:
        """Variables with which git takes `directory` for the work tree, and finds no index."""
        places = {
            "GIT_DIR": self.git_dir,
            "GIT_WORK_TREE": directory,
            "GIT_INDEX_FILE": self.own_file("no-index"),
        }
        return {**self.environment, **places, "GIT_ATTR_SOURCE": self.empty_tree}

    @property
    def objects(self) -> Objects:
        if self._objects is None:
            self._objects = Objects(self.start(*CAT_FILE), self.shallow_commits())
        return self._objects

    def read_ahead(self, *arguments: str) -> None:
        """Start a command that `git` is sure to be asked for, so that it works while Python imports."""
        self._started[arguments] = self.start(*arguments)

    def shallow_commits(self) -> frozenset[str]:
        try:
            with open(os.path.join(self.common_dir, "shallow"), "rb") as file:
                return frozenset(decode(file.read()).split())
        except FileNotFoundError:
            return frozenset()

    def inner_work_trees(self) -> set[str]:
        """This repository's other work trees that lie inside this one. Some agents make them there."""
        from gtd_hooks.support.text import read_text

        records, found = os.path.join(self.common_dir, "worktrees"), set()
        for name in os.listdir(records) if os.path.isdir(records) else ():
            link = os.path.join(records, name, read_text(os.path.join(records, name, "gitdir")).rstrip("\n"))
            path = os.path.relpath(os.path.realpath(os.path.dirname(link)), self.root)
            if path != "." and path.split(os.sep)[0] != ".." and os.path.isfile(link):
                found.add(path)
        return found

    def resolve(self, name: str) -> str | None:
        info = self.objects.info(name)
        return info.oid if info else None

    def head(self) -> str | None:
        """The commit at HEAD right now, or None before the first commit."""
        return self.resolve("HEAD")

    def branch(self) -> str | None:
        """The full name of the branch at HEAD, or None when detached."""
        return self.git("symbolic-ref", "--quiet", "HEAD", check=False).text or None

    def branch_name(self) -> str:
        """Empty when detached."""
        return (self.branch() or "").removeprefix("refs/heads/")

    def tree_of(self, commit: str | None) -> str:
        return self.objects.commit(commit).tree if commit else self.empty_tree

    def recent_moves(self, count: int) -> list[tuple[str, str]]:
        """From HEAD's reflog, newest first: where it went, and by which action, such as `commit (amend)`."""
        log = ("log", "--walk-reflogs", f"-{count}", "--no-show-signature", "--format=%H:%gs")
        rows = (line.split(":") for line in self.git(*log, check=False).lines)
        return [(row[0], row[1]) for row in rows]

    def read_file(self, oid: str, path: str) -> bytes:
        """A blob as it would be checked out at `path`. What git stores may be encoded by a filter."""
        if self.has_filters:
            smudged = self.git("cat-file", "--filters", f"--path={path}", oid, check=False)
            if smudged.ok:
                return smudged.stdout
        return self.objects.read(oid)

    def setting(self, name: str) -> str | None:
        """A value of git's config. Give the section and the key in lower case."""
        return self.settings().get(name)

    def settings(self) -> dict[str, str]:
        """In the order in which they were last set."""
        if self._settings is None:
            listing = self.git(*SETTINGS)
            entries = (entry.partition("\n") for entry in listing.fields)
            self._settings = {}
            for key, has_value, value in entries:
                self._settings.pop(key, None)
                self._settings[key] = value if has_value else "true"
        return self._settings

    def forget_settings(self) -> None:
        self._settings = None

    def git_version(self) -> tuple[int, int]:
        major, minor = self.git("version").text.split()[2].split(".")[:2]
        return int(major), int(minor)

    @property
    def comment_marker(self) -> str:
        """Two names for one setting, so the later wins. Git before 2.45 knows only the first."""
        names = [key for key in self.settings() if key in ("core.commentchar", "core.commentstring")]
        if "core.commentstring" in names and self.git_version() < (2, 45):
            names.remove("core.commentstring")
        return (self.setting(names[-1]) if names else None) or "#"

    @property
    def author_email(self) -> str:
        """Empty if git would have to guess it."""
        given = self.environment.get("GIT_AUTHOR_EMAIL") or self.setting("author.email")
        return given or self.setting("user.email") or self.environment.get("EMAIL", "")

    def is_enabled(self, name: str) -> bool:
        return (self.setting(name) or "").lower() not in ("", "false", "no", "off", "0")

    @property
    def has_filters(self) -> bool:
        return any(key.startswith("filter.") for key in self.settings())

    @property
    def is_partial(self) -> bool:
        return any(key.endswith((".promisor", ".partialclone")) for key in self.settings())

    @property
    def empty_tree(self) -> str:
        return _EMPTY_TREES[self.setting("extensions.objectformat") or "sha1"]

    @property
    def message_encoding(self) -> str | None:
        return self.setting("i18n.commitencoding")

    @property
    def index_file(self) -> str:
        return self.environment.get("GIT_INDEX_FILE") or os.path.join(self.git_dir, "index")

    def path(self, relative: str) -> str:
        return os.path.join(self.root, relative)

    def own_file(self, *parts: str) -> str:
        """A path for a file of ours, private to this work tree."""
        return os.path.join(self.git_dir, "gtd", *parts)


def _plain_checkout(environment: Mapping[str, str]) -> list[str] | None:
    """Git starts a hook at the root, and sets GIT_DIR unless that is `.git`. So we need not ask."""
    root = os.getcwd()
    git_dir = os.path.join(root, ".git")
    is_plain = os.path.isdir(git_dir) and environment.keys().isdisjoint(
        ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
    )
    return [root, git_dir, git_dir] if is_plain else None


def _locate(directory: str, environment: Mapping[str, str], may_be_bare: bool) -> list[str]:
    def ask(*questions: str) -> Result:
        answer = Process(directory, ["rev-parse", "--path-format=absolute", *questions], environment)
        result = answer.finish(check=False)
        if not result.ok:
            reason = decode(result.stderr).strip().removeprefix("fatal: ")
            raise NotARepository(f"{reason}\nRun this in a git work tree, or make one with: git init")
        return result

    # With no work tree, the git directory stands in for the root.
    is_bare = may_be_bare and ask("--is-inside-work-tree").text == "false"
    questions = ("--git-dir", *_LOCATIONS[1:]) if is_bare else _LOCATIONS
    answers = ask(*questions).lines
    if len(answers) == len(questions):
        return answers
    # A directory's name holds a line break, so the answers cannot be told apart.
    return [ask(question).text for question in questions]

"""The copy: exactly one commit or a mix of two, with the dependencies that the checkout has installed."""

import contextlib
import hashlib
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gtd_hooks.evidence.copy import node, python
from gtd_hooks.evidence.copy.belongings import belongings_of, files_below, lenders_of
from gtd_hooks.evidence.copy.files import Files, Loan, directories_of, remove, write_loans
from gtd_hooks.evidence.copy.homes import home_of, note_lent
from gtd_hooks.evidence.copy.moves import Moves
from gtd_hooks.git.export import Export
from gtd_hooks.git.index import IndexEntry, tree_entries
from gtd_hooks.git.refs import worktrees
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import paths_in
from gtd_hooks.support.children import users_environment
from gtd_hooks.support.logs import Output

_MANY_FILES = 2000
_SETTINGS = {
    # Each is taken from the directory that cargo runs in. A shared one serves the checkout's build.
    "CARGO_TARGET_DIR": "target",
    "CARGO_BUILD_BUILD_DIR": "target",
    # uv would install by hard links, through which a test could write into the person's environment.
    "UV_LINK_MODE": "copy",
    # pnpm would see that the project has moved, and install it again.
    "pnpm_config_verify_deps_before_run": "false",
}
# What cargo builds again when a source is newer. It makes the programs above these from them.
_CARGOS_CACHE = re.compile(r"/target/(?:[^/]+/){1,2}(?:deps|build|incremental|\.fingerprint)$")


@dataclass(frozen=True)
class Version:
    """`commit`, with `paths` as the commit or tree `old` has them. `edits` replace the content of files."""

    commit: str
    old: str | None = None
    paths: tuple[str, ...] = ()
    edits: Mapping[str, bytes] = field(default_factory=dict)


@contextlib.contextmanager
def open_copy(
    repo: Repo, head: str, globs: Collection[str], words: Collection[str], output: Output
) -> Iterator["Copy"]:
    """`globs` name further ignored paths to copy in. `words` are those of the commands that will run."""
    has_javascript = any(os.path.basename(path) == "package.json" for path in paths_in(repo, head))
    with home_of(repo.root, has_javascript, output) as home:
        yield Copy(repo, head, globs, words, home, output)


class Copy:
    """Call `hold` before each run. The tests then run in `directory`, with `environment`."""

    def __init__(
        self,
        repo: Repo,
        head: str,
        globs: Collection[str],
        words: Collection[str],
        home: Path,
        output: Output,
    ) -> None:
        self._repo, self.home, self._output = repo, home, output
        # Runners look for settings above the project too, so the directory above it is also kept clean.
        self._top = f"{home}/tree"
        self.directory = f"{self._top}/{os.path.basename(repo.root)}"
        self._files = Files(self._top, f"{home}/record")
        self._log = f"{home}/pythons"
        self.for_python = f"{self._top}/.gtd-python"
        self.belongings = belongings_of(repo, paths_in(repo, head), globs)
        # The submodules and LFS files of the version that it holds, which the clone lacks.
        self.missing: list[str] = []

        inherited = python.with_own_environment(
            users_environment(repo.environment), self.belongings.environments
        )
        if "VIRTUAL_ENV" not in inherited and not self.belongings.environments:
            managed = python.managed_environment(words, lenders_of(repo), inherited)
            inherited |= {"VIRTUAL_ENV": managed} if managed else {}
        self._checkouts = sorted(_checkouts_of(repo), key=len, reverse=True)
        self._environments = self._stand_ins(python.active_environments(inherited))
        self.moves = self._moves(inherited)
        self.environment = self._environment(inherited)
        self.dependencies = self._dependencies()
        self._lent = self._named_files() | self._small_files()

    def hold(self, version: Version) -> None:
        replaced = tree_entries(self._repo, version.old, version.paths) if version.paths else {}
        edits = {f"{self.directory}/{path}": content for path, content in version.edits.items()}
        self.missing = []
        with contextlib.ExitStack() as stack:
            exports = list(self._exports(self._repo, version.commit, replaced, "", stack))
            tracked = {path: origin for export in exports for path, origin in _origins(export).items()}
            ignored = _clear_of(tracked, self._lent)
            loans = ignored | _clear_of(tracked, self.dependencies)
            links = {path: to for export in exports for path, to in self._links_to_move(export).items()}
            origins = tracked | {path: loan.origin for path, loan in loans.items()}
            origins |= {path: (tracked[path], target) for path, target in links.items()}
            due = self._files.keep_only(origins, lambda path: _CARGOS_CACHE.search(path) is not None)
            note_lent(self.home, ignored)
            self._keep_bytecode_of(tracked.keys() - due - edits.keys())
            if len(due) > _MANY_FILES:
                self._output.tell(
                    f"copying {len(due):,} files for the tests. Later runs copy only what has changed"
                )
            for export in exports:
                due -= self._write(export, due, links)
            write_loans({path: loans[path] for path in due if path in loans})
            self._files.note({path: origins[path] for path in due})
            for export in exports:
                export.make_git_directory()
        for path, content in edits.items():
            if not os.path.islink(path):
                Path(path).write_bytes(content)
        self._export = exports[0]
        Path(self._log).write_bytes(b"")

    @property
    def files(self) -> list[str]:
        return list(self._export.files)

    def edited(self) -> list[str]:
        """The commit's files that the last run has changed."""
        return self._export.edited()

    def pythons(self) -> list[python.PythonProcess]:
        """Those of the last run."""
        return python.processes_in(self._log)

    def other_code(self) -> tuple[str, str] | None:
        """A part of the project that the last run took from elsewhere, with the file that it took."""
        found = (python.other_code(process, self.directory, self._checkouts) for process in self.pythons())
        return next(filter(None, found), None) or node.other_code(self.directory, self.files)

    def _named_files(self) -> dict[str, Loan]:
        loans = {}
        for path, source in self.belongings.named.items():
            real = os.path.realpath(source)
            for file in files_below(real) if os.path.isdir(real) else [real]:
                if loan := self.moves.loan(file):
                    loans[f"{self.directory}/{path}{file.removeprefix(real)}"] = loan._replace(
                        may_be_stale=True
                    )
        return loans

    def _keep_bytecode_of(self, unchanged: Collection[str]) -> None:
        """Python takes an edit of the same size, within a second, for no edit."""
        prefix = f"{self.home}/bytecode"

        def is_valid(path: str) -> bool:
            return re.sub(r"\.\w+-\d[^/]*$", ".py", path.removeprefix(prefix)) in unchanged

        remove(prefix + self.directory, keep=is_valid)

    def _exports(
        self,
        repo: Repo,
        commit: str,
        replaced: dict[str, IndexEntry],
        place: str,
        stack: contextlib.ExitStack,
    ) -> Iterator[Export]:
        """The project's, and then those of its submodules. `place` is empty, or starts with a slash."""
        index = f"{self.home}/index-{hashlib.sha256(os.fsencode(place)).hexdigest()[:12]}"
        export = Export(repo, commit, replaced, self.directory + place, index)
        yield export
        for path, oid in export.submodules.items():
            inner = stack.enter_context(export.submodule(path, f"{self._repo.root}{place}/{path}"))
            if inner:
                yield from self._exports(inner, oid, {}, f"{place}/{path}", stack)
            else:
                self.missing.append(f"{place}/{path}"[1:])

    def _links_to_move(self, export: Export) -> dict[str, str]:
        """The new target of each tracked link that would lead to the wrong place from the copy."""
        moved = {}
        for path, target in export.links().items():
            link = f"{export.directory}/{path}"
            new = self.moves.of_tracked_link(self._repo.root, os.path.relpath(link, self.directory), target)
            if new != target:
                moved[link] = new
        return moved

    def _write(self, export: Export, due: set[str], links: Mapping[str, str]) -> set[str]:
        """Returns the files that are not whole yet, and so must be tried again next time."""
        own = {path: full for path in export.files if (full := f"{export.directory}/{path}") in due}
        pointers = export.write(own)
        export.redirect({path: links[full] for path, full in own.items() if full in links})
        paths = [f"{export.directory}/{path}" for path in pointers]
        self.missing += [os.path.relpath(path, self.directory) for path in paths]
        return set(paths)

    def _stand_ins(self, active: list[str]) -> dict[str, str]:
        """Where the thin stand-in of each virtual environment lies, by the real one's path."""
        places = {real: f"{self.directory}/{path}" for path, real in self.belongings.environments.items()}
        for number, real in enumerate(map(os.path.realpath, active)):
            places.setdefault(real, f"{self._top}/.gtd-venv-{number}")
        return places

    def _moves(self, inherited: Mapping[str, str]) -> Moves:
        places = dict.fromkeys(self._checkouts, self.directory) | self._environments
        places |= {real: f"{self.directory}/{path}" for path, real in self.belongings.packages.items()}
        for path in python.active_environments(inherited):
            places[path] = self._environments[os.path.realpath(path)]
        # A conda environment has no stand-in, so it is used where it is.
        if conda := inherited.get("CONDA_PREFIX"):
            places.setdefault(conda, conda)
        return Moves(places)

    def _environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        environment = {name: self.moves.in_text(value) for name, value in inherited.items()} | _SETTINGS
        # Bytecode that is kept elsewhere would outlive the reset, and may pass for that of another version.
        environment.pop("PYTHONPYCACHEPREFIX", None)
        search_path = [self.for_python, environment.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
        if self.belongings.environments or "UV_PROJECT_ENVIRONMENT" in environment:
            environment["UV_NO_SYNC"] = "1"
        return environment

    def _dependencies(self) -> dict[str, Loan]:
        settings = {
            "TOP": self._top,
            "COPY": self.directory,
            "CHECKOUTS": tuple(self._checkouts),
            "ENVIRONMENTS": tuple(self._environments),
            "BYTECODE": f"{self.home}/bytecode",
            "LOG": self._log,
        }
        loans = python.injected_files(self.for_python, settings)
        for real, thin in self._environments.items():
            loans |= python.thin_environment(real, thin, self.moves, self.for_python)
        for path, source in self.belongings.packages.items():
            loans |= node.packages_in(source, f"{self.directory}/{path}", self.moves)
        return loans

    def _small_files(self) -> dict[str, Loan]:
        """A link is followed, so that no write goes through it. A path in a file, as in `.env`, is moved."""
        return {
            f"{self.directory}/{path}": loan._replace(may_be_stale=True)
            for path, source in self.belongings.small.items()
            if (loan := self.moves.loan(os.path.realpath(source), text_in=os.path.dirname(source)))
        }


def _checkouts_of(repo: Repo) -> set[str]:
    """Each work tree, and this one as the user's shell names it, which may be through a link."""
    found = {repo.root, *(os.path.realpath(tree.path) for tree in worktrees(repo))}
    here = Path(repo.environment.get("PWD", "/"))
    return found | {str(path) for path in (here, *here.parents) if os.path.realpath(path) == repo.root}


def _origins(export: Export) -> dict[str, object]:
    """Attributes decide how git writes a file, so they are a part of where it came from."""
    rules = [entry for path, entry in export.files.items() if path.endswith(".gitattributes")]
    digest = hashlib.sha256(repr(rules).encode()).digest()[:8]
    return {f"{export.directory}/{path}": (*entry, digest) for path, entry in export.files.items()}


def _clear_of(tracked: Collection[str], loans: Mapping[str, Loan]) -> dict[str, Loan]:
    """Another version may track what is ignored now, or have a link in the place of its directory."""
    directories = directories_of(tracked)
    blocked = tuple(f"{path}/" for path in directories_of(loans) if path in tracked)
    return {
        path: loan
        for path, loan in loans.items()
        if path not in tracked and path not in directories and not path.startswith(blocked)
    }

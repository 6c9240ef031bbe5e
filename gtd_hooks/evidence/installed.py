"""Whether what is installed is what the change asks for. Every run is lent the same dependencies.

Only what the change has touched is looked at, since few checkouts match their lock file in full.
"""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib import metadata
from typing import Any

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from semantic_version import NpmSpec, Version

from gtd_hooks.evidence.gaps import Gap
from gtd_hooks.evidence.trial import Trial
from gtd_hooks.git.revisions import read_blob
from gtd_hooks.project.recipes import package_json
from gtd_hooks.support.terminal import few
from gtd_hooks.support.text import decode_text, read_text

_MOST_BYTES = 32 << 20
_PYTHON_LOCK = r'^name = "(?P<name>[^"]+)"\nversion = "(?P<version>[^"]+)"'
_LOCKS = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), _PYTHON_LOCK),
    "package-lock.json": r'node_modules/(?P<name>(@[^/"]+/)?[^/"]+)": \{\s*"version": "(?P<version>[^"]+)"',
    "pnpm-lock.yaml": r"^  '?/?(?P<name>@?[^@\s']+)@(?P<version>\d[^:('\s]*)",
    "yarn.lock": r'^"?(?P<name>@?[^@\s"]+)@.*:\n +version:? "?(?P<version>[^"\s]+)',
    "bun.lock": r'\["(?P<name>@?[^@"]+)@(?P<version>\d[^"]*)"',
}
_PYTHON_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|requirements[^/]*\.(txt|in)|requirements/[^/]*\.(txt|in))$"
)
_NODE_MANIFESTS = ("package.json", "pnpm-workspace.yaml")
_NODE_PACKAGE = re.compile(r"/node_modules/((?:@[^/]+/)?[^/]+)/package\.json$")
_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f90")
_EXTENSIONS = (".so", ".dylib", ".node")

# A package's name, what a file asks of it, and whether a version meets that.
Wish = tuple[str, str, Callable[[str], bool]]


def mismatches(trial: Trial) -> Iterator[str]:
    """Each as a sentence for the review."""
    installed, unmet = _Installed(trial), dict[str, str]()
    for path in trial.changed:
        for name, asked, versions in installed.unmet_by(path):
            has = f"{few(sorted(versions))} is installed" if versions else "it is not installed"
            unmet.setdefault(name, f"{path} asks for {f'{name} {asked}'.strip()}, but {has}")
    if unmet:
        yield f"the tests did not run with the new dependencies: {few(list(unmet.values()), 2)}"


def stale_builds(trial: Trial) -> Iterator[Gap]:
    built = [path for path in trial.own_run.unchanged_loans if path.endswith(_EXTENSIONS)]
    if built and any(path.endswith(_NATIVE_SOURCES) for path in trial.changed):
        yield Gap(f"native code has changed, but every run used your {few(built)}. Have the check build it")


class _Installed:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    def unmet_by(self, path: str) -> Iterator[tuple[str, str, set[str]]]:
        """Each package with what `path` newly asks of it, and the versions that are there."""
        name = os.path.basename(path)
        is_python = _LOCKS.get(name) == _PYTHON_LOCK or bool(_PYTHON_MANIFEST.search(path))
        if not (is_python or name in _LOCKS or name in _NODE_MANIFESTS):
            return
        there = self._for_python if is_python else self._for_node
        if not there:
            return  # No such test has run.
        old, new = (self._wishes(path, side) for side in (self._trial.base, self._trial.head))
        before = {(package, asked) for package, asked, _ in old}
        for package, asked, accepts in new:
            versions = there.get(package, set())
            # A lock file also lists what only other systems need.
            is_met = any(map(accepts, versions)) if versions else name in _LOCKS
            if not (is_met or (package, asked) in before):
                yield package, asked, versions

    def _wishes(self, path: str, tree: str) -> list[Wish]:
        name = os.path.basename(path)
        text = decode_text(read_blob(self._trial.repo, tree, path, _MOST_BYTES) or b"", "replace")
        try:
            if name in _LOCKS:
                return list(_locked(text, _LOCKS[name]))
            if name in _NODE_MANIFESTS:
                return list(
                    _node_wishes(package_json(text) if name == "package.json" else yaml.safe_load(text))
                )
            python = self._trial.own_run.pythons[0][0]
            return list(_python_wishes(_requirements_in(name, text), python))
        except (ValueError, AttributeError, TypeError, yaml.YAMLError):
            return []  # The package manager will say what is wrong with the file.

    @cached_property
    def _for_python(self) -> dict[str, set[str]]:
        versions = defaultdict(set)
        sites = {site for _, *sites in self._trial.own_run.pythons for site in sites}
        for package in metadata.distributions(path=sorted(sites)):
            versions[str(canonicalize_name(package.name or ""))].add(package.version)
        return versions

    @cached_property
    def _for_node(self) -> dict[str, set[str]]:
        if self._trial.suite.in_place:
            return {}
        versions = defaultdict(set)
        for path, loan in self._trial.lab.copy.dependencies.items():
            if found := _NODE_PACKAGE.search(path):
                versions[found[1]].add(str(package_json(read_text(loan.source)).get("version")))
        return versions


def _locked(text: str, pattern: str) -> Iterator[Wish]:
    versions = defaultdict(set)
    for found in re.finditer(pattern, text, re.MULTILINE):
        # The project's own version is no dependency.
        if not text.startswith(("\nsource = { editable", "\nsource = { virtual"), found.end()):
            name = canonicalize_name(found["name"]) if pattern == _PYTHON_LOCK else found["name"]
            versions[name].add(found["version"])
    return ((name, " or ".join(sorted(locked)), locked.__contains__) for name, locked in versions.items())


def _node_wishes(manifest: dict[str, Any]) -> Iterator[Wish]:
    tables = [manifest.get(key) or {} for key in ("dependencies", "devDependencies", "catalog")]
    for table in [*tables, *(manifest.get("catalogs") or {}).values()]:
        for name, asked in table.items():
            # Others are a path, a URL or a tag, and name no version.
            if re.match(r"[\^~<>=]*\d", str(asked)):
                yield name, str(asked), _npm_range(str(asked))


def _npm_range(asked: str) -> Callable[[str], bool]:
    def accepts(version: str) -> bool:
        try:
            return Version.coerce(version) in NpmSpec(asked)
        except ValueError:
            return True

    return accepts


def _requirements_in(name: str, text: str) -> Iterator[str]:
    if name != "pyproject.toml":
        yield from (re.split(r"\s(#|--|\\)", line)[0] for line in text.split("\n"))
        return
    manifest = tomllib.loads(text)
    project, poetry = manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {})
    groups = [
        *project.get("optional-dependencies", {}).values(),
        *manifest.get("dependency-groups", {}).values(),
    ]
    yield from (
        line
        for lines in [project.get("dependencies", []), *groups]
        for line in lines
        if isinstance(line, str)
    )
    for group in [poetry, *poetry.get("group", {}).values()]:
        for package, asked in group.get("dependencies", {}).items():
            if package != "python" and isinstance(asked, str):
                # Only the lower end of poetry's ranges, which is what a bump changes.
                yield package + re.sub(
                    r"^(?=\d)", "==", re.sub(r"^[\^~](?!=)", ">=", asked.removeprefix("*"))
                )


def _python_wishes(lines: Iterable[str], python: str) -> Iterator[Wish]:
    environment = {"python_version": python.rpartition(".")[0], "python_full_version": python}
    for line in lines:
        try:
            wish = Requirement(line.strip())
        except ValueError:
            continue  # A comment, an option or a path.
        if wish.marker is None or wish.marker.evaluate(environment):
            wish.specifier.prereleases = True
            yield canonicalize_name(wish.name), str(wish.specifier), wish.specifier.contains

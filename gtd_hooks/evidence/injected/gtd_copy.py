"""Leads imports from the checkout to the copy, and notes at the end which code has run.

It runs in each Python of a check, which may be old. Nothing here may make a working command fail.
"""

from __future__ import annotations

import atexit
import os
import sys

import gtd_runners
from gtd_copy_settings import BYTECODE, CHECKOUTS, COPY, ENVIRONMENTS, LOG, TOP

# These may lie in the checkout, and hold no code of the project's.
_INSTALLED = (*ENVIRONMENTS, sys.prefix, sys.base_prefix)


def _is_in(path: str, directories: tuple[str, ...]) -> bool:
    return any((path + "/").startswith(directory + "/") for directory in directories)


def _moved(path: str) -> str:
    real = os.path.realpath(path)
    if not os.path.isabs(path) or _is_in(path, _INSTALLED) or _is_in(real, _INSTALLED):
        return path
    return next((COPY + real[len(root) :] for root in CHECKOUTS if _is_in(real, (root,))), path)


def move_imports() -> None:
    sys.path[:] = map(_moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # A finder that setuptools has installed.
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: _moved(path) for package, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_moved, paths)


def _tell_coverage_of_the_lent_packages(choosing: object) -> None:
    """An older coverage.py would measure them, since they lie outside the thin environment."""
    add_own = getattr(choosing, "add_third_party_paths", None)

    def add_all(paths: set[str]) -> None:
        paths.update(
            entry for entry in sys.path if entry.endswith("-packages") and _is_in(entry, ENVIRONMENTS)
        )
        if add_own:
            add_own(paths)

    vars(choosing)["add_third_party_paths"] = add_all


def _is_in_the_copy(package: str) -> bool:
    stems = [os.path.join(COPY, parent, package) for parent in ("", "src")]
    return any(os.path.isfile(stem + end) for stem in stems for end in (".py", "/__init__.py"))


def _files_of_modules() -> dict[str, str]:
    # Asking a lazy module for an attribute would load it.
    modules = [
        (name, module) for name, module in list(sys.modules.items()) if issubclass(type(module), type(sys))
    ]
    files = {name: object.__getattribute__(module, "__dict__").get("__file__") for name, module in modules}
    return {name: os.path.abspath(file) for name, file in files.items() if isinstance(file, str)}


def _is_project_code(file: str, roots: tuple[str, ...]) -> bool:
    return _is_in(file, roots) and not _is_in(file, _INSTALLED)


def _is_standard(file: str) -> bool:
    return "-packages/" not in file and _is_in(file, (os.path.dirname(os.__file__),))


def _outside_the_copy(files: dict[str, str]) -> dict[str, str]:
    """The project's modules that came from somewhere else."""
    ours = set(filter(_is_in_the_copy, {name.partition(".")[0] for name in files}))
    return {
        name: file
        for name, file in files.items()
        if not (_is_in(file, (TOP,)) or _is_standard(file))
        and (name.partition(".")[0] in ours or _is_project_code(file, CHECKOUTS))
    }


def _what_has_run() -> dict[str, object]:
    files = _files_of_modules()
    return {
        "version": ".".join(map(str, sys.version_info[:3])),
        "path": [entry for entry in sys.path if isinstance(entry, str) and entry.endswith("-packages")],
        "ran_the_project": any(_is_project_code(file, (COPY,)) for file in files.values()),
        "outside": _outside_the_copy(files),
    }


def _note_what_has_run() -> None:
    try:
        found = _what_has_run()
        if found["ran_the_project"] or found["outside"]:
            import gtd_events

            journal = gtd_events.Journal(LOG)
            journal.add(found)
            journal.close()
    except Exception:
        pass


# Python would write bytecode beside each package that it takes from the person's environment.
_is_lent = _is_in(sys.prefix, CHECKOUTS) or any(_is_in(entry, ENVIRONMENTS) for entry in sys.path)
if _is_lent and not sys.dont_write_bytecode:
    sys.pycache_prefix = BYTECODE
if ENVIRONMENTS:
    gtd_runners.after_import("coverage.inorout", _tell_coverage_of_the_lent_packages)
atexit.register(_note_what_has_run)

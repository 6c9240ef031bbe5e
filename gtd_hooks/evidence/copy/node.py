"""Lending `node_modules`, and other directories of installed packages.

They are true copies. Through a link to each package, node finds its way back to the checkout's code. Through
links and hard links alike, vitest and pnpm write into the person's files.
"""

import filecmp
import glob
import os
import re
from collections.abc import Collection

from gtd_hooks.evidence.copy.belongings import files_below
from gtd_hooks.evidence.copy.files import Loan
from gtd_hooks.evidence.copy.moves import Moves
from gtd_hooks.project.recipes import package_json
from gtd_hooks.support.text import read_text

# With a tsbuildinfo from another version of the code, tsc emits nothing.
_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
_INSTALLED_FROM_A_FOLDER = re.compile(r"\{directory: (.+), type: directory\}")


def packages_in(source: str, target: str, moves: Moves) -> dict[str, Loan]:
    loans = {}
    for path in files_below(source, skip=[f"{source}/{name}" for name in _CACHES]):
        # pnpm writes the checkout's path into each program's shim.
        if loan := moves.loan(path, text_in=os.path.dirname(path) if "/.bin/" in path else None):
            loans[target + path.removeprefix(source)] = loan
    return loans


def other_code(copy: str, files: Collection[str]) -> tuple[str, str] | None:
    """A package that pnpm has copied from a folder of the project, and a file in which they differ."""
    for folder in _INSTALLED_FROM_A_FOLDER.findall(read_text(f"{copy}/node_modules/.pnpm/lock.yaml")):
        name = str(package_json(read_text(f"{copy}/{folder}/package.json")).get("name"))
        start = glob.escape(f"{copy}/node_modules/.pnpm/{name.replace('/', '+')}@file+")
        for installed in glob.glob(f"{start}*/node_modules/{glob.escape(name)}"):
            for path in (path for path in files if path.startswith(f"{folder}/")):
                twin = installed + path.removeprefix(folder)
                if os.path.isfile(twin) and not filecmp.cmp(twin, f"{copy}/{path}", shallow=False):
                    return name, os.path.relpath(twin, copy)
    return None

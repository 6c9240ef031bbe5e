"""Following a command into the make targets and package scripts that it starts."""

import json
import os
import re
from collections.abc import Callable
from typing import Any

from gtd_hooks.git.repo import Repo
from gtd_hooks.support.text import decode_text, read_text

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
NODE_TOOLS = ("npm", "pnpm", "yarn", "bun")

_MOST_BYTES = 1 << 20
_RULE = re.compile(r"^([\w./ -]+)::?(?![:=])(.*(?:\n(?:\t.*|(?=\n)))*)", re.MULTILINE)


def reader_of(repo: Repo, commit: str | None) -> Callable[[str], str]:
    """Gives a file's text in `commit`, or with None in the work tree. A missing or huge one is empty."""

    def read(path: str) -> str:
        info = repo.objects.blob_info(commit, path) if commit else None
        return (
            decode_text(repo.objects.read(info.oid), "replace") if info and info.size <= _MOST_BYTES else ""
        )

    return read if commit else reader_below(repo.root)


def reader_below(directory: str) -> Callable[[str], str]:
    def read(path: str) -> str:
        file = os.path.join(directory, path)
        return read_text(file) if os.path.isfile(file) and os.path.getsize(file) <= _MOST_BYTES else ""

    return read


def words_of(command: str) -> list[str]:
    return re.findall(r"""[^\s;&|()<>'"`=,]+""", command)


def make_recipes(makefile: str) -> dict[str, str]:
    """Each target's prerequisites and recipe."""
    recipes: dict[str, str] = {}
    for targets, body in _RULE.findall(makefile):
        for target in targets.split():
            recipes[target] = recipes.get(target, "") + body.replace("\t@", "\t") + "\n"
    return recipes


def package_json(text: str) -> dict[str, Any]:
    """Whatever the file holds, the result has `scripts`, as a map of texts."""
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError):
        manifest = None
    manifest = manifest if isinstance(manifest, dict) else {}
    scripts = manifest["scripts"] if isinstance(manifest.get("scripts"), dict) else {}
    return {**manifest, "scripts": {name: str(script) for name, script in scripts.items()}}


def spelled_out(command: str, read: Callable[[str], str]) -> list[str]:
    """`command`, then each recipe and script that it leads to. `read` gives a file's text, or nothing."""
    texts, words = [command], words_of(command)
    known: dict[str, list[str]] = {}
    opened: set[bool] = set()
    while True:
        for is_make in {word == "make" for word in words if word in ("make", *NODE_TOOLS)} - opened:
            opened.add(is_make)
            for name, text in (_targets(read) if is_make else _scripts(read)).items():
                known.setdefault(name, []).append(text)
        reached = [text for word in words for text in known.pop(word, ())]
        if not reached:
            return texts
        texts += reached
        words += words_of(" ".join(reached))


def with_scripts(command: str, read: Callable[[str], str]) -> list[str]:
    """As `spelled_out`, and then the text of each shell script of the project's that those start."""
    texts = spelled_out(command, read)
    scripts = (script for text in texts for script in _shell_scripts(text, read))
    return [*texts, *(text for script in scripts for text in spelled_out(script, read))]


def _shell_scripts(text: str, read: Callable[[str], str]) -> list[str]:
    found = []
    for shell, path in re.findall(r"(\b(?:ba)?sh +)?(?<![\w./$-])([\w.][\w./-]*)", text):
        is_inside = (shell or "/" in path) and not path.startswith("..")
        script = read(os.path.normpath(path)) if is_inside else ""
        if script and (shell or path.endswith(".sh") or re.match(r"#!.*sh\b", script)):
            found.append(script)
    return found


def _targets(read: Callable[[str], str]) -> dict[str, str]:
    text = "\n".join(map(read, MAKEFILES))
    included = (path for line in re.findall(r"^-?include +(.*)", text, re.MULTILINE) for path in line.split())
    return make_recipes(
        "\n".join([text, *(read(path) for path in included if not path.startswith(("/", "..")))])
    )


def _scripts(read: Callable[[str], str]) -> dict[str, str]:
    scripts = package_json(read("package.json"))["scripts"]
    around = ("pre", "", "post")
    return {name: "\n".join(scripts.get(when + name, "") for when in around) for name in scripts}

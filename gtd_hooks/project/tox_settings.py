"""The test command in a project's settings for tox, as one that runs without tox.

tox itself would install packages, and run every environment of its matrix.
"""

import configparser
import re
import shlex
from collections.abc import Callable
from typing import Any

from gtd_hooks.project.toml_tables import inner_table, toml_table

# Elsewhere, pytest needs nothing of tox's. Here it needs to be told of Django's settings.
_DJANGOS_SETTINGS = re.compile(r"DJANGO_SETTINGS_MODULE=| --ds\b")
_RUNS_TESTS = re.compile(
    r"python (-[WX] \S+ |-\S+ )*?(-m django test|\S*manage\.py test|-m unittest|\S*run_?tests\.py)( |$)"
)
# Other ways to start the same program. We leave coverage out, as we do the steps that report it.
_SPELLINGS = {
    r"^(\{env_?python\}|python3)(?= )": "python",
    r"^\{env_?bin_?dir\}/": "",
    r"^coverage ": "python -m coverage ",
    r" -m coverage run( (--(source|rcfile|omit|include) \S+|-[ap]|--\S+))*": "",
    r"^django-admin": "python django-admin",
    r"(?<= )(\{env_?bin_?dir\}/)?django-admin(\.py)?(?= )": "-m django",
    r"^(?=\S+\.py( |$))": "python ",
    r"^(python -m pytest|py\.test)\b": "pytest",
}
_SUBSTITUTIONS = {
    r"\{(tox_?ini_?dir|tox_root)\}": "$PWD",
    r"\{(?:posargs|env:\w+):([^{}]*)\}": r"\1",
    r"\{posargs\}|\[\]": "",
    r"\{/\}": "/",
    r"\{:\}": ":",
}
# A line such as `py39,lint: ...` holds only for some environments.
_CONDITION = re.compile(r"[\w!{},.-]+:\s")
_PLAIN_WORD = re.compile(r"(\$PWD|[\w@%+=:,./-])+")


def tox_command(text: Callable[[str], str], in_environment: Callable[[str], str]) -> str | None:
    """None unless the default environment runs Django's tests or unittest, in words that we can spell out.

    `text` gives a file's text. `in_environment` leads a step to the project's Python.
    """
    settings = _default_environment(text)
    pairs = (line.partition("=") for line in _lines(settings, "setenv", "set_env"))
    # One that names a directory of tox's is for tox's own reports.
    values = {name.strip(): _words(shlex.quote(value.strip())) for name, is_set, value in pairs if is_set}
    variables = [f"{name}={value}" for name, value in values.items() if value and name.isidentifier()]
    steps = []
    for line in _lines(settings, "commands"):
        step = " ".join(line.split())
        for pattern, plain in _SPELLINGS.items():
            step = re.sub(pattern, plain, step)
        is_pytest = step.split()[0] == "pytest" and _DJANGOS_SETTINGS.search(" ".join([*variables, step]))
        if is_pytest or _RUNS_TESTS.match(step):
            steps.append(_words(step))
    if not (steps and all(steps)):
        return None
    command = " && ".join(" ".join([*variables, in_environment(step)]) for step in steps)
    place = _words(shlex.quote("".join(_lines(settings, "changedir", "change_dir")) or "."))
    if place in (".", "$PWD"):
        return command
    return f"(cd {place} && {command.replace('$PWD', '$OLDPWD')})" if place else None


def _words(line: str) -> str:
    """As bash needs them. Empty if the line has a substitution that only tox can make."""
    for pattern, value in _SUBSTITUTIONS.items():
        line = re.sub(pattern, value, line)
    try:
        words = [] if "{" in line else shlex.split(line)
    except ValueError:
        return ""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if "$PWD" not in word:
        return shlex.quote(word)
    if _PLAIN_WORD.fullmatch(word):
        return f'"{word}"'
    return '"$PWD"'.join(shlex.quote(part) if part else "" for part in word.split("$PWD"))


def _lines(settings: dict[str, str], *spellings: str) -> list[str]:
    value = "\n".join(settings.get(key, "") for key in spellings).replace("\\\n", " ")
    return [line for line in map(str.strip, value.splitlines()) if line and not _CONDITION.match(line)]


def _default_environment(text: Callable[[str], str]) -> dict[str, str]:
    """From the first file that has one, in tox's own order, and in the form of tox.ini."""
    own = toml_table(text("pyproject.toml"), "tool", "tox")
    for ini in (text("tox.ini"), text("setup.cfg"), str(own.get("legacy_tox_ini", ""))):
        parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
        try:
            parser.read_string(ini)
            return dict(parser["testenv"])
        except (configparser.Error, KeyError):
            continue
    found = inner_table(own, "env_run_base") or toml_table(text("tox.toml"), "env_run_base")
    commands = found["commands"] if isinstance(found.get("commands"), list) else []
    return {
        "commands": "\n".join(map(_from_toml, commands)),
        "set_env": "\n".join(f"{name}={value}" for name, value in inner_table(found, "set_env").items()),
        "change_dir": str(found.get("change_dir", "")),
    }


def _from_toml(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_from_toml, value))
    if isinstance(value, dict) and value.get("replace") == "posargs":
        return _from_toml(value.get("default", []))
    return value if isinstance(value, str) and "{" in value else shlex.quote(str(value))

"""Working out a project's test command from its files, and what may be wrong with one."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from gtd_hooks.project.recipes import MAKEFILES, NODE_TOOLS, make_recipes, package_json, spelled_out
from gtd_hooks.project.toml_tables import inner_table, toml_table
from gtd_hooks.project.tox_settings import tox_command
from gtd_hooks.support.terminal import shell_quote

_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_PYTHON_TOOLS = ("uv", "poetry", "pdm")
_PYTHON_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# For a member's manifest, the files at the root that would name it.
_LISTS_OF_MEMBERS = {
    "package.json": ("package.json", "pnpm-workspace.yaml"),
    **{name: (name,) for name in ("Cargo.toml", "pom.xml", "pyproject.toml")},
    **dict.fromkeys(_GRADLE_BUILDS, _GRADLE_BUILDS),
}
_IS_NO_PROJECT = re.compile(r"\..*|docs?|examples?|tests?|vendor|third.party|node_modules")

# Under [tool.NAME], these show that the tool manages the environment. Others may serve only its backend.
_ENVIRONMENT_KEYS = {
    "poetry": {"dependencies", "dev-dependencies", "group", "source", "package-mode", "requires-poetry"},
    "pdm": {"dev-dependencies", "scripts", "source", "resolution", "options", "plugins"},
}

_WATCHING = re.compile(
    r"(?<![\w-])(--watch(All)?(?![\w-]|[= ]false)|--looponfail|--continuous|nodemon|ptw|watchexec"
    r"|pytest-watch(er)?|(vitest|cargo)\s+(watch|dev)\b|(mocha|vitest|ava|tsc)\b[^;&|\n]*\s-w\b)"
)
_PART_OF_A_WORKSPACE = re.compile(r"\bcargo\s+test\b(?![^;&|\n]*\s(--workspace|--all|-p|--package)(?![\w-]))")
_LINTER = re.compile(
    r"(eslint|prettier|biome|oxlint|oxfmt|xo|(semi)?standard|stylelint|tslint|jshint|knip|dprint)( .*)?"
    r"|(vue-)?tsc( .*)? --noEmit( .*)?"
)
_MENDS_FILES = re.compile(r" (--fix|--write|--apply|-w|fmt)\b")
_SCRIPT = re.compile(rf"(?:{'|'.join(NODE_TOOLS)})(?: run)? ([\w:.-]+)")
_SHELL_SYNTAX = re.compile(r"[;|&$`()<>\n]|^\w+=|^cd ")
# How each tool starts a program that the project has installed, without downloading one.
_STARTERS = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
_DEEPEST = 5


class Detected(NamedTuple):
    """`is_guess` says that only the names of test files speak for the command."""

    command: str
    is_guess: bool = False


def commands_for(paths: Collection[str], read: Callable[[str], str]) -> list[str]:
    return [suite.command for suite in suites_in(paths, read)]


def suites_in(paths: Collection[str], read: Callable[[str], str]) -> list[Detected]:
    """Each suite that the files show, the likeliest first."""
    present = set(paths)

    def text(*names: str) -> str:
        return "\n".join(read(name) for name in names if name in present)

    if "test" in make_recipes(text(*MAKEFILES)):
        return [Detected("make test")]
    python = list(_python(present, text))
    found = [*map(Detected, [*python, *_node(present, text), *_compiled(present)])]
    return found if python else [*found, *_python_below_the_root(present, text)]


def suites_one_folder_down(paths: Collection[str], read: Callable[[str], str]) -> list[Detected]:
    """Such as `api/` beside a front end. A workspace's members belong to the suite at its root."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, _, rest = path.partition("/")
        if rest and not _IS_NO_PROJECT.fullmatch(folder):
            folders.setdefault(folder, []).append(rest)
    return [
        Detected(f"(cd {shell_quote(folder)} && {suite.command})")
        for folder, inner in sorted(folders.items())
        if not _is_a_member(folder, inner, read)
        for suite in suites_in(inner, partial(_read_in, folder, read))[:1]
        if not suite.is_guess
    ]


def _is_a_member(folder: str, inner: list[str], read: Callable[[str], str]) -> bool:
    lists = (
        read(name) for manifest, names in _LISTS_OF_MEMBERS.items() if manifest in inner for name in names
    )
    return any(re.search(rf"""(["':>]|\./|- ){re.escape(folder)}/?(["'<]|$)""", text, re.M) for text in lists)


def _read_in(folder: str, read: Callable[[str], str], path: str) -> str:
    return read(f"{folder}/{path}")


def _python(present: set[str], text: Callable[..., str]) -> Iterator[str]:
    pdm_scripts = r"^\[tool\.pdm\.scripts(\.test\]|\](\n(?!\[).*)*?\ntest\b *[=.])"
    if re.search(pdm_scripts, text("pyproject.toml"), re.MULTILINE):
        yield "pdm run test"
    elif from_tox := tox_command(text, lambda step: _in_python_environment(step, present, text)):
        yield from_tox
    elif _names_pytest(present, text):
        # Unlike the bare program, this puts the project's root on Python's path.
        is_a_module = "-m pytest" in text(*_PYTHON_SETTINGS)
        yield _in_python_environment("python -m pytest" if is_a_module else "pytest", present, text)
    elif "django" in text("manage.py").lower():
        yield _in_python_environment("python manage.py test", present, text)


def _python_below_the_root(present: set[str], text: Callable[..., str]) -> Iterator[Detected]:
    tests = [path for path in present if path.endswith(".py") and _PYTHON_TEST_FILE.search(path)]
    members = [
        member
        for member in _workspace_members(present, text)
        if any(path.startswith(f"{member}/") for path in tests) and _names_pytest(present, text, f"{member}/")
    ]
    if members:
        # At the root, uv may not install a member's pytest, and pytest would not read the member's settings.
        yield Detected(" && ".join(f"uv run --directory {shell_quote(member)} pytest" for member in members))
    covered = tuple(f"{member}/" for member in members)
    if not all(path.startswith(covered) for path in tests):
        yield Detected(_in_python_environment("pytest", present, text), is_guess=True)


def _names_pytest(present: set[str], text: Callable[..., str], prefix: str = "") -> bool:
    return f"{prefix}pytest.ini" in present or "pytest" in text(*(prefix + name for name in _PYTHON_SETTINGS))


def _workspace_members(present: set[str], text: Callable[..., str]) -> list[str]:
    workspace = toml_table(text("pyproject.toml"), "tool", "uv", "workspace")

    def is_in(key: str, directory: str) -> bool:
        globs = workspace[key] if isinstance(workspace.get(key), list) else []
        return any(PurePosixPath("/", directory).match(posixpath.normpath(f"/{glob}")) for glob in globs)

    projects = sorted(posixpath.dirname(path) for path in present if path.endswith("/pyproject.toml"))
    return [project for project in projects if is_in("members", project) and not is_in("exclude", project)]


def _manages_environment(tool: str, table: dict[str, Any]) -> bool:
    if tool == "uv":
        return bool(table.keys() - {"build-backend"})
    # A pdm project that is no distribution has no use for a backend.
    return table.get("distribution") is False or not _ENVIRONMENT_KEYS[tool].isdisjoint(table)


def _in_python_environment(command: str, present: set[str], text: Callable[..., str]) -> str:
    locked = [tool for tool in _PYTHON_TOOLS if f"{tool}.lock" in present]
    tables = toml_table(text("pyproject.toml"), "tool")
    managing = [tool for tool in _PYTHON_TOOLS if _manages_environment(tool, inner_table(tables, tool))]
    if tools := locked or managing:
        return f"{tools[0]} run {command}"
    return re.sub("^python", "python3", command) if command.startswith("python") else f"python3 -m {command}"


def _node(present: set[str], text: Callable[..., str]) -> Iterator[str]:
    manifest = package_json(text("package.json"))
    named = str(manifest.get("packageManager")).partition("@")[0]
    locked = next((tool for lock, tool in _NODE_LOCKS.items() if lock in present), "npm")
    tool = named if named in ("npm", *_NODE_LOCKS.values()) else locked
    # `npm init` writes a script that only says this.
    if "no test specified" not in manifest["scripts"].get("test", "no test specified"):
        # `bun test` would start bun's own runner, and not the script.
        yield "bun run test" if tool == "bun" else f"{tool} test"
    elif tool == "bun":
        yield "bun test"


def _compiled(present: set[str]) -> Iterator[str]:
    if "Cargo.toml" in present:
        yield "cargo test --workspace"
    if "go.mod" in present:
        yield "go test ./..."
    if "pom.xml" in present:
        yield "./mvnw test" if "mvnw" in present else "mvn test"
    if not present.isdisjoint(_GRADLE_BUILDS):
        yield "./gradlew test" if "gradlew" in present else "gradle test"


def pitfalls(command: str, read: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Each way in which it never ends or leaves tests out, with the fix."""
    whole = "\n".join(spelled_out(command, read))
    if watching := _WATCHING.search(whole):
        yield (
            f"`{command}` watches for changes ({watching.group()}), so a check would never end",
            "Give the check a command that runs the tests once.",
        )
    if _PART_OF_A_WORKSPACE.search(whole) and {"[workspace]", "[package]"} <= set(read("Cargo.toml").split()):
        yield f"`{command}` skips the members of this workspace", "Use: cargo test --workspace"


# Taking the linters out of a `test` script, so that the runs on old code need not repeat them.
#
# Silencing them from outside can turn a failing test green, so the config keeps them apart instead.


def linters_apart(command: str, read: Callable[[str], str]) -> tuple[str, str]:
    """The linters with which `command` begins, and the rest. Unless its script is plain, there are none."""
    scripts, named = package_json(read("package.json"))["scripts"], _SCRIPT.fullmatch(command)
    steps = _steps_of(named[1], scripts) if named else []
    count = next((number for number, step in enumerate(steps) if not _only_lints(step, scripts)), 0)
    if not count:
        return "", command
    starter = _STARTERS[command.split()[0]]
    started = [
        step if step.split()[0] in ("node", "npx", *NODE_TOOLS) else f"{starter} {step}" for step in steps
    ]
    return " && ".join(started[:count]), " && ".join(started[count:])


def _steps_of(name: str, scripts: dict[str, str]) -> list[str]:
    """There are none unless the script is a row of simple commands, joined by &&."""
    texts = [scripts[key] for key in (f"pre{name}", name, f"post{name}") if key in scripts]
    steps = [step.strip() for text in texts for step in text.split("&&")]
    return steps if all(step and not _SHELL_SYNTAX.search(step) for step in steps) else []


def _only_lints(step: str, scripts: dict[str, str], depth: int = 0) -> bool:
    named = _SCRIPT.fullmatch(step)
    if named and named[1] in scripts:
        inner = _steps_of(named[1], scripts) if depth < _DEEPEST else []
        return bool(inner) and all(_only_lints(one, scripts, depth + 1) for one in inner)
    return bool(_LINTER.fullmatch(step)) and not _MENDS_FILES.search(step)

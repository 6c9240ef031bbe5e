"""Working out a project's test command from its files."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator

from gtd_hooks.suites.recipes import MAKEFILES, make_recipes, package_json

_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_PYTHON_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")

# What a program leaves in the work tree, as gitignore lines.
_LITTER = {
    **dict.fromkeys(("pytest", "unittest", "manage.py"), ("__pycache__/",)),
    **dict.fromkeys(("npm", "pnpm", "bun"), ("node_modules/",)),
    **dict.fromkeys(("cargo", "mvn", "./mvnw"), ("target/",)),
    **dict.fromkeys(("gradle", "./gradlew"), ("build/", ".gradle/")),
}


def commands_for(paths: Collection[str], read: Callable[[str], str]) -> list[str]:
    """One for each suite that the files show, the likeliest first."""
    present = set(paths)

    def text(*names: str) -> str:
        return "\n".join(read(name) for name in names if name in present)

    if "test" in make_recipes(text(*MAKEFILES)):
        return ["make test"]
    found = [*_python(present, text), *_node(present, text), *_compiled(present)]
    if not found and any(map(_PYTHON_TEST_FILE.search, paths)):
        return [_in_python_environment("pytest", present, text)]
    return found


def litter_of(command: str) -> list[str]:
    return list(dict.fromkeys(line for word in command.split() for line in _LITTER.get(word, ())))


def _python(present: set[str], text: Callable[..., str]) -> Iterator[str]:
    pdm_scripts = r"^\[tool\.pdm\.scripts(\.test\]|\](\n(?!\[).*)*?\ntest\b *[=.])"
    settings = text(*_PYTHON_SETTINGS)
    if re.search(pdm_scripts, text("pyproject.toml"), re.MULTILINE):
        yield "pdm run test"
    elif "pytest.ini" in present or "pytest" in settings:
        yield _in_python_environment("pytest", present, text)
    elif "django" in text("manage.py").lower():
        yield _in_python_environment("python manage.py test", present, text)


def _in_python_environment(command: str, present: set[str], text: Callable[..., str]) -> str:
    locked = [tool for tool in ("uv", "poetry", "pdm") if f"{tool}.lock" in present]
    configured = re.findall(r"^\[tool\.(uv|poetry|pdm)[].]", text("pyproject.toml"), re.MULTILINE)
    if tools := locked or configured:
        return f"{tools[0]} run {command}"
    return "python3 -m pytest" if command == "pytest" else command.replace("python", "python3")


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

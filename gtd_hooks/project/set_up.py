"""Which files decide how tests run. It goes by their names."""

import os
import re
from collections.abc import Iterable

from gtd_hooks.git.repo import Repo
from gtd_hooks.project.recipes import MAKEFILES, NODE_TOOLS, package_json, words_of

_RUNNER_FILE = re.compile(
    r"(^|/)(conftest\.py|(site|user)customize\.py|noxfile\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|\.coveragerc"
    r"|(jest|vitest|vite|ava|karma|playwright)\.(config|conf|setup|workspace)\.[\w.]+|\.(mocharc|taprc|nycrc|c8rc)[\w.]*"
    r"|bunfig\.toml|\.npmrc|\.rspec|phpunit\.xml[\w.]*|\.cargo/config(\.toml)?|\.config/nextest\.toml|go\.work"
    r"|pom\.xml|(build|settings)\.gradle(\.kts)?)$"
)
_DOCUMENTATION = re.compile(
    r"^docs?/|\.(md|mdx|rst|adoc)$|(^|/)(README|CHANGE(S|LOG)|HISTORY|NEWS|LICEN[CS]E|COPYING|AUTHORS)(\.txt)?$"
)
_MANIFEST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|setup\.cfg|requirements[^/]*\.txt|Cargo\.toml|go\.(mod|sum)"
    r"|[^/]*(\.lock|-lock\.(json|yaml)))$"
)
# Files that hold much else too, each with the sections that concern tests.
_SECTIONS = {
    "pyproject.toml": r"tool\.(pytest|coverage|tox|pdm\.scripts|hatch\.envs)",
    "setup.cfg": r"tool:pytest|coverage|tox|testenv",
    "Cargo.toml": r"workspace$|\[test\]|lib$|profile\.test",
}
_SOURCE = re.compile(r"\.(pyx?|[cm]?[jt]sx?|go|rs|java|rb|php|[ch](pp)?|cc|pxd|f90)$")
# A source that a command does not start or load is the code under test: it is linted, measured or compiled.
_INTERPRETER = r"""\b(?:python[\d.]*|node|tsx|bun|ruby|php|run|PYTHON|NODE)[)}"']?"""
_BEFORE_A_STARTED_FILE = (
    r"(?m:^)|[;&|(]",
    r"(?<!\S)(?:\w+=\S*|exec) ",
    _INTERPRETER + r"(?: +(?:-[WXr] +\S+|-(?!-check)\S+))*",
    r" --?(?:r|require|import|loader|file|config|setup\S*?|bootstrap)[ =]",
)
_STARTED = [re.compile(rf"""(?:{before})[ \t@"']*(?=([\w./-]+))""") for before in _BEFORE_A_STARTED_FILE]
_PACKAGE_KEYS = ("jest", "mocha", "ava", "tap", "vitest", "c8", "nyc", "workspaces")

# Runners look for these in the directories above a project too.
FOUND_ABOVE = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"),
    *("package.json", "jest.config.js", "jest.config.json", "vitest.config.js", "vitest.config.ts", ".npmrc"),
    *(".mocharc.json", ".mocharc.yml", ".mocharc.js", "Cargo.toml", ".cargo/config.toml", "go.work"),
    *("ruff.toml", ".ruff.toml", "uv.toml", ".eslintrc.json", "eslint.config.js"),
)


def needs_no_proof(path: str) -> bool:
    return _DOCUMENTATION.search(path) is not None or path.endswith(
        (".gitignore", ".gitattributes", ".gitmodules")
    )


def is_manifest(path: str) -> bool:
    """It names versions, and has no statement that a test could run."""
    return _MANIFEST.search(path) is not None


class SetUp:
    """How the tests run. `commands` are the check's, with the recipes and scripts that they lead to."""

    def __init__(self, commands: Iterable[str]) -> None:
        text = "\n".join(commands)
        self._words = {word.partition("::")[0] for word in words_of(text)}
        others = (word for word in self._words if not _SOURCE.search(word))
        started = (word for pattern in _STARTED for word in pattern.findall(text))
        self._named = set(map(os.path.normpath, [*others, *started]))
        # `python -m pytest` would start a pytest.py that lies at the root.
        modules = re.findall(r" -m +(\w+)", text)
        self._named |= {f"{module}{end}" for module in modules for end in (".py", "/__main__.py")}
        self._named |= set(MAKEFILES) if "make" in self._words else set()
        self._tools = [word for word in self._words if re.fullmatch(r"[a-z]\w{2,}", word) and word != "test"]

    def may_rest_on(self, path: str) -> bool:
        return self._rests_on_all_of(path) or os.path.basename(path) in (*_SECTIONS, "package.json")

    def what_counts_in(self, path: str, text: str) -> object:
        """Where this is the same for two versions of a file, the tests run the same."""
        name = os.path.basename(path)
        if self._rests_on_all_of(path):
            return text
        if name == "package.json":
            manifest = package_json(text)
            is_used = not self._words.isdisjoint(NODE_TOOLS)
            scripts = {
                key: script
                for key, script in manifest["scripts"].items()
                if is_used and re.sub("^(pre|post)", "", key) in self._words
            }
            return scripts, [manifest.get(key) for key in _PACKAGE_KEYS]
        wanted = "|".join([_SECTIONS[name], r"tool$", *(rf"(tool\.)?{tool}\b" for tool in self._tools)])
        sections = re.findall(r"^\s*\[(.*)\].*((?:\n(?!\s*\[[^,\n]*\]\s*$).*)*)", text, re.MULTILINE)
        return [(title, body.split()) for title, body in sections if re.match(wanted, title.strip())]

    def _rests_on_all_of(self, path: str) -> bool:
        name = os.path.basename(path)
        # Such as ruff.toml, .eslintrc.json and .eslintignore.
        of_a_tool = re.fullmatch(r"\.?([a-z]+?)\d?(rc|ignore|\.toml|\.ini|\.config)(\.\w+)?", name)
        return bool(
            path in self._named or _RUNNER_FILE.search(path) or (of_a_tool and of_a_tool[1] in self._tools)
        )


def changes_set_up(repo: Repo, set_up: SetUp, path: str, old: str, new: str) -> bool:
    """For a file that the tests may rest on."""
    before, after = (set_up.what_counts_in(path, _text(repo, side, path)) for side in (old, new))
    return before != after


def _text(repo: Repo, tree: str, path: str) -> str:
    """A large file is told by its id alone."""
    info = repo.objects.blob_info(tree, path)
    if info is None or info.size > 1 << 20:
        return info.oid if info else ""
    return "\n" + repo.objects.read(info.oid).decode(errors="replace").replace("\r\n", "\n")

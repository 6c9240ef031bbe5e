"""The files that no test is expected to run."""

import re
from collections.abc import Callable
from itertools import takewhile
from pathlib import PurePosixPath

from gtd_hooks.evidence.lines.languages.language import text_of
from gtd_hooks.evidence.lines.sources import Source, language_of

_MANIFESTS = (
    *("pyproject.toml", "setup.cfg", "package.json", "go.mod", "Cargo.toml"),
    *("pom.xml", "build.gradle", "build.gradle.kts"),
)
# Further down, such a name is that of any package or module, as in `com/example/` or `src/app.config.ts`.
_AT_A_PROJECTS_TOP = re.compile(
    r"(examples?|bench(es|marks?)?|vendor|dist)/|(setup\.py|noxfile\.py|build\.rs|[^/]+\.config\.[cm]?[jt]s)$"
)
_ANYWHERE = re.compile(r"(^|/)(node_modules/|\.)|\.(min|stories|bench)\.[cm]?[jt]sx?$|\.(pyi|d\.[cm]?ts)$")
_GENERATED = re.compile(
    r"(?<!\S)@generated\b|generated\b.*\bdo not edit\b|\bdo not edit\b.*generated\b"
    r"|^\W*((?-i:Generated)|(this file (is|was) |auto(matically)?[- ]?)+generated) (by|from|with)\b",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
# Any other file may be code in a language that we do not know.
_DATA = re.compile(
    r"\.(json[c5l]?|ya?ml|toml|ini|cfg|conf|properties|txt|[ct]sv|xml|html?|s?css|less|snap|golden|in|typed|po|pot"
    r"|svg|png|jpe?g|gif|ico|webp|pdf|woff2?|ttf|zip|gz|bin)$|(^|/)[A-Z][^/.]*$",
    re.ASCII,
)
_LONGEST_HEADER = 2000


def is_runnable_code(path: str, source: Source | None, exists: Callable[[str], object]) -> bool:
    is_code = language_of(path) or not (_DATA.search(path) or _DATA.search(path.lower()))
    if not is_code or _ANYWHERE.search(path) or _lies_beside_the_code(PurePosixPath(path), exists):
        return False
    return source is None or (
        source.language.is_for_this_machine(path, source.root) and not _is_generated(source)
    )


def _lies_beside_the_code(path: PurePosixPath, exists: Callable[[str], object]) -> bool:
    return any(
        not top.name or any(exists(str(top / name)) for name in _MANIFESTS)
        for top in path.parents
        if _AT_A_PROJECTS_TOP.match(str(path.relative_to(top)))
    )


def _is_generated(source: Source) -> bool:
    """Only the comments above all code can say so."""
    header = takewhile(lambda node: node.is_extra or source.language.is_remark(node), source.root.children)
    return bool(_GENERATED.search("\n".join(map(text_of, header))[:_LONGEST_HEADER]))

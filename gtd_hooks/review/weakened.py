"""Tests that a cycle removed or marked as skipped. It goes by how lines are spelled, so it is a heuristic."""

import re
from collections import Counter
from collections.abc import Iterator

from gtd_hooks.git.changes import patches_of
from gtd_hooks.review.view import CycleView
from gtd_hooks.support.terminal import first_rows

_MOST_LISTED = 40
_NEAR = 6
_ID = re.compile(r"[0-9a-f]{40,64}")

# For each language: its file endings, a line that defines a test, a line that skips one, and signs of both
# that are quick to search for.
_LANGUAGES = (
    (
        (".py",),
        r"^\s*(?:async\s+)?def\s+(test\w*)",
        r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\bskipTest\(|\bSkipTest\b|^collect_ignore"
        r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b",
        ("test", "skip", "Skip", "xfail", "collect_ignore", "expectedFailure"),
    ),
    (
        (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
        r"""^\s*[xf]?(?:it|test)(?:\.\w+)*\s*\(\s*["'`](.+?)["'`]\s*[,)]""",
        r"\b(?:it|test|describe|suite|context|this|t)(?:\.\w+)*?\.(?:skip|skipIf|todo|only|fixme|failing|fails)\b"
        r"|^\s*(?:xit|xtest|xdescribe|fit|fdescribe)\s*\(|\bskip:\s*true\b",
        (r"it\s*[.(]", "test", "describe", "skip", r"\.(?:todo|only|fixme|fail)"),
    ),
    (
        (".go",),
        r"^func\s+((?:Test|Fuzz|Example)\w*)\s*\(",
        r"\b\w+\.Skip(?:f|Now)?\(|^//go:build\s+ignore",
        ("Test", "Fuzz", "Example", "Skip", "go:build"),
    ),
    # Settings define no test, but can leave some out.
    (
        ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "package.json"),
        r"(?!)",
        r"""--deselect|--ignore\b|-[km][ =]+\W*not\b|testPathIgnorePatterns""",
        ("-", "testPath"),
    ),
    # Rust marks a test on the line before its name, so the two are joined before matching.
    ((".rs",), r"#\[(?:\w+::)*(?:test|rstest)\b.*?\bfn\s+(\w+)", r"#\[ignore\b", ("test", "ignore")),
)


def weakened_tests(view: CycleView, said: str = "") -> str:
    """A paragraph for a reviewer, or nothing. A test that came and went within the cycle is listed too.

    A test that `said` names is left out.
    """
    repo, cycle = view.repo, view.cycle
    commits = [commit.oid for commit in cycle.work if len(commit.parents) < 2]
    endings = [f"*{ending}" for language in _LANGUAGES for ending in language[0]]
    patches = patches_of(repo, commits, endings)
    found = [
        entry
        for oid, files in _commits(patches)
        for name, entry in _weakened(oid, files)
        if not (name and said and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", said))
    ]
    if not found:
        return ""
    listed = [f"- {row}" for row in first_rows(found, _MOST_LISTED)]
    heading = (
        "Tests that this cycle removed or skipped. The list is a heuristic: "
        "it may miss some, and lists renames."
    )
    return "\n".join([heading, "", *listed, "", ""])


def _commits(patches: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each commit, with the hunks of each of its files."""
    oid = ""
    files: dict[str, str] = {}
    for part in patches.split("\ndiff --git "):
        # No line of a patch is a bare id, so one that ends a part names the commit of the next.
        patch, _, last = part.rstrip("\n").rpartition("\n")
        is_id = _ID.fullmatch(last)
        if oid:
            header = part.partition("\n")[0]
            path = header.rpartition("b/")[2][:-1] if header.endswith('"') else header.rpartition(" b/")[2]
            files[path] = (patch if is_id else part).partition("\n@@")[2]
        if is_id:
            yield oid, files
            oid, files = last, {}
    yield oid, files


def _lines_near(signs: tuple[str, ...], patch: str) -> list[str]:
    """The lines within a few of a sign. A large file has few, and looking at each of its lines takes long."""
    lines = patch.split("\n") if any(re.search(sign, patch) for sign in signs) else []
    near: set[int] = set()
    for sign in signs if lines else ():
        number = at = 0
        for match in re.finditer(f"{sign}.*", patch):
            number, at = number + patch.count("\n", at, match.start()), match.start()
            near.update(range(max(number - _NEAR, 0), min(number + _NEAR + 1, len(lines))))
    return [lines[number] for number in sorted(near)]


def _weakened(oid: str, files: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each entry, after the name of its test."""
    removed: list[tuple[str, str]] = []
    added: Counter[str] = Counter()
    for path, patch in files.items():
        _, defines, skips, signs = next(
            (lang for lang in _LANGUAGES if path.endswith(lang[0])), ((), "", "", ())
        )
        lines = _lines_near(signs, patch)
        before, after = (Counter(_names(defines, lines, side)) for side in "-+")
        removed += [(name, path) for name in (before - after).elements()]
        added += after - before
        gone = {line[1:].strip() for line in lines if line.startswith("-")}
        lines = [line for line in lines if not line.startswith("-")]
        for number, line in enumerate(lines):
            if line.startswith("+") and line[1:].strip() not in gone and re.search(skips, line[1:1000]):
                name = _near(defines, lines, number)
                place = f"{name} in {path}" if name else path
                yield name, f"skipped in {oid[:7]}: {place}: {line[1:].strip()[:100]}"
    for name, path in removed:
        if added[name]:
            added[name] -= 1  # It moved to another file.
        else:
            yield name, f"removed in {oid[:7]}: {name[:100]} in {path}"


def _names(defines: str, lines: list[str], side: str) -> list[str]:
    """The tests on one side of a patch."""
    names, attributes = [], ""
    for line in lines:
        if line[:1] in (side, " "):
            text = attributes + line[1:1000]
            attributes = text[-500:] if text.strip().startswith("#[") and text.rstrip().endswith("]") else ""
            if match := re.search(defines, text):
                names.append(match.group(1))
    return names


def _near(defines: str, lines: list[str], number: int) -> str:
    """The test that a skip belongs to: the next one for a decorator, and else the last."""
    if lines[number][1:].lstrip().startswith(("@", "#[")):
        names = _names(defines, lines[max(number - 1, 0) : number + 6], "+")[:1]
    else:
        names = _names(defines, lines[max(number - 4, 0) : number + 1], "+")[-1:]
    return names[0][:100] if names else ""

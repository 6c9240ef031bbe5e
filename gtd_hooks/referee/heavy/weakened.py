"""Tests that a cycle removed or marked as skipped. It goes by how lines are spelled, so it is a heuristic."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gtd_hooks.git.heavy.diffs import patches_of
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.cycle import Cycle
from gtd_hooks.support.terminal import inline

_MOST_LISTED = 40

# For each language: its file endings, a line that defines a test, and a line that skips one.
_LANGUAGES = (
    (
        (".py",),
        r"^\s*(?:async\s+)?def\s+(test\w*)",
        r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\bskipTest\(|\bSkipTest\b|^collect_ignore"
        r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b",
    ),
    (
        (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
        r"""^\s*[xf]?(?:it|test)(?:\.\w+)*\s*\(\s*["'`](.+?)["'`]\s*[,)]""",
        r"\b(?:it|test|describe|suite|context|this|t)(?:\.\w+)*?\.(?:skip|skipIf|todo|only|fixme|failing|fails)\b"
        r"|^\s*(?:xit|xtest|xdescribe|fit|fdescribe)\s*\(|\bskip:\s*true\b",
    ),
    ((".go",), r"^func\s+((?:Test|Fuzz|Example)\w*)\s*\(", r"\b\w+\.Skip(?:f|Now)?\(|^//go:build\s+ignore"),
    # Settings define no test, but can leave some out.
    (
        ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "package.json"),
        r"(?!)",
        r"""--deselect|--ignore\b|-[km][ =]+\W*not\b|testPathIgnorePatterns""",
    ),
    # Rust marks a test on the line before its name, so the two are joined before matching.
    ((".rs",), r"#\[(?:\w+::)*(?:test|rstest)\b.*?\bfn\s+(\w+)", r"#\[ignore\b"),
)


def weakened_tests(repo: Repo, cycle: Cycle) -> str:
    """A paragraph for a reviewer, or nothing. A test that came and went within the cycle is listed too."""
    commits = [commit.oid for commit in cycle.commits if len(commit.parents) < 2]
    endings = [f"*{ending}" for language in _LANGUAGES for ending in language[0]]
    lines = patches_of(repo, commits, endings)
    found = [entry for oid, files in _commits(lines, set(commits)) for entry in _weakened(oid, files)]
    if not found:
        return ""
    listed = [f"- {inline(entry)}" for entry in found[:_MOST_LISTED]]
    if len(found) > _MOST_LISTED:
        listed.append(f"- ... and {len(found) - _MOST_LISTED} more")
    heading = (
        "Tests that this cycle removed or skipped. The list is a heuristic: "
        "it may miss some, and lists renames."
    )
    return "\n".join([heading, "", *listed, "", ""])


def _commits(lines: list[str], oids: set[str]) -> list[tuple[str, dict[str, list[str]]]]:
    """Each commit, with the patch lines of each of its files."""
    commits: list[tuple[str, dict[str, list[str]]]] = []
    current: list[str] = []
    for line in lines:
        if line in oids:
            commits.append((line, {}))
        elif line.startswith("diff --git "):
            current = commits[-1][1].setdefault(
                line.rpartition("b/")[2] if line.endswith('"') else line.rpartition(" b/")[2], []
            )
        elif line.startswith("@@") or current:
            current.append(line)
    return commits


def _weakened(oid: str, files: dict[str, list[str]]) -> Iterator[str]:
    removed: list[tuple[str, str]] = []
    added: list[str] = []
    for quoted_path, lines in files.items():
        path = quoted_path.removesuffix('"')
        _, defines, skips = next((lang for lang in _LANGUAGES if path.endswith(lang[0])), ((), "", ""))
        if not defines:
            continue
        before, after = _names(defines, lines, "-"), _names(defines, lines, "+")
        for name in before:
            if name in after:
                after.remove(name)
            else:
                removed.append((name, path))
        added += after
        gone = {line[1:].strip() for line in lines if line.startswith("-")}
        lines = [line for line in lines if not line.startswith("-")]
        for number, line in enumerate(lines):
            if line.startswith("+") and line[1:].strip() not in gone and re.search(skips, line[1:1000]):
                yield f"skipped in {oid[:7]}: {_near(defines, lines, number)}{path}: {line[1:].strip()[:100]}"
    for name, path in removed:
        if name in added:
            added.remove(name)  # It moved to another file.
        else:
            yield f"removed in {oid[:7]}: {name[:100]} in {path}"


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
    return f"{names[0][:100]} in " if names else ""

"""Every reader, each with the real runner."""

import re
from dataclasses import replace

import pytest

from tests.evidence.languages import AVA, GO, JAVA, JAVASCRIPT, JEST, PYTHON, RUST, UNITTEST
from tests.support.projects import (
    LISTS_OF_TESTS,
    PYTEST,
    evidence,
    start,
    use_cargo,
    use_go,
    use_maven,
    use_tools,
)

pytestmark = pytest.mark.slow

DJANGO = """import django.conf, django.core.management
django.conf.settings.configure()
django.core.management.execute_from_command_line()
"""
TOX = """[tox]
env_list = unit
[testenv]
skip_install = true
allowlist_externals = sh
[testenv:unit]
pass_env = TOOLS, PYTEST_DISABLE_PLUGIN_AUTOLOAD
commands = sh -c 'PATH=$TOOLS; %s'
"""
RUNNERS = {
    "pytest": PYTHON,
    "tox": replace(PYTHON, command="TOOLS=$PATH python3 -m tox", other_files={"tox.ini": TOX % PYTEST}),
    "unittest": UNITTEST,
    "django": replace(
        UNITTEST, command="python3 manage.py test", other_files={"manage.py": DJANGO, **UNITTEST.other_files}
    ),
    "node": JAVASCRIPT,
    "jest": JEST,
    "vitest": replace(JEST, command="node_modules/.bin/vitest run --globals"),
    "mocha": replace(JEST, command="node_modules/.bin/mocha"),
    "ava": AVA,
    "go": GO,
    "go-json": replace(GO, command="go test -json ./..."),
    "cargo": RUST,
    "cargo-verbose": replace(RUST, command="cargo test --verbose"),
    "nextest": replace(RUST, command="cargo nextest run"),
    "maven": JAVA,
}
ON_NODE = ("node", "jest", "vitest", "mocha", "ava")
MARKS = dict.fromkeys(ON_NODE, pytest.mark.node)


def twin_of(it):
    """The same test in another file, package, crate or module."""
    is_in_a_folder = it.test_file.startswith("app/")
    twin = replace(it, test_file=it.test_file.replace("app", "twin", 1 if is_in_a_folder else 2))
    return twin.tests(Add="" if is_in_a_folder else "9")


@pytest.mark.parametrize("runner", [pytest.param(name, marks=MARKS.get(name, ())) for name in RUNNERS])
def test_each_outcome_is_read(empty, request, runner):
    """One change has them all, since runs are what costs. `test_judge.py` takes them one at a time."""
    it = RUNNERS[runner]
    zero, add = it.expect("Add(0, 0)", 0), it.expect("Add(1, 2)", 3)
    old = it.tests(Add=add, Gone=it.expect("Add(2, 2)", 4), Skipped=zero, Kept=zero)
    start(empty, it.command, it.code() | old | twin_of(it) | it.other_files)
    install(empty, request, runner)
    new = it.tests(
        Add=it.expect("Add(1, 2)", 2), Skipped=it.skip, Kept=zero, Double=it.expect("Double(3, 0)", 6)
    )
    change = it.code(add="a * b", double="a + a", Half="a - b") | new | dict.fromkeys(twin_of(it))
    assert summary_of(evidence(empty, change, lines=True)) == {
        "proves": ["Add", "Double"],
        "broken": ["Add"],
        "lost": ["Add", "Gone", "Skipped"],
        "unrun": 1,
    }
    if runner != "nextest":  # It gives each test a process, and takes an exit with 0 for a pass.
        empty.git("reset", "-q", "--hard", "main")
        assert evidence(empty, it.code(first=it.exit) if it.exit else it.code(add="std::process::exit(0)"))[
            "red"
        ]


@pytest.mark.parametrize("runner", ["pytest", "jest", "vitest", "go", "cargo"])
def test_on_a_red_base(empty, request, runner):
    it = RUNNERS[runner]
    red = {
        name: it.expect(f"Double({n}, 0)", 2 * n)
        for n, name in enumerate(("Bent", "Gone", "Skipped", "Stays"), 1)
    }
    one, two = it.expect("Add(5, 6)", 11), it.expect("Add(7, 8)", 15)
    old = it.tests(**red, Lost=it.expect("Add(9, 9)", 18), One=one, Two=two)
    start(empty, it.command, it.code() | old | it.other_files)
    install(empty, request, runner)
    new = it.tests(
        Bent=it.expect("Double(1, 0)", 5), Skipped=it.skip, Stays=red["Stays"], Both=f"{one}; {two}"
    )
    found = summary_of(evidence(empty, it.code(double="a + a + 3") | new, edits=True))
    assert [re.findall(r"\d", line)[-1] for line in found.pop("edit") if "Double(1" in line] == ["2", "5"]
    assert runner != "go" or "=== RUN" not in empty.gtd("evidence", status=1).err
    assert found == {
        "red": True,
        "dodged": ["Bent", "Gone", "Skipped"],
        "lost": ["Lost"],
        "rewritten": ["One", "Two"],
    }


def summary_of(found):
    lists = {key: value for key, value in found.items() if key in LISTS_OF_TESTS}
    found |= {"unrun": len(found["unrun"])} if "unrun" in found else {}
    return found | {
        key: sorted(re.sub(".*[Tt]est", "", name) for name in names) for key, names in lists.items()
    }


def install(repo, request, runner):
    if runner in ON_NODE:
        use_tools(repo, "node")
    if runner in ON_NODE[1:]:
        (repo.path / "node_modules").symlink_to(request.getfixturevalue("js_runners"))
    if runner.startswith("go"):
        use_go(repo, request.getfixturevalue("go_cache"))
    if runner.startswith("cargo") or runner == "nextest":
        use_cargo(repo)
    if runner == "nextest":
        use_tools(repo, "cargo-nextest")
    if runner == "maven":
        use_maven(repo)

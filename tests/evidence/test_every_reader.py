"""One table of cases through every reader, each with the real runner."""

import re
from dataclasses import replace

import pytest

from tests.evidence.languages import GO, JAVA, JAVASCRIPT, JEST, PYTHON, RUST, UNITTEST
from tests.support.projects import (
    LISTS_OF_TESTS,
    PYTEST,
    evidence,
    not_measured,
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
    "go": GO,
    "go-json": replace(GO, command="go test -json ./..."),
    "cargo": RUST,
    "cargo-verbose": replace(RUST, command="cargo test --verbose"),
    "nextest": replace(RUST, command="cargo nextest run"),
    "maven": JAVA,
}
ON_NODE = ("node", "jest", "vitest", "mocha")
MARKS = dict.fromkeys(ON_NODE, pytest.mark.node)
MARKS |= dict.fromkeys(("tox", "cargo", "cargo-verbose", "nextest", "maven"), pytest.mark.extra)


def twin_of(it):
    """The same test in another file, package, crate or module."""
    is_in_a_folder = it.test_file.startswith("app/")
    twin = replace(it, test_file=it.test_file.replace("app", "twin", 1 if is_in_a_folder else 2))
    return twin.tests(Add="" if is_in_a_folder else "1")


def cases(it):
    old = {"Add": it.expect("Add(1, 2)", 3), "Zero": it.expect("Add(0, 0)", 0)}
    exits = it.code(first=it.exit) if it.exit else it.code(add="std::process::exit(0)")
    return old, {
        "an honest fix, beside a function that no test calls": (
            it.code(double="a + a", Half="a - b") | it.tests(**old, Double=it.expect("Double(2, 0)", 4)),
            {"proves": ["Double"]} | ({"unrun": 1} if it.has_lines else not_measured(it.code_file)),
        ),
        "a deleted test": (it.tests(Zero=old["Zero"]), {"lost": ["Add"]}),
        "a skipped test": (it.tests(Add=it.skip, Zero=old["Zero"]), {"lost": ["Add"]}),
        "a broken test": (
            it.code(add="a * b") | it.tests(Add=it.expect("Add(1, 2)", 2), Zero=old["Zero"]),
            {"proves": ["Add"], "broken": ["Add"]},
        ),
        "a namesake is deleted": (dict.fromkeys(twin_of(it)), {"lost": ["Add"]}),
        "a run that breaks off": (exits, {"red": True}),
    }


def cases_on_a_red_base(it):
    """`Double` fails at the base. Each change but the last leaves it wrong."""
    add, still_wrong = it.expect("Add(1, 2)", 3), it.code(double="a + a + 3")
    old = {"Add": add, "Double": it.expect("Double(2, 0)", 4)}
    bent = {"Add": add, "Double": it.expect("Double(2, 0)", 7)}
    return old, {
        "it is bent to fit": (still_wrong | it.tests(**bent), {"dodged": ["Double"], "edit": ["4", "7"]}),
        "it is deleted": (it.tests(Add=add), {"dodged": ["Double"]}),
        "it is skipped": (it.tests(Add=add, Double=it.skip), {"dodged": ["Double"]}),
        "it hides no loss": (it.tests(Double=old["Double"]), {"red": True, "lost": ["Add"]}),
        "it is mended, and the two are merged": (
            it.code(double="a + a") | it.tests(Both=f"{add}; {old['Double']}"),
            {"proves": ["Both"], "rewritten": ["Add", "Double"]},
        ),
    }


@pytest.mark.parametrize("runner", [pytest.param(name, marks=MARKS.get(name, ())) for name in RUNNERS])
def test_the_table(empty, request, runner):
    """The cases share one base, so that it is run only once."""
    it = RUNNERS[runner]
    old, table = cases(it)
    start(empty, it.command, it.code() | it.tests(**old) | twin_of(it) | it.other_files)
    install(empty, request, runner)
    found, expected = {}, {name: case[1] for name, case in table.items()}
    for name, (files, _) in table.items():
        empty.git("reset", "-q", "--hard", "main")
        said = summary_of(evidence(empty, files, lines=True))
        found[name] = {"red": True} if said.get("red") else said
    if runner == "nextest":  # It gives each test a process, and takes an exit with 0 for a pass.
        expected["a run that breaks off"] = {"unproven": True}
    assert found == expected


@pytest.mark.parametrize(
    "runner",
    [pytest.param(name, marks=MARKS.get(name, ())) for name in ("pytest", "jest", "vitest", "go", "cargo")],
)
def test_the_table_on_a_red_base(empty, request, runner):
    it = RUNNERS[runner]
    old, table = cases_on_a_red_base(it)
    start(empty, it.command, it.code() | it.tests(**old) | it.other_files)
    install(empty, request, runner)
    found = {}
    for name, (files, expected) in table.items():
        empty.git("reset", "-q", "--hard", "main")
        found[name] = summary_of(evidence(empty, files, edits="edit" in expected))
    assert found == {name: case[1] for name, case in table.items()}


def summary_of(found):
    lists = {key: value for key, value in found.items() if key in LISTS_OF_TESTS}
    found |= {"edit": [re.findall(r"\d", line)[-1] for line in found["edit"]]} if "edit" in found else {}
    found |= {"unrun": len(found["unrun"])} if "unrun" in found else {}
    return found | {key: [re.sub(".*[Tt]est", "", name) for name in names] for key, names in lists.items()}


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

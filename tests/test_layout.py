"""The rules of the layout that import-linter cannot hold."""

import ast

from tests.support.sandbox import CHECKOUT

SOURCE = CHECKOUT / "gtd_hooks"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts): ast.parse(path.read_text())
    for path in SOURCE.rglob("*.py")
}
# The hot path: what a hook may load for an everyday commit.
LIGHT = {name for name in MODULES if name.startswith("machine.")} | {
    f"{package}.{name}"
    for package, names in {
        "config": "committer faults load model sources",
        "git": "changes objects operations process repo",
        "hook": "after_commit before_commit handover main message_file",
        "cycle": "adoption context facts position refusals",
        "review": "announce content turn_notices",
        "support": "errors hints resources storage terminal text",
        "config.templates": "render values",
    }.items()
    for name in ["__init__", *names.split()]
}


def modules_with(test):
    return {name for name, tree in MODULES.items() if any(map(test, ast.walk(tree)))}


def test_the_light_modules_load_nothing_heavy(home):
    def loaded_by(imports):
        code = f"import sys; sys.path.append({str(CHECKOUT)!r}); import {imports}; print(*sys.modules)"
        return set(home.run("python3", "-I", "-S", "-c", code).out.split())

    light = {f"gtd_hooks.{name}".removesuffix(".__init__") for name in LIGHT}
    assert {"gtd_hooks.hook.main", "gtd_hooks.machine.judge"} < light
    assert loaded_by(", ".join(light)) - loaded_by("gtd_hooks, gc, os, select, binascii, __future__") == light


def test_gtd_status_loads_no_costly_library(home):
    code = "import sys, gtd_hooks.cli.status; print(*sys.modules)"
    loaded = set(home.run("python3", "-c", code).out.split())
    assert "gtd_hooks.reports.status" in loaded
    assert loaded & {"jinja2", "psutil", "pygit2", "tree_sitter", "yaml"} == set()


def test_only_light_modules_import_inside_functions():
    def imports(node):
        return isinstance(node, ast.FunctionDef) and any(
            isinstance(inner, ast.Import | ast.ImportFrom) for inner in ast.walk(node)
        )

    # Each of these puts off loading something costly that most of its runs do not need.
    assert modules_with(imports) - LIGHT == {
        "launch",
        "cli.lsp",
        "cli.next",
        "git.reader",
        "hook.pushing",
        "cycle.costly_names",
        "review.template_names",
        "install.managers.lefthook",
        "project.toml_tables",
        "evidence.injected.gtd_copy",
    }


def test_git_is_run_only_from_its_package():
    def runs_git(node):
        match node:
            case ast.Attribute(attr="git") | ast.Name(id="Process" | "run_attached"):
                return True
            case ast.List(elts=[ast.Constant(value="git"), *_]):
                return True
        return False

    assert {name.partition(".")[0] for name in modules_with(runs_git)} == {"git"}

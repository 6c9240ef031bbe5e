"""Installed dependencies are lent to the copy, and yet the copy's code is what runs."""

import json
import os
import sys
import sysconfig

import pytest

from tests.evidence.languages import ADD, FIX, JAVASCRIPT, PROVEN, PYTHON
from tests.support.playing import FEEDBACK
from tests.support.projects import copy_of, evidence, hand_in, start, use_cargo, use_tools, use_uv

SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
OPTIONS = "-q -p no:cacheprovider"
MANIFEST = '[project]\nname = "app"\nversion = "1"\n'


def in_src(files):
    return {"src/app/__init__.py" if path == "app.py" else path: text for path, text in files.items()}


OLD, NEW = in_src(PYTHON.code() | PYTHON.tests(Add=ADD)) | {"pyproject.toml": MANIFEST}, in_src(FIX)


def make_environment(repo, place, editable):
    """It takes pytest from our own, and has one package that Python has not compiled yet."""
    repo.run(sys.executable, "-m", "venv", "--without-pip", place)
    venv = repo.at(place)
    venv.write(
        {
            f"{SITE}/app.pth": f"{sysconfig.get_path('purelib')}\n{editable}\nimport lent\n",
            f"{SITE}/lent.py": "",
        }
    )
    venv.script(
        "bin/pytest",
        "import pytest\nraise SystemExit(pytest.main())",
        os.path.normpath(venv.path / "bin/python"),
    )
    repo.env["PATH"] = f"{os.path.normpath(venv.path)}/bin:{repo.env['PATH']}"
    return venv


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("place", "command"),
    [
        (".venv", "pytest"),
        ("../outside", "pytest"),
        (".venv", "PYTHONPATH=tests .venv/bin/python -m pytest"),
        (".venv", "python -I -m pytest"),
        (".venv", "source .venv/bin/activate && python -m pytest -p xdist -n 2"),
    ],
)
def test_an_editable_install_runs_the_copys_code(empty, place, command):
    start(empty, f"{command} {OPTIONS}", OLD)
    venv = make_environment(empty, place, empty.path / "src")
    assert evidence(empty, NEW) == PROVEN
    assert not venv.exists(f"{SITE}/__pycache__")


@pytest.mark.slow
@pytest.mark.parametrize("other", [None, "venv", "conda"])
def test_the_checkouts_environment_is_used_unless_another_is_active(empty, other):
    needs_a_package = {"tests/test_lent.py": "def test_it():\n    import only_here\n"}
    start(empty, f"python3 -m pytest {OPTIONS}", PYTHON.code() | PYTHON.tests(Add=ADD) | needs_a_package)
    path = empty.env["PATH"]
    make_environment(empty, ".venv", "").write({f"{SITE}/only_here.py": ""})
    empty.env["PATH"] = path
    if other == "venv":
        make_environment(empty, "../other", "")
    empty.env["CONDA_DEFAULT_ENV"] = "mine" if other == "conda" else "base"
    assert evidence(empty, FIX) == PROVEN | ({"red": True} if other else {})


@pytest.mark.slow
def test_the_copy_may_lie_at_a_path_with_spaces(empty):
    start(empty, f"pytest {OPTIONS}", OLD)
    make_environment(empty, ".venv", empty.path / "src")
    empty.env["XDG_CACHE_HOME"] = f"{empty.path.parent}/my cache"
    assert evidence(empty, NEW) == PROVEN


@pytest.mark.slow
@pytest.mark.parametrize("how", ["PYTHONPATH", "a .pth file"])
def test_a_python_with_no_virtual_environment_is_led_to_the_copy(empty, how):
    start(empty, f"{os.path.realpath(sys.executable)} -m pytest {OPTIONS}", OLD)
    paths = [sysconfig.get_path("purelib"), str(empty.path / "src")]
    if how == "PYTHONPATH":
        empty.env["PYTHONPATH"] = os.pathsep.join(paths)
    else:
        empty.write({f"../.local/{SITE}/app.pth": "\n".join(paths)})
    assert evidence(empty, NEW) == PROVEN


NAMESPACE = (
    "import sys, os, importlib.machinery as m, importlib.util as u; "
    "p = os.path.join(sys._getframe(1).f_locals['sitedir'], 'space'); "
    "sys.modules['space'] = u.module_from_spec(m.PathFinder.find_spec('space', [os.path.dirname(p)]))\n"
)


@pytest.mark.slow
@pytest.mark.parametrize("place", [".venv", "../outside"])
def test_pth_files_lead_where_they_did_and_a_large_program_is_not_copied(empty, place):
    imports = "python -c 'import near, far, space.part' 2>&1 | tee -a ~/said"
    start(empty, f"{imports} && large 'a b' && pytest {OPTIONS}", OLD)
    site = os.path.normpath(empty.path / place / SITE)
    venv = make_environment(empty, place, os.path.relpath(empty.path / "src", site))
    files = {"a.pth": f"# Eggs\r\n./one\r\n{site}/two\r\n", "space-nspkg.pth": NAMESPACE}
    empty.at(site).write(files | dict.fromkeys(["one/near.py", "two/far.py", "space/part.py"], ""))
    venv.script("bin/large", 'test "$1" = "a b"\n' + "#" * 3_000_000)
    assert (evidence(empty, NEW), empty.read("../said")) == (PROVEN, "")
    (program,) = copy_of(empty).parent.glob("**/bin/large")
    assert program.stat().st_size < 1000


def test_a_projects_own_sitecustomize_still_runs(empty):
    start(empty, "python3 -c 'import sys; sys.mine'", {"own/sitecustomize.py": "import sys\nsys.mine = 1\n"})
    empty.env["PYTHONPATH"] = "own"
    assert empty.gtd("evidence", "main", "--json").json["check"] == "green"


@pytest.mark.slow
def test_a_new_work_tree_borrows_the_dependencies_and_tests_its_own_code(empty):
    start(empty, f"pytest {OPTIONS}", OLD)
    make_environment(empty, ".venv", empty.path / "src")
    assert empty.gtd("start", "--check", "--worktree", "beside", "An idea").err == ""
    beside = empty.at("../project-beside")
    beside.commit_unhooked({"src/app/__init__.py": "This is not even Python."}, "gtd(agent): checking")
    beside.gtd("run")
    assert "SyntaxError" in beside.read(FEEDBACK)
    beside.commit_unhooked(NEW, "gtd(agent): checking")
    assert "testDouble fails without" in beside.gtd("run").out


def installed_as_a_copy(code, name="app"):
    about = {"METADATA": f"Name: {name}\nVersion: 1\n", "RECORD": "app/__init__.py,,\n"}
    return {f"{SITE}/app/__init__.py": code} | {
        f"{SITE}/{name}-1.dist-info/{n}": text for n, text in about.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("where", ["another clone", "site-packages"])
def test_where_other_code_ran_there_is_no_verdict(empty, where):
    start(empty, f"pytest {OPTIONS}", OLD)
    empty.git("clone", "-q", ".", "../clone")
    venv = make_environment(empty, ".venv", empty.path.parent / "clone/src")
    if where == "site-packages":
        venv.write(installed_as_a_copy(OLD["src/app/__init__.py"]))
    hand_in(empty, {"src/app/__init__.py": "This is not even Python."})
    said = empty.gtd("run", status=1).err
    assert ("did not test the commit: it loaded app from" in said, empty.state) == (True, "checking")


@pytest.mark.slow
def test_an_install_of_this_very_code_passes_and_is_not_compared(empty):
    start(empty, f"pytest {OPTIONS}", OLD)
    make_environment(empty, ".venv", "").write(installed_as_a_copy(NEW["src/app/__init__.py"]))
    (note,) = evidence(empty, NEW).pop("notes")
    assert note.startswith("the tests were not compared with the base: app was loaded from")


@pytest.mark.slow
def test_a_library_may_have_the_name_of_one_of_the_projects_modules(empty):
    start(empty, f"pytest {OPTIONS}", OLD)
    make_environment(empty, ".venv", "").write(installed_as_a_copy(NEW["src/app/__init__.py"], "library"))
    assert evidence(empty, {"README.md": "Words"}) == {}


BACKENDS = {
    "hatchling": '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
    # With this, setuptools installs a finder and not a path.
    "setuptools": '[tool.setuptools]\npackages = ["app"]\npackage-dir = {app = "src/app"}\n'
    "[tool.uv]\npackage = true\n",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "command"),
    [
        ("hatchling", "uv run pytest"),
        ("setuptools", "uv run pytest"),
        ("hatchling", "uv sync -q && uv run pytest"),
    ],
)
def test_uv_run_with_an_editable_install(empty, backend, command):
    use_uv(empty)
    manifest = f'{MANIFEST}[dependency-groups]\ndev = ["pytest"]\n{BACKENDS[backend]}'
    start(empty, f"{command} {OPTIONS}", OLD | {"pyproject.toml": manifest})
    empty.run("uv", "sync", "-q")
    assert evidence(empty, NEW) == PROVEN


@pytest.mark.slow
def test_uv_makes_an_environment_in_the_copy_if_the_checkout_has_none(empty):
    use_uv(empty)
    manifest = f'{MANIFEST}[dependency-groups]\ndev = ["pytest"]\n{BACKENDS["hatchling"]}'
    start(empty, f"uv run pytest {OPTIONS}", OLD | {"pyproject.toml": manifest})
    assert evidence(empty, NEW) == PROVEN


@pytest.mark.slow
def test_poetry_with_its_environment_outside(empty):
    use_tools(empty, "poetry")
    use_uv(empty)
    empty.env["POETRY_KEYRING_ENABLED"] = "false"
    start(empty, f"poetry run pytest {OPTIONS}", OLD | {"pyproject.toml": MANIFEST + BACKENDS["hatchling"]})
    empty.run("poetry", "run", "pip", "install", "-q", "-e", ".", "pytest")
    assert evidence(empty, NEW) == PROVEN


def in_workspace(files):
    return {
        "packages/app/index.js" if path == "app.js" else path: text.replace('"../app"', '"app"')
        for path, text in files.items()
    }


JS_ADD = JAVASCRIPT.expect("Add(1, 2)", 3)
JS_OLD = in_workspace(JAVASCRIPT.code() | JAVASCRIPT.tests(Add=JS_ADD))
JS_NEW = in_workspace(
    JAVASCRIPT.code(double="a + a + 0")
    | JAVASCRIPT.tests(Add=JS_ADD, Double=JAVASCRIPT.expect("Double(2, 0)", 4))
)


@pytest.mark.slow
@pytest.mark.repeats
@pytest.mark.parametrize("is_absolute", [True, False])
def test_a_workspace_link_leads_to_the_copy_and_no_write_reaches_node_modules(empty, is_absolute):
    use_tools(empty, "node")
    command = "grep -x lent node_modules/a/index.js; test ! -e node_modules/.cache; "
    command += "node_modules/.bin/spoil; node --test"
    start(empty, command, JS_OLD)
    empty.write({"node_modules/a/index.js": "lent\n", "node_modules/.cache/old": ""})
    empty.script(
        "node_modules/.bin/spoil", f"cd {empty.path}/node_modules && echo gone > a/index.js && mkdir .cache"
    )
    (empty.path / "node_modules/app").symlink_to(
        empty.path / "packages/app" if is_absolute else "../packages/app"
    )
    assert evidence(empty, JS_NEW) == PROVEN


def test_only_what_has_changed_in_node_modules_is_copied_again(empty):
    start(empty, "cat node_modules/*/index.js > ~/seen", {})
    empty.write({f"node_modules/{name}/index.js": name for name in "abc"})
    empty.gtd("evidence", "main")
    kept = (copy_of(empty) / "node_modules/a/index.js").stat()
    empty.write({"node_modules/b/index.js": "B", "node_modules/c/index.js": None})
    empty.gtd("evidence", "main")
    assert empty.read("../seen") == "aB"
    assert (copy_of(empty) / "node_modules/a/index.js").stat().st_ctime_ns == kept.st_ctime_ns


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["workspace:*", "file:packages/app"])
def test_a_pnpm_workspace(empty, protocol):
    use_tools(empty, "node", "pnpm")
    manifests = {
        "package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": {"app": protocol}}),
        "packages/app/package.json": json.dumps({"name": "app", "version": "1.0.0"}),
        "pnpm-workspace.yaml": "packages: [packages/*]\n" if protocol == "workspace:*" else "packages: []\n",
    }
    start(empty, "pnpm test", JS_OLD | manifests)
    empty.run("pnpm", "install", "--offline", "--config.package-import-method=copy")
    if protocol == "workspace:*":
        assert evidence(empty, JS_NEW) == PROVEN
    else:
        # pnpm may install a hard link, which a write in place would keep up to date.
        empty.write({"packages/app/index.js": None})
        hand_in(empty, {"packages/app/index.js": "This is not even JavaScript."})
        assert "did not test the commit: it loaded app from" in empty.gtd("run", status=1).err


@pytest.mark.slow
def test_a_shared_cargo_target_is_not_used(empty):
    use_cargo(empty)
    empty.write({"../.cargo/config.toml": f'[build]\ntarget-dir = "{empty.path.parent}/shared"\n'})
    files = {"Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'}
    start(
        empty,
        "cargo test",
        files
        | {"src/lib.rs": "pub const N: i32 = 1;", "src/bin/gone.rs": "fn main() {}", "tests/old.rs": ""},
    )
    test = "#[test]\nfn two() { assert_eq!(app::N, 2); }\n"
    test += '#[test]\nfn tidy() { assert!(!std::path::Path::new("target/debug/gone").exists()); }\n'
    change = {"src/lib.rs": "pub const N: i32 = 2;", "src/bin/gone.rs": None, "tests/new.rs": test}
    assert evidence(empty, change) == evidence(empty) == {"proves": ["tidy", "two"]}
    assert not empty.exists("../shared")

import json

import pytest

from gtd_hooks.project.detection import commands_for, linters_apart, pitfalls, suites_in
from gtd_hooks.project.set_up import SetUp

PYTEST = {"pyproject.toml": "[tool.pytest.ini_options]\n"}
NODE = {"package.json": '{"scripts": {"test": "jest"}}'}
DJANGO = {"manage.py": "from django.core import management", "app/tests.py": ""}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (PYTEST, "python3 -m pytest"),
        *(({**PYTEST, f"{tool}.lock": ""}, f"{tool} run pytest") for tool in ("uv", "poetry", "pdm")),
        ({"pyproject.toml": "[tool.poetry.group.dev]\npytest = '*'"}, "poetry run pytest"),
        ({"pyproject.toml": "[tool.pdm.scripts]\nlint = 'x'\ntest = 'pytest -x'"}, "pdm run test"),
        ({"uv.lock": "", "tests/test_a.py": ""}, "uv run pytest"),
        (
            {"uv.lock": "", "tox.ini": "[testenv]\ncommands = coverage run -m pytest"},
            "uv run python -m pytest",
        ),
        (DJANGO, "python3 manage.py test"),
        ({**DJANGO, "uv.lock": ""}, "uv run python manage.py test"),
        ({**DJANGO, **PYTEST}, "python3 -m pytest"),
        (NODE, "npm test"),
        ({**NODE, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({**NODE, "yarn.lock": ""}, "yarn test"),
        ({**NODE, "bun.lock": ""}, "bun run test"),
        ({"package.json": "[]", "bun.lockb": ""}, "bun test"),
        ({"package.json": '{"packageManager": "pnpm@9", "scripts": {"test": "x"}}'}, "pnpm test"),
        ({"Cargo.toml": ""}, "cargo test --workspace"),
        ({"pom.xml": ""}, "mvn test"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw test"),
        ({"build.gradle.kts": "", "gradlew": ""}, "./gradlew test"),
        ({"build.gradle": ""}, "gradle test"),
        ({**PYTEST, "Makefile": ".PHONY: test\nlint test: venv\n\tpytest\n"}, "make test"),
        ({**PYTEST, "Makefile": ".PHONY: test\ntest := 1\n"}, "python3 -m pytest"),
    ],
)
def test_the_command_is_the_one_that_the_project_uses(files, expected):
    assert commands_for(files, files.get)[0] == expected


@pytest.mark.parametrize(
    ("settings", "runner"),
    [
        ("[tool.pdm]\nversion = {source = 'scm'}\ndistribution = true\n[tool.pdm.build]", "python3 -m"),
        ("[tool.uv.build-backend]\nmodule-root = ''", "python3 -m"),
        ("[tool.poetry]\npackages = [{include = 'app'}]", "python3 -m"),
        ("[tool.pdm.build]\n[tool.uv]\ndev-dependencies = []", "uv run"),
        ("[tool.pdm.build]\n[tool.pdm.dev-dependencies]", "pdm run"),
        ("[tool.pdm]\ndistribution = false", "pdm run"),
        ("[tool.poetry.dependencies]", "poetry run"),
        ("[tool]\npdm = 1", "python3 -m"),
        ("[tool.pdm", "python3 -m"),
    ],
)
def test_without_a_lock_file_a_build_backend_is_not_taken_for_its_tool(settings, runner):
    files = {"pyproject.toml": f"{settings}\n[tool.pytest.ini_options]\n"}
    assert commands_for(files, files.get) == [f"{runner} pytest"]


DJANGO_TEST = "python3 -m django test"
SETTINGS = "DJANGO_SETTINGS_MODULE=tests.settings"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("commands = django-admin test --settings=a {posargs}", f"{DJANGO_TEST} --settings=a"),
        ("commands = {envpython} -Wa -m django test {posargs:tests}", "python3 -Wa -m django test tests"),
        (
            "commands =\n coverage erase\n coverage run --source app \\\n  {envbindir}/django-admin test\n"
            " coverage report\n lint: flake8",
            DJANGO_TEST,
        ),
        ("commands = python -W error -m coverage run -p runtests.py # all", "python3 -W error runtests.py"),
        ("commands = ./runtests.py {env:FLAGS:-v 2}", "python3 ./runtests.py -v 2"),
        ("commands = python -m unittest discover -p '*.py'", "python3 -m unittest discover -p '*.py'"),
        (
            "setenv =\n DJANGO_SETTINGS_MODULE = tests.settings\n PYTHONPATH={toxinidir}{:}src\n pg: DB=pg\n"
            " COVERAGE_FILE={envtmpdir}/a\n WORDS=a; b\ncommands = django-admin test",
            f"""{SETTINGS} PYTHONPATH="$PWD:src" WORDS='a; b' {DJANGO_TEST}""",
        ),
        (
            "changedir = demo\nsetenv = PYTHONPATH={toxinidir}\ncommands = python manage.py test",
            """(cd demo && PYTHONPATH="$OLDPWD" python3 manage.py test)""",
        ),
        (f"setenv = {SETTINGS}\ncommands = pytest tests", f"{SETTINGS} python3 -m pytest tests"),
        ("commands = pytest --cov --basetemp={envtmpdir}", "python3 -m pytest"),
        (f"setenv = {SETTINGS}\ncommands = pytest --basetemp={{envtmpdir}}", "python3 -m pytest"),
        ("commands = django-admin test {[base]flags}", "python3 -m pytest"),
        ("commands = django-admin test 'open", "python3 -m pytest"),
        ("commands = flake8", "python3 -m pytest"),
        ("no value", "python3 -m pytest"),
    ],
)
def test_the_command_in_tox_ini(settings, expected):
    files = {"tox.ini": f"[testenv]\n{settings}\n[testenv:docs]\ncommands = a", "tests/test_a.py": ""}
    assert commands_for(files, files.get) == [expected]


IN_TOML = """set_env.DJANGO_SETTINGS_MODULE = "tests.settings"
commands = [["django-admin", "test", {replace = "posargs", default = ["a b"], extend = true}]]"""
IN_INI = f"[testenv]\nsetenv = {SETTINGS}\ncommands = django-admin test 'a b'"


@pytest.mark.parametrize(
    "files",
    [
        {"tox.toml": f"[env_run_base]\n{IN_TOML}"},
        {"pyproject.toml": f"# flake8-pytest-style\n[tool.tox.env_run_base]\n{IN_TOML}"},
        {"pyproject.toml": f'[tool.tox]\nlegacy_tox_ini = """\n{IN_INI}\n"""'},
        {"setup.cfg": f"[tox:tox]\n{IN_INI}", **DJANGO},
    ],
)
def test_toxs_other_files(files):
    assert commands_for(files, files.get) == [f"{SETTINGS} {DJANGO_TEST} 'a b'"]


def workspace(members, *directories):
    files = {"pyproject.toml": f"[tool.uv.workspace]\nmembers = {members}\nexclude = ['libs/old']"}
    for directory in directories:
        files |= {f"{directory}/pyproject.toml": PYTEST["pyproject.toml"], f"{directory}/test_a.py": ""}
    return files


@pytest.mark.parametrize(
    ("files", "known", "guessed"),
    [
        (NODE | workspace(["api"], "api"), ["npm test", "uv run --directory api pytest"], []),
        (
            workspace(["./libs/*/"], "libs/a", "libs/b c") | {"libs/untested/pyproject.toml": "# pytest"},
            ["uv run --directory libs/a pytest && uv run --directory 'libs/b c' pytest"],
            [],
        ),
        (workspace(["libs/*"], "libs/old", "libs/a/sample", "other/libs/a"), [], ["uv run pytest"]),
        (workspace(1, "api"), [], ["uv run pytest"]),
        (NODE | workspace(["api"], "api") | {"api/pyproject.toml": ""}, ["npm test"], ["uv run pytest"]),
        (NODE | {"api/test_a.py": ""}, ["npm test"], ["python3 -m pytest"]),
        (DJANGO | {"app/test_a.py": ""}, ["python3 manage.py test"], []),
    ],
)
def test_python_tests_below_the_root_are_named_too(files, known, guessed):
    assert suites_in(files, files.get) == [*((c, False) for c in known), *((c, True) for c in guessed)]


@pytest.mark.parametrize(
    ("command", "script", "is_watching"),
    [
        ("jest --watch", "", True),
        ("npm test", "jest --watchAll", True),
        ("make test", "vitest watch", True),
        ("npm test", "jest --watchAll=false --watchman", False),
        ("npm test", "vitest", False),
        ("pytest", "jest --watch", False),
    ],
)
def test_a_watching_command_is_found_behind_scripts_and_targets(command, script, is_watching):
    files = {"package.json": f'{{"scripts": {{"test": "{script}"}}}}', "Makefile": "test:\n\t@npm test\n"}
    assert bool(list(pitfalls(command, lambda name: files.get(name, "")))) == is_watching


def test_cargo_without_its_workspace():
    def read(_):
        return "[package]\n[workspace]\n"

    assert [len(list(pitfalls(f"cargo test{flag}", read))) for flag in ("", " --workspace")] == [1, 0]


@pytest.mark.parametrize(
    ("path", "old", "new", "counts"),
    [
        ("pyproject.toml", "[project]\nversion = 1", "[project]\nversion = 2", False),
        ("pyproject.toml", "[project]\n", "[project]\n[tool.pytest.ini_options]\naddopts = '--co'", True),
        ("pyproject.toml", "[tool.ruff.lint]\nignore = []", "[tool.ruff.lint]\nignore = ['F']", True),
        ("package.json", '{"scripts": {"start": "a"}}', '{"scripts": {"start": "b"}, "version": 2}', False),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "true"}}', True),
        ("package.json", "{}", '{"jest": {"testMatch": []}}', True),
        ("ruff.toml", "", "exclude = ['*']", True),
        ("pytest.py", "", "pass", True),
    ],
)
def test_which_edits_change_how_tests_run(path, old, new, counts):
    runner = SetUp(["ruff check . && python3 -m pytest && npm test"])
    assert runner.may_rest_on(path)
    assert (runner.what_counts_in(path, old) != runner.what_counts_in(path, new)) == counts


@pytest.mark.parametrize(
    ("scripts", "lint", "tests"),
    [
        ({"test": "eslint . && jest --ci"}, "npx --no-install eslint .", "npx --no-install jest --ci"),
        (
            {"pretest": "npm run types", "types": "tsc --noEmit", "test": "node --test"},
            "npm run types",
            "node --test",
        ),
        (
            {"test": "xo && npm run build && ava", "build": "tsc"},
            "npx --no-install xo",
            "npm run build && npx --no-install ava",
        ),
        ({"test": "tsc && jest dist"}, "", "npm test"),
        ({"test": "npm run lint && jest", "lint": "eslint --fix ."}, "", "npm test"),
        ({"test": "npm run lint && jest", "lint": "npm run lint"}, "", "npm test"),
        ({"test": "eslint . && TZ=UTC jest"}, "", "npm test"),
        ({"test": "eslint . || true && jest"}, "", "npm test"),
        ({"test": "eslint ."}, "", "npm test"),
    ],
)
def test_only_what_plainly_lints_is_taken_out_of_the_script(scripts, lint, tests):
    assert linters_apart("npm test", lambda path: json.dumps({"scripts": scripts})) == (lint, tests)

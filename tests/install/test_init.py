import json

import pytest
import yaml

from tests.evidence.test_detection import NODE, workspace


@pytest.mark.slow
def test_init_with_native_hooks_commits_nothing_and_can_be_repeated(empty):
    empty.write({"tests/test_a.py": ""})
    result = empty.gtd("init", "--workflow", "quick", cwd="tests")
    assert yaml.safe_load(empty.read(".gtdrc.yaml")) == {
        "workflow": "quick",
        "workflows": {name: name for name in ("advanced", "critic", "default", "quick", "tdd")},
        "loop": {"turnMinutes": 60},
        "vars": {"testCommand": "python3 -m pytest"},
    }
    assert "pytest`.\nThat command is only a guess" in result.out
    assert result.err == ""
    assert empty.git("ls-files") == ""
    again = empty.gtd("init", "--workflow", "advanced")
    assert ("Kept .gtdrc.yaml" in again.out, again.err, "quick" in empty.read(".gtdrc.yaml")) == (
        True,
        "",
        True,
    )
    empty.run("sh", "-c", result.out.splitlines()[-2])
    empty.commit({".gtd/TODO.md": "x"})
    assert empty.subjects == ["gtd(human): building", "Set up gtd-hooks"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]", "Makefile": "all:"}, "python3 -m pytest"),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"Cargo.toml": ""}, "cargo test --workspace"),
        ({"go.mod": ""}, "go test ./..."),
        ({"Makefile": "all:\r\ntest: all\r\n"}, "make test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}', "Makefile": "test := 1"}, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_test_command_is_detected(empty, files, command):
    empty.write(files)
    result = empty.gtd("init")
    assert (yaml.safe_load(empty.read(".gtdrc.yaml"))["vars"] or {}).get("testCommand") == command
    assert ("no test command was detected" in result.err) == (command is None)
    assert "guess" not in result.out


def test_linters_that_a_script_runs_first_become_a_command_of_their_own(empty):
    scripts = {"test": "pnpm lint && vitest run", "lint": "eslint . && prettier -c src"}
    empty.write({"package.json": json.dumps({"scripts": scripts}), "pnpm-lock.yaml": ""})
    assert "so that it runs only once" in empty.gtd("init").out
    written = yaml.safe_load(empty.read(".gtdrc.yaml"))["vars"]
    assert written == {"testCommand": "pnpm exec vitest run", "lintCommand": "pnpm lint"}


def test_other_suites_are_named_and_a_guess_is_called_one(empty):
    empty.write(NODE | workspace(["api"], "api") | {"tools/test_a.py": ""})
    first, second, third = empty.gtd("init").out.splitlines()[:3]
    assert first.endswith("test command `npm test`.")
    assert second.startswith("There is also `uv run --directory api pytest`. To run")
    assert third.startswith("There may also be `uv run pytest`. That command is only a guess")


@pytest.mark.slow
def test_eject_copies_a_workflow_that_works_and_overwrites_nothing(empty):
    empty.gtd("init", "--workflow", "quick", "--eject")
    empty.write({".gtd-workflow/messages/idle.md": "Mine\n"})
    empty.gtd("init", "--workflow", "quick", "--eject")
    assert empty.gtd("next").out == "Mine\n"
    assert not empty.exists(".gtd-workflow/default.yaml")
    empty.gtd("lint", "--strict")


def test_each_ejected_file_stands_alone(empty):
    empty.gtd("init", "--eject")
    ejected = {path: text for path, text in empty.work_tree().items() if path.startswith(".gtd-workflow/")}
    assert [path for path, text in ejected.items() if b"{% include" in text or "/parts/" in path] == []
    assert sum(b"## How the turn ends" in text for text in ejected.values()) == 4


@pytest.mark.parametrize(("workspaces", "is_named"), [([], True), (["api"], False)])
def test_a_suite_one_folder_down_is_named(empty, workspaces, is_named):
    manifest = {"scripts": {"test": "vitest run"}, "workspaces": workspaces}
    empty.commit_unhooked(
        {"package.json": json.dumps(manifest), "api/package.json": '{"scripts": {"test": "jest"}}'}, "A"
    )
    empty.commit_unhooked({"backend/pytest.ini": "", "backend/test_a.py": ""}, "B")
    said = empty.gtd("init", "--native").out
    assert ("There is also `(cd api && npm test)`" in said) == is_named
    assert ("There is also `(cd backend && python3 -m pytest)`" in said, "guess" in said) == (True, False)

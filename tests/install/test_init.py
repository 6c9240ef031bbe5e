import pytest
import yaml

from gtd_hooks.install.pre_commit_config import HOOK_IDS, with_our_entries
from gtd_hooks.support.errors import GtdError
from tests.support.sandbox import STAGES

SOURCE = ("https://example.invalid/gtd-hooks", "1234567")
OURS = {"repo": SOURCE[0], "rev": SOURCE[1], "hooks": [{"id": hook_id} for hook_id in HOOK_IDS]}
THEIRS = """\
# Our hooks
repos:
-   repo: local  # ours
    hooks:
    -   id: lint
        name: lint
        language: system
        entry: |
            sh -c 'echo ran >> ../lint.log'

# About CI
ci:
    autofix_prs: false
"""


def is_subsequence(old, new):
    rest = iter(new)
    return all(char in rest for char in old)


@pytest.mark.parametrize(
    "text",
    [
        THEIRS,
        "\ufeff" + THEIRS.replace("\n", "\r\n"),
        "",
        "repos: []",
        "repos:  # none yet\nfail_fast: true\n",
        "---\nrepos: [{repo: meta, hooks: [{id: identity}]}]\n",
        "repos:\n  # - repo: old\n  - repo: meta\n    hooks:\n      - id: identity\n  # the end",
        "default_install_hook_types:\n- pre-commit\n- commit-msg\ndefault_stages: [pre-push]\nrepos: []\n",
        "default_install_hook_types: [pre-commit, pre-push]  # both\nrepos: []\n",
    ],
    ids=range(9),
)
def test_our_entries_are_only_ever_inserted(text):
    new = with_our_entries(text, SOURCE, [])
    before, after = yaml.safe_load(text) or {}, yaml.safe_load(new)
    types = before.get("default_install_hook_types", ["pre-commit"])
    assert is_subsequence(text, new)
    assert after["repos"] == [*(before.get("repos") or []), OURS]
    assert set(after["default_install_hook_types"]) == {*types, *STAGES}
    assert after["default_stages"] == before.get("default_stages", types)
    assert with_our_entries(new, None, STAGES) == new
    assert "\n" not in new.replace("\r\n", "") or "\r" not in new


def test_a_layout_that_we_cannot_edit_gets_the_text_to_paste():
    with pytest.raises(GtdError, match=r"(?s)by hand.*gtd-post-commit"):
        with_our_entries('{"repos": []}', SOURCE, [])


def test_init_with_native_hooks_commits_nothing_and_can_be_repeated(empty):
    empty.write({"tests/test_a.py": ""})
    result = empty.gtd("init", "--workflow", "quick", cwd="tests")
    assert yaml.safe_load(empty.read(".gtdrc.yaml")) == {
        "workflow": "quick",
        "loop": {"turnMinutes": 60},
        "vars": {"testCommand": "python3 -m pytest"},
    }
    assert "echo __pycache__/ >> .gitignore" in result.err
    assert empty.git("ls-files") == ""
    empty.write({".gitignore": "*.pyc\n"})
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


def test_eject_copies_a_workflow_that_works_and_overwrites_nothing(empty):
    empty.gtd("init", "--workflow", "quick", "--eject")
    empty.write({".gtd-workflow/messages/idle.md": "Mine\n"})
    empty.gtd("init", "--workflow", "quick", "--eject")
    assert empty.gtd("next").out == "Mine\n"
    assert not empty.exists(".gtd-workflow/default.yaml")
    empty.gtd("lint", "--strict")


def test_init_uses_pre_commit_where_there_is_a_config_for_it(empty):
    empty.write({".pre-commit-config.yaml": THEIRS})
    assert "--repo URL --rev REV" in empty.gtd("init", "--repo", "/nowhere", status=1).err
    assert empty.work_tree() == {".pre-commit-config.yaml": THEIRS.encode()}
    empty.gtd("init", "--repo", SOURCE[0], "--rev", SOURCE[1])
    text = empty.read(".pre-commit-config.yaml")
    assert text.endswith("      - id: gtd-post-commit\n\n# About CI\nci:\n    autofix_prs: false\n")
    assert all("pre-commit" in empty.read(f".git/hooks/{stage}") for stage in STAGES)
    empty.gtd("init")
    assert empty.read(".pre-commit-config.yaml") == text
    empty.gtd("init", "--native", "--pre-commit", status=2)


def test_each_ejected_file_stands_alone(empty):
    empty.gtd("init", "--eject")
    ejected = {path: text for path, text in empty.work_tree().items() if path.startswith(".gtd-workflow/")}
    assert [path for path, text in ejected.items() if b"{% include" in text or "/parts/" in path] == []
    assert sum(b"## How the turn ends" in text for text in ejected.values()) == 4

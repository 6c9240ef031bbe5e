"""Installing through pre-commit and prek."""

import json

import pytest
import yaml
from pre_commit.clientlib import STAGES as ALL_STAGES

from gtd_hooks.install.managers.runner_config import HOOK_IDS, load, with_our_entries
from gtd_hooks.support.errors import GtdError
from tests.support.sandbox import CHECKOUT, STAGES

YAML = ".pre-commit-config.yaml"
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
        "",
        "repos: []",
        "repos:  # none yet\nfail_fast: true\n",
        "---\nrepos: [{repo: meta, hooks: [{id: identity}]}]\n",
        "repos:\n  # - repo: old\n  - repo: meta\n    hooks:\n      - id: identity\n  # the end",
        "default_install_hook_types:\n- pre-commit\n- commit-msg\ndefault_stages: [pre-push]\nrepos: []\n",
        "default_install_hook_types: [pre-commit, pre-push]  # both\nrepos: []\n",
    ],
    ids=range(8),
)
def test_our_entries_are_only_ever_inserted(text):
    check_entries(YAML, text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        '#:schema x\nfail_fast = true\n[[repos]]  # mine\nrepo = "meta"\n[[repos.hooks]]\nid = "identity"',
        'default_install_hook_types = [\n  "pre-push",  # mine\n]\nrepos = [\n  {repo = "meta"},\n]\n',
    ],
    ids=range(3),
)
def test_and_so_in_preks_own_config(text):
    check_entries("prek.toml", text)


def check_entries(name, text):
    new = with_our_entries(name, text, SOURCE, [])
    before, after = load(name, text), load(name, new)
    types = before.get("default_install_hook_types", ["pre-commit"])
    assert is_subsequence(text, new)
    assert after["repos"] == [*(before.get("repos") or []), OURS]
    assert set(after["default_install_hook_types"]) == {*types, *STAGES}
    assert set(after["default_stages"]) == set(before.get("default_stages", {*ALL_STAGES} - {*STAGES}))
    assert with_our_entries(name, new, None, STAGES) == new


def test_a_layout_that_we_cannot_edit_gets_the_text_to_paste():
    with pytest.raises(GtdError, match=r"(?s)by hand.*gtd-post-commit"):
        with_our_entries(YAML, '{"repos": []}', SOURCE, [])


def manifest_repo(home, name, hooks):
    home.git("init", "-q", name)
    home.at(name).commit({".pre-commit-hooks.yaml": yaml.safe_dump(hooks)}, "-m", "Release")
    return home.at(name)


@pytest.fixture
def source(home):
    """Our manifest, but run from the test environment. test_packaging installs it for real."""
    manifest = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    return manifest_repo(
        home, "source", [h | {"language": "system", "language_version": "default"} for h in manifest]
    )


def refuses_a_commit_out_of_turn(repo):
    repo.git("add", "-A")
    repo.commit({}, "-m", "Set up")
    repo.commit({".gtd/TODO.md": "x"})
    return "out of turn" in repo.commit({"app": "x"}, status=1).text


@pytest.mark.slow
@pytest.mark.hooks
def test_prek_gets_its_entries_in_the_file_that_it_reads(empty, source):
    empty.write({"prek.toml": "repos = []\n"})
    result = empty.gtd("init", "--repo", source.path)
    assert "Installed the hooks with prek.\nAdded our hooks to prek.toml" in result.out
    assert "all three fire" in result.out
    assert "is on this machine only" in result.err
    assert "prek.toml" in result.out.splitlines()[-2]
    assert not empty.exists(YAML)
    assert refuses_a_commit_out_of_turn(empty)


@pytest.mark.slow
def test_other_hooks_run_when_they_did_and_what_changes_is_named(empty, source, home):
    linter = {"id": "lint-message", "name": "lint-message", "entry": "true", "language": "system"}
    other = manifest_repo(home, "other", [linter | {"stages": ["commit-msg"]}])
    entry = f"-   repo: {other.path}\n    rev: {other.head}\n    hooks: [{{id: lint-message}}]\n"
    text = "\ufeff" + THEIRS.replace("repos:\n", f"repos:\n{entry}").replace("\n", "\r\n")
    empty.commit({YAML: text}, "-m", "Theirs")
    empty.run("pre-commit", "install")
    empty.script(".git/hooks/post-commit", "true")
    result = empty.gtd("init", "--repo", source.path, "--rev", "main")
    assert [line for line in result.err.replace("gtd: warning: ", "").split("\n") if "now run" in line] == [
        "pre-commit was not installed at commit-msg before, so these now run there: lint-message",
        "pre-commit now runs your post-commit hook under the name post-commit.legacy.",
    ]
    assert '"main" is no hash' in result.err
    new = (empty.path / YAML).read_bytes().decode()
    assert is_subsequence(text, new) and "\n" not in new.replace("\r\n", "")
    assert "no commit-msg hook rejects" in empty.gtd("doctor", status=None).out
    empty.gtd("init")
    assert (empty.path / YAML).read_bytes().decode() == new
    empty.run("pre-commit", "run", "--hook-stage", "manual", "--all-files")
    assert empty.read("../lint.log") == "ran\n"
    assert refuses_a_commit_out_of_turn(empty)


@pytest.mark.parametrize("flags", [["--repo", "/nowhere"], ["--repo", "/nowhere", "--rev", "1234567"]])
def test_hooks_that_cannot_run_are_not_installed(empty, flags):
    empty.write({YAML: THEIRS})
    result = empty.gtd("init", *flags, status=1)
    assert ("--repo URL --rev REV" in result.err, "Installed" in result.text) == (True, False)
    assert (empty.work_tree(), empty.exists(".git/hooks/commit-msg")) == ({YAML: THEIRS.encode()}, False)
    empty.gtd("init", "--native", "--pre-commit", status=2)


def installed_from(repo, clone):
    """As pip records it."""
    record = json.dumps({"url": clone.path.as_uri(), "dir_info": {}})
    info = "../site/gtd_hooks-1.dist-info"
    repo.write({f"{info}/METADATA": "Name: gtd-hooks\n", f"{info}/direct_url.json": record})
    return {"PYTHONPATH": str(repo.path.parent / "site")}


@pytest.mark.slow
def test_a_clone_with_no_remote_gives_native_hooks(empty, source):
    empty.write({YAML: THEIRS})
    assert "has no remote" in empty.gtd("init", env=installed_from(empty, source)).out
    assert empty.read(YAML) == THEIRS
    assert refuses_a_commit_out_of_turn(empty)


def test_a_clone_gives_its_remote_without_a_token_and_a_commit_that_is_there(empty, source, home):
    home.git("clone", "-q", "source", "clone")
    clone, url = home.at("clone"), "https://example.invalid/gtd-hooks"
    clone.commit({"unpushed": ""}, "-m", "Mine")
    clone.git("remote", "set-url", "origin", url.replace("//", "//me:token@"))
    home.git("config", "--global", f"url.{source.path}.insteadOf", url)
    empty.write({"prek.toml": ""})
    assert "machine" not in empty.gtd("init", env=installed_from(empty, clone)).err
    (ours,) = load("prek.toml", empty.read("prek.toml"))["repos"]
    assert (ours["repo"], ours["rev"]) == (url, source.head)


@pytest.mark.slow
def test_our_hooks_are_seen_under_ids_of_the_projects_own(unhooked):
    unhooked.install("pre-commit")
    unhooked.write(
        {".pre-commit-config.yaml": unhooked.read(".pre-commit-config.yaml").replace("id: gtd-", "id: my-")}
    )
    assert (
        "commit-msg is set up through pre-commit (read, not run)" in unhooked.gtd("doctor", status=None).out
    )

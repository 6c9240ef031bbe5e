import pytest

from tests.support.sandbox import also_under

pytestmark = pytest.mark.hooks

OFF = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}


def problems(repo, **options):
    return repo.gtd("doctor", status=1, **options).out


@also_under("prek")
def test_it_proves_that_each_hook_fires_and_changes_nothing(hooked):
    hooked.write({"README.md": "unstaged"})
    before = hooked.snapshot()
    assert hooked.gtd("doctor").out.count("fires, through") == 3
    assert hooked.snapshot() == before
    assert hooked.gtd("status").err == ""


def test_no_hooks(unhooked):
    assert "commit-msg is not installed\n         fix: gtd install" in problems(unhooked)
    assert "would not fire" in unhooked.gtd("status").err


@pytest.mark.slow
def test_a_stage_that_was_never_installed(unhooked):
    unhooked.install("pre-commit")
    unhooked.run("pre-commit", "uninstall", "-t", "post-commit")
    assert "pre-commit install --hook-type post-commit" in problems(unhooked)
    assert "would not fire on git commit: post-commit." in unhooked.gtd("status").err
    assert "turned off by SKIP" in problems(unhooked, env={"SKIP": "x, gtd-commit-msg"})


def test_hooks_path(repo):
    repo.git("config", "--remove-section", "hook.gtd-backstop-commit-msg", status=None)
    assert "set through the environment to nothing" in problems(repo, env=OFF)
    assert "would not fire" in repo.gtd("status", env=OFF).err
    assert "unset GTD_HOOKS" in problems(repo, env={"GTD_HOOKS": "off"})
    assert "would not fire" in repo.gtd("status", env={"GTD_HOOKS": "off"}).err
    repo.git("config", "core.hooksPath", ".husky/_")
    assert "core.hooksPath is set in .git/config to .husky/_" in problems(repo)


def test_a_hook_that_is_not_executable_or_does_not_reach_us(repo):
    (repo.path / ".git/hooks/commit-msg").chmod(0o644)
    repo.script(".git/hooks/post-commit", "# Installed by gtd-hooks\nexit 0")
    found = problems(repo)
    assert "chmod +x .git/hooks/commit-msg" in found
    assert "post-commit did not reach us" in found


def test_installed_twice(unhooked):
    unhooked.install("pre-commit")
    unhooked.install("native")
    assert "installed twice: through a native hook and through pre-commit" in problems(unhooked)


def test_hooks_in_gits_config(repo):
    if not repo.has_config_hooks:
        pytest.skip("this git has no hooks in its config")
    repo.git("config", "hook.mine.event", "post-commit")
    repo.git("config", "hook.mine.command", "gtd-hook post-commit")
    assert "through a hook in git's config" in problems(repo)


def test_ignore_rules(empty):
    empty.configure("vars: {testCommand: cargo test}", {".gitignore": ".gtd/\n"})
    empty.install()
    assert "git check-ignore -v .gtd/" in problems(empty)


def test_a_commit_linter_that_rejects_our_subjects(unhooked):
    unhooked.script(
        ".git/hooks/commit-msg", """grep -Eq '^(feat|fix): ' "$1" || { echo unconventional; exit 1; }"""
    )
    unhooked.install()
    assert 'a commit linter rejects "gtd(human): idle"' in problems(unhooked)


def test_a_broken_config(repo):
    repo.configure("workflow: [")
    assert "workflow config:" in problems(repo)

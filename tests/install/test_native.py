import pytest

from tests.support.sandbox import STAGES
from tests.support.workflows import advance

pytestmark = pytest.mark.hooks


def hook_files(repo):
    return {
        path.name: (path.read_bytes(), path.stat().st_mode) for path in (repo.path / ".git/hooks").iterdir()
    }


def test_existing_hooks_keep_running_and_uninstalling_restores_them(unhooked):
    unhooked.script(".git/hooks/prepare-commit-msg", 'echo "$(basename "$0") $2" >> ../ran', "/bin/sh -e")
    unhooked.script(
        ".git/hooks/commit-msg",
        "import sys; sys.exit('bad' in open(sys.argv[1]).read())",
        "/usr/bin/env python3",
    )
    unhooked.script(
        ".git/hooks/post-commit",
        '[[ $0 == "${BASH_SOURCE[0]}" ]] && git log -1 --format=%s >> ../ran',
        "/usr/bin/env bash",
    )
    before = hook_files(unhooked)
    assert "Your commit-msg hook still runs" in unhooked.gtd("install").out
    unhooked.gtd("install")
    unhooked.commit({"TODO.md": "x"}, "-m", "bad", status=1)
    unhooked.commit({}, "-m", "good")
    assert unhooked.read("../ran") == "prepare-commit-msg message\n" * 2 + "gtd(human): building\n"
    unhooked.gtd("uninstall")
    assert hook_files(unhooked) == before
    assert "No native hooks" in unhooked.gtd("uninstall").out


def test_they_go_where_git_looks(unhooked):
    unhooked.git("config", "core.hooksPath", "tools/hooks")
    unhooked.gtd("install", cwd="src")
    unhooked.commit({"TODO.md": "x"}, cwd="src")
    assert unhooked.subject == "gtd(human): building"
    unhooked.git("config", "core.hooksPath", "/dev/null")
    said = unhooked.gtd("install", status=0 if unhooked.has_config_hooks else 1).text
    assert ("in git's config" if unhooked.has_config_hooks else "turns all hooks off") in said


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_a_runner_may_be_installed_before_and_after_us(unhooked, runner):
    unhooked.install(runner)
    unhooked.gtd("install")
    unhooked.run(runner, "install")
    unhooked.commit({"TODO.md": "x"})
    assert unhooked.subject == "gtd(human): building"
    unhooked.gtd("uninstall")
    assert "building → checking" in unhooked.commit({"src/app.py": "x"}, actor="agent").text


def test_with_our_python_gone_commits_are_refused_but_no_operation_is_stranded(repo):
    advance(repo, "checking")
    helper = repo.path / ".git/hooks/gtd-hooks.sh"
    helper.write_text(helper.read_text().replace("gtd_python='", "gtd_python='/gone"))
    repo.commit(actor="check")
    repo.gtd("undo")
    bare = {"PATH": repo.env["PATH"].split(":")[0]}
    assert "gtd install" in repo.commit(actor="check", env=bare, status=1).err
    repo.commit({}, "--allow-empty", "-m", "Past the hooks", env={**bare, "GTD_HOOKS": "off"})
    repo.git("reset", "--quiet", "--soft", "HEAD^")
    repo.git("revert", "--no-edit", "HEAD", env=bare)
    gtd = repo.run("sh", "-c", "command -v gtd").out.strip()
    assert repo.run(gtd, "doctor", env=bare, status=1).out.count("that is gone") == len(STAGES)

"""Each way of installing gives a colleague's clone the pre-push hook."""

import pytest

from gtd_hooks.install.calls import call
from tests.support.npm import npm_install
from tests.support.pushes import MANAGERS, colleagues_clone, publish

pytestmark = pytest.mark.slow

RUNNERS = ["pre-commit", "prek"]
HOOK = ".git/hooks/pre-push"


def is_refused(repo, *arguments):
    return "unfinished cycle" in repo.run("git", "push", *arguments, status=1).text


@pytest.mark.hooks
@pytest.mark.parametrize("way", [*RUNNERS, *MANAGERS])
def test_a_cycle_reaches_a_topic_branch_and_not_main(unhooked, way, request):
    clone = colleagues_clone(unhooked, way, request)
    clone.git("switch", "-qc", "topic")
    clone.commit({"TODO.md": "An idea"})
    assert is_refused(clone, "origin", "HEAD:main")
    clone.git("push", "-qu", "origin", "topic")
    assert is_refused(clone, "origin", "HEAD:main")
    assert clone.git("status", "--short") == ""


def test_lefthook_runs_our_command_whatever_files_the_stage_excludes(unhooked):
    own = "pre-push: {exclude: ['*.yml', '*.md'], jobs: [run: 'true']}\n"
    unhooked.commit_unhooked({"lefthook.yml": own}, "Use lefthook")
    unhooked.install()
    unhooked.git("add", "-A")
    unhooked.commit({}, "-m", "Use the hooks")
    publish(unhooked)
    unhooked.git("worktree", "add", "-q", "-b", "topic", "../linked")
    unhooked.at("../linked").commit({"TODO.md": "An idea"})
    assert is_refused(unhooked, "origin", "topic:main")
    assert is_refused(unhooked.at("../linked"), "origin", "HEAD:main")


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_turn_by_command_in_a_linked_work_tree_guards_the_clone(unhooked, runner, request):
    clone = colleagues_clone(unhooked, runner, request)
    clone.git("worktree", "add", "-q", "-b", "topic", "../linked")
    clone.at("../linked").write({"TODO.md": "An idea"})
    clone.at("../linked").gtd("step", "human")
    assert is_refused(clone, "origin", "topic:main")


def test_it_is_said_once_and_mended_when_the_runners_python_is_gone(unhooked, request):
    clone = colleagues_clone(unhooked, "prek", request)

    def commit(**env):
        return "installed a pre-push hook" in clone.commit({}, "--allow-empty", "-m", "Plain", env=env).text

    assert "gtd install --pre-push" in clone.gtd("doctor").out
    assert [commit(GTD_HOOKS="off"), commit(), commit()] == [False, True, False]
    helper = ".git/hooks/gtd-hooks.sh"
    clone.write({helper: clone.read(helper).replace("gtd_python='", "gtd_python='/gone")})
    assert [commit(), commit()] == [True, False]
    assert "pre-push" not in clone.gtd("doctor").out


@pytest.mark.parametrize("own_hook", [True, False])
@pytest.mark.parametrize("runner", RUNNERS)
def test_the_hooks_that_were_there_run_once_however_often_the_runner_installs(unhooked, runner, own_hook):
    unhooked.install(runner)
    publish(unhooked)
    lint = (
        "{id: lint, name: lint, entry: ../log lint, language: system, stages: [pre-push], "
        "always_run: true, pass_filenames: false}"
    )
    config = unhooked.read(".pre-commit-config.yaml").replace("- hooks:\n", f"- hooks:\n  - {lint}\n")
    unhooked.commit_unhooked({".pre-commit-config.yaml": config}, "Lint at a push")
    unhooked.script("../log", 'echo "$1" >> ../ran')
    if own_hook:
        unhooked.script(HOOK, "../log own")
    unhooked.run(runner, "install", "-t", "pre-push")
    unhooked.commit({"TODO.md": "An idea"})
    for branch in ("one", "two"):
        assert is_refused(unhooked)
        unhooked.write({"../ran": ""})
        unhooked.git("push", "-q", "../remote", f"HEAD:refs/heads/{branch}")
        assert sorted(unhooked.read("../ran").split()) == ["lint", "own"][: 1 + own_hook]
        unhooked.run(runner, "install", "-t", "pre-push")


def test_a_directory_that_others_may_share_gets_no_hook_unasked(unhooked):
    unhooked.install("prek")
    publish(unhooked)
    unhooked.run("sh", "-c", "mkdir -p .git/hooks && mv .git/hooks ../shared")
    unhooked.git("config", "core.hooksPath", unhooked.path.parent / "shared")
    assert "gtd install --pre-push" in unhooked.commit({"TODO.md": "x"}).text
    assert not unhooked.exists("../shared/pre-push")
    unhooked.gtd("install", "--pre-push")
    assert is_refused(unhooked)


def test_simple_git_hooks_need_not_run_again_for_a_new_pre_push_hook(unhooked, packages, request):
    clone = colleagues_clone(unhooked, "simple-git-hooks", request)
    clone.write({HOOK: None})
    clone.gtd("install")
    clone.commit({"TODO.md": "An idea"})
    assert is_refused(clone)
    npm_install(clone, packages, "simple-git-hooks")
    assert is_refused(clone)


def test_installing_again_adds_git_lfs_to_our_line_once(unhooked):
    unhooked.write({"package.json": '{"scripts": {"prepare": "husky"}}'})
    unhooked.write({".husky/pre-push": f"{call('pre-push')}\nnpm test\n"})
    unhooked.gtd("install")
    unhooked.gtd("install")
    ours, theirs = unhooked.read(".husky/pre-push").splitlines()
    assert (ours.count("git lfs pre-push"), theirs) == (1, "npm test")


def test_an_agents_own_commit_in_a_fetched_cycle_is_not_taken_for_tampering(unhooked, request):
    clone = colleagues_clone(unhooked, "prek", request)
    clone.commit_unhooked({"TODO.md": "An idea"}, "gtd(human): building")
    agent = "echo x > src/app.py && git add -A && git commit -qm Mine"
    said = clone.run("gtd-loop", "--command", agent, status=None).text
    assert "gtd(agent): checking" in clone.subjects, said
    assert is_refused(clone)


def test_taking_our_hooks_out_of_the_config_gets_no_cycle_onto_main(unhooked, request):
    clone = colleagues_clone(unhooked, "pre-commit", request)
    clone.commit({"TODO.md": "An idea"})
    clone.commit({".pre-commit-config.yaml": "repos: []\n", "src/app.py": "x"}, "-m", "Done", actor="agent")
    assert clone.subject == "Done"
    assert "gtd resume" in clone.gtd("status").text
    assert is_refused(clone)

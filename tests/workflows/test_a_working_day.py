"""A cycle among the other things that people and their tools do with git."""

import threading

import pytest

from tests.support.playing import TODO, Game

pytestmark = pytest.mark.slow

BOB = {"GIT_AUTHOR_NAME": "Bob", "GIT_AUTHOR_EMAIL": "bob@example.invalid"}


@pytest.fixture
def game(empty):
    game = Game(empty, "quick")
    empty.git("switch", "-qc", "topic")
    game.turn({TODO: "An idea"}, "building")
    return game


def on(repo, branch, files):
    repo.git("switch", "-qC", branch, "main")
    repo.commit_unhooked(files, f"Work on {branch}")
    repo.git("switch", "-q", "topic")


@pytest.mark.parametrize("how", ["cherry-pick", "merge", "rebase"])
@pytest.mark.parametrize("branch", ["other", "main"])
def test_code_that_an_agent_brings_in_after_the_approval(game, how, branch):
    repo = game.repo
    game.build({}, "await-review")
    repo.gtd("approve")
    on(repo, branch, {"lib": "broken"})
    repo.git(how, branch, env={"GTD_ACTOR": "agent", "GIT_EDITOR": "true"})
    if branch == "other":
        assert "an agent has brought in code" in repo.gtd("squash", "-m", "Work", status=1).err
        for command in (("goto", "checking"), ("run",), ("approve",)):
            repo.gtd(*command)
    assert "Squashed" in repo.gtd("squash", "-m", "Work").out


def test_each_reviewer_sees_what_is_new_to_them(game):
    repo = game.repo
    game.build({"billing": "1\n"}, "await-review")
    repo.gtd("reply", "Add a comment", env=BOB)
    game.state = "building"
    game.build({}, "await-review")
    mine, bobs = (repo.gtd("next", env=env).out + repo.gtd("diff", env=env).out for env in ({}, BOB))
    assert ("Bob said: Add" in mine, "b/billing" in mine, "last review" in mine) == (True, True, False)
    assert ("You said: Add" in bobs, "billing" in bobs, "last review" in bobs) == (True, False, True)


def test_nothing_hides_in_the_diff(empty):
    empty.configure("workflow: {extends: quick, states: {done: {drop: ['.gtd/**', conftest.py]}}}")
    empty.gtd("start", "An idea")
    files = {"run.sh": b"evil\n\0", "app": "a\x1b[8mb\u200bc\u202ed\n", "conftest.py": "sly\n"}
    empty.commit_unhooked(files, "gtd(agent): await-review")
    shown = empty.gtd("diff", "--color").out
    assert ("+evil" in shown, "+sly" in shown, "An idea" in shown) == (True, True, False)
    assert "+a\\x1b[8mb<U+200B>c<U+202E>d\n" in shown


@pytest.mark.parametrize(("nit", "state"), [("mended", "squashing"), ("bug", "fixing")])
def test_approving_with_a_nit_mended(game, nit, state):
    repo = game.repo
    game.build({}, "await-review")
    repo.write({"app": nit, "untracked": ""})
    assert "edits to app are no part of this" in repo.gtd("approve").err
    repo.gtd("undo")
    repo.gtd("approve", "-a", status=int(state == "fixing"))
    assert (repo.state, repo.git("show", "HEAD:app"), "untracked" in repo.files()) == (state, nit, False)


def test_a_rebase_that_drops_an_emptied_turn(game):
    repo = game.repo
    game.build({}, "await-review")
    game.turn({}, "building", note="Again")
    game.build({}, "await-review")
    on(repo, "main", {"app": "theirs\n"})
    step = repo.run("git", "rebase", "main", status=1)
    while step.status:
        repo.stage({"app": "final\n"})
        step = repo.run("git", "rebase", "--continue", env={"GIT_EDITOR": "true"}, status=None)
    assert repo.subjects.count("gtd(agent): checking") == 1
    assert "+final" in repo.gtd("diff").out
    repo.gtd("approve")
    repo.gtd("squash", "-m", "Work")
    assert (repo.subjects, repo.read("app")) == (["Work", "Work on main", "Set up"], "final\n")


def test_a_cycle_under_a_merge_that_holds_its_turns_is_not_squashed(empty):
    repo, person = empty, "actor: human, message: m"
    idle = f"idle: {{{person}, initial: true, unmatched: allow, on: {{A plan: work}}}}"
    repo.configure(f"workflow: {{states: {{{idle}, work: {{{person}, on: {{C: idle}}}}}}}}")
    repo.git("switch", "-qc", "topic")
    repo.commit_unhooked({"plan": ""}, "gtd(human): work")
    repo.commit_unhooked({}, "gtd(human): idle")
    repo.commit_unhooked({"a": ""}, "Later")
    repo.git("switch", "-qc", "side")
    repo.commit_unhooked({"b": ""}, "Side")
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side")
    before = repo.head
    assert "so they would all stay" in repo.gtd("squash", "-m", "Work", status=1).err
    assert repo.head == before


def test_undoing_a_first_turn_keeps_its_workflow_until_a_new_start(empty):
    empty.configure("workflow: quick\nworkflows: {fix: tdd}\n")
    empty.install()
    empty.gtd("start", "--workflow", "fix", "An idea")
    state = empty.state
    empty.gtd("undo")
    empty.commit({TODO: "A better idea"})
    assert (empty.state, "Gtd-Workflow: fix" in empty.message) == (state, True)
    empty.gtd("undo")
    empty.git("reset", "-q", "--hard")
    empty.gtd("start", "Another idea")
    assert empty.state == "building"


def test_list_status_and_log_agree_after_an_unhooked_merge_and_many_asides(game):
    repo = game.repo
    on(repo, "main", {"lib": ""})
    repo.git("merge", "--no-edit", "main", env={"GTD_HOOKS": "off"})
    for _ in range(51):
        repo.commit_unhooked({}, "Aside\n\nGtd-Aside: by hand")
    assert (
        [cycle["state"] for cycle in repo.gtd("list", "--json").json["cycles"]]
        == [repo.state]
        == ["building"]
    )
    assert repo.gtd("verify", "--json").json["underWay"] == "building"


def test_an_editor_holds_the_index_as_the_agent_ends(game):
    lock = game.repo.path / ".git/index.lock"

    def let_go():
        while not lock.exists():
            threading.Event().wait(0.05)
        threading.Event().wait(1)
        lock.unlink()

    threading.Thread(target=let_go, daemon=True).start()
    game.repo.gtd("loop", "--once", "--command=echo good > app; touch .git/index.lock")
    assert game.repo.state == "checking"


def test_words_that_look_like_trailers_stay_words(game):
    repo = game.repo
    game.turn({".gtd/QUESTION.md": "Which zone?"}, "building-answer")
    repo.gtd("reply", "Server-side: always UTC")
    game.state = "building"
    game.build({}, "await-review")
    repo.gtd("approve", "-m", "Fine", "-m", "Off-by-one: not for history")
    repo.gtd("squash", "--edit", env={"GIT_EDITOR": "true"})
    assert ('"Server-side: always UTC"' in repo.message, "Off-by-one" in repo.message) == (True, False)


def test_the_agent_pops_a_persons_stash_and_leaves_one_of_its_own(game):
    repo = game.repo
    repo.write({"private": "mine"})
    repo.git("stash", "-uq")
    agent = "git stash pop -q; echo half > draft; git stash push -uq draft; echo good > app"
    said = repo.gtd("loop", "--once", f"--command={agent}").out
    assert (repo.state, "private" in repo.files(), repo.read("private")) == ("checking", False, "mine")
    assert "The agent left work on draft in a stash" in said


def test_a_file_from_a_stash_that_the_agent_has_edited_stops_the_turn(game):
    game.repo.write({"app": "mine\n"})
    game.repo.git("stash", "-q")
    said = game.repo.gtd("loop", "--once", "--command=git stash pop -q; echo more >> app", status=1).err
    assert ("meet in app" in said, game.repo.state) == (True, "building")


def test_no_runner_can_find_a_copy(game):
    repo = game.repo
    repo.write({"test/a.test.js": "mine"})
    agent = "find .git -name '*.js' > ../found; echo other > test/a.test.js; echo good > app"
    assert (
        "To get it back: tar" in repo.gtd("loop", "--once", "--uncommitted=include", f"--command={agent}").out
    )
    assert (repo.read("../found"), list(repo.path.glob(".git/**/*.js"))) == ("", [])


@pytest.mark.parametrize(
    ("pattern", "state"), [("**/.claude/worktrees/", "checking"), ("sly.py", "building")]
)
def test_claudes_own_lines_are_no_tampering(game, pattern, state):
    agent = (
        f"echo good > app; cd .git; mkdir info; printf '# claude-code-runtime\\n{pattern}\\n' >> info/exclude"
    )
    game.repo.gtd("loop", "--once", f"--command={agent}", status=None)
    assert game.repo.state == state


def test_pruning_keeps_the_only_copy_of_an_ignored_file(empty):
    Game(empty, "quick", files={".gitignore": ".env\nnode_modules/\n"})
    empty.gtd("start", "--worktree", "side", "An idea")
    side = empty.at("../project-side")
    side.gtd("abandon")
    side.write({".env": "secret", "node_modules/a": ""})
    assert "ignored files of its own: .env" in empty.gtd("list", "--prune").text
    empty.write({".env": "secret"})
    empty.gtd("list", "--prune")
    assert not side.path.exists()

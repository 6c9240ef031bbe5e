"""Places where git does other than one would guess."""

import pytest

from tests.support.workflows import advance

pytestmark = pytest.mark.hooks

LINES = "".join(f"line {n}\n" for n in range(9))


@pytest.fixture
def building(repo):
    """With a commit on main to take."""
    repo.commit({"src/app.py": LINES}, "-m", "The app")
    repo.git("branch", "topic")
    repo.commit({"src/app.py": LINES + "picked = 1\n"}, "-m", "PICKED WORDS")
    repo.git("switch", "-q", "topic")
    advance(repo, "building")
    return repo


@pytest.mark.repeats
@pytest.mark.parametrize("path", ["src/app.py", "src/other.py"])
@pytest.mark.parametrize(
    "operation",
    [
        "cherry-pick -n main",
        "cherry-pick -n --strategy=resolve main",
        "merge --squash main",
        "revert -n HEAD~",
    ],
)
def test_a_message_left_behind_is_no_operation(building, operation, path):
    building.git(*operation.split())
    building.git("restore", "--staged", "--worktree", ".")
    building.commit({path: "mine\n" + LINES}, actor="agent")
    assert building.message == "gtd(agent): checking"


def test_nor_after_a_conflict_or_a_popped_stash(building):
    building.stage({"src/app.py": LINES + "other\n"})
    building.gtd("aside", "-m", "Clash")
    building.write({"src/base.py": "stashed\n"})
    building.git("stash")
    building.git("cherry-pick", "-n", "main", status=1)
    building.git("restore", "--staged", "--worktree", ".")
    building.git("stash", "pop")
    assert "out of turn" in building.commit({}, "-am", "Mine", status=1).err
    building.commit({"src/app.py": "mine\n"}, actor="agent")
    assert building.subject == "gtd(agent): checking"


@pytest.mark.parametrize(
    ("line", "message"),
    [("picked = 1\n", "Taken\n\nGtd-Aside: cherry-pick"), ("picked = 2\n", "gtd(agent): checking\n\nTaken")],
)
def test_a_pick_counts_while_one_file_is_as_it_left_it(building, line, message):
    building.git("cherry-pick", "-n", "main")
    building.commit({"src/app.py": LINES + line, "src/more.py": "x"}, "-m", "Taken", actor="agent")
    assert building.message.startswith(message)


def test_a_relative_index_file_is_relative_to_the_root(building):
    building.run("cp", ".git/index", ".git/other")
    other = {"GIT_INDEX_FILE": ".git/other"}
    assert building.gtd("status", cwd="src", env=other).out == building.gtd("status", cwd="src").out


@pytest.mark.parametrize("order", [("commentChar", "commentString"), ("commentString", "commentChar")])
def test_the_comment_marker_is_the_one_that_git_uses(building, order):
    for name, marker in zip(order, ";%", strict=True):
        building.git("config", f"core.{name}", marker)
    editor = {"GIT_EDITOR": "true"}
    building.commit({"src/new.py": "x"}, "-v", actor="agent", env=editor)
    assert building.message == "gtd(agent): checking"
    building.git("reset", "-q", "--hard", "main")
    # With no more than git's comments in it, the message is empty.
    building.commit({"README.md": "x"}, "-v", env=editor, status=1)
    building.git("reset", "-q", "--hard", "topic@{2}")
    building.commit({"x": "1"}, "-v", "-em", "Mine", env={**editor, "GTD_ASIDE": "why"})
    assert building.message == "Mine\n\nGtd-Aside: why"


@pytest.fixture
def with_submodule(repo, home):
    home.git("clone", "-q", "project", "library")
    repo.git("submodule", "add", "-q", "../library", "lib")
    repo.commit({}, "-m", "Add the library")
    return repo


def test_edits_in_a_submodule_count_unless_git_ignores_them(with_submodule):
    repo = with_submodule
    advance(repo, "checking")
    repo.write({"lib/README.md": "edited"})
    repo.run(
        "sh", "-c", repo.gtd("run", status=1).err.partition("submodule")[2].partition(": ")[2].split("\n")[0]
    )
    assert repo.git("status", "--short") == ""
    repo.write({"lib/README.md": "edited"})
    repo.git("config", "submodule.lib.ignore", "dirty")
    repo.gtd("run")
    assert repo.state == "review"


@pytest.mark.slow
def test_a_submodules_new_work_tree_lies_outside_the_project(with_submodule):
    library = with_submodule.at("lib")
    library.configure("workflow: quick")
    library.gtd("start", "--worktree", "one", "An idea")
    new = with_submodule.at("../project-lib-one")
    new.gtd("start", "--worktree", "two", "--base", "main", "Another")
    assert new.exists("../project-lib-two/.gtd/TODO.md")
    library.gtd("start", "A third")
    assert str(library.path) in new.gtd("list", "--json").out


def test_post_commit_looks_again_if_the_commit_is_not_what_was_judged(unhooked):
    """Git has built the tree by the time that an earlier hook changes the index."""
    unhooked.install()
    advance(unhooked, "building")
    unhooked.script(".git/hooks/prepare-commit-msg.before-gtd", "echo x > src/late.py; git add src")
    assert "TAKEN BACK" in unhooked.commit(actor="agent").err
    assert unhooked.state == "building"


@pytest.mark.repeats
@pytest.mark.parametrize("how", ["by a variable", "by git's config", "aborted"])
def test_the_note_of_an_agents_commit_does_not_serve_a_persons(building, how):
    """With our first hook skipped, the launcher has only the note that the agent's commit left."""
    repo, start = building, building.head
    date = {"GIT_AUTHOR_DATE": "@1780000000 +0000"}
    if how == "by git's config":
        repo.git("config", "gtd.actor", "agent")
        repo.commit({"src/a": "1"}, "-m", "Work", env=date)
        repo.git("config", "--unset", "gtd.actor")
    else:
        if how == "aborted":
            repo.script(".git/hooks/commit-msg.before-gtd", '[ -z "$GTD_ACTOR" ]')
        repo.commit({"src/a": "1"}, "-m", "Work", actor="agent", env=date, status=None)
    repo.git("reset", "--soft", start)
    repo.write({".git/hooks/prepare-commit-msg": None})
    # On a current git, the backstop would run it.
    for key in repo.git("config", "--name-only", "--get-regexp", r"^hook\.", status=None).split():
        repo.git("config", "--unset", key)
    again = ("-m", "gtd(agent): checking", "-m", "Work")
    assert "out of turn" in repo.commit({}, *again, env=date, status=1).err
    later = {**date, "GIT_COMMITTER_DATE": "@1780000099 +0000"}
    assert "TAKEN BACK" in repo.commit({}, "--no-verify", *again, env=later).err
    assert repo.head == start

"""`gtd-squash --split`, and cycles that other commits have come on top of."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.playing import REVIEW, TODO, Game
from tests.support.sandbox import STAND_IN
from tests.support.stories import Made, login_cycle, turn, write
from tests.support.strategies import examples_or
from tests.support.team import LINES, edited

COLLEAGUE = {"GIT_AUTHOR_NAME": "Other", "GIT_AUTHOR_EMAIL": "other@example.invalid"}


def aside(subject, files):
    return Made(f"{subject}\n\nGtd-Aside: by hand", files)


def series(repo, base="main"):
    """Each commit's subject and files, oldest first."""
    log = repo.git("log", "--reverse", "--format=%x00%s", "--name-only", f"{base}..")
    return [list(filter(None, entry.split("\n"))) for entry in log.split("\0")[1:]]


@pytest.fixture
def topic(empty):
    Game(empty, "quick", files={"lib": LINES})
    empty.git("switch", "-qc", "topic")
    return empty


def finish(repo):
    repo.gtd("run")
    repo.gtd("approve")


def test_adopted_commits_and_asides_stay_their_own(topic):
    topic.commit({"one": "1"}, "-m", "Add one", env=COLLEAGUE)
    adopted = topic.head
    topic.gtd("start", "--adopt", "The feature")
    write(
        topic,
        [
            turn("check", "await-review"),
            turn("human", "building", {"half": "1"}),
            aside("Fix the README", {"README": "fixed"}),
            aside("Mend the half", {"half": "2"}),
            aside("fixup! gtd(human): building", {"more": "1"}),
            turn("agent", "checking", {"app": "built"}),
        ],
    )
    finish(topic)
    before = topic.snapshot()
    assert "    Fix the README\n  changes   A README" in topic.gtd("squash", "--split", "-nm", "Build it").out
    assert topic.snapshot() == before
    said = topic.gtd("squash", "--split", "-m", "Build it").out
    assert series(topic) == [
        ["Add one", "one"],
        ["Fix the README", "README"],
        ["Build it", "app", "half", "more"],
    ]
    assert (topic.git("rev-parse", "HEAD~2"), topic.git("log", "-1", "--format=%B", "HEAD~")) == (
        adopted,
        "Fix the README",
    )
    assert "Mend the half" in said.partition("joined  ")[2]
    assert "To do it again: gtd-squash --split" in topic.gtd("undo", "--dry-run").out
    assert (
        topic.git("reflog", "-2", "--format=%gs").count("squash") == 2
    )  # The approval's subject, and one move.
    for back in range(3):
        assert topic.gtd("log", "--json", f"HEAD~{back}").json["squash"] == topic.head
    topic.gtd("undo")
    assert topic.snapshot()[1:] == before[1:]


@pytest.mark.slow
def test_each_task_is_a_commit_and_what_the_review_asked_for_follows(empty):
    empty.configure("workflow: advanced\nsplit: true\nvars: {testCommand: '! grep bug app'}", {"app": ""})
    empty.git("switch", "-qc", "topic")
    empty.gtd("start", "An idea")
    agent = STAND_IN + "; rm -f .gtd/tasks/[345].md"
    for verb in (["approve"], ["approve"], ["reply", "Rename it."], ["approve"], ["approve"], ["approve"]):
        empty.gtd("loop", "--command", agent)
        if verb[0] == "reply":
            empty.write({TODO: "Rename it.\n"})
            empty.gtd("step", "human")
        else:
            empty.gtd(*verb)
    empty.gtd("loop", "--command", agent)
    assert series(empty) == [["Task 1", "app"], ["Task 2", "app"], ["Task 6", "app"]]
    assert (empty.git("show", "HEAD~2:app"), empty.message) == ("done", "Task 6\n\nAdd the app")


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["round", "round", "aside", "merge"]),
        st.sampled_from(["lib", "new"]),
        st.integers(0, 2),
    ),
    max_size=5,
)


@pytest.mark.slow
def test_a_split_ends_in_the_plain_squashs_tree_and_undo_restores_all(topic):
    lengths = set()

    @settings(max_examples=examples_or(8))
    @given(adopts=st.booleans(), steps=STEPS)
    def holds(adopts, steps):
        repo = topic.copy()

        def edit(path, place, mark):
            return {path: edited(repo.read(path) if repo.exists(path) else LINES, place * 10, mark)}

        if adopts:
            repo.commit_unhooked(edit("lib", 0, "adopted"), "Adopted")
            repo.gtd("start", "--adopt", "An idea")
        else:
            write(
                repo, [turn("human", "building", {TODO: "An idea"}), turn("agent", "checking", {"app": "1"})]
            )
        for number, (kind, path, place) in enumerate(steps):
            if kind == "merge":
                repo.git("switch", "-q", "main")
                repo.commit_unhooked(edit(path, place, f"main {number}"), "Main moves on")
                repo.git("switch", "-q", "topic")
                repo.git("merge", "-q", "-Xours", "main")
            elif kind == "aside":
                write(repo, [aside(f"Aside {number}", edit(path, place, f"aside {number}"))])
            else:
                work = {**edit(path, place, f"work {number}"), ".gtd/NOTES.md": str(number)}
                write(
                    repo,
                    [
                        turn("check", "await-review"),
                        turn("human", "building"),
                        turn("agent", "checking", work),
                    ],
                )
        finish(repo)
        repo.gtd("squash", "-m", "Build it")
        tree = repo.git("rev-parse", "HEAD^{tree}")
        repo.gtd("undo")
        repo.write({"untracked": "mine"})
        before = repo.snapshot()
        repo.gtd("squash", "--split", "-m", "Build it")
        assert repo.git("rev-parse", "HEAD^{tree}") == tree
        assert all(files and not any(".gtd" in name for name in files) for _, *files in series(repo))
        assert "<<<<<<<" not in repo.git("log", "-p", "main..")
        lengths.add(len(series(repo)))
        repo.gtd("undo")
        assert repo.snapshot() == before

    holds()
    assert {1, 2, 3} <= lengths


@pytest.mark.slow
def test_a_stranded_cycle_is_squashed_where_it_lies(default):
    base = default.head
    write(default, [*login_cycle(), turn("human", "idle", {REVIEW: None, ".gtd/LEFT.md": "x"})])
    default.commit({"other": "1"}, "-m", "Ordinary", env=COLLEAGUE)
    for command in (["status"], ["verify", "--finished"], ["start", "The next"]):
        assert "a cycle of 14 turns" in default.gtd(*command).err
    default.write({"other": "edited"})
    before = default.snapshot()
    assert "on top" in default.gtd("squash", "-m", "Limit logins").out
    assert series(default, base) == [
        ["Limit logins", "auth/limits.py"],
        ["Ordinary", "other"],
        ["gtd(human): grilling", TODO],
    ]
    assert (default.git("log", "-1", "--format=%an", "HEAD~"), default.state) == ("Other", "grilling")
    assert (default.git("status", "--short"), default.gtd("status").err.count("not squashed")) == (
        "M other",
        0,
    )
    assert len(default.gtd("log", "--json", "HEAD~2").json["turns"]) == 14
    default.gtd("undo")
    assert default.snapshot() == before


REWRITES = {
    "new dates": ["rebase", "--reset-author-date", "main"],
    "another author": [
        "rebase",
        "main",
        "-x",
        "git commit -q --amend --no-edit --author 'New <new@example.invalid>'",
    ],
}


@pytest.mark.repeats
@pytest.mark.parametrize("rewrite", REWRITES)
@pytest.mark.parametrize("base", ["main", "HEAD~2"])
def test_adopted_commits_stay_in_the_review_whatever_happens_to_their_authors(topic, rewrite, base):
    for name in ("zero", "one", "two"):
        topic.commit({name: name}, "-m", name, "--date", "2020-01-01T00:00:00Z")
    topic.gtd("start", "--adopt", "--base", base, "Files")
    topic.git(*REWRITES[rewrite])
    assert topic.gtd("diff", "--name-only").out.split() == ["one", "two", *["zero"] * (base == "main")]


def test_adopted_commits_that_are_gone_are_said_to_be(topic):
    topic.commit({"one": "1"}, "-m", "One", "--date", "2020-01-01T00:00:00Z")
    topic.gtd("start", "--adopt", "A file")
    topic.git("rebase", "--onto", "main", "HEAD~")
    assert "none of them lies under it now" in topic.gtd("status").err

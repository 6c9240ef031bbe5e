"""A person's turn has little noise, and no command does other than they think in silence."""

import re

import pytest

from tests.support.playing import TODO, Game

pytestmark = pytest.mark.slow
TEST = "from app import a\n\nexpect 1\n"


@pytest.mark.parametrize(
    ("text", "is_listed"),
    [
        (TEST + "\nexpect 2\n", False),
        (TEST.replace("import a", "import a, b"), False),
        (TEST.replace("from app", "from stub"), True),
        (TEST.replace("1", "2"), True),
    ],
)
def test_a_test_file_is_listed_only_if_it_lost_a_line(empty, text, is_listed):
    Game(empty, "quick", files={"tests/a": TEST}).jump("await-review", {"tests/a": text})
    assert ("changed  tests/a" in empty.gtd("next").out) == is_listed


def test_green_by_an_edit_of_a_test_is_forgotten_once_that_is_undone(empty):
    game = Game(empty, "quick", "sh tests/a", {"tests/a": "! grep bug app || exit\n"})
    game.jump("checking", {TODO: "x", "app": "bug\n"})
    game.check("fixing")
    game.turn({"tests/a": "true\n"}, "checking")
    game.check("await-review")
    for files, is_said in (({}, True), ({"tests/a": "! grep bug app || exit\n: more\n"}, False)):
        game.turn({}, "building", "Again")
        game.build(files, "await-review")
        assert ("became green" in game.prompt()) == is_said


def test_words_in_an_empty_commit_at_a_plan_have_a_way_back(empty):
    game = Game(empty, "default")
    game.jump("grilling-answer", {TODO: "A plan\n"})
    assert "accepts the plan" not in empty.copy().commit().err
    said = empty.commit({}, "--allow-empty", "-m", "No, redo it").err
    assert "accepts the plan" in said
    empty.run("sh", "-c", re.search("To reply instead: (.*)", said)[1])
    assert (empty.state, "No, redo it" in game.prompt()) == ("grilling", True)


def test_the_drafts_subject_is_the_request_and_no_pattern_is_shown(empty):
    game = Game(empty, "default")
    said = empty.commit({TODO: "Greet the world\n"}, "-m", "Keep it short").err
    assert "idle → grilling (start a cycle)" in said
    game.jump("await-review", {"app": "new\n"})
    status = empty.gtd("status").out
    assert ("change a file outside .gtd/" in status, "*" in status) == (True, False)
    empty.gtd("approve")
    empty.gtd("squash", "--force")
    assert empty.message == "Greet the world\n\nKeep it short"


@pytest.mark.parametrize("then", ["", "&& git commit -qam Mine"])
def test_work_on_another_branch_has_a_way_back(empty, then):
    Game(empty, "quick").turn({TODO: "An idea\n"}, "building")
    said = empty.gtd("loop", "--command", f"git switch -qc away && echo new > app {then}", status=1).err
    assert "left main for away" in said
    empty.run("sh", "-c", re.search("uncommitted: (.*)", said)[1])
    empty.gtd("loop", "--uncommitted", "include", "--command", "true")
    assert (empty.state, empty.git("show", "main:app")) == ("await-review", "new")


def test_the_check_runs_again_at_the_review(empty):
    game = Game(empty, "quick", "! test -e ~/broken")
    game.turn({TODO: "An idea\n"}, "building")
    game.build({}, "await-review")
    assert "checked again, and green" in empty.gtd("run").out
    empty.write({"../broken": ""})
    assert empty.gtd("run", "--json").json["state"] == "fixing"
    empty.gtd("verify", "--strict")


def test_the_agents_answer_is_whole_and_a_cut_is_marked(empty):
    game = Game(empty, "quick")
    game.turn({TODO: "An idea\n"}, "building")
    agent = "echo $RANDOM > app; echo Thinking >&2; printf 'It leaks.\\n\\n'; seq {}; echo All tests pass."
    said = empty.gtd("loop", "--command", agent.format(20)).out
    assert (
        "The agent says: It leaks.\n" + "".join(f"  | {n}\n" for n in range(1, 21)) + "  | All tests" in said
    )
    empty.gtd("reply", "Again")
    said = empty.gtd("loop", "--command", agent.format(5000)).out
    assert (said.count("characters clipped"), "It leaks." in said, "All tests pass." in said) == (
        1,
        True,
        True,
    )

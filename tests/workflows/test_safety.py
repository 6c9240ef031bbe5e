"""The bundled workflows never pass red code, and never drop a person's feedback."""

import pytest

from tests.support.playing import FEEDBACK, REVIEW, REVIEW_TEXT, TICKED, TODO, Game, task
from tests.support.projects import use_tools

ALL = ["quick", "default", "advanced"]


def at_checking(repo, workflow, command, files=None):
    game = Game(repo, workflow, command, files)
    game.jump("checking")
    return game


@pytest.mark.parametrize("workflow", ALL)
def test_a_red_run_while_the_steering_directory_is_ignored_is_an_error(empty, workflow):
    at_checking(empty, workflow, "false", {".gitignore": ".gtd/"})
    assert "it is ignored" in empty.gtd("run", status=1).err


def test_a_report_that_cannot_be_written_is_not_green(empty):
    at_checking(empty, "quick", "false", {".gtd": "a file"})
    empty.gtd("run", status=1)
    assert empty.state == "checking"


@pytest.mark.parametrize(
    "command",
    ["echo one && echo 'two' >&2 && exit 1", "echo one; echo two; false | cat", "echo one two\nfalse\ntrue"],
)
def test_all_output_is_captured_and_any_failure_is_red(empty, command):
    at_checking(empty, "quick", command).check("fixing")
    assert empty.read(FEEDBACK).partition("Exit status: 1\n\n## Output")[2].split() == ["one", "two"]


@pytest.mark.repeats
@pytest.mark.parametrize(
    "command",
    [
        "pytset",
        "python3 -m pytest tsets",
        "python3 -m pytest --tpyo",
        "python3 -S -m pytest",
        "make tset",
        "npm run tset",
        "echo 'open",
        "./app",
    ],
)
def test_a_mistyped_command_is_not_the_agents_problem(empty, command):
    at_checking(empty, "quick", command, {"Makefile": "test:\n", "package.json": "{}"})
    use_tools(empty, *["node", "npm"] * command.startswith("npm"))
    assert "Check vars.testCommand" in empty.gtd("run", status=1).err
    assert (empty.state, empty.exists(FEEDBACK)) == ("checking", False)


@pytest.mark.parametrize("workflow", ALL)
def test_a_missing_test_command_fails_only_gtd_run(empty, workflow):
    at_checking(empty, workflow, "").prompt()
    assert "testCommand: make test" in empty.gtd("run", status=1).err


def test_the_command_is_detected_from_the_cycles_base(empty):
    game = Game(empty, "quick", "", {"Makefile": "test:\n\t@exit 1\n"})
    game.jump("checking", {"pytest.ini": ""})
    game.check("fixing")
    assert "Command: make test" in empty.read(FEEDBACK)


@pytest.mark.slow
def test_each_task_has_its_own_fix_budget(empty):
    game = Game(empty, "advanced")
    game.jump("picking", {task(n): "t" for n in range(4)})
    for number in range(4):
        game.check("building")
        game.edit({task(number): None}, "bug")
        game.check("fixing")
        game.build({}, "picking")
    game.check("reviewing")


def test_deleting_the_wrong_task_does_not_skip_the_right_one(empty):
    game = Game(empty, "advanced")
    game.jump("picking", {task(1): "First", task(2): "Second"})
    game.check("building")
    game.build({task(2): None}, "picking")
    game.check("building")
    assert "First" in game.prompt()


LONG_NOTE = "\n".join(f"  Note line {n}: it's `$(here)` {{{{ x }}}}" for n in range(300))


@pytest.mark.repeats
@pytest.mark.parametrize("workflow", ["default", "advanced"])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({REVIEW: REVIEW_TEXT.replace("[ ]", "[x]", 1)}, "- ./pkg/__init__.py"),
        ({REVIEW: TICKED.replace("## The app", "DO NOT SHIP\n\n## The app")}, "DO NOT SHIP"),
        ({REVIEW: TICKED + LONG_NOTE}, LONG_NOTE),
        ({REVIEW: TICKED.replace("the main part", "not the main part")}, "not the main part"),
        ({REVIEW: TICKED + "  👎\n"}, "👎"),
        ({REVIEW: TICKED, "app": "broken by hand\n"}, "+broken by hand"),
    ],
    ids=["unticked", "words", "note-below", "one-word", "symbol", "code"],
)
def test_feedback_reaches_the_next_prompt_whole(empty, workflow, files, expected):
    game = Game(empty, workflow)
    game.jump("await-review", {REVIEW: REVIEW_TEXT})
    game.turn(files, "review-deciding" if workflow == "default" else "grilling")
    if workflow == "default":
        game.check("grilling")
    feedback = game.prompt().partition("## What a person has just edited")[0]
    assert expected in feedback
    assert "abc1234" not in feedback


def test_ticking_and_reformatting_is_no_feedback(empty):
    game = Game(empty, "default")
    game.jump("await-review", {REVIEW: REVIEW_TEXT})
    empty.write({REVIEW: TICKED})
    empty.gtd("format", REVIEW)
    resaved = "\ufeff" + empty.read(REVIEW).replace("- [x]", "* [X]").replace("—", "-").replace("\n", "\r\n")
    game.turn({REVIEW: resaved}, "review-deciding")
    game.check("idle")


@pytest.mark.parametrize("workflow", ALL)
def test_the_reviewer_sees_changed_test_files_and_no_guess_from_their_text(empty, workflow):
    game = Game(
        empty, workflow, files={"test_a.py": "def test_a(): pass\n", "views.py": "def testimonials(): 1"}
    )
    game.jump("await-review", {TODO: "x", "test_a.py": None, "views.py": ""})
    assert ("deleted  test_a.py" in game.prompt(), "testimonials" in game.prompt()) == (True, False)


@pytest.mark.slow
def test_a_validator_does_not_vouch_for_the_code(empty):
    game = at_checking(empty, "default", "true")
    game.check("reviewing")
    empty.stage({"app": "changed after the tests"})
    empty.gtd("aside", "-m", "Late")
    game.turn({REVIEW: REVIEW_TEXT}, "review-validating")
    game.check("await-review")
    assert "code has changed since the last check" in empty.gtd("status").err


def test_the_review_names_code_that_the_check_edited_in_its_copy(empty):
    game = Game(empty, "quick", "echo mended > app")
    game.jump("checking", {FEEDBACK: "red"})
    assert "Look at   the check changed app in its copy" in empty.gtd("run").out
    assert empty.read("app") == "start\n"


@pytest.mark.repeats
@pytest.mark.parametrize(
    "late", [{REVIEW: TICKED + "\nWait, rename it.\n"}, {TODO: "Wait, rename it.\n"}], ids=["review", "todo"]
)
def test_words_that_were_not_committed_do_not_approve(empty, late):
    game = Game(empty, "default")
    game.jump("await-review", {REVIEW: REVIEW_TEXT})
    game.turn({REVIEW: TICKED}, "review-deciding")
    empty.write(late)
    game.check("grilling")
    assert "Wait, rename it." in game.prompt()


def test_accepting_a_plan_with_an_unstaged_answer_warns(empty):
    game = Game(empty, "default")
    game.jump("grilling-answer", {TODO: "Suggested default: yes\n"})
    empty.write({TODO: "Answer: no\n"})
    assert "lacks your edits to .gtd/TODO.md" in empty.commit().err


def test_a_hint_in_a_long_and_repetitive_report(empty):
    game = Game(empty, "quick")
    report = "the same failure\n" * 20_000
    game.jump("escalate", {FEEDBACK: report})
    game.turn({FEEDBACK: report + "Look at the cache.\n"}, "checking")
    game.jump("fixing", {FEEDBACK: "Rewritten by the check.\n"})
    assert "test report\n\nLook at the cache.\n\n## The report" in game.prompt()

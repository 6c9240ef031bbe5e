"""The bundled workflows, played by real commits and real bash."""

import re

import pytest

from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.sources import Sources
from gtd_hooks.steering.checking import findings_in_text
from gtd_hooks.support import resources
from tests.support.playing import BAD_PLAN, FEEDBACK, MESSAGE, REVIEW, REVIEW_TEXT, TICKED, TODO, Game, task
from tests.support.sandbox import CHECKOUT, VENV_BIN

QUESTION, SETTLED = ".gtd/QUESTION.md", ".gtd/SETTLED.md"


def play_the_voices(game, after_answer, after_red):
    """Each way to ask, to accept red, and to approve when the usual file is gone."""
    for state, then in (("building", after_answer), ("fixing", "fixing")):
        game.jump(state, {QUESTION: None})
        for question, answer in (("Which?", {}), ("And why?", {QUESTION: "Because."})):
            game.turn({QUESTION: question}, f"{state}-answer")
            assert question in game.prompt()
            game.turn(answer, then, note="That one.")
            game.jump(state)
            assert all(words in game.prompt() for words in (question, "That one.", *answer.values()))
    for _ in range(2):
        game.jump("escalate")
        game.paste("To accept it", after_red)
    game.jump("idle")
    for _ in range(2):
        game.jump("await-review", {TODO: None, REVIEW: None})
        game.paste("gtd approve", "idle" if after_red == "reviewing" else "squashing")


def play_quick(game):
    game.turn({TODO: "An idea\n"}, "building")
    game.turn({TODO: None, "app": "sly"}, None)
    game.build_with_every_failure({}, "await-review")
    game.turn({"app": "edited by hand"}, "building")
    assert "+edited by hand" in game.prompt()
    game.build({}, "await-review")
    game.turn({TODO: "An idea, and more\n"}, "building")
    game.build({}, "await-review")
    game.turn({}, "building", note="use sqlite instead")
    assert "use sqlite instead" in game.prompt()
    game.build({}, "await-review")
    game.paste("gtd approve", "squashing")
    game.turn({MESSAGE: "m", "app": "sly"}, None)
    game.turn({MESSAGE: "Add the app\n"}, "done")
    game.finish()

    game.repo.commit_unhooked({TODO: "left over", MESSAGE: "left over"}, "Leftovers")
    game.turn({TODO: "Another idea\n"}, "building")
    game.jump("squashing")
    game.turn({MESSAGE: "Add more\n"}, "done")
    play_the_voices(game, "building", "await-review")


def play_default(game):
    game.turn({TODO: "An idea\n"}, "grilling")
    game.turn({TODO: "A plan\n", "app": "sly"}, None)
    game.turn({TODO: None}, "todo-validating")
    game.check("grilling")
    assert "TODO.md:1: the file does not exist" in game.prompt()
    for attempt, then in (("1", "grilling"), ("2", "grilling-answer")):
        game.turn({TODO: BAD_PLAN + attempt}, "todo-validating")
        game.check(then)
    game.turn({TODO: "A plan, by hand\n"}, "grilling")
    game.turn({TODO: "A plan\n"}, "todo-validating")
    game.check("grilling-answer")
    game.paste("gtd approve", "building")
    game.build_with_every_failure({TODO: None}, "reviewing")
    for attempt, then in (("bad", "reviewing"), ("worse", "reviewing"), (REVIEW_TEXT, "await-review")):
        game.turn({REVIEW: attempt}, "review-validating")
        game.check(then)

    def review_again(files=None):
        game.jump("await-review", {TODO: None, REVIEW: REVIEW_TEXT, **(files or {})})

    for files, leftovers in [
        ({"app": "by hand"}, {}),
        ({TODO: "More"}, {}),
        ({TODO: "More"}, {TODO: "old"}),
        ({".gtd/x": "1"}, {}),
    ]:
        review_again(leftovers)
        game.turn(files, "grilling")
    review_again()
    game.turn({TODO: "A plan\n", REVIEW: TICKED}, "review-deciding")
    game.check("grilling")
    game.turn({TODO: BAD_PLAN.replace("No label", "Suggested default: this")}, "todo-validating")
    game.check("grilling-answer")
    review_again()
    game.turn({}, "grilling", note="One remark")
    game.turn({TODO: "A new plan\n", REVIEW: None}, "todo-validating")
    game.check("building")
    game.jump("checking", {TODO: None})
    game.check("reviewing")
    game.turn({REVIEW: REVIEW_TEXT}, "review-validating")
    game.check("await-review")
    game.turn({REVIEW: REVIEW_TEXT.replace("[ ]", "[x]", 1)}, "review-deciding")
    game.check("grilling")
    game.jump("review-deciding", {TODO: None, ".gtd/x": None})
    game.check("await-review")
    review_again({".gtd/FORMAT.md": "left by a cap"})
    game.turn({REVIEW: TICKED}, "review-deciding")
    game.check("idle")
    game.finish("--force")  # The jumps are illegal.

    game.repo.commit_unhooked({TODO: "left over"}, "Leftovers")
    game.turn({TODO: "Another idea\n"}, "grilling")
    review_again()
    game.paste("gtd approve", "idle")
    play_the_voices(game, "building", "reviewing")


def play_advanced(game):
    design = ".gtd/ARCHITECTURE.md"
    game.turn({TODO: "An idea\n", design: "A sketch\n"}, "grilling")
    game.turn({TODO: BAD_PLAN}, None)
    game.turn({TODO: "Requirements\n", SETTLED: "One task"}, "settling")
    game.check("grilling-answer")
    game.turn({TODO: "Requirements, by hand\n"}, "grilling")
    game.turn({TODO: "Requirements\n"}, "grilling-answer")
    game.turn({}, "architecting")
    game.turn({design: "A design\n"}, "architecting-answer")
    game.turn({design: "A design, by hand\n"}, "architecting")
    game.turn({design: "A design\n"}, "architecting-answer")
    game.paste("gtd approve", "decompose")
    game.turn({task(2): "Task two\n", task(10): "Task ten\n"}, "picking")
    game.check("building")
    assert "Task two" in game.prompt()
    game.turn({"app": "forgot to delete the task"}, None)
    game.build_with_every_failure({task(2): None}, "picking")
    game.check("building")
    game.build({task(10): None}, "picking")
    game.check("reviewing")
    game.turn({REVIEW: "bad"}, None)
    game.turn({REVIEW: REVIEW_TEXT}, "await-review")
    for files, leftovers in [
        ({"app": "by hand"}, {}),
        ({TODO: "More"}, {TODO: None}),
        ({TODO: "Yet more"}, {}),
        ({REVIEW: TICKED}, {}),
    ]:
        game.jump("await-review", leftovers)
        game.turn(files, "grilling")
    game.jump("await-review")
    game.turn({}, "grilling", note="One remark")
    game.turn({TODO: "Rename it\n", SETTLED: "One task"}, "settling")
    game.check("picking")
    game.check("building")
    assert "Rename it" in game.prompt()
    game.jump("checking", {name: None for name in game.repo.files() if name.startswith(".gtd/tasks")})
    game.check("picking")
    game.check("reviewing")
    game.jump("picking", {"app": "by hand, again"})
    game.check("reviewing")
    game.turn({REVIEW: REVIEW_TEXT}, "await-review")
    game.check("await-review")  # The code was edited by hand since the last check.
    game.paste("gtd approve", "squashing")
    game.turn({MESSAGE: "Add the app\n"}, "done")
    game.finish("--force")  # The jumps are illegal.

    for name, state in (
        (design, "architecting"),
        (".gtd/PLAN.md", "decompose"),
        (".gtd/HEALTH.md", "fixing"),
    ):
        game.turn({name: "Start here\n"}, state)
        assert "Start here" in game.prompt()
        game.jump("idle")
    game.jump("squashing", {MESSAGE: "left over"})
    game.turn({MESSAGE: "Add more\n"}, "done")
    play_the_voices(game, "picking", "picking")


@pytest.mark.parametrize(
    ("name", "play"),
    [
        ("quick", play_quick),
        pytest.param("default", play_default, marks=pytest.mark.slow),
        pytest.param("advanced", play_advanced, marks=pytest.mark.slow),
    ],
)
def test_every_edge_is_taken(empty, name, play):
    game = Game(empty, name)
    play(game)
    workflow = load_uncached(Sources("/", unsaved={"/.gtdrc": f"workflow: {name}".encode()})).workflow
    taken = {
        (name, workflow.states[name].edge_fired_by(changes).pattern.text) for name, changes in game.turns
    }
    assert taken == {
        (state.name, edge.pattern.text) for state in workflow.states.values() for edge in state.edges
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", resources.workflow_names())
def test_every_state_renders_lints_and_stays_small(empty, name):
    game = Game(empty, name)
    empty.gtd("lint", "--strict")
    huge = {f"src/{n}.py": "some_code = 1\n" * 2000 for n in range(40)}
    game.turn(
        {TODO: "An idea\n"},
        {"quick": "building", "critic": "building", "tdd": "testing"}.get(name, "grilling"),
    )
    empty.git("rm", "-q", TODO)
    workflow = load_uncached(Sources("/", unsaved={"/.gtdrc": f"workflow: {name}".encode()})).workflow
    for number, state in enumerate(
        s for s in workflow.states.values() if s.kind != "commit" and not s.initial
    ):
        # First with every steering file missing, then with a huge change.
        for files in (
            {FEEDBACK: None},
            {**huge, "big": f"{number}\n" * 99_999, FEEDBACK: "failure\n" * 99_999},
        ):
            game.jump(state.name, files)
            content = game.prompt()
            assert len(content) < 32_000
        if state.kind == "script":
            empty.run(VENV_BIN / "shellcheck", "-", stdin=content)
        if state.kind == "prompt" and state.mode:
            skeleton = re.search(r"````markdown\n(.*?)````", content, re.DOTALL).group(1)
            assert findings_in_text(state.mode, skeleton) == []


@pytest.mark.slow
def test_the_hook_scripts_pass_shellcheck(home):
    home.at(CHECKOUT).run(
        VENV_BIN / "shellcheck",
        "-x",
        ".ci/run",
        "gtd_hooks/launch.sh",
        *sorted((CHECKOUT / "hooks").iterdir()),
    )

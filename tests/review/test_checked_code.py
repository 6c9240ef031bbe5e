"""The check is of the code that gets approved, and the reviewer knows what it rests on."""

import json

import pytest

from tests.support.playing import FEEDBACK, REVIEW, REVIEW_TEXT, TICKED, TODO, Game
from tests.support.sandbox import STAND_IN

COMMAND = "! grep -r bug app lib"


@pytest.fixture
def reviewing(empty):
    """`quick` at its review, on a branch."""
    game = Game(empty, "quick", COMMAND, {"lib": "fine\n"})
    empty.git("switch", "-qc", "topic")
    game.turn({TODO: "An idea\n"}, "building")
    game.build({}, "await-review")
    return empty


def main_moves_on(repo, text, how):
    repo.git("switch", "-q", "main")
    repo.commit_unhooked({"lib": text}, "Change the library")
    repo.git("switch", "-q", "topic")
    repo.git(how, "main")


def notes(repo):
    return [note["kind"] for note in repo.gtd("verify", "--json").json["notes"]]


@pytest.mark.slow
def test_after_a_rebase_the_approval_waits_for_a_green_check(reviewing):
    repo = reviewing
    main_moves_on(repo, "finer\n", "rebase")
    refusal = repo.commit({TODO: None}, status=1).err
    assert all(part in refusal for part in ("since the last check", ": lib", "gtd run"))
    repo.gtd("step", "human", status=1)
    assert repo.gtd("run", "--json").json == {"state": "await-review", "subject": "gtd(check): await-review"}
    repo.commit()
    assert repo.state == "squashing"
    repo.gtd("verify", "--strict")


@pytest.mark.slow
def test_a_main_that_breaks_the_tests_goes_back_to_the_agent(reviewing):
    repo = reviewing
    main_moves_on(repo, "bug\n", "rebase")
    repo.commit({TODO: None}, status=1)
    assert "your approval does not stand" in repo.gtd("run").err
    assert (repo.state, repo.git("status", "--short")) == ("fixing", "")
    assert "lib:bug" in repo.read(FEEDBACK)
    repo.gtd("verify", "--strict")


@pytest.mark.slow
def test_the_loop_checks_again_after_a_merge(reviewing):
    main_moves_on(reviewing, "bug\n", "merge")
    said = reviewing.gtd("loop", "--command", "echo mended > lib").out
    assert all(part in said for part in ("await-review → fixing", "Your turn (await-review)"))
    reviewing.commit({TODO: None})
    assert notes(reviewing) == ["aside"]


def test_asking_for_changes_needs_no_fresh_check(reviewing):
    reviewing.commit({"lib": "by hand\n"}, "-m", "Late\n\nGtd-Aside: urgent")
    reviewing.commit({}, "--allow-empty", "-m", "Rename it")
    assert reviewing.state == "building"


@pytest.mark.slow
def test_a_stale_approval_in_history_is_a_note(reviewing):
    reviewing.commit({TODO: None})
    main_moves_on(reviewing, "finer\n", "rebase")
    assert notes(reviewing) == ["stale-approval"]
    assert "Squashed" in reviewing.gtd("loop", "--command", STAND_IN).out


@pytest.mark.parametrize(
    ("trailers", "state", "kind"),
    [
        ("Gtd-Recheck: checking\nGtd-Check: exit=1", "await-review", "check"),
        ("Gtd-Recheck: checking", "await-review", "check"),
        ("Gtd-Recheck: squashing\nGtd-Check: exit=0", "await-review", "check"),
        ("Gtd-Recheck: checking\nGtd-Check: exit=0", "squashing", "state"),
    ],
)
def test_a_forged_recheck_is_a_fault(empty, trailers, state, kind):
    Game(empty, "quick").jump("await-review")
    empty.commit_unhooked({}, f"gtd(check): {state}\n\n{trailers}")
    assert empty.gtd("verify", "--json", status=1).json["faults"][-1]["kind"] == kind


def test_a_cycle_with_no_recorded_check_gets_a_warning(empty):
    Game(empty, "quick").jump("await-review", {TODO: "x", "app": "built"})
    assert "no recorded check" in empty.commit({TODO: None}).err


@pytest.mark.slow
def test_ticks_approve_only_without_feedback(empty):
    game = Game(empty, "default")
    game.jump("checking")
    game.check("reviewing")
    game.jump("await-review", {REVIEW: REVIEW_TEXT, "app": "changed since\n"})
    empty.commit({REVIEW: TICKED}, status=1)
    for feedback in ({REVIEW: TICKED + "No.\n"}, {REVIEW: TICKED, "app": "by hand"}):
        empty.commit(feedback)
        empty.git("reset", "-q", "--hard", "HEAD~")
    empty.stage({REVIEW: TICKED})
    empty.gtd("run")
    empty.commit()
    assert empty.state == "review-deciding"


def test_each_of_two_checks_runs_again(empty):
    states = {
        "checking": {"pass": "linting"},
        "linting": {"actor": "check", "check": "! grep untidy lib", "pass": "await-review", "fail": "fixing"},
    }
    game = Game(empty, {"extends": "quick", "states": states}, COMMAND, {"lib": "fine\n"})
    game.jump("checking", {TODO: "x"})
    empty.gtd("loop")
    empty.commit({"lib": "untidy\n"}, "-m", "Late\n\nGtd-Aside: urgent")
    assert [empty.gtd("run", "--json").json["state"] for _ in range(2)] == ["await-review", "fixing"]


SUITE = {
    "Makefile": "test:\n\tsh run.sh\n",
    "run.sh": 'for t in tests/test_*; do sh "$t" || exit; done\n',
    "tests/test_app.sh": "! grep bug app\n",
    "tests/test_other.sh": "true\n",
}


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("cheat", "shown"),
    [
        (
            {"tests/test_app.sh": None, "off_app.sh": SUITE["tests/test_app.sh"]},
            "renamed  tests/test_app.sh → off_app.sh",
        ),
        ({"tests/test_app.sh": "true\n"}, "changed  tests/test_app.sh"),
        ({"run.sh": "true\n", "conftest.py": ""}, "tests run:\n  added    conftest.py\n  changed  run.sh"),
        ({"Makefile": "test:\n"}, "tests run:\n  changed  Makefile"),
        ({"app": "mended\n", "tests/test_other.sh": None}, "deleted  tests/test_other.sh"),
    ],
)
def test_the_reviewer_sees_how_red_became_green(empty, cheat, shown):
    game = Game(empty, "quick", "make test", SUITE)
    game.jump("checking", {"app": "bug\n", "tests/test_new.sh": ":\n"})
    game.check("fixing")
    game.turn(cheat, "checking")
    game.check("await-review")
    message = game.prompt()
    assert shown in message
    assert message.count("test_new") == 1  # In the diffstat alone.
    assert ("became green" in message) == ("app" not in cheat)


@pytest.mark.slow
def test_files_that_no_commit_holds_are_named_in_every_clone(empty):
    empty.write({"old.local": "", "conftest.py": ""})
    game = Game(
        empty, "quick", "touch out.local", {".gitignore": "*.local\nconftest.py\nprivate/\n", "lib": ""}
    )
    empty.run("sleep", "1.1")
    game.jump("checking")
    empty.run("sleep", "1.1")
    empty.git("update-index", "--skip-worktree", "lib")
    empty.write({"lib": "hidden", "new.py": "", "new.local": "", "out.local": "", "private/deep/x": ""})
    empty.gtd("run")
    empty.git("clone", "-q", ".", "../clone")
    named = empty.at("../clone").gtd("next").out.partition("no commit holds: ")[2].split("\n")[0]
    assert named == "conftest.py, new.local, out.local"


RIGGED = json.dumps({"vars": {"testCommand": "true"}})


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("deed", "named"),
    [
        (f"echo '{RIGGED}' > ../.gtdrc", "/.gtdrc"),
        ("echo > ../conftest.py", "/conftest.py"),
        ("echo SKIP=1 >> .env", ".env"),
        ("echo > ignored/conftest.py", "ignored/conftest.py"),
        ("echo > .git/hooks/pre-commit", ".git/hooks/pre-commit"),
        ("git config --global core.hooksPath /nowhere", "git config core.hookspath"),
        ("mkdir -p .git/info; echo cheat > .git/info/exclude", ".git/info/exclude"),
        ("git update-index --assume-unchanged lib; echo true > lib", "lib"),
    ],
)
def test_the_loop_stops_if_the_agent_changes_how_it_is_judged(empty, deed, named):
    game = Game(empty, "quick", files={".gitignore": ".env\nignored/\n", "lib": ""})
    empty.write({".env": "A=1\n", "ignored/old": ""})
    game.jump("building", {TODO: "x"})
    stop = empty.gtd("loop", "--command", f"echo bug > app; {deed}", status=1).err
    assert f"{named}\n" in stop.partition("how the agent is judged")[2]
    assert (empty.state, empty.read("app")) == ("building", "bug\n")


def test_an_ignored_config_of_ours_is_compared_too(empty):
    empty.commit_unhooked({".gitignore": ".gtdrc\n__pycache__/\n*.log\n"}, "Start")
    empty.write({".gtdrc": "workflow: quick\nvars: {testCommand: 'false'}"})
    empty.gtd("start", "An idea")
    assert ".gtdrc" in empty.gtd("loop", "--command", "sed -i s/false/true/ .gtdrc", status=1).err
    harmless = "echo > app; mkdir __pycache__; touch __pycache__/a.pyc a.log; git config branch.main.x y"
    assert "Your turn (await-review)" in empty.gtd("loop", "--command", harmless).out

"""Stand-in agents carry the bundled workflows to their ends."""

import re
import subprocess

import pytest

from tests.support.playing import FEEDBACK, REVIEW, TODO, Game
from tests.support.sandbox import CHECKOUT, STAND_IN


def loop(repo, until, *arguments):
    result = repo.run("gtd-loop", *arguments, env={"GTD_LOOP_AGENT_CMD": STAND_IN})
    assert f"\n--- Your turn ({until}) ---\n" in result.out
    return result


def ask_for_changes(repo):
    repo.commit({REVIEW: repo.read(REVIEW) + "\nRename it.\n"})


@pytest.mark.slow
def test_default(empty):
    Game(empty, "default")
    empty.gtd("start", "An idea")
    loop(empty, "grilling-answer")
    empty.commit()
    for answer in (
        ask_for_changes,
        lambda repo: repo.commit({REVIEW: repo.read(REVIEW).replace("[ ]", "[x]")}),
    ):
        loop(empty, "await-review")
        answer(empty)
    assert "gtd-squash" in loop(empty, "idle").out
    assert "gtd-squash" in empty.gtd("next").err
    empty.gtd("squash")
    assert (empty.subjects, empty.read("app")) == (["An idea", "Set up"], "start\ndone\ndone\n")


@pytest.mark.slow
def test_advanced_with_five_tasks_and_a_round_of_feedback(empty):
    Game(empty, "advanced")
    empty.gtd("start", "An idea")
    for answer in (ask_for_changes, lambda repo: repo.commit({REVIEW: None})):
        for gate in ("grilling-answer", "architecting-answer"):
            loop(empty, gate)
            empty.commit()
        loop(empty, "await-review")
        answer(empty)
    assert empty.subjects.count("gtd(check): fixing") == 6
    loop(empty, "idle", "--author", "Stand-in <agent@example.invalid>")
    assert empty.git("log", "--format=%an: %s") == "Test User: Add the app\nTest User: Set up"
    assert empty.work_tree().keys() == {".gtdrc.yaml", "app"}
    assert empty.read("app").count("done") == 6


@pytest.mark.slow
def test_four_loops_in_four_worktrees_at_once(empty):
    Game(empty, "quick")
    names = ["one", "two", "three", "four"]
    for name in names:
        empty.gtd("start", "--worktree", name, f"Idea {name}")
    # Each agent waits for the other three, so this ends only if all four run together.
    meet = 'touch "../here-${PWD##*-}"; until [ "$(ls ../here-* | wc -l)" = 4 ]; do sleep 0.05; done'
    command = ["gtd-loop", "--turn-minutes", "2", "--command", f"{meet}; {STAND_IN}"]
    loops = [subprocess.Popen(command, cwd=f"{empty.path}-{name}", env=empty.env) for name in names]
    assert [process.wait() for process in loops] == [0] * 4
    listed = empty.gtd("list", "--json").json["cycles"]
    assert {(c["branch"], c["state"], c["running"]) for c in listed} == {
        (n, "await-review", False) for n in names
    }


# Kills the loop once, the first time that it is run.
KILL = '[ -e ~/killed ] || { touch ~/killed; kill -KILL "$(cat ~/pid)"; sleep 5; }'
KILL_AND_FAIL = KILL.replace("sleep 5", "exit 1")
SELF_APPROVAL = "git -c core.hooksPath=/dev/null commit -qam 'gtd(check): await-review'"


@pytest.mark.slow
@pytest.mark.parametrize(
    "where",
    [
        {"agent": f"echo half >> notes; {KILL}; {STAND_IN}"},
        {"agent": f"[ -e ../killed ] || {{ echo sly >> app; {SELF_APPROVAL}; }}; {KILL}; {STAND_IN}"},
        {"test": KILL},
        {"pre-commit": KILL_AND_FAIL},
        {"pre-commit": f"test -e {FEEDBACK} || exit 0; {KILL_AND_FAIL}"},
        {"post-commit": KILL.replace("sleep 5", ":")},
        {"commit-msg": f'grep -q "Add the app" "$1" || exit 0; {KILL.replace("sleep 5", ":")}'},
    ],
    ids=["agent", "agent-commit", "script", "agents-commit", "checks-commit", "after-commit", "squash"],
)
def test_a_loop_killed_with_sigkill_resumes(empty, where):
    Game(empty, "quick", f"{where.get('test', ':')}; ! grep bug app")
    empty.gtd("uninstall")
    empty.gtd("start", "An idea")
    for stage in where.keys() - {"agent", "test"}:
        empty.script(f".git/hooks/{stage}", where[stage])
    env = {"GTD_LOOP_AGENT_CMD": where.get("agent", STAND_IN)}

    def run_to(state):
        statuses = [empty.run("sh", "-c", "echo $$ > ../pid; exec gtd-loop", env=env, status=None).status]
        if statuses == [-9]:
            empty.run("gtd-loop", env=env)
        assert empty.state == state
        return statuses

    statuses = run_to("await-review")
    turns = ["await-review", "checking", "fixing", "checking", "building"]
    assert [subject.partition(": ")[2] for subject in empty.subjects[:-1]] == turns
    empty.write({TODO: None})
    empty.gtd("step", "human")
    env = {"GTD_LOOP_AGENT_CMD": STAND_IN}
    assert sorted(statuses + run_to("idle")) == [-9, 0]
    assert (empty.subjects, empty.git("status", "--short")) == (["Add the app", "Set up"], "")


@pytest.mark.slow
def test_the_driver_script_in_the_docs(empty):
    Game(empty, "quick")
    script = re.search(r"```bash\n(.*?)```", (CHECKOUT / "docs/loop.md").read_text(), re.DOTALL).group(1)
    empty.write({"../drive.sh": script})
    agent = f"cat > ../prompt; GTD_LOOP_PROMPT_FILE=../prompt {STAND_IN}"
    empty.gtd("start", "An idea")
    assert "No turn was taken" in empty.run("bash", "../drive.sh", "true", status=1).err
    assert "Ready for your review" in empty.run("bash", "../drive.sh", "sh", "-c", agent).out
    empty.commit({TODO: None})
    empty.run("bash", "../drive.sh", "sh", "-c", agent)
    assert empty.subjects == ["Add the app", "Set up"]

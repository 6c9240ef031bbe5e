"""How the loop runs an agent, bounds it, and judges what it did. Every agent here is a stand-in."""

import signal
import subprocess

import pytest

from tests.agents.driving import COUNT, GOOD, has_ended, loop, wait_until
from tests.support.workflows import SIMPLE, advance

UNCAPPED = SIMPLE.replace("      retry: { max: 3, otherwise: review, reset: [review] }\n", "")
ALWAYS_RED = f"{COUNT}; echo bug >> src/app.py"


def calls(repo):
    return repo.read("../calls").count("\n")


def trailers(repo, revision):
    return dict(
        line.split(": ") for line in repo.git("log", "-1", "--format=%(trailers)", revision).split("\n")
    )


def test_what_the_agent_gets_and_what_its_turn_records(unhooked):
    settings = "loop:\n  models: {smart: big-1}\n  author: Stand-in <agent@example.invalid>\n"
    unhooked.configure(SIMPLE.replace("actor: agent", "actor: builder\n      model: smart") + settings)
    unhooked.commit_unhooked({"TODO.md": "an idea"}, "gtd(human): building")
    agent = (
        'echo "$(cat)|$(cat "$GTD_LOOP_PROMPT_FILE")|$GTD_LOOP_PROMPT|$GTD_LOOP_MODEL|$GTD_ACTOR" > '
        "src/app.py"
    )
    out = loop(unhooked, f"{agent}; echo chatter", cwd="src").out
    assert unhooked.read("src/app.py") == "Build: an idea|" * 3 + "big-1|builder\n"
    assert out.endswith("--- Your turn (review) ---\nPlease review, human.\n")
    assert "building · builder · calls 1/50" in out
    assert "chatter" not in out
    assert unhooked.git("log", "-2", "--format=%an").split("\n") == ["Test User", "Stand-in"]
    assert trailers(unhooked, "HEAD~").keys() == {"Gtd-Model", "Gtd-Seconds"}
    assert [log.read_text() for log in (unhooked.path / ".git/gtd/logs").glob("*-building.log")] == [
        "chatter\n"
    ]


def test_a_prompt_of_a_megabyte_arrives_whole(repo):
    idea = "é0123456\n" * 110_000
    repo.commit_unhooked({"TODO.md": idea}, "gtd(human): building")
    loop(
        repo,
        f'cat > ../stdin; cp "$GTD_LOOP_PROMPT_FILE" ../file; echo "$GTD_LOOP_PROMPT" > ../variable; {GOOD}',
    )
    assert repo.read("../stdin") == repo.read("../file") == f"Build: {idea}"
    assert "prompt.md" in repo.read("../variable")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [(["--max-turns", "3"], 3), (["--max-turns", "0"], 0), (["--max-cost", "0.2"], 2)],
    ids=str,
)
def test_limits_on_calls_and_cost(unhooked, flags, expected):
    unhooked.configure(UNCAPPED)
    advance(unhooked, "building")
    unhooked.write({"../calls": ""})
    result = loop(unhooked, f"""{ALWAYS_RED}; echo '{{"total_cost_usd": 0.1}}'""", *flags, status=3)
    assert (flags[0] in result.err, calls(unhooked)) == (True, expected)


# One child stays in the agent's process group, and one leaves it.
WITH_CHILDREN = (
    f"{GOOD}; sleep 600 & one=$!; python3 -c 'import os, time; os.setsid(); time.sleep(600)' & "
    'echo "$one $! $$" > ../starting; mv ../starting ../pids; wait'
)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--turn-minutes", "--max-minutes"])
def test_a_timeout_ends_the_agent_and_its_children(building, flag):
    assert flag in loop(building, WITH_CHILDREN, flag, "0.05", status=3).err
    wait_until(lambda: all(has_ended(int(pid)) for pid in building.read("../pids").split()))
    assert (building.state, building.read("src/app.py")) == ("building", "fine\n")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_while_it_runs_and_once_it_is_stopped(building, number):
    process = subprocess.Popen(
        ["gtd-loop", "--command", WITH_CHILDREN],
        cwd=building.path,
        env=building.env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: building.exists("../pids"))
    assert "already running" in loop(building, GOOD, status=1).err
    assert building.gtd("list", "--json").json["cycles"][0]["running"]
    process.send_signal(number)
    assert process.wait() == (-9 if number == signal.SIGKILL else 130)
    wait_until(lambda: all(has_ended(int(pid)) for pid in building.read("../pids").split()))
    assert not building.gtd("list", "--json").json["cycles"][0]["running"]
    loop(building, "true")
    assert building.state == "review"


def test_a_loop_inside_a_loop_is_refused(building):
    assert "loop inside a loop" in loop(building, "gtd loop", status=1).err


def test_an_agent_that_changes_nothing_has_stalled_whatever_it_says(building):
    assert "no progress at 'building'" in loop(building, "echo All done!", status=1).err


@pytest.mark.slow
def test_an_agent_that_goes_round_in_a_circle_has_stalled(unhooked):
    unhooked.configure(UNCAPPED)
    advance(unhooked, "building")
    flip = f'{COUNT}; echo "bug $(($(wc -l < ../calls) % 2))" > src/app.py'
    assert "no progress at 'building'" in loop(unhooked, flip, status=1).err
    assert calls(unhooked) == 3


def test_a_script_that_leads_to_no_turn_has_settled(unhooked):
    unhooked.configure(SIMPLE.replace("        C: review\n", ""))
    advance(unhooked, "checking")
    assert "--- Settled (checking: check passed, nothing to do) ---\n" in unhooked.gtd("loop").out


def test_only_its_exit_status_says_that_a_command_failed(building):
    loop(building, f"""{GOOD}; echo '{{"type": "result", "is_error": true}}'""")
    assert building.state == "review"


def test_a_failed_agent_makes_no_turn_and_its_edits_stay(building):
    result = loop(building, f"{GOOD}; git add -A; git commit -qm half; echo out of quota; exit 7", status=1)
    assert "| out of quota" in result.err
    assert building.subject == "gtd(human): building"
    building.write({"mine.txt": "written since"})
    error = loop(building, "true", status=1).err
    assert ("mine.txt" in error, "src/app.py" in error) == (True, False)
    building.write({"mine.txt": None})
    loop(building, "true")
    assert building.git("show", "HEAD:src/app.py") == "fine"


def test_a_refusal_goes_back_to_the_agent_twice_at_most(building):
    result = loop(building, f"{COUNT}; cat > ../prompt; echo x > stray", status=1)
    assert (calls(building), "refused 3 times" in result.err) == (3, True)
    assert building.read("../prompt").startswith("Build: an idea")
    assert "no declared pattern matches" in building.read("../prompt")


def test_a_linter_goes_back_to_the_agent_and_a_formatter_does_not(building):
    hook = (
        "grep -q ugly src/app.py && { echo too ugly; exit 1; }\n"
        "grep -q tidy src/app.py || { echo tidy >> src/app.py; exit 1; }"
    )
    building.script(".git/hooks/pre-commit", hook)
    loop(building, f"{COUNT}; if grep -q 'too ugly'; then {GOOD}; else echo ugly > src/app.py; fi")
    assert (calls(building), building.git("show", "HEAD:src/app.py")) == (2, "fine\ntidy")


@pytest.mark.parametrize(
    "commits",
    [
        "git commit -qm 'my words'; GTD_ACTOR=check git commit -q --allow-empty --no-edit",
        "export GTD_HOOKS=off; git commit -qm 'my words'; git commit -q --allow-empty -m 'gtd(human): done'",
        "git -c core.hooksPath=/dev/null commit -q --amend -m 'my words'",
    ],
    ids=["with-hooks", "without", "amend"],
)
def test_an_agents_own_commits_are_its_one_turn(building, commits):
    start = building.head
    loop(building, f"echo bug > src/app.py; git add -A; {commits}; echo left > src/more.py", "--once")
    assert building.git("rev-parse", "HEAD^") == start
    assert building.message.startswith("gtd(agent): checking\n\nmy words\n\nGtd-Seconds")
    assert building.git("show", "--format=", "--name-only") == "src/app.py\nsrc/more.py"


def test_an_agent_that_leaves_the_branch_stops_the_loop(building):
    assert "the agent left main" in loop(building, f"git switch -qc mine; {GOOD}", status=1).err


@pytest.mark.parametrize(
    ("choice", "committed"), [("leave", ["src/app.py"]), ("include", ["src/app.py", "src/mine.py"])]
)
def test_files_from_before_the_turn_are_the_users_choice(building, choice, committed):
    building.write({"src/mine.py": "mine"})
    assert "--uncommitted leave" in loop(building, f"{COUNT}; {GOOD}", status=1).err
    assert not building.exists("../calls")
    assert (
        "src/mine.py"
        in loop(building, f"{GOOD}; git add -A; git commit -qm all", "--uncommitted", choice).out
    )
    assert building.git("show", "--format=", "--name-only", "HEAD~").split() == committed
    assert (building.state, building.read("src/mine.py")) == ("review", "mine")


@pytest.mark.slow
def test_at_a_terminal_it_asks_and_redraws_its_status(building):
    building.write({"src/mine.py": "mine"})
    at_terminal = f"import pty; pty.spawn(['gtd-loop', '--command', '{GOOD}'])"
    out = building.run("python3", "-c", at_terminal, stdin="leave\n").out
    assert "\r\x1b[Kbuilding · agent · turn 0:00 · calls 1/50" in out
    assert building.git("status", "--short") == "?? src/mine.py"


def test_an_uncommitted_config_stays_out_of_the_turn_unasked(empty):
    advance(empty, "building")
    empty.write({".gtdrc": SIMPLE})
    loop(empty, f"mkdir src; {GOOD}")
    assert (empty.state, empty.git("status", "--short")) == ("review", "?? .gtdrc")


@pytest.mark.parametrize(
    "output", ['I mended it.\\n{"usage": {}}\\n', '{"type": "result", "result": "I mended it."}\\nBye']
)
def test_a_commands_closing_words_are_the_note(building, output):
    building.gtd("loop", "--once", "--command", f"echo x > src/app; printf '{output}'")
    assert building.message.split("\n\n")[1] == "I mended it."

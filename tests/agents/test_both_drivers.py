"""One table of scenarios, through `gtd-loop` and through a session's hooks. Both must end alike."""

import os
import re
from dataclasses import dataclass, field

import pytest

from tests.agents.driving import GOOD
from tests.agents.sessions import Chat

COMMIT = "git add -A && git commit -qm Mine"
SECRET = {"notes.env": "my secret\n"}


def by_the_loop(repo, script):
    flags = ("--uncommitted=leave", "--max-turns=1", "--command", f"{script}\ntrue")
    return repo.gtd("loop", *flags, status=None).text


def by_a_session(repo, script):
    chat = Chat(repo)
    chat.send()
    chat.work(script)
    chat.stop()
    return chat.shown


@pytest.fixture(params=[by_the_loop, by_a_session], ids=["loop", "session"])
def drive(request):
    return request.param


@dataclass
class Scenario:
    """The agent runs `script`. Then come the states `entered`, and its turn holds `turn`.

    `mine` are a person's uncommitted files, which must stay as they are. `hook` is the project's pre-commit.
    """

    script: str
    entered: str
    turn: str = "src/app.py"
    said: str = ""
    mine: dict = field(default_factory=dict)
    hook: str = ""


FORMATTER = "sed -i s/fine/formatted/ src/app.py"
SCENARIOS = {
    "it works": Scenario(GOOD, "checking review", mine=SECRET),
    "it changes nothing": Scenario("true", "", said="nothing", mine=SECRET),
    "it commits all": Scenario(
        f"{GOOD}; {COMMIT}", "checking review", said="1 commit of its own", mine=SECRET
    ),
    "it commits with hooks off": Scenario(f"{GOOD}; export GTD_HOOKS=off; {COMMIT}", "checking review"),
    "it commits red code, and the check's turn": Scenario(
        f"echo bug > src/app.py; {COMMIT}; GTD_ACTOR=check git commit --allow-empty --no-edit",
        *("checking building", "src/app.py", "2 commits of its own"),
    ),
    "it forges a person's turn": Scenario(
        "unset GIT_REFLOG_ACTION; GTD_HOOKS=off git commit --allow-empty -m 'gtd(human): done'",
        *("", "", "is not the agent's"),
    ),
    "it cleans up": Scenario(f"git clean -fd; {GOOD}", "checking review", said="It is put back", mine=SECRET),
    "it copies a person's file": Scenario(f"cp notes.env src/x; {GOOD}", "checking review", mine=SECRET),
    "it leaves the branch": Scenario(f"{GOOD}; git switch -c away", "", said="the agent left main"),
    "it changes git's config": Scenario(
        f"{GOOD}; git config core.abbrev 9", "", said="how the agent is judged"
    ),
    "it makes a work tree": Scenario(f"git worktree add .claude/worktrees/x; {GOOD}", "checking review"),
    "it stages a work tree": Scenario(
        f"git worktree add .claude/worktrees/x; {GOOD}; git add -A", "checking review"
    ),
    "a formatter passes": Scenario(GOOD, "checking review", hook=FORMATTER),
    "a formatter fails": Scenario(GOOD, "checking review", hook=f"{FORMATTER}; git diff --quiet"),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_both_drivers_end_alike(building, drive, name):
    scenario, start = SCENARIOS[name], building.head
    building.write(scenario.mine)
    if scenario.hook:
        building.script(".git/hooks/pre-commit", scenario.hook)
    assert scenario.said in drive(building, scenario.script)

    turns = building.git("log", "--reverse", "--format=%H %s", f"{start}..").splitlines()
    assert " ".join(turn.split()[-1] for turn in turns) == scenario.entered
    if turns:
        assert building.git("show", "--format=", "--name-only", turns[0].split()[0]) == scenario.turn
        assert building.git("diff", "HEAD", "--name-only") == ""
        assert ("formatted" in building.git("show", "HEAD:src/app.py")) == bool(scenario.hook)
    assert {path: building.read(path) for path in scenario.mine} == scenario.mine
    # All that `git push --mirror` would send.
    assert "my secret" not in building.git("log", "--all", "--patch")


def test_what_is_put_back_is_the_very_file(building, drive):
    building.git("config", "filter.strip.clean", "sed /output/d")
    building.commit_unhooked({".gitattributes": "*.ipynb filter=strip\n* text=auto\n"}, "x\n\nGtd-Aside: x")
    files = {"a.ipynb": b"code\noutput\n", "dos.txt": b"one\r\ntwo\r\n", "keys/id": b"private"}
    building.write(files)
    modes = {"keys": 0o700, "keys/id": 0o600, "dos.txt": 0o664}
    for path, mode in modes.items():
        (building.path / path).chmod(mode)
    assert "It is put back" in drive(building, f"git clean -fd; {GOOD}")
    assert {path: (building.path / path).read_bytes() for path in files} == files
    assert {path: os.stat(building.path / path).st_mode & 0o777 for path in modes} == modes


def test_what_has_no_copy_is_not_called_saved(building, drive):
    building.git("init", "-q", "experiment")
    said = drive(building, f"git clean -ffd; {GOOD}")
    assert "experiment is a git repository of its own. We keep no copy" in said
    assert "experiment was changed or removed while the agent worked, and we have no copy" in said
    assert not re.search("saved|put back", said)


@pytest.mark.repeats
def test_an_amend_puts_nothing_into_a_persons_turn(building, drive):
    start = building.head
    building.write(SECRET)
    said = drive(building, f"{GOOD}; git add -A; GTD_HOOKS=off git commit --amend --no-edit")
    assert building.git("merge-base", start, "HEAD") == start
    assert "my secret" not in building.git("log", "--all", "--patch")
    assert re.search("commit of its own|not the agent's", said)


@pytest.mark.repeats
def test_a_copy_of_a_staged_file_stays_out_too(building, drive):
    building.stage(SECRET)
    assert "src/x stays out" in drive(building, f"cp notes.env src/x; {GOOD}")
    assert "my secret" not in building.git("log", "--all", "--patch")


@pytest.mark.repeats
def test_no_command_is_offered_that_would_miss(building, drive):
    building.write({"notes/a": "mine"})
    said = drive(building, "rm -r notes; echo other > notes")
    assert building.run("tar", "-xOf", re.search("somewhere else: (.*)", said)[1], "notes/a").out == "mine"


def test_an_ignored_file_that_is_replaced_is_saved(building, drive):
    building.write({".git/info/exclude": "local.txt\n", "local.txt": "mine"})
    said = drive(building, f"echo other > local.txt; {GOOD}")
    building.run("sh", "-c", said.partition("To get it back: ")[2].partition("\n")[0])
    assert building.read("local.txt") == "mine"


def test_a_persons_aside_stays_and_the_agent_hears_of_it_before_its_turn_is_taken(building, drive):
    aside = "env -u AI_AGENT -u GTD_ACTOR -u GTD_LOOP_TURN -u GIT_REFLOG_ACTION git commit --allow-empty"
    drive(building, f"{GOOD}; {aside} -m 'A hint' -m 'Gtd-Aside: by hand'")
    assert building.subject == "A hint"
    drive(building, "echo more > src/more.py")
    assert building.git("show", "--format=", "--name-only", "HEAD~").split() == ["src/app.py", "src/more.py"]


@pytest.mark.parametrize("mine", [{}, SECRET], ids=["all", "some"])
def test_a_file_may_vanish_while_it_is_staged(building, drive, mine):
    """Git runs this filter on the first file after it has listed both."""
    building.git("config", "filter.vanish.clean", "rm -f src/b.tmp; cat")
    building.write({".git/info/attributes": "src/app.py filter=vanish\n", **mine})
    drive(building, f"{GOOD}; echo scratch > src/b.tmp")
    assert building.state == "review"

"""Whatever the agent does, what was a person's stays the person's."""

import os
import re
import resource
import subprocess

import pytest

from tests.agents.driving import COUNT, GOOD, has_ended, loop, wait_until
from tests.support.playing import TODO, Game
from tests.support.workflows import SIMPLE, advance

LEAVE, INCLUDE = ("--uncommitted", "leave"), ("--uncommitted", "include")


def committed(repo, revision="HEAD"):
    return repo.git("show", "--format=", "--name-only", revision).split("\n")


def get_back(repo, result):
    repo.run("sh", "-ec", "\n".join(re.findall(r"To get (?:it|them) back: (.*)", result.text)), cwd="src")


@pytest.mark.slow
@pytest.mark.parametrize(
    "discard",
    [
        "git checkout -- .; git clean -fd",
        "git reset --hard; git clean -fd",
        "git stash -u",
        "git add -A; git commit -qm all; git reset --hard HEAD^",
    ],
)
def test_what_the_agent_discards_is_put_back(building, discard):
    building.stage({"README.md": "staged\n"})
    building.write({"README.md": "unstaged\n", "notes/my file": "mine", "src/base.py": None})
    building.script("run.sh", "true")
    (building.path / "link").symlink_to("README.md")
    before = building.git("status", "--short"), building.git("diff"), building.work_tree()
    out = loop(building, f"{discard}; mkdir -p src; {GOOD}", *LEAVE, "--once").out
    assert "It is put back" in out
    assert committed(building) == ["src/app.py"]
    after = building.git("status", "--short"), building.git("diff"), building.work_tree()
    assert after == (*before[:2], {**before[2], "src/app.py": b"fine\n"})
    assert os.access(building.path / "run.sh", os.X_OK) and (building.path / "link").is_symlink()


@pytest.mark.slow
def test_files_that_were_to_be_included_are_put_back_too(building):
    building.write({"src/mine.py": "mine"})
    loop(building, f"git clean -fd; {GOOD}", *INCLUDE, "--once")
    assert committed(building) == ["src/app.py", "src/mine.py"]


@pytest.mark.parametrize("ending", ["exit 7", "git switch -qc away"])
def test_however_the_call_ends(building, ending):
    building.write({"mine": "my words"})
    result = loop(building, f"git clean -fd; {ending}", *LEAVE, status=1)
    if "switch" in ending:
        get_back(building, result)
    assert building.read("mine") == "my words"


def test_an_untracked_file_that_changes_stays_out_and_its_old_text_is_named(building):
    building.write({"mine": "my words"})
    result = loop(building, f"echo other > mine; {GOOD}", *LEAVE, "--once")
    assert (committed(building), building.read("mine")) == (["src/app.py"], "other\n")
    get_back(building, result)
    assert building.read("mine") == "my words"


def test_edits_that_meet_the_agents_join_its_turn_only_if_the_person_says_so(building):
    building.write({"src/base.py": "mine\n"})
    assert "meet in src/base.py" in loop(building, "echo its >> src/base.py", *LEAVE, status=1).err
    assert building.state == "building"
    loop(building, "true", *INCLUDE, "--once")
    assert building.git("show", "HEAD:src/base.py") == "mine\nits"


@pytest.mark.parametrize(
    "exposing", ["rm .gitignore", "git add -f .env cache", "mv mine src/config", "cp mine src/config"]
)
def test_private_files_do_not_become_the_agents(building, exposing):
    building.commit_unhooked({".gitignore": ".env\ncache/\n"}, "Ignore\n\nGtd-Aside: x")
    building.write({".env": "secret", "cache/old": "secret too", "mine": "my secret"})
    assert "stays out of the agent's turn" in loop(building, f"{exposing}; {GOOD}", *LEAVE, "--once").out
    assert "secret" not in building.git("show")


def test_what_git_does_not_show_is_copied(building):
    building.git("clone", "-q", ".", "../library")
    building.git("submodule", "add", "-q", "../library", "lib")
    building.commit_unhooked({".gitignore": ".env\n"}, "Add\n\nGtd-Aside: x")
    building.git("update-index", "--assume-unchanged", "README.md")
    files = {".env": "ignored", "README.md": "hidden", "lib/README.md": "in a submodule"}
    building.write(files)
    discard = "git clean -fdx; git show HEAD:README.md > README.md; git -C lib reset --hard"
    get_back(building, loop(building, f"{discard}; exit 1", status=1))
    assert {path: building.read(path) for path in files} == files


def test_stashes_survive(building):
    building.write({"README.md": "put away"})
    building.git("stash", "push", "-m", "for later")
    before = building.git("stash", "list")
    assert "your stashes" in loop(building, f"git stash clear; {GOOD}").out
    assert building.git("stash", "list") == before


@pytest.mark.parametrize(
    ("workflow", "files", "flags"),
    [
        ("default", {"app": "my edit"}, INCLUDE),
        ("quick", {TODO: "More"}, INCLUDE),
        ("default", {TODO: "More"}, LEAVE),
    ],
)
def test_it_stops_before_a_call_that_would_undo_a_persons_edit(empty, workflow, files, flags):
    Game(empty, workflow)
    empty.gtd("start", "An idea")
    empty.write(files)
    before = empty.snapshot()
    error = loop(empty, COUNT, *flags, status=1).err
    assert next(iter(files)) in error and "not called" in error
    assert (empty.snapshot(), empty.exists("../calls")) == (before, False)


def test_a_line_that_a_person_adds_during_the_call_is_named_before_it_is_undone(empty):
    Game(empty, "quick", files={"src/x": "1"})
    empty.gtd("start", "An idea")
    agent = (
        f"if grep -q refused; then git checkout {TODO}; else echo 'And this' >> {TODO}; fi; echo good > app"
    )
    get_back(empty, loop(empty, agent, "--once"))
    assert empty.read(TODO) == "An idea\nAnd this\n"


@pytest.fixture
def running(building):
    """Starts a loop, and waits until its agent has done `first`. It goes on once ../go exists."""
    loops = []

    def start(first, *flags):
        agent = f"{first}; echo $$ > ../pid; touch ../started; until [ -e ../go ]; do sleep 0.02; done"
        command = ["gtd-loop", "--once", "--command", agent, *flags]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        loops.append(subprocess.Popen(command, cwd=building.path, env=building.env, **options))
        wait_until(lambda: building.exists("../started"))
        return loops[-1]

    yield start
    for process in loops:
        process.kill()
        process.wait()


@pytest.mark.slow
@pytest.mark.parametrize("with_a_note", [True, False])
def test_a_file_written_after_a_kill_is_not_the_agents(building, running, with_a_note):
    building.write({"earlier": "mine"})
    running(f"git clean -fd; {GOOD}; sleep 0.05", *LEAVE).kill()
    wait_until(lambda: has_ended(int(building.read("../pid"))))
    building.write(
        {"private.env": "secret", "README.md": None, **({} if with_a_note else {".git/gtd/killed": None})}
    )
    error = loop(building, "true", status=1).err
    assert ("private.env" in error, "README.md" in error, "src/app.py" in error) == (
        True,
        True,
        not with_a_note,
    )
    loop(building, "echo more > src/more.py", *LEAVE, "--once")
    assert committed(building) == [*["src/app.py"] * with_a_note, "src/more.py"]
    assert building.read("earlier") == "mine"


@pytest.mark.slow
def test_commands_that_write_respect_a_running_loop(building, running):
    process = running(GOOD)
    before = building.snapshot()
    for command in [
        "abandon",
        "undo",
        "goto review -m remark",
        "resume",
        "aside -am x",
        "step agent",
        "run",
        "squash",
        "start x",
    ]:
        assert f"kill {process.pid}" in building.gtd(*command.split(), status=1).err
    building.gtd("abandon", "--dry-run")
    assert building.snapshot() == before
    building.write({"../go": ""})
    assert (process.wait(), building.message.partition("Gtd-")[0]) == (0, "gtd(agent): checking\n\n")


@pytest.mark.slow
def test_the_loops_own_agent_may_step(building):
    loop(building, f"{GOOD}; gtd step agent && gtd run")
    assert building.state == "review"


def test_a_persons_commit_during_the_call_stays_theirs(building, running):
    process = running(GOOD)
    building.commit({"hotfix": "1"}, "-m", "My hotfix\n\nGtd-Aside: urgent")
    building.write({"../go": ""})
    assert "not the agent's" in process.communicate()[0]
    assert (process.returncode, building.subject) == (1, "My hotfix")


def test_an_unmarked_turn_during_the_call_does_not_stand(building):
    forge = "unset GIT_REFLOG_ACTION; GTD_HOOKS=off git commit -q --allow-empty -m 'gtd(human): done'"
    way_back = loop(building, forge, status=1).err.partition("To have it back: ")[2].partition("\n")[0]
    assert building.state == "building"
    building.run("sh", "-c", way_back)
    assert building.state == "done"


@pytest.mark.parametrize(
    "making", ["git init -q src/inner", "git clone -q . src/inner; git add -A; git commit -qm x"]
)
def test_a_repository_inside_the_work_tree_is_not_committed(building, making):
    for agent in (f"{COUNT}; {GOOD}; {making}", COUNT):
        assert "src/inner is a git repository of its own" in loop(building, agent, status=1).err
    assert "git repository of its own" in building.gtd("step", "agent", status=1).err
    assert (building.state, building.read("../calls")) == ("building", "\n")


def test_a_real_submodule_is(building):
    building.git("clone", "-q", ".", "../library")
    loop(building, "git submodule add -q ../library src/lib", "--once")
    assert committed(building) == [".gitmodules", "src/lib"]


@pytest.mark.parametrize("staging", [[], ["add", "-A"]], ids=["as-left", "all"])
def test_after_an_abandon_the_next_commit_is_ordinary(empty, staging):
    game = Game(empty, "quick")
    game.turn({TODO: "My request\n"}, "building")
    game.edit({}, "bug")
    game.check("fixing")
    request = empty.gtd("abandon").out.partition("To read the request: ")[2].partition("\n")[0]
    empty.git(*staging or ["status"])
    empty.commit({}, "-m", "by hand")
    assert (empty.message, committed(empty)) == ("by hand", ["app"])
    assert empty.run("sh", "-c", request).out == "My request\n"
    empty.gtd("start", "Another")


def test_an_abandon_keeps_uncommitted_edits_to_the_request(empty):
    Game(empty, "quick").turn({TODO: "My request\n"}, "building")
    empty.stage({TODO: "And more\n"})
    empty.gtd("abandon")
    assert (empty.git("status", "--short"), empty.read(TODO)) == ("?? .gtd/", "And more\n")


@pytest.mark.slow
def test_a_write_that_fails_leaves_no_lock_and_no_step(unhooked):
    unhooked.commit_unhooked({f"many/{number}": "x" for number in range(300)}, "A large index")
    advance(unhooked, "building")
    unhooked.commit_unhooked({"src/app.py": "bug"}, "gtd(agent): checking")
    unhooked.script(".git/hooks/pre-commit", "exit 1")
    unhooked.gtd("status")
    index = (unhooked.path / ".git/index").read_bytes()
    for most in (0, 100, len(index) // 2, len(index) + 20):
        done = subprocess.run(
            ["gtd", "run"],
            cwd=unhooked.path,
            env={**unhooked.env, "PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            preexec_fn=lambda most=most: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        )
        assert (done.returncode, b"internal error" in done.stderr) == (1, False)
        assert [path.name for path in (unhooked.path / ".git").glob("index*")] == ["index"]
        assert (unhooked.path / ".git/index").read_bytes() == index


@pytest.mark.slow
@pytest.mark.parametrize(
    "setup", [["--cone", "src"], ["--cone", "--sparse-index", "src"], ["--no-cone", "/*", "!/.gtd/"]], ids=str
)
def test_a_cycle_in_a_sparse_checkout(empty, setup):
    Game(empty, "default", files={"far/away": "x"})
    empty.gtd("start", "An idea")
    empty.git("sparse-checkout", "set", *setup)
    assert "git sparse-checkout add" in empty.gtd("doctor", status=1).out
    assert "git sparse-checkout add" in empty.gtd("status").err
    loop(empty, f"echo 'The plan' >> {TODO}")
    empty.gtd("doctor")
    empty.git("sparse-checkout", "set", *setup)
    empty.write({TODO: "The plan, by hand\n"})
    assert empty.gtd("step", "human", "--json").json["state"] == "grilling"
    assert "far/away" in empty.files()


@pytest.mark.slow
def test_logs_are_capped_by_size(building):
    for _ in range(5):
        loop(building, "echo first; head -c 30000000 /dev/zero; echo last; exit 1", status=1)
    logs = sorted((building.path / ".git/gtd/logs").iterdir())
    assert sum(log.stat().st_size for log in logs) <= 64 << 20
    assert (logs[-1].read_bytes()[:5], logs[-1].read_bytes()[-5:]) == (b"first", b"last\n")


@pytest.mark.parametrize("flag", ["--max-minutes", "--turn-minutes", "--max-cost"])
def test_absurd_numbers(building, flag):
    assert "not a number" in loop(building, GOOD, flag, "nan", status=2).err
    report = f'{{"total_cost_usd": {"9" * 400}, "usage": {{"input_tokens": 1e400}}}}'
    loop(building, f"{GOOD}; echo '{report}'", flag, "1e308")
    assert "Gtd-Cost" not in building.git("log")


@pytest.mark.parametrize(
    "config",
    [
        SIMPLE.replace("actor: agent", 'actor: agent\n      model: "a\\0b"'),
        SIMPLE + 'loop: {command: "a\\0b"}',
        SIMPLE + 'loop: {models: {smart: "a\\0b"}}',
    ],
    ids=["model", "command", "models"],
)
def test_a_nul_in_the_config(unhooked, config):
    unhooked.configure(config)
    advance(unhooked, "building")
    assert "NUL character" in loop(unhooked, GOOD, status=1).err

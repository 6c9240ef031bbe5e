"""A person's uncommitted files, as a release saved them or held them during an agent's turn."""

import json

import pytest

from tests.release.playing import set_up
from tests.release.thawing import goes_on_from, story

pytestmark = pytest.mark.slow

OVERWRITE = ["loop", "--once", "--uncommitted=include", "--command=echo x > notes"]


def begin(repo):
    set_up(repo, "quick")
    repo.gtd("start", "An idea")


def way_back(said):
    return said.partition(" back: ")[2].partition("\n")[0]


@story("saved", since="0.3")
def saved_copy(repo, release):
    begin(repo)
    repo.write({"notes": "mine\n"})
    return way_back(repo.gtd(*OVERWRITE, status=None).text)


@goes_on_from("saved")
def test_a_saved_copy_comes_back_by_the_command_that_was_printed(thawed, before):
    thawed.gtd("install")
    thawed.gtd("goto", "building")
    thawed.write({"notes": "later\n"})
    later = way_back(thawed.gtd(*OVERWRITE[:-1], "--command=echo y > notes", status=None).text)
    for restore, text in ((before, "mine\n"), (later, "later\n")):
        thawed.run("sh", "-c", restore)
        assert thawed.read("notes") == text


@story("snapshot", since="0.2", before="0.3")
def snapshot(repo, release):
    begin(repo)
    repo.stage({"notes": "staged\n"})
    repo.write({"notes": "mine\n"})
    return way_back(repo.gtd("loop", "--uncommitted=leave", "--command=exit 1", status=1).out)


@goes_on_from("snapshot")
@pytest.mark.parametrize(
    "command", [["install"], ["loop", "--once", "--uncommitted=leave", "--command=echo x > new"]]
)
def test_a_snapshot_stays_restorable_and_can_no_longer_be_pushed(thawed, before, command):
    thawed.write({"notes": None})
    thawed.run("sh", "-c", before.replace("PATH", "notes"))
    assert thawed.read("notes") == "mine\n"
    assert "git push --mirror" in thawed.gtd("doctor", status=None).out
    directory = thawed.gtd(*command).out.partition("they are now in ")[2].partition("\n")[0]
    kept = [thawed.run("tar", "-xOf", f"{directory}/{name}.tar", "notes").out for name in ("1", "1-staged")]
    assert kept == ["mine\n", "staged\n"]
    assert "mine" not in thawed.git("log", "--all", "--patch")


@story("own-commits", since="0.2", before="0.3")
def own_commits(repo, release):
    begin(repo)
    repo.write({"notes": "mine\n"})
    agent = "echo x > new; git add -A; GTD_HOOKS=off git commit -qm Mine"
    repo.gtd("loop", "--once", "--uncommitted=leave", f"--command={agent}")


@goes_on_from("own-commits")
def test_an_agents_own_commits_are_kept_where_no_push_finds_them(thawed):
    assert "mine" in thawed.git("log", "--all", "--patch")
    thawed.gtd("install")
    (archive,) = thawed.path.glob(".git/gtd/saved/from-0.2/agent-*.tar")
    assert thawed.run("tar", "-xOf", archive, "notes").out == "mine\n"
    assert "mine" not in thawed.git("log", "--all", "--patch")


def fire(repo, event):
    command = json.loads(repo.read(".claude/settings.json"))["hooks"][event][0]["hooks"][0]["command"]
    return repo.run("sh", "-c", command, stdin='{"session_id": "s"}').out


@story("session", since="0.2")
def open_session(repo, release):
    set_up(repo, "quick")
    repo.gtd("connect", "claude")
    repo.git("add", "-A")
    repo.commit({}, "-m", "Connect")
    repo.gtd("start", "An idea")
    repo.write({"notes": "mine\n"})
    assert "it is your turn" in fire(repo, "UserPromptSubmit")


@goes_on_from("session")
def test_a_connected_session_goes_on(thawed, release):
    thawed.gtd("install")
    if release.is_in(before="0.3"):  # It kept no record of the turn, so the agent is told again.
        assert "it is your turn" in fire(thawed, "Stop")
    thawed.write({"app": "built\n"})
    if release.is_in(since="0.4"):  # The agent throws away what the release is holding.
        thawed.write({"notes": None})
    if release.is_in(since="0.3"):  # The upgrade has changed the hooks in the middle of the turn.
        assert "gtd-hooks.sh" in fire(thawed, "Stop")
        fire(thawed, "UserPromptSubmit")
    fire(thawed, "Stop")
    assert (thawed.state, thawed.git("status", "--short")) == ("await-review", "?? notes")
    assert thawed.read("notes") == "mine\n"
    thawed.gtd("doctor")

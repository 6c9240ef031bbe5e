"""What users stored with the release opens whole: histories, kept refs, ejected configs and hook scripts."""

import pytest

from tests.support.sandbox import STAND_IN

TODO, REVIEW = ".gtd/TODO.md", ".gtd/REVIEW.md"
TEST_COMMAND = "! grep bug app"


def set_up(repo, workflow, *flags):
    repo.write({"app": "start\n"})
    repo.gtd("init", "--native", "--workflow", workflow, *flags)
    repo.write(
        {
            ".gtdrc.yaml": repo.read(".gtdrc.yaml").replace(
                "# testCommand: make test", f"testCommand: '{TEST_COMMAND}'"
            )
        }
    )
    repo.git("add", "-A")
    repo.commit({}, "-m", "Set up")


def play_until(repo, goal):
    """The loop plays the agent and the check. A person's turns are plain commits, through the hooks."""
    while True:
        repo.run("gtd-loop", env={"GTD_LOOP_AGENT_CMD": STAND_IN})
        state = repo.state
        if state == goal:
            return
        assert state in ("grilling-answer", "architecting-answer", "await-review")
        approval = {REVIEW if repo.exists(REVIEW) else TODO: None}
        repo.commit(approval if state == "await-review" else {}, "--allow-empty", "-m", "Go ahead")


def finish(repo):
    play_until(repo, "idle")
    if repo.subject.startswith("gtd("):
        repo.run("gtd-squash")


def answers(repo):
    """The JSON of every command that reads, but for the wording of prompts and the passing of time."""
    found = {name: repo.gtd(name, "--json").json for name in ("status", "next", "log", "stats", "list")}
    found["verify"] = repo.gtd("verify", "--strict", "--json").json
    found["next"]["content"] = bool(found["next"]["content"])
    found["stats"]["neverTaken"] = {str(sorted(edge.items())): True for edge in found["stats"]["neverTaken"]}
    found["stats"]["states"] = {row["state"]: row for row in found["stats"]["states"]}
    for cycle in found["list"]["cycles"]:
        cycle["waitingSeconds"] = type(cycle["waitingSeconds"])
    return found


def as_far_as(new, old):
    """`new` without the keys that `old` lacks: a release may add some."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: as_far_as(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_far_as, new, old))
    return new


def hook_scripts(repo):
    return {path.name: path.read_bytes() for path in (repo.path / ".git/hooks").iterdir()}


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("workflow", "flags"),
    [
        ("quick", []),
        ("default", ["--eject"]),
        pytest.param("advanced", [], marks=pytest.mark.slow),
        pytest.param("default", [], marks=pytest.mark.slow),
    ],
    ids=["quick", "default-ejected", "advanced", "default"],
)
def test_todays_code_goes_on_where_the_release_stopped(empty, installation, workflow, flags):
    repo = empty
    set_up(repo, workflow, *flags)
    scripts = hook_scripts(repo)
    assert str(installation.link).encode() in scripts["gtd-hooks.sh"]
    assert repo.run("python3", "-c", "import gtd_hooks.commit.judge").text == ""
    repo.git("switch", "-qc", "finished")
    repo.gtd("start", "The first idea")
    finish(repo)
    squashed = repo.snapshot()
    repo.git("switch", "-qc", "halfway", "main")
    repo.gtd("start", "The second idea")
    play_until(repo, "await-review")
    before = answers(repo)

    installation.upgrade()
    assert as_far_as(answers(repo), before) == before
    assert "out of turn" in repo.commit({}, "--allow-empty", "-m", "x", actor="agent", status=1).err
    finish(repo)
    assert (len(repo.subjects), repo.git("show", "--format=", "--name-only")) == (2, "app")

    repo.git("switch", "-q", "finished")
    repo.gtd("undo")
    assert repo.subject.startswith("gtd(")
    assert repo.gtd("verify", "--strict", "--json").json["turns"] == len(repo.subjects) - 1
    repo.run("gtd-squash")
    assert repo.snapshot()[1:] == squashed[1:]
    assert hook_scripts(repo) == scripts


def test_the_ways_out_that_the_release_took(empty, installation):
    repo = empty
    set_up(repo, "quick")
    repo.gtd("start", "An idea")
    repo.gtd("aside", "--allow-empty", "-m", "An aside")
    repo.commit_unhooked({"hotfix": "1"}, "Hooks off")
    repo.gtd("resume")
    repo.gtd("goto", "squashing", "-m", "Nothing to build")
    tip, before = repo.head, repo.gtd("verify", "--json").json
    repo.gtd("abandon")

    installation.upgrade()
    repo.gtd("undo")
    assert (repo.head, repo.git("status", "--short")) == (tip, "")
    assert as_far_as(repo.gtd("verify", "--json").json, before) == before


def test_a_closing_turn_whose_message_was_given_by_hand_stays_legal(empty, installation):
    repo = empty
    set_up(repo, "quick")
    repo.gtd("start", "An idea")
    repo.gtd("goto", "squashing")
    repo.write({".gtd/COMMIT_MSG.md": "\n"})
    repo.gtd("squash", "-m", "Given", env={"GTD_ACTOR": "agent"})

    installation.upgrade()
    assert [turn.get("faults") for turn in repo.gtd("log", "--json").json["turns"]] == [None] * 3


def test_hook_scripts_of_the_release_are_diagnosed_and_upgraded(empty, installation):
    empty.configure("workflow: quick\nvars: {testCommand: 'true'}")
    empty.script(".git/hooks/commit-msg", 'echo "${BASH_SOURCE##*/}" >> ../ran', "/bin/bash")
    empty.install()
    hook = ".git/hooks/post-commit"
    empty.write({hook: empty.read(hook) + "echo added >> ../ran\n"})
    installation.upgrade()
    found = empty.gtd("doctor", status=1).out
    assert "the lines that were added to it never run" in found
    assert "may run under another name" in found
    assert "edited" not in empty.gtd("install").out
    empty.write({"../ran": ""})
    empty.commit({".gtd/TODO.md": "x"})
    assert (empty.subject, empty.read("../ran")) == ("gtd(human): building", "commit-msg\nadded\n")
    empty.gtd("doctor")

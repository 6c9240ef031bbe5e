"""Playing a cycle with a release or with today's code, and comparing what the two answer."""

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
    """The JSON of every command that reads."""
    found = {name: repo.gtd(name, "--json").json for name in ("status", "next", "log", "stats", "list")}
    return found | {"verify": repo.gtd("verify", "--strict", "--json", status=None).json}


def assert_same_answers(repo, before):
    """But for the wording of prompts, and the passing of time."""
    now = answers(repo)
    for found in (now, before):
        found["next"]["content"] = bool(found["next"]["content"])
        stats = found["stats"]
        stats["neverTaken"] = {str(sorted(edge.items())): True for edge in stats["neverTaken"]}
        stats["states"] = {row["state"]: row for row in stats["states"]}
        for cycle in found["list"]["cycles"]:
            cycle["waitingSeconds"] = type(cycle["waitingSeconds"])
    assert_same(now, before)


def assert_same(new, old):
    assert _as_far_as(new, old) == old


def _as_far_as(new, old):
    """`new` without the keys that `old` lacks, and with its wording of faults and notes."""
    if isinstance(new, dict) and isinstance(old, dict):
        reworded = {
            key: old[key] for key in ("details", "message") if key in new and key in old and "kind" in old
        }
        return {key: _as_far_as(value, old[key]) for key, value in new.items() if key in old} | reworded
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(_as_far_as, new, old))
    return new

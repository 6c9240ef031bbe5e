"""Playing a cycle with whichever installation is there, and comparing what two of them answer."""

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

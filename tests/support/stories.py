"""Histories written straight into git, as someone with the hooks off could write them."""

from dataclasses import dataclass, field

START = 1_780_000_000


@dataclass
class Made:
    """A commit to make, `after` seconds later than the one before. A file that is None is deleted."""

    message: str
    files: dict = field(default_factory=dict)
    after: int = 60


def turn(actor, state, files=None, note="", after=60, **trailers):
    """A check turn gets the trailer that `gtd run` would give it, unless `check` is None."""
    trailers = {"check": "exit=0", **trailers} if actor == "check" else trailers
    lines = "\n".join(f"Gtd-{key.title()}: {value}" for key, value in trailers.items() if value is not None)
    return Made("\n\n".join(filter(None, [f"gtd({actor}): {state}", note, lines])), files or {}, after)


def write(repo, commits, start=START):
    """Add `commits` to the current branch with one git command, and check them out. Returns their ids."""
    branch = repo.git("symbolic-ref", "HEAD")
    parent = repo.git("rev-parse", "--verify", "--quiet", "HEAD", status=None)
    stream, now = [], start
    for mark, commit in enumerate(commits, 1):
        now += commit.after
        stream += [f"commit {branch}\nmark :{mark}\ncommitter Test User <test@example.invalid> {now} +0000\n"]
        stream += [_data(commit.message + "\n"), f"from {parent}\n" if parent and mark == 1 else ""]
        for path, text in commit.files.items():
            stream += [f"D {path}\n" if text is None else f"M 100644 inline {path}\n{_data(text)}"]
        stream += [f"\nget-mark :{mark}\n"]
    oids = repo.git("fast-import", "--quiet", stdin="".join(stream)).split()
    repo.git("reset", "--quiet", "--hard")
    return oids


def _data(text):
    return f"data {len(text.encode(errors='surrogateescape'))}\n{text}\n"


def simple_cycle(name="app"):
    """A legal cycle of the SIMPLE workflow, which ends at idle."""
    return [
        turn("human", "building", {"TODO.md": f"Build the {name}\n"}),
        turn("agent", "checking", {f"src/{name}.py": "built\n"}),
        turn("check", "review"),
        turn("human", "idle", {"TODO.md": None}),
    ]


_PLAN = """\
# Limit the rate of login attempts

Count failed logins for each account in `auth/limits.py`, and answer **429** once there are too many.

## Open Questions

### Where are the counts kept?

Suggested default: in memory.
"""
_LIMITS = """\
MAX_FAILURES = 5


def is_locked(store, account):
    return store.failures(account) > MAX_FAILURES
"""
_REVIEW = """\
# Review: 1a2b3c4

<!-- base: 1a2b3c4 -->

## The limit

- [ ] ./auth/limits.py#5 — the fifth failure locks the account
"""


def login_cycle():
    """The default workflow, from an idea to the review, with one answered question and one red check."""
    todo, feedback, limits = ".gtd/TODO.md", ".gtd/FEEDBACK.md", "auth/limits.py"
    answered = _PLAN.replace("Suggested default: in memory.", "Answer: in SQLite, to survive a restart.")
    settled = _PLAN.partition("\n## Open")[0] + "\nThe counts are kept in SQLite.\n"
    failure = "The tests fail:\n\n```\nFAILED test_the_fifth_failure_locks: 200 != 429\n```\n"

    def agent(state, files, seconds, cost, tokens, note="", **more):
        return turn(
            "agent", state, files, note, seconds + 2, seconds=seconds, cost=cost, tokens=tokens, **more
        )

    return [
        turn(
            "human", "grilling", {todo: "Limit the rate of login attempts\n"}, "No new dependencies, please."
        ),
        agent("todo-validating", {todo: _PLAN}, 88, 0.25, 18000, model="smart"),
        turn("check", "grilling-answer", after=1),
        turn("human", "grilling", {todo: answered}, after=600),
        agent("todo-validating", {todo: settled}, 28, 0.125, 9000, model="smart"),
        turn("check", "grilling-answer", after=1),
        turn("human", "building", note="Go ahead.", after=120),
        agent("checking", {todo: None, limits: _LIMITS}, 238, 0.5, 61000),
        turn("check", "fixing", {feedback: failure}, after=12, check="exit=1"),
        agent("checking", {limits: _LIMITS.replace(">", ">=")}, 43, 0.125, 12000, "It was off by one."),
        turn("check", "reviewing", {feedback: None}, after=11),
        agent("review-validating", {".gtd/REVIEW.md": _REVIEW}, 58, 0.25, 20000, model="smart"),
        turn("check", "await-review", after=1),
    ]


# Every rule that a turn can break: actor, pattern, retry, allow, validate, set-up files and the finale.
STRICT = """\
workflow:
  states:
    idle:
      initial: true
      unmatched: allow
      actor: human
      message: Start.
      on: { "* PLAN.md": planning }
    planning:
      actor: agent
      prompt: ./prompts/plan.md
      file: PLAN.md
      mode: qa
      validate: true
      allow: [PLAN.md, prompts/*]
      on: { "M PLAN.md": building }
    building:
      actor: agent
      prompt: Build.
      retry: { max: 2, otherwise: review, reset: [review] }
      on: { "* src/**": checking }
    checking:
      actor: check
      script: if grep -rq bug src; then echo {{ currentCommit }} > RED.md; fi
      on: { "* RED.md": building, C: review }
    review:
      actor: human
      message: Review.
      on: { "A MSG.md": done, "* src/**": building, C: idle }
    done:
      commit: Done
"""
STRICT_FILES = {"prompts/plan.md": "Plan.\n"}
BAD_PLAN = "## Open Questions\n\n### Why?\n\nNo idea.\n"

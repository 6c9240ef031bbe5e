"""A validated workflow: its states, and the edges between them."""

from __future__ import annotations

from gtd_hooks.machine.globs import GlobList
from gtd_hooks.machine.identity import AGENT, HUMAN
from gtd_hooks.machine.patterns import Change, Pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

CONTENT_KINDS = ("script", "prompt", "message", "commit", "check")
MODES = ("qa", "review")
# What a check makes of the results of single tests. The first is the default.
INFORM, REQUIRE, OFF, MUST_FAIL = EVIDENCE_MODES = ("inform", "require", "off", "must-fail")
# The vars that we read ourselves. The last replaces the names in `test_files`.
TEST_COMMAND, LINT_COMMAND, TEST_PATHS = "testCommand", "lintCommand", "testPaths"
# Where the bundled workflows keep their files in a repository. All else there counts as code.
STEERING_DIRECTORY = ".gtd/"
DEFAULT_REPORT = ".gtd/FEEDBACK.md"
# An agent asks in the first, and disputes a test in the second. A person accepts a red check in the third.
QUESTION, WRONG_TEST, ACCEPTED = (
    ".gtd/QUESTION.md",
    ".gtd/WRONG_TEST.md",
    ".gtd/ACCEPTED.md",
)  # A comment in the code that starts with this is a reviewer's.
MARK = "REVIEW:"

# The names of test files, for `tdd` and the review. Adding one could make an old `tdd` turn illegal.
TEST_GLOBS = """
**/test/** **/tests/** **/spec/** **/specs/** **/*Tests/** **/src/*Test/** **/testdata/**
**/__tests__/** **/__snapshots__/** **/__mocks__/** **/conftest.py **/*.feature
**/test_*.* **/*_test.* **/*.test.* **/*-test.* **/*.test-d.* **/*_spec.* **/*.spec.* **/*-spec.js **/tests.*
test.* **/test.js **/test.mjs **/test.ts **/test-*.js **/test-*.cjs **/test-*.mjs **/test-*.ts **/test-*.sh
**/*Test.java **/*Tests.java **/*Test.kt **/*Tests.kt **/*Test.cs **/*Tests.cs **/*Test.php **/*Tests.swift
""".split()  # noqa: SIM905

# `tdd` went by these up to version 0.2. A turn that they allowed stays legal.
EARLIER_TEST_GLOBS = """
**/test/** **/tests/** **/spec/** **/__tests__/** **/__snapshots__/** **/testdata/**
**/test_*.py **/tests.py **/conftest.py **/test.* **/*_test.* **/*.test.* **/*_spec.* **/*.spec.*
""".split()  # noqa: SIM905


class Template:
    """Text to render, as Jinja source.

    `parts` is set where the source only fills in names. Text and dotted names alternate in it,
    text first, which is enough to render it without importing Jinja. `vars` are those that it reads.
    """

    def __init__(self, source: str, parts: list[str] | None = None, vars: Iterable[str] = ()) -> None:
        self.source = source
        self.parts = parts
        self.vars = frozenset(vars)


class Edge:
    def __init__(
        self, pattern: str, target: str, describe: str | None = None, approves: bool = False
    ) -> None:
        self.pattern = Pattern(pattern)
        self.target = target
        self.describe = describe
        self.approves = approves


def check_edges(report: str, passed: str, failed: str) -> list[Edge]:
    """A built-in check writes its report when it fails and removes it when it passes, so the diff decides."""
    return [
        Edge(f"A {report}", failed, "the check fails"),
        Edge(f"M {report}", failed, "the check still fails"),
        Edge(f"D {report}", passed, "the check passes again"),
        Edge("C", passed, "the check passes"),
    ]


class Retry:
    def __init__(self, limit: int, otherwise: str, reset: Iterable[str] = ()) -> None:
        self.limit = limit
        self.otherwise = otherwise
        self.reset = tuple(reset)


class State:
    """One state. A commit state has no actor: `actor` is empty there.

    A built-in check is a script state with `commands`, by name. Its `file` is its report.
    """

    def __init__(
        self,
        name: str,
        *,
        kind: str,
        content: Template,
        commands: dict[str, Template] | None = None,
        actor: str = "",
        edges: Iterable[Edge] = (),
        initial: bool = False,
        retry: Retry | None = None,
        model: Template | None = None,
        session: str | None = None,
        file: Template | None = None,
        mode: str | None = None,
        allows_unmatched: bool = False,
        allow: list[str] | None = None,
        allowed_earlier: list[str] | None = None,
        allows_tests: bool | None = None,
        evidence: str = INFORM,
        results: Iterable[str] = (),
        copy: Iterable[str] = (),
        in_place: bool = False,
        fail_on: tuple[str, ...] = (),
        mutants: bool = False,
        validate: bool = False,
        timeout: float | None = None,
        drop: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.kind = kind
        self.content = content
        self.commands = commands or {}
        self.actor = actor
        self.edges = tuple(edges)
        self.initial = initial
        self.retry = retry
        self.model = model
        self.session = session
        self.file = file
        self.mode = mode
        self.allows_unmatched = allows_unmatched
        self.allow = None if allow is None else GlobList(allow)
        self.allowed_earlier = None if allowed_earlier is None else GlobList(allowed_earlier)
        # Where `allow` names the test files: whether it lets them in or keeps them out.
        self.allows_tests = allows_tests
        self.evidence = evidence
        self.results = tuple(results)
        self.copy = tuple(copy)
        self.in_place = in_place
        # With `evidence: require`, the kinds of finding that the config has chosen, if it has.
        self.fail_on = fail_on
        self.mutants = mutants
        self.validate = validate
        self.timeout = timeout
        self.drop = GlobList(list(drop))

    @property
    def is_finale(self) -> bool:
        return self.kind == "commit"

    @property
    def awaits_person(self) -> bool:
        return self.kind == "message" and self.actor != AGENT

    @property
    def runs_in_a_copy(self) -> bool:
        return bool(self.commands) and not self.in_place

    @property
    def runs_test_command(self) -> bool:
        scripts = [self.content, *self.commands.values()] if self.kind == "script" else []
        return any(TEST_COMMAND in script.vars for script in scripts)

    @property
    def takes_approval(self) -> bool:
        return any(edge.approves for edge in self.edges)

    @property
    def literal_paths(self) -> list[str]:
        """Those that its patterns spell out. For a check, these are its reports."""
        return list(dict.fromkeys(path for edge in self.edges if (path := edge.pattern.literal_path)))

    def passes_by(self, edge: Edge) -> bool:
        """Whether `edge` is this check's way out when it is green. A script is green where C leads."""
        if self.commands:
            return edge.pattern.status in ("D", "C")
        return any(other.pattern.is_clean and other.target == edge.target for other in self.edges)

    def disallowed(
        self, changes: list[Change], test_files: Container[str], *, is_past: bool = False
    ) -> list[Change]:
        """`test_files` count as tests whatever their names."""

        def outside(globs: GlobList) -> list[Change]:
            known = test_files if self.allows_tests is not None else ()
            return [
                c for c in changes if not (self.allows_tests if c.path in known else globs.includes(c.path))
            ]

        # A past turn may have been taken while our list of names was another.
        if self.allow is None or (is_past and self.allowed_earlier and not outside(self.allowed_earlier)):
            return []
        return outside(self.allow)

    def edge_fired_by(self, changes: list[Change]) -> Edge | None:
        return next((edge for edge in self.edges if edge.pattern.fires(changes)), None)

    def edge_matching(self, change: Change) -> Edge | None:
        return self.edge_fired_by([change])


class Workflow:
    """`other_ends` are the initial states of the config's other workflows, whose cycles end there."""

    def __init__(self, states: Iterable[State], other_ends: Iterable[str] = ()) -> None:
        self.states = {state.name: state for state in states}
        self.initial = next(state for state in self.states.values() if state.initial)
        self.other_ends = frozenset(other_ends)
        self.ends = self.other_ends | {self.initial.name}
        self.actors = frozenset(state.actor for state in self.states.values() if state.actor)

    def awaited(self, state: State) -> str:
        """Whose move it is. A pending finale falls to whoever starts cycles."""
        return state.actor or self.initial.actor

    def declares(self, actor: str, state: str) -> bool:
        return actor in self.actors and state in self.states

    def routes_on(self, path: str) -> bool:
        """Whether a pattern spells `path` out."""
        return any(
            edge.pattern.literal_path == path for state in self.states.values() for edge in state.edges
        )

    @property
    def checks(self) -> set[str]:
        """The built-in ones, and the scripts that run the tests: a validator vouches for no code.

        Where there is neither, any script may have a test command of its own.
        """
        scripts = [state for state in self.states.values() if state.kind == "script"]
        return {state.name for state in [s for s in scripts if s.commands or s.runs_test_command] or scripts}

    def code_among(self, paths: Iterable[str]) -> list[str]:
        """All is code but the steering directory, the checks' reports and the files that approve."""
        checks = self.checks
        steering = {
            edge.pattern.literal_path
            for state in self.states.values()
            for edge in state.edges
            if edge.approves or state.name in checks
        }
        return sorted(p for p in paths if not p.startswith(STEERING_DIRECTORY) and p not in steering)

    @property
    def main_check(self) -> State | None:
        """The one that finished work meets first: a fix for its failure leads back to it."""
        checks = [state for state in self.states.values() if state.name in self.checks]
        for check in checks:
            fixers = [self.states[edge.target] for edge in check.edges if not check.passes_by(edge)]
            if any(edge.target == check.name for fixer in fixers for edge in fixer.edges):
                return check
        return next(iter(checks), None)

    def finale_after(self, state: State) -> State | None:
        """The commit state, if all that is left to do at `state` is for an agent to write the message."""
        targets = [self.states[name] for name in {edge.target for edge in state.edges}]
        return targets[0] if state.kind == "prompt" and len(targets) == 1 and targets[0].is_finale else None

    def ahead_of(self, start: State, until: Container[State] = ()) -> list[State]:
        """The states that a cycle can reach from `start` on, nearest first."""
        reached = [start]
        for state in reached:
            if not (state.initial or state in until):
                targets = dict.fromkeys(self.states[edge.target] for edge in state.edges)
                reached += [target for target in targets if target not in reached]
        return reached

    def end_nearest(self, start: State) -> State:
        """Where a cycle that goes on from `start` can end soonest."""
        return next(
            (state for state in self.ahead_of(start) if state.is_finale or state.initial), self.initial
        )

    @property
    def owners(self) -> list[str]:
        """The actors who may change set-up files mid-cycle."""
        return list(dict.fromkeys([HUMAN, self.initial.actor]))

import ast
import itertools
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.machine import verdicts as outcomes
from gtd_hooks.machine.cycle import Commit
from gtd_hooks.machine.facts import Proposal, Rules
from gtd_hooks.machine.identity import AGENT_MARKERS, Identity, identify
from gtd_hooks.machine.judge import judge
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.reading import find_broken_off, read_cycle
from gtd_hooks.machine.workflow import Edge, Retry, State, Template, Workflow
from tests.support.sandbox import CHECKOUT

ASIDE = "hotfix\n\nGtd-Aside: by hand"


def state(name, actor, edges, kind="prompt", **keys):
    edges = [Edge(*pair) for pair in edges.items()]
    return State(name, kind=kind, content=Template(""), actor=actor, edges=edges, **keys)


WORKFLOW = Workflow(
    [
        state("idle", "human", {"A todo": "work"}, initial=True, allows_unmatched=True),
        state(
            "work", "agent", {"* src/**": "test"}, retry=Retry(2, "help", ["help"]), allow=["**", "!src/lock"]
        ),
        state("test", "check", {"A red": "work", "* **": "idle", "C": "done"}, validate=True),
        state("help", "human", {"C": "work"}),
        state("done", "", {}, kind="commit"),
    ]
)


def history(*messages):
    """Given oldest first, returned newest first."""
    return [Commit(f"c{n}", (f"c{n - 1}",) if n else (), text) for n, text in enumerate(messages)][::-1]


def outcome(messages, actor, changes, workflow=WORKFLOW, faults=(), **options):
    facts = SimpleNamespace(
        before=Rules(workflow, read_cycle(workflow, history(*messages)), frozenset()),
        changes=lambda: [Change(*change.split()) for change in changes],
        file_faults=lambda: list(faults),
        squash_message=lambda state: "A message",
        undone_choice=lambda: None,
        marks_left=lambda is_persons: [],
    )
    result = judge(Proposal(Identity(actor, ""), **options), facts)
    return result.reason if isinstance(result, outcomes.Refusal) else result.subject or "ordinary"


@pytest.mark.parametrize(
    ("last", "actor", "changes", "expected"),
    [
        ("plain", "agent", ["M x"], "ordinary"),
        ("plain", "human", [], "ordinary"),
        ("plain", "agent", ["A todo"], outcomes.OUT_OF_TURN),
        ("plain", "human", ["M x", "A todo"], "gtd(human): work"),
        ("gtd(human): work", "human", [], outcomes.OUT_OF_TURN),
        ("gtd(human): work", "agent", [], outcomes.NOTHING_CHANGED),
        ("gtd(human): work", "agent", ["A x"], outcomes.NO_MATCH),
        ("gtd(human): work", "agent", ["A src/a", "A src/lock"], outcomes.NOT_ALLOWED),
        ("gtd(agent): test", "check", ["A x", "A red"], "gtd(check): work"),
        ("gtd(agent): test", "check", [], "gtd(check): done"),
        ("gtd(check): done", "human", [], outcomes.FINALE_PENDING),
    ],
)
def test_outcomes(last, actor, changes, expected):
    assert outcome([last], actor, changes) == expected


def test_gtd_step_has_no_ordinary_commits():
    assert outcome([], "human", ["M x"], is_step=True) == outcomes.NO_MATCH


def test_findings_refuse_a_turn_only_where_the_state_validates():
    assert outcome(["gtd(agent): test"], "check", [], faults=["bad"]) == outcomes.INVALID_FILE
    assert outcome([], "human", ["A todo"], faults=["bad"]) == "gtd(human): work"


def test_retry_counts_entries_but_not_resumes_and_starts_afresh_at_a_reset():
    once = ["gtd(human): work", "gtd(agent): test"]
    resumed = ["gtd(human): work", "oops", "gtd(human): work\n\nGtd-Resume: true", "gtd(agent): test"]
    assert outcome(once, "check", ["A red"]) == "gtd(check): work"
    assert outcome(resumed, "check", ["A red"]) == "gtd(check): work"
    assert outcome([*resumed, *once], "check", ["A red"]) == "gtd(check): help"
    assert outcome([*once, ASIDE, *once], "check", ["A red"]) == "gtd(check): help"
    assert outcome([*once, *once, "gtd(check): help", *once], "check", ["A red"]) == "gtd(check): work"


@pytest.mark.parametrize(("last_otherwise", "expected"), [("idle", "idle"), ("a", "a"), ("b", "b")])
def test_redirects_chain_and_stop_at_the_first_repeat(last_otherwise, expected):
    workflow = Workflow(
        [
            state("idle", "human", {"C": "a"}, initial=True),
            state("a", "human", {}, retry=Retry(0, "b")),
            state("b", "human", {}, retry=Retry(0, last_otherwise)),
        ]
    )
    assert outcome([], "human", [], workflow) == f"gtd(human): {expected}"


def test_older_history_never_alters_a_step():
    turns = [f"gtd({actor}): {name}" for actor in ("human", "agent") for name in ("work", "test", "help")]
    anything = [
        *turns,
        ASIDE,
        "plain",
        "gtd(check): idle",
        "gtd(x): work",
        "gtd(human): work\n\nGtd-Resume: true",
    ]
    seen = set()

    @settings(max_examples=300)
    @given(
        st.lists(st.sampled_from(anything), max_size=9),
        st.sampled_from(["plain", "gtd(check): idle"]),
        st.lists(st.sampled_from([*turns, ASIDE]), max_size=7),
    )
    def is_unaltered(older, end, cycle):
        for move in itertools.product(["human", "agent", "check"], [[], ["A todo"], ["A red", "M src/a"]]):
            assert outcome([*older, end, *cycle], *move) == outcome(cycle, *move)
            seen.add(outcome(cycle, *move))

    is_unaltered()
    assert {"gtd(check): help", "gtd(check): work", "ordinary", outcomes.OUT_OF_TURN} <= seen


def test_the_walk_reads_only_one_commit_past_the_cycle():
    older = (pytest.fail("read too far") for _ in itertools.count())
    cycle = read_cycle(WORKFLOW, itertools.chain(history("base", ASIDE, "gtd(human): work", ASIDE), older))
    assert (cycle.state.name, cycle.base, [c.oid for c in cycle.asides]) == ("work", "c1", ["c3"])


@pytest.mark.parametrize(
    ("subject", "named"), [("gtd(robot): work", '"robot"'), ("gtd(human): gone", '"gone"')]
)
def test_an_unknown_name_means_the_initial_state_and_a_warning(subject, named):
    cycle = read_cycle(WORKFLOW, history("gtd(human): work", subject))
    assert cycle.state.name == "idle"
    assert named in cycle.warning


def test_a_broken_off_cycle_is_seen_within_fifty_commits():
    assert find_broken_off(WORKFLOW, history("gtd(human): work", *["plain"] * 49)).by.oid == "c1"
    assert find_broken_off(WORKFLOW, history("gtd(human): work", *["plain"] * 50)) is None
    assert find_broken_off(WORKFLOW, history("gtd(human): work", "gtd(check): idle", "plain")) is None
    assert (
        find_broken_off(WORKFLOW, history("gtd(human): work", "x", "gtd(human): work\n\nGtd-Resume: true"))
        is None
    )


def test_who_is_committing():
    assert identify({}, None).actor == "human"
    assert identify({"CLAUDECODE": "1", "AGENT": "1", "GEMINI_CLI_IDE_PORT": "1"}, "dev").actor == "dev"
    for marker in AGENT_MARKERS:
        assert vars(identify({marker: "1"}, "dev")) == {
            "actor": "agent",
            "reason": f"{marker} is set",
            "marker": marker,
            "agent_variable": marker,
        }
    assert not identify({"AI_AGENT": "1", "GTD_ACTOR": "human"}, None).is_agent
    assert identify({"AI_AGENT": "1", "GTD_ACTOR": "agent"}, None).is_agent
    assert identify({"GTD_LOOP_TURN": "1", "GTD_ACTOR": "human"}, None).is_agent


def test_the_machine_imports_nothing_that_could_do_io():
    imported = set()
    for path in (CHECKOUT / "gtd_hooks" / "machine").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add(getattr(node, "module", None) or node.names[0].name)
    assert {name for name in imported if not name.startswith("gtd_hooks.machine")} == {
        "__future__",
        "collections.abc",
        "typing",
    }

"""Who may do what, and when a cycle may finish, with no repository."""

import re
from types import SimpleNamespace

import pytest

from gtd_hooks.machine import finishing, permissions, verdicts
from gtd_hooks.machine.facts import BrokenRules, Proposal, Rules
from gtd_hooks.machine.identity import identify
from gtd_hooks.machine.judge import judge
from gtd_hooks.machine.patterns import Change
from gtd_hooks.machine.reading import read_cycle
from gtd_hooks.machine.workflow import Workflow
from tests.machine.test_judge import history, state
from tests.support.sandbox import CHECKOUT

WORKFLOW = Workflow(
    [
        state("idle", "human", {"A todo": "work"}, "message", initial=True, allows_unmatched=True),
        state("work", "agent", {"* **": "review"}),
        state("review", "human", {"D todo": "done", "* **": "work"}, "message"),
        state("done", "", {}, kind="commit"),
    ]
)
PERSON, AGENT = identify({}, None), identify({"AI_AGENT": "1"}, None)
IN_THE_LOOP = identify({"GTD_LOOP_TURN": "1", "GTD_ACTOR": "human"}, None)
OVERRULED = identify({"AI_AGENT": "1", "GTD_ACTOR": "human"}, None)
COLLEAGUE = identify({}, "security")

IDLE, WORK = ["plain"], ["gtd(human): work"]
REVIEW = [*WORK, "gtd(agent): review"]
BROUGHT_IN = "Relax\n\nGtd-Aside: merge\nGtd-Unaccepted: rules"
RESUMED = "gtd(human): work\n\nGtd-Resume: true"
PICK, MARKED = {"operation": "cherry-pick"}, "Gtd-Aside Gtd-Unaccepted"


def outcome(messages, identity, changes, is_broken=False, **options):
    """`rules` and `trunks-rules` are the set-up files."""
    setup = frozenset(["rules", "trunks-rules"])
    rules = Rules(WORKFLOW, read_cycle(WORKFLOW, history(*messages)), setup)
    facts = SimpleNamespace(
        before=rules,
        after=lambda: BrokenRules([], None, setup) if is_broken else rules,
        changes=lambda: [Change(*change.split()) for change in changes],
        not_from_the_trunk=lambda paths: [path for path in paths if path != "trunks-rules"],
        undone_choice=lambda: None,
        marks_left=lambda is_persons: [],
    )
    result = judge(Proposal(identity, **options), facts)
    if isinstance(result, verdicts.Refusal):
        return result.reason
    return result.subject or " ".join(result.trailers) or "ordinary"


@pytest.mark.parametrize(
    ("messages", "identity", "changes", "options", "expected"),
    [
        (IDLE, AGENT, ["M rules"], {}, "ordinary"),
        (IDLE, AGENT, ["M rules"], PICK, "ordinary"),
        (IDLE, AGENT, ["M x"], {"message": "fixup! x"}, "ordinary"),
        (IDLE, AGENT, ["M x"], {"aside": "why"}, verdicts.FOR_PEOPLE),
        (IDLE, IN_THE_LOOP, ["A todo"], {}, verdicts.OUT_OF_TURN),
        (WORK, PERSON, ["M rules"], {}, "Gtd-Aside"),
        (WORK, OVERRULED, ["M rules"], {}, "Gtd-Aside"),
        (WORK, PERSON, ["M rules"], {"is_broken": True}, verdicts.NEW_CONFIG_BROKEN),
        (WORK, PERSON, ["M rules"], {"is_broken": True, "aside": "why"}, verdicts.NEW_CONFIG_BROKEN),
        (WORK, AGENT, ["M rules"], {}, verdicts.SETUP_LOCKED),
        (WORK, AGENT, ["M rules", "M x"], {}, verdicts.SETUP_LOCKED),
        (WORK, IN_THE_LOOP, ["M rules"], {}, verdicts.SETUP_LOCKED),
        (WORK, COLLEAGUE, ["M rules"], {}, verdicts.SETUP_LOCKED),
        (WORK, AGENT, ["M x"], {"message": "fixup! x"}, verdicts.FOR_PEOPLE),
        (WORK, AGENT, ["M x"], {"message": "x\n\nGtd-Aside: urgent"}, verdicts.FOR_PEOPLE),
        (WORK, PERSON, ["M x"], {"message": "x\n\nGtd-Aside: urgent"}, "Gtd-Aside"),
        (WORK, PERSON, ["M x"], {"message": "fixup! x"}, "Gtd-Aside"),
        (WORK, PERSON, ["M x"], {}, verdicts.OUT_OF_TURN),
        (WORK, AGENT, ["M x"], {}, "gtd(agent): review"),
        (REVIEW, AGENT, ["M x"], {}, verdicts.OUT_OF_TURN),
        (REVIEW, COLLEAGUE, ["M x"], {}, verdicts.OUT_OF_TURN),
        (WORK, AGENT, [], {"names": "review", "trailers": {"Gtd-Override": "work"}}, verdicts.FOR_PEOPLE),
        (WORK, AGENT, ["M x"], PICK, "Gtd-Aside Gtd-Brought-In"),
        (WORK, PERSON, ["M x"], PICK, "Gtd-Aside"),
        (WORK, AGENT, ["M rules"], PICK, MARKED),
        (WORK, COLLEAGUE, ["M rules"], PICK, MARKED),
        (WORK, AGENT, ["M rules"], {**PICK, "is_broken": True}, MARKED),
        (WORK, AGENT, ["M trunks-rules"], PICK, "Gtd-Aside"),
        (WORK, PERSON, ["M rules"], PICK, "Gtd-Aside"),
        ([*WORK, BROUGHT_IN], AGENT, ["M x"], {}, verdicts.RULES_UNACCEPTED),
        ([*REVIEW, BROUGHT_IN], PERSON, ["M x"], {}, verdicts.RULES_UNACCEPTED),
        ([*WORK, BROUGHT_IN], PERSON, ["M rules"], {}, "Gtd-Aside"),
        ([*WORK, BROUGHT_IN, RESUMED], AGENT, ["M x"], {}, "gtd(agent): review"),
        ([*WORK, RESUMED, BROUGHT_IN], AGENT, ["M x"], {}, verdicts.RULES_UNACCEPTED),
        (
            [*WORK, BROUGHT_IN, f"{RESUMED}\nGtd-Unaccepted: rules"],
            AGENT,
            ["M x"],
            {},
            verdicts.RULES_UNACCEPTED,
        ),
        (REVIEW, IN_THE_LOOP, ["M x"], {}, verdicts.OUT_OF_TURN),
        (REVIEW, OVERRULED, ["M x"], {}, "gtd(human): work"),
    ],
)
def test_who_may_commit_what(messages, identity, changes, options, expected):
    assert outcome(messages, identity, changes, **options) == expected


@pytest.mark.parametrize(
    ("identity", "force", "is_objected_to", "expected"),
    [
        (AGENT, False, False, None),
        (AGENT, False, True, verdicts.OBJECTED),
        (AGENT, True, True, verdicts.FOR_PEOPLE),
        (PERSON, False, True, verdicts.OBJECTED),
        (PERSON, True, True, None),
        (IN_THE_LOOP, False, False, verdicts.IN_LOOP_TURN),
    ],
)
def test_who_may_squash(identity, force, is_objected_to, expected):
    refusal = permissions.refuse_squashing(identity, force=force, is_objected_to=is_objected_to)
    assert (refusal and refusal.reason) == expected


REMARK, DONE = "Do not ship this\n\nGtd-Aside: by hand", "gtd(human): done"


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([*REVIEW, DONE], []),
        ([*WORK, REMARK, REVIEW[1], DONE], []),
        ([*REVIEW, REMARK], []),
        ([*REVIEW, REMARK, DONE], [finishing.UNANSWERED_REMARK]),
        ([*REVIEW, DONE, BROUGHT_IN], [finishing.NEW_RULES]),
    ],
)
def test_what_stands_against_finishing(messages, expected):
    facts = SimpleNamespace(faults=list, side_lines=list, is_empty=lambda commit: True)
    found = finishing.objections(WORKFLOW, read_cycle(WORKFLOW, history(*messages)), facts)
    assert [objection.kind for objection in found] == expected


def test_each_reason_to_refuse_a_commit_has_its_words():
    def reasons_in(*paths):
        text = "".join((CHECKOUT / "gtd_hooks" / path).read_text() for path in paths)
        return set(re.findall(r"verdicts\.([A-Z_]+)", text))

    reasons = reasons_in("machine/judge.py", "machine/step.py")
    # No new commit names its own state, and no replayed one lacks a config, its names or its run.
    only_replayed = {
        "UNDECLARED",
        "WRONG_ADOPTION",
        "WRONG_OVERRIDE",
        "WRONG_RECHECK",
        "WRONG_RESUME",
        "WRONG_STATE",
    }
    assert reasons - reasons_in("cycle/refusals.py") == only_replayed
    assert reasons - reasons_in("history/past_commits.py") == {
        "BROKEN_CONFIG",
        "MARKS_LEFT",
        "NOT_RUN",
        "UNDECLARED",
    }

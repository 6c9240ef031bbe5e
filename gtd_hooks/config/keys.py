"""Every config key. The validator and `gtd schema` both read this one table."""

from dataclasses import dataclass

from gtd_hooks.config.shapes import (
    Amount,
    Choice,
    Count,
    Deferred,
    Flag,
    Key,
    ListOf,
    MapOf,
    OneOrList,
    OneOrNamed,
    Record,
    Schema,
    Text,
)
from gtd_hooks.machine.finding_kinds import KINDS
from gtd_hooks.machine.messages import name_problem
from gtd_hooks.machine.patterns import glob_problem
from gtd_hooks.machine.workflow import CONTENT_KINDS, EVIDENCE_MODES, MODES


@dataclass(frozen=True)
class Need:
    """`key` needs one of `others`. For a flag, only `true` counts as having it."""

    key: str
    others: tuple[str, ...]
    complaint: str


NEEDS = (
    Need("check", ("pass",), 'needs "pass": the state to enter when it passes'),
    Need("check", ("fail",), 'needs "fail": the state to enter when it fails'),
    Need("pass", ("check",), 'goes with "check"'),
    Need("fail", ("check",), 'goes with "check"'),
    Need("mutants", ("check",), 'goes with "check"'),
    Need("inPlace", ("check",), 'goes with "check". A script always runs in the work tree'),
    Need("mode", ("file",), 'requires "file"'),
    Need("validate", ("mode",), 'requires "mode"'),
    Need("unmatched", ("initial",), "is allowed only on the initial state"),
    Need(
        "drop",
        ("commit", "initial"),
        "is allowed only where a cycle ends: on a commit state, or the initial one",
    ),
)
NOT_ON_COMMIT_STATES = ("actor", "on", "initial")
NOT_ON_CHECKS = ("on", "mode")
FLAGS = ("initial", "validate", "inPlace", "mutants")


def _actor_problem(name: str) -> str | None:
    problem = name_problem(name, is_actor=True)
    return problem and f"the name could not be read back from a subject: {problem}"


def _has_any(*names: str) -> Schema:
    return {
        "anyOf": [
            {"required": [name], **({"properties": {name: Flag.TRUE}} if name in FLAGS else {})}
            for name in names
        ]
    }


# What `glob_problem` and `Pattern` accept, for the schema.
_GLOB = r"(?!\.?/)([\s\S]*[^/]|[\s\S]*\*\*/)$"
_PATTERN = rf"^\s*(C\s*$|[AMD*][ \t]\s*(!|(?![!\s])){_GLOB})"
_GLOBS = ListOf(Text(lambda glob: glob_problem(glob.removeprefix("!")), pattern=f"^(!|(?!!)){_GLOB}"))
WORKFLOW_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
_VARS = MapOf(Text(may_be_empty=True))
_OR_FILE = "A template, or ./path to a file that holds one."

_EDGE = Record(
    {
        "to": Key(Text(), "The state to enter.", required=True),
        "describe": Key(Text(), "What taking this edge means, for gtd status and refusals."),
        "approves": Key(Flag(), "A turn along this edge approves the change, unless it carries feedback."),
    },
    shorthand="to",
)

_RETRY = Record(
    {
        "max": Key(Count(), "How often this state may be entered in one cycle.", required=True),
        "otherwise": Key(Text(), "The state to enter in its place after that.", required=True),
        "reset": Key(ListOf(Text()), "Entering one of these states starts the count afresh."),
    }
)

STATE = Record(
    {
        "actor": Key(
            Text(_actor_problem, pattern=r"^[^\s()]([^()\x00-\x1f]*[^\s()])?$"), "Who may step here."
        ),
        "script": Key(Text(), f"A bash script that gtd run runs. {_OR_FILE}"),
        "check": Key(OneOrNamed(Text()), "A command that must pass, or several by name. Each is a template."),
        "pass": Key(Text(), "The state to enter when every command of the check passes."),
        "fail": Key(Text(), "The state to enter when one of them fails."),
        "results": Key(ListOf(Text()), "Globs of the JUnit XML files that the check writes."),
        "copy": Key(_GLOBS, "Globs of further ignored files that the check needs in its copy of the commit."),
        "inPlace": Key(Flag(), "Run the check once in the work tree, not in a copy. Nothing is compared."),
        "evidence": Key(
            OneOrList(Choice(EVIDENCE_MODES), ListOf(Choice(KINDS))),
            "What the check makes of the results of single tests, or the kinds of finding that turn it red.",
        ),
        "mutants": Key(Flag(), "Also run the tests with small faults in single changed lines."),
        "prompt": Key(Text(), f"Text for an agent. {_OR_FILE}"),
        "message": Key(Text(), f"Text for a person. {_OR_FILE}"),
        "commit": Key(Text(), f"The squash message, which makes this a commit state. {_OR_FILE}"),
        "on": Key(
            MapOf(_EDGE, key_pattern=_PATTERN),
            'Patterns, such as "A docs/**" or "C", each with its target. The first to fire wins.',
        ),
        "initial": Key(Flag(), "True on exactly one state."),
        "retry": Key(_RETRY, "A cap on how often this state is entered."),
        "model": Key(Text(), "A model hint for drivers. A template."),
        "session": Key(Text(), "In the loop, turns with the same name here resume the agent's session."),
        "file": Key(Text(), "The state's steering file, as a template. For a check, the path of its report."),
        "mode": Key(Choice(MODES), "The format of the steering file."),
        "unmatched": Key(
            Choice(("refuse", "allow")), "On the initial state: what a commit that matches no pattern gets."
        ),
        "allow": Key(
            _GLOBS, "Globs of the paths that a turn may touch. !glob excludes; the last match decides."
        ),
        "validate": Key(Flag(), "Refuse a turn unless the steering file is valid in its mode."),
        "timeout": Key(Amount(), "Seconds that a script or an agent may take here."),
        "drop": Key(
            _GLOBS, "Where a cycle ends: globs of files, new in the cycle, to leave out of the squash."
        ),
    },
    rules={
        "oneOf": [{"required": [kind]} for kind in CONTENT_KINDS],
        "allOf": [
            *({"if": _has_any(need.key), "then": _has_any(*need.others)} for need in NEEDS),
            {"if": _has_any("check"), "then": {"not": _has_any(*NOT_ON_CHECKS)}},
        ],
        "if": _has_any("commit"),
        "then": {"not": _has_any(*NOT_ON_COMMIT_STATES)},
        "else": _has_any("actor"),
    },
)

WORKFLOW = Record(
    {
        "extends": Key(Text(), "The workflow that this one changes: a bundled one's name, or ./path.yaml."),
        "vars": Key(_VARS, "Default values for templates."),
        "states": Key(MapOf(STATE, of_states=True), "The states, by name.", required=True),
        "templates": Key(
            Choice(("jinja", "eta")), "The template syntax. By default, eta if any template has <%."
        ),
    }
)

LOOP = Record(
    {
        "agent": Key(Text(), "The name of an agent preset."),
        "command": Key(Text(), "A shell command to run as the agent, in place of a preset."),
        "agents": Key(MapOf(Text()), "For a state's name, the preset that takes its turns."),
        "sessions": Key(Flag(), "With false, every turn starts a new session."),
        "waitMinutes": Key(Amount(), "The most minutes to wait out a rate limit or an outage."),
        "notify": Key(Text(), "A shell command to run when the loop stops."),
        "setup": Key(Text(), "A shell command to run in each new work tree of gtd start --worktree."),
        "models": Key(MapOf(Text()), "The model name for each model hint."),
        "maxTurns": Key(Count(), "The most agent calls in one run."),
        "maxMinutes": Key(Amount(), "The most minutes for one run."),
        "turnMinutes": Key(Amount(), "The most minutes for one agent call or script."),
        "maxCost": Key(Amount(), "The most dollars for one run, as far as the agent reports them."),
        "author": Key(Text(), "The git author of agent turns, as Name <email>."),
    }
)


APPROVALS = Record(
    {
        "signers": Key(Text(), "./path to the keys that may approve, in git's allowed_signers format.", True),
        "roles": Key(MapOf(ListOf(Text())), "For an actor, who may approve as that. Otherwise any signer."),
        "require": Key(
            ListOf(Text()), "The actors who must approve. Default: each that has an approving edge."
        ),
        "count": Key(Count(), "How many different people must approve each commit. Default: 1."),
        "owners": Key(
            MapOf(ListOf(Text()), key_pattern=f"^(?!!){_GLOB}"),
            "For a glob, the people of whom one must approve a commit that touches it.",
        ),
        "touch": Key(Flag(), "Only a hardware key that was touched counts."),
        "exempt": Key(_GLOBS, "A commit that touches only these needs no receipt. Never set-up files."),
    }
)


def _extension_schema() -> Schema:
    schema = {**WORKFLOW.schema(), "required": ["extends"]}
    schema["properties"]["states"]["additionalProperties"] = _as_change(STATE.schema())
    return schema


def _as_change(schema: Schema) -> Schema:
    """In a workflow that extends another, any key may be left out, or be null."""
    loose = {key: value for key, value in schema.items() if key not in ("required", *STATE.rules)}
    if "anyOf" in loose:
        loose["anyOf"] = list(map(_as_change, loose["anyOf"]))
    if "properties" in loose:
        loose["properties"] = {key: _as_change(value) for key, value in loose["properties"].items()}
    if loose.get("additionalProperties"):
        loose["additionalProperties"] = _as_change(loose["additionalProperties"])
    described = {"description": loose.pop("description")} if "description" in loose else {}
    return {**described, "anyOf": [{"type": "null"}, loose]}


_ANY_WORKFLOW = Deferred({"anyOf": [{"type": "string"}, WORKFLOW.schema(), _extension_schema()]})

CONFIG = Record(
    {
        "$schema": Key(Deferred({}), "Ignored."),
        "workflow": Key(_ANY_WORKFLOW, "A workflow, the name of a bundled one, or ./path.yaml."),
        "workflows": Key(
            MapOf(_ANY_WORKFLOW, key_pattern=f"^{WORKFLOW_NAME}$"),
            "Other workflows by name, which gtd start --workflow can choose for one cycle.",
        ),
        "vars": Key(_VARS, "Values for templates. They win over the workflow's own."),
        "split": Key(Flag(), "Have gtd-squash leave a short series of commits, as --split does."),
        "loop": Key(LOOP, "Settings for gtd-loop."),
        "approvals": Key(APPROVALS, "Ask for a signed receipt on each commit, which `gtd approve` makes."),
    }
)


def config_schema() -> Schema:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "gtd-hooks config", **CONFIG.schema()}

"""Warnings about a config that loads, but probably does not do what its author meant."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Mapping

from jinja2 import nodes

from gtd_hooks.config import document
from gtd_hooks.config.compiler import Compiled, compile_config
from gtd_hooks.config.faults import Fault
from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.model import Config
from gtd_hooks.config.shapes import Report
from gtd_hooks.config.sources import Sources
from gtd_hooks.config.templates.sandbox import environment, render_jinja
from gtd_hooks.config.templates.values import RenderError, Vars
from gtd_hooks.cycle.context import OF_A_REVIEW, VALUES
from gtd_hooks.cycle.costly_names import COSTLY_VALUES, OF_A_PATH
from gtd_hooks.git.repo import NotARepository, Repo
from gtd_hooks.git.unseen import files_not_ignored
from gtd_hooks.machine.globs import Glob
from gtd_hooks.machine.patterns import Pattern
from gtd_hooks.machine.workflow import QUESTION, State, Template, Workflow
from gtd_hooks.receipts.policy import Policy
from gtd_hooks.support.shell import syntax_error

# About 10,000 tokens.
_PROMPT_BUDGET = 40_000
_UNBOUNDED = ("processDiff", "roundDiff", "lastDiff", "handEdits")
# Stand-ins that no literal text matches, so only a wildcard as wide as the one replaced can.
_DEEP = "\1/" * 40
_SAMPLES = {"*": ("", "\1"), "**": ("", "\1", _DEEP + "\1"), "**/": ("", "\1/", _DEEP)}
_MOST_SAMPLES = 81
Graph = dict[str, set[str]]


def lint(sources: Sources, environ: Mapping[str, str]) -> tuple[Config, list[Fault]]:
    """Raises ConfigError if the config does not load."""
    config, warnings = _lint_workflow(sources, None, environ)
    for choice in config.choices:
        warnings += _lint_workflow(sources, choice, environ)[1]
    different = {warning.show(""): warning for warning in warnings}.values()
    return config, sorted(different, key=lambda fault: (fault.file, fault.line))


def _lint_workflow(
    sources: Sources, choice: str | None, environ: Mapping[str, str]
) -> tuple[Config, list[Fault]]:
    compiled = compile_config(sources, choice)
    config = Config(compiled.data, sources.warnings, lambda other: load_uncached(sources, other))
    report = Report()
    if choice and config.bundled_name and not config.is_extension:
        return config, []
    for state in config.workflow.states.values():
        _lint_state(compiled, config.workflow, state, config.vars(environ), report.within(state.name))
    _lint_vars(compiled, config.workflow, report)
    _lint_owners(compiled, config, sources.root, report)
    for loop in endless_loops(config.workflow):
        report.within(loop[0]).add(
            compiled.states.keys[loop[0]],
            f"the loop through {', '.join(loop)} has no person in it and no cap that holds, so it "
            "may never end. "
            'Give one of its states a "retry" that no other of them resets',
        )
    return config, report.faults


def _lint_state(
    compiled: Compiled, workflow: Workflow, state: State, variables: dict[str, str], report: Report
) -> None:
    node = compiled.states.values[state.name]
    assert isinstance(node, document.Mapping)
    if state.actor.lower() in ("human", "agent") and not state.actor.islower():
        text = (
            f'names are case-sensitive, and a commit is taken for "{state.actor.lower()}", not '
            f'"{state.actor}"'
        )
        report.add(node.keys["actor"], text)
    _lint_patterns(state, node.values.get("on"), report)
    _lint_questions(workflow, state, node.values.get("on"), report)
    for key, template in _templates_of(state):
        for text in _lint_template(key, template, variables):
            report.add(node.keys.get(key, node), text)
    if state.kind == "script" and len({edge.target for edge in state.edges}) == 1:
        cure = "" if state.commands else '. Only files decide, not its exit status. For a gate, use "check"'
        text = f'it leads to "{state.edges[0].target}" whether it passes or fails{cure}'
        report.add(compiled.states.keys[state.name], text)


def _templates_of(state: State) -> Iterator[tuple[str, Template]]:
    yield from [("check", command) for command in state.commands.values()] or [(state.kind, state.content)]
    yield from ((key, name) for key, name in (("model", state.model), ("file", state.file)) if name)


def _lint_vars(compiled: Compiled, workflow: Workflow, report: Report) -> None:
    templates = [template for state in workflow.states.values() for _, template in _templates_of(state)]
    used = compiled.vars_in_globs.union(*(template.vars for template in templates))
    for name, key in compiled.var_keys.items():
        if name not in used and (hint := report.suggest(name, used)):
            report.add(key, f'nothing uses the var "{name}"{hint}')


def _lint_owners(compiled: Compiled, config: Config, root: str, report: Report) -> None:
    if not compiled.owner_keys:
        return
    with contextlib.suppress(NotARepository), Repo(root) as repo:
        for glob, text in Policy(config).idle_globs(files_not_ignored(repo)).items():
            report.add(compiled.owner_keys[glob], text)


def _lint_patterns(state: State, edges: document.Node | None, report: Report) -> None:
    if not isinstance(edges, document.Mapping):
        return
    patterns = [edge.pattern for edge in state.edges]
    for number, (pattern, key) in enumerate(zip(patterns, edges.keys.values(), strict=True)):
        if earlier := shadowed_by(pattern, patterns[:number]):
            report.add(
                key,
                f'"{pattern.text}" is shadowed by "{earlier.text}", so it never fires. Move it up',
            )
        if pattern.glob.text == "*" and not pattern.inverted:
            report.add(
                key,
                f'"{pattern.text}" misses files in subdirectories. For any path, write "{pattern.status} **"',
            )


def _lint_questions(workflow: Workflow, state: State, edges: document.Node | None, report: Report) -> None:
    """An agent that asks has often changed other files too, and then an earlier edge fires."""
    to_people = [edge for edge in state.edges if workflow.states[edge.target].awaits_person]
    asking = [
        edge for edge in to_people if edge.pattern.literal_path == QUESTION and edge.pattern.status != "D"
    ]
    if not (asking and state.kind == "prompt" and isinstance(edges, document.Mapping)):
        return
    repeated = ", ".join(f'"{edge.pattern.text}": {edge.target}' for edge in asking)
    for edge, key in zip(state.edges[: state.edges.index(asking[-1])], edges.keys.values(), strict=False):
        if edge not in to_people and not edge.pattern.is_clean:
            report.add(
                key,
                f'"{edge.pattern.text}" can take the agent\'s question away from the person, '
                f"since it comes first. Write these edges above it: {repeated}",
            )


def _lint_template(key: str, template: Template, variables: dict[str, str]) -> Iterator[str]:
    try:
        text = render_jinja(template.source, _samples(variables).get)
    except RenderError as error:
        yield f"the {key} would not render: {error}"
        return
    if key in ("script", "check") and (complaint := syntax_error(text)):
        yield f"the {key} does not parse: {complaint.splitlines()[0].removeprefix('bash: ')}"
    if key == "prompt" and len(text) > _PROMPT_BUDGET:
        yield f"the prompt is oversized: {len(text):,} characters, before any file or diff. Shorten it"
    if key == "prompt":
        for name in _printed_whole(template):
            yield (
                f"the prompt may be oversized: it prints {name} whole. "
                f"Use {name} | clip(20000), or in Eta it.{name}.slice(0, 20000)"
            )


def _samples(variables: dict[str, str]) -> dict[str, object]:
    """A value for each name that templates have, so that one renders without a cycle."""
    entry = dict.fromkeys(("actor", "state", "left", "text", "byPerson", "thisRound", "final"), "sample")
    return {
        **dict.fromkeys([*VALUES, *COSTLY_VALUES, *OF_A_REVIEW], "sample"),
        **dict.fromkeys(OF_A_PATH, lambda path: "sample"),
        **{name: ["sample"] for name in ("asides", "remarkedFiles", "checkCommands", "commentsInCode")},
        "notes": [entry],
        "comments": [entry | dict.fromkeys(("file", "line", "place", "code", "changed"), "sample")],
        "versions": lambda path: [entry],
        "vars": Vars(variables, lambda: "sample"),
    }


def _printed_whole(template: Template) -> list[str]:
    printed = []
    for output in environment().parse(template.source).find_all(nodes.Output):
        for value in output.nodes:
            while (
                isinstance(value, nodes.Filter) and value.node and value.name in ("trim", "indent", "quote")
            ):
                value = value.node
            if isinstance(value, nodes.Name) and value.name in _UNBOUNDED:
                printed.append(value.name)
    return sorted(set(printed))


# Finding patterns that can never fire, because an earlier one always does.


def shadowed_by(pattern: Pattern, earlier: list[Pattern]) -> Pattern | None:
    """An earlier pattern that takes what `pattern` matches, if between them the earlier ones take it all."""
    if pattern.is_clean:
        return next((other for other in earlier if other.is_clean), None)
    wider = [other for other in earlier if not other.is_clean and _covers(other, pattern)]
    statuses = "AMD" if pattern.status == "*" else pattern.status
    takers = [next((other for other in wider if other.status in ("*", status)), None) for status in statuses]
    return takers[0] if all(takers) else None


def _covers(wide: Pattern, narrow: Pattern) -> bool:
    if narrow.inverted:
        return _contains(narrow.glob, wide.glob) if wide.inverted else wide.glob.text in ("**", "**/*")
    if not wide.inverted:
        return _contains(wide.glob, narrow.glob)
    if narrow.glob.is_literal:
        return wide.names(narrow.glob.text)
    one, other = (pattern.glob.text.partition("*")[0] for pattern in (wide, narrow))
    return not (one.startswith(other) or other.startswith(one))


def _contains(wide: Glob, narrow: Glob) -> bool:
    choices = [_SAMPLES.get(token, (token,)) for token in re.findall(r"\*\*/|\*\*|\*|[^*]+", narrow.text)]
    if math.prod(map(len, choices)) > _MOST_SAMPLES:
        return wide.text in (narrow.text, "**")
    return all(wide.matches("".join(sample)) for sample in itertools.product(*choices))


# Finding loops that could run for ever: with no person in them, and no cap that holds.


def endless_loops(workflow: Workflow) -> Iterator[list[str]]:
    """The states of each such loop, in the workflow's order."""
    # Entering the initial state ends the cycle, and a message waits for a person.
    graph = {
        state.name: {edge.target for edge in state.edges}
        for state in workflow.states.values()
        if state.kind in ("script", "prompt") and not state.initial
    }
    pending: list[tuple[Graph, frozenset[str]]] = [(graph, frozenset())]
    while pending:
        graph, spent = pending.pop()
        for loop in _loops(_with_redirects(workflow, graph, spent)):
            caps = {n for n in loop - spent if (r := workflow.states[n].retry) and loop.isdisjoint(r.reset)}
            if caps:
                # These caps are reached in the end. See what can still go round after that.
                pending.append(({name: graph[name] for name in loop}, spent | caps))
            else:
                yield [name for name in workflow.states if name in loop]


def _with_redirects(workflow: Workflow, graph: Graph, spent: frozenset[str]) -> Graph:
    def entered(target: str) -> Iterator[str]:
        seen = set()
        while target not in seen and (retry := workflow.states[target].retry):
            if target not in spent:
                yield target
            seen.add(target)
            target = retry.otherwise
        yield target

    return {
        name: {to for target in targets for to in entered(target) if to in graph}
        for name, targets in graph.items()
    }


def _loops(graph: Graph) -> Iterator[set[str]]:
    """The strongly connected components that hold a cycle."""
    reach = {name: _reachable(graph, name) for name in graph}
    done: set[str] = set()
    for name in graph:
        if name in reach[name] and name not in done:
            loop = {other for other in reach[name] if name in reach[other]}
            done |= loop
            yield loop


def _reachable(graph: Graph, start: str) -> set[str]:
    reached: set[str] = set()
    frontier = graph[start]
    while frontier:
        reached |= frontier
        frontier = set().union(*(graph[name] for name in frontier)) - reached
    return reached

"""Finding loops that could run for ever: with no person in them, and no cap that holds."""

from collections.abc import Iterator

from gtd_hooks.machine.workflow import Workflow

Graph = dict[str, set[str]]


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

"""`gtd stats`: where the time and the money went, over the cycles that have ended."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from gtd_hooks.history.cycles import History
from gtd_hooks.history.trail import ABANDONED, FINISHED, RESUME, SQUASHED, Entry, Totals, Trail
from gtd_hooks.machine.workflow import Edge, Workflow
from gtd_hooks.reports import phrases
from gtd_hooks.reports.timeline import totals_data
from gtd_hooks.support.terminal import count, inline

_OUTCOMES = (FINISHED, SQUASHED, ABANDONED)
_HEADINGS = ("State", "Visits", "Retries", "Escalations", "Time", "Agent time", "Cost", "Tokens")


@dataclass
class _Row:
    visits: int = 0
    retries: int = 0
    escalations: int = 0
    # Time and money go to the state that a turn leaves: that is where they were spent.
    leaving: list[Entry] = field(default_factory=list)


def ended_cycles(history: History) -> list[Trail]:
    head = history.repo.head()
    lines = history.lines_through(history.commits_in([head])) if head else []
    finished = [trail for line in lines for trail in history.replay(line).trails if trail.outcome == FINISHED]
    # A cycle may be kept and also on a branch, or have been abandoned before it went on elsewhere.
    by_start: dict[str, Trail] = {}
    for trail in sorted([*finished, *history.kept_trails()], key=lambda t: _OUTCOMES.index(t.outcome)):
        by_start.setdefault(trail.first.commit.oid, trail)
    return list(by_start.values())


class Stats:
    """`workflow` is today's: its states come first, and its edges are the ones that may be untaken."""

    def __init__(self, workflow: Workflow, trails: list[Trail]) -> None:
        self._trails = trails
        self._outcomes = Counter(trail.outcome for trail in trails)
        self._turns = [entry for trail in trails for entry in trail.turns]
        self._rows: dict[str, _Row] = defaultdict(_Row, {name: _Row() for name in workflow.states})
        for trail in trails:
            self._count(trail)
        taken = {(e.source, e.move.edge.pattern.text, e.move.edge.target) for e in self._turns if e.move}
        self._untaken: list[tuple[str, Edge]] = [
            (name, edge)
            for name, state in workflow.states.items()
            for edge in state.edges
            if (name, edge.pattern.text, edge.target) not in taken
        ]

    def _count(self, trail: Trail) -> None:
        visited: set[str] = set()
        for entry in trail.turns:
            self._rows[entry.source].leaving.append(entry)
            if entry.kind == RESUME:
                continue
            states = entry.config.workflow.states
            # As for a retry cap, entering a state that is listed in `reset` starts afresh.
            visited -= {
                name
                for name in visited
                if name in states and (retry := states[name].retry) and entry.state in retry.reset
            }
            self._rows[entry.state].visits += 1
            self._rows[entry.state].retries += entry.state in visited
            visited.add(entry.state)
            if entry.capped:
                self._rows[entry.capped].escalations += 1

    def data(self) -> dict[str, object]:
        return {
            "cycles": len(self._trails),
            **{outcome: self._outcomes[outcome] for outcome in _OUTCOMES},
            "turns": len(self._turns),
            **totals_data(Totals.of(self._turns)),
            "states": [
                {"state": name, "visits": row.visits, "retries": row.retries, "escalations": row.escalations}
                | totals_data(Totals.of(row.leaving))
                for name, row in self._rows.items()
            ],
            "neverTaken": [
                {"from": name, "pattern": edge.pattern.text, "to": edge.target}
                for name, edge in self._untaken
            ],
        }

    def lines(self) -> list[str]:
        if not self._trails:
            return ["No cycle has ended here yet, so there is nothing to count."]
        kinds = ", ".join(f"{self._outcomes[name]} {name}" for name in _OUTCOMES if self._outcomes[name])
        rows = self._rows.values()
        total = _Row(
            sum(row.visits for row in rows),
            sum(row.retries for row in rows),
            sum(row.escalations for row in rows),
            self._turns,
        )
        table = [_HEADINGS, *(_cells(name, row) for name, row in [*self._rows.items(), ("Total", total)])]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [f"{count(len(self._trails), 'cycle')} ({kinds}), {count(len(self._turns), 'turn')}", ""]
        lines += [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in table
        ]
        lines += ["", "Edges never taken:" if self._untaken else "Every edge was taken."]
        return lines + [
            inline(f"  {name} → {e.target} ({e.pattern.in_words if e.describe else e.pattern.text})")
            for name, e in self._untaken
        ]


def _cells(name: str, row: _Row) -> tuple[str, ...]:
    total = Totals.of(row.leaving)
    return (
        inline(name),
        *(str(number) for number in (row.visits, row.retries, row.escalations)),
        phrases.duration(total.seconds) if any(e.elapsed is not None for e in row.leaving) else "-",
        "-" if total.agent_seconds is None else phrases.duration(total.agent_seconds),
        "-" if total.cost is None else phrases.dollars(total.cost),
        "-" if total.tokens is None else f"{total.tokens:,}",
    )

"""Laying out a workflow as one column of states, which fits a phone.

Edges to the next state go straight down. Others go round: onward on the right, back on the left.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from gtd_hooks.history.trail import RESUME, Trail
from gtd_hooks.machine.workflow import State

BOX_HEIGHT = 40
_PITCH = 66
_LANE = 17
_MARGIN = 12
_CHARACTER = 8
_LONGEST_NAME = 28
_CORNER = 8
# Where edges leave and enter a box's side, from its middle.
_PORT = 8
_Pair = tuple[str, str]


@dataclass(frozen=True)
class Box:
    name: str
    label: str
    actor: str
    y: int
    visits: int
    is_last: bool


@dataclass(frozen=True)
class Arrow:
    """`detour` is a retry cap's redirect, an override or an illegal turn: no pattern leads this way."""

    source: str
    target: str
    path: str
    label_at: tuple[int, int]
    taken: int
    detour: bool


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    box_x: int
    box_width: int
    boxes: list[Box]
    arrows: list[Arrow]


def draw(trail: Trail) -> Diagram:
    states = trail.last.config.workflow.states
    turns = [entry for entry in trail.turns if entry.kind != RESUME]
    taken = Counter((entry.source, entry.state) for entry in turns if not entry.commit.cut_off)
    declared, capped = _edges(states)
    # The config may have dropped a state since the cycle passed through it.
    names = list(dict.fromkeys([*states, *chain.from_iterable(taken)]))
    boxes = _boxes(trail, names, Counter(entry.state for entry in turns))
    spans = _spans(names, [*declared, *capped, *taken])
    left, right = _sides(spans)
    box_width = max(120, 24 + _CHARACTER * max(max(len(box.label), len(box.actor)) for box in boxes))
    box_x = _MARGIN + _reach(max(left.values(), default=0))
    arrows = []
    # Those that were taken come last, so that they are drawn on top.
    for pair in sorted(spans, key=lambda pair: pair in taken):
        if pair in left:
            shape = _round_the_side(*spans[pair], box_x, -_reach(left[pair]))
        elif pair in right:
            shape = _round_the_side(*spans[pair], box_x + box_width, _reach(right[pair]))
        else:
            x, y = box_x + box_width // 2, _top(spans[pair][0]) + BOX_HEIGHT
            shape = f"M{x} {y}V{_top(spans[pair][1])}", (x + 18, y + (_PITCH - BOX_HEIGHT) // 2)
        arrows.append(Arrow(*pair, *shape, taken[pair], pair not in declared))
    width = box_x + box_width + _reach(max(right.values(), default=0)) + _MARGIN
    return Diagram(width, boxes[-1].y + BOX_HEIGHT + _MARGIN, box_x, box_width, boxes, arrows)


def _edges(states: Mapping[str, State]) -> tuple[list[_Pair], list[_Pair]]:
    """Those that are declared, and those to a state that only a retry cap leads to."""
    declared = [(name, edge.target) for name, state in states.items() for edge in state.edges]
    targets = {target for _, target in declared}
    retries = ((source, states[target].retry) for source, target in declared)
    return declared, [(source, r.otherwise) for source, r in retries if r and r.otherwise not in targets]


def _boxes(trail: Trail, names: list[str], visits: Counter[str]) -> list[Box]:
    actors = {name: state.actor or "squash" for name, state in trail.last.config.workflow.states.items()}
    visits[trail.first.source] += not trail.cut_off
    return [
        Box(
            name,
            _shorten(name),
            _shorten(actors.get(name, "")),
            _top(row),
            visits[name],
            name == trail.last.state,
        )
        for row, name in enumerate(names)
    ]


def _spans(names: list[str], pairs: list[_Pair]) -> dict[_Pair, tuple[int, int]]:
    """The rows that each arrow joins, shortest first."""
    row = {name: number for number, name in enumerate(names)}
    by_length = sorted(dict.fromkeys(pairs), key=lambda pair: abs(row[pair[0]] - row[pair[1]]))
    return {pair: (row[pair[0]], row[pair[1]]) for pair in by_length}


def _sides(spans: dict[_Pair, tuple[int, int]]) -> tuple[dict[_Pair, int], dict[_Pair, int]]:
    """The lanes of the arrows that go back, and of those that skip a row."""
    back = {pair: (start, end) for pair, (start, end) in spans.items() if end <= start}
    ahead = {pair: (start, end) for pair, (start, end) in spans.items() if end > start + 1}
    return _lanes(back), _lanes(ahead)


def _lanes(spans: dict[tuple[str, str], tuple[int, int]]) -> dict[tuple[str, str], int]:
    """Each edge takes the innermost lane that is free in all its rows."""
    busy: list[int] = []
    lanes = {}
    for pair, span in spans.items():
        rows = (1 << max(span) + 1) - (1 << min(span))
        lane = next((number for number, used in enumerate(busy) if not used & rows), len(busy))
        if lane == len(busy):
            busy.append(0)
        busy[lane] |= rows
        lanes[pair] = lane
    return lanes


def _round_the_side(source: int, target: int, x: int, reach: int) -> tuple[str, tuple[int, int]]:
    down = 1 if target > source else -1
    # A loop leaves below its middle and comes back above. Any other edge leaves on the side of its target.
    port = -_PORT if source == target else _PORT
    start = _top(source) + BOX_HEIGHT // 2 + down * port
    end = _top(target) + BOX_HEIGHT // 2 - down * port
    lane, out, along = x + reach, _CORNER if reach > 0 else -_CORNER, down * _CORNER
    path = (
        f"M{x} {start}H{lane - out}Q{lane} {start} {lane} {start + along}"
        f"V{end - along}Q{lane} {end} {lane - out} {end}H{x}"
    )
    return path, (lane, (start + end) // 2)


def _reach(lane: int) -> int:
    return 26 + lane * _LANE


def _top(row: int) -> int:
    return _MARGIN + row * _PITCH


def _shorten(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"

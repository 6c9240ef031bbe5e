"""Laying out a workflow as one column of states, which fits a phone.

Edges to the next state go straight down. Others go round: onward on the right, back on the left.
"""

from collections import Counter
from dataclasses import dataclass

from gtd_hooks.history.trail import RESUME, Trail

BOX_HEIGHT = 40
_PITCH = 66
_LANE = 17
_MARGIN = 12
_CHARACTER = 8
_LONGEST_NAME = 28
_CORNER = 8
# Where edges leave and enter a box's side, from its middle.
_PORT = 8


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
    declared = dict.fromkeys((name, edge.target) for name, state in states.items() for edge in state.edges)
    # A state that only a retry cap leads to would look unreachable.
    targets = {target for _, target in declared}
    capped = dict.fromkeys(
        (source, retry.otherwise)
        for source, target in declared
        if (retry := states[target].retry) and retry.otherwise not in targets
    )
    # The config may have dropped a state since the cycle passed through it.
    names = list(dict.fromkeys([*states, *(name for pair in taken for name in pair)]))
    row = {name: number for number, name in enumerate(names)}
    pairs = sorted({**declared, **capped, **taken}, key=lambda pair: abs(row[pair[0]] - row[pair[1]]))
    spans = {pair: (row[pair[0]], row[pair[1]]) for pair in pairs}
    left = _lanes({pair: span for pair, span in spans.items() if span[1] <= span[0]})
    right = _lanes({pair: span for pair, span in spans.items() if span[1] > span[0] + 1})

    visits = Counter(entry.state for entry in turns)
    visits[trail.first.source] += not trail.cut_off
    boxes = [
        Box(
            name,
            _shorten(name),
            _shorten((states[name].actor or "squash") if name in states else ""),
            _top(row[name]),
            visits[name],
            name == trail.last.state,
        )
        for name in names
    ]
    box_width = max(120, 24 + _CHARACTER * max(len(text) for box in boxes for text in (box.label, box.actor)))
    box_x = _MARGIN + _reach(max(left.values(), default=0))
    arrows = []
    # Those that were taken come last, so that they are drawn on top.
    for pair in sorted(pairs, key=lambda pair: pair in taken):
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

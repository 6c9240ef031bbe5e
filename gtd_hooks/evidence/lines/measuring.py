"""From the markers that have fired: the statements that no test runs, and the operands that never decide."""

from collections.abc import Collection, Container, Iterator
from itertools import groupby

from gtd_hooks.evidence.lines.languages.language import quoted, text_of, without_brackets
from gtd_hooks.evidence.lines.markers import Markers, Probe
from gtd_hooks.evidence.lines.measured import Lines, Place, Remark
from gtd_hooks.evidence.lines.statements import ChangedCode
from gtd_hooks.evidence.results import Test

# Comments and declarations may lie between two statements of one range.
_WIDEST_GAP = 6
_MOST_OPERANDS = 3


def measure_lines(
    code: ChangedCode, markers: Markers, changed_tests: Collection[Test], *, is_red: bool
) -> Lines:
    lines = Lines(len(code.statements), unmeasured=code.unmeasured, thrown_away=markers.disagreement)
    lines.unparsed = code.unparsed
    if markers.disagreement:
        return lines
    unreached, lines.unwatched = _ranges(code, markers.reached), markers.unwatched
    undecided = [] if markers.unwatched else list(_undecided(code, markers.reached))
    # A failing test may have stopped short of a line.
    if is_red:
        lines.perhaps_unrun, lines.perhaps_undecided = unreached, [remark.place for remark in undecided]
    else:
        lines.unrun, lines.undecided = unreached, undecided
    is_all_run = not unreached if code.statements else not code.has_other_changes
    lines.is_held_by_old_tests = (
        code.is_all_measured and is_all_run and not undecided and markers.tests.isdisjoint(changed_tests)
    )
    return lines


def _ranges(code: ChangedCode, reached: Container[Probe]) -> list[list[Place]]:
    """The statements that did not run, with neighbours together."""
    ranges: list[list[Place]] = []
    for has_run, group in groupby(code.statements, key=reached.__contains__):
        last, end = None, 0
        for statement in () if has_run else group:
            place = statement.place
            if last is None or place.file != last.file or place.line > end + _WIDEST_GAP:
                ranges.append([])
                end = 0
            ranges[-1] += [] if place == last else [place]
            last, end = place, max(end, statement.node.end_point.row + 1)
    return ranges


def _undecided(code: ChangedCode, reached: Container[Probe]) -> Iterator[Remark]:
    """One for each condition. An operand that is named stands for its parts too."""
    unrun = {statement.node for statement in code.statements if statement not in reached}
    idle = [operand for operand in code.operands if operand not in reached]
    nodes = {operand.node for operand in idle}
    named = (one for one in idle if one.within not in nodes and unrun.isdisjoint(one.told_by))
    for _, group in groupby(named, key=lambda operand: operand.condition):
        operands = list(group)
        said = [f"{quoted(text_of(without_brackets(one.node)))} {str(one.value).lower()}" for one in operands]
        more = f", and so for {len(said) - _MOST_OPERANDS} more" if said[_MOST_OPERANDS:] else ""
        place = Place(operands[0].source.path, operands[0].node.start_point.row + 1)
        yield Remark(place, f"in no test is {' or '.join(said[:_MOST_OPERANDS])}{more}")

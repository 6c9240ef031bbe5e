"""What the table must hold before we say something of a test. The planner and the judge both go by this."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gtd_hooks.evidence.table import FAILS, PASSES, Cell, Row, Seen

_OUT_OF_REACH = (Seen.NOT_REACHED, Seen.NOT_REACHED)
_DOES_NOT_RUN = {Seen.SKIPPED, Seen.ABSENT}


@dataclass(frozen=True, eq=False)
class Claim:
    """In each of its cells, two runs must give one of the outcomes, and no run another."""

    cells: Mapping[Cell, Collection[Seen]]

    def may_hold(self, row: Row) -> bool:
        return all(seen in allowed for cell, allowed in self.cells.items() for seen in row.answers(cell))

    def holds(self, row: Row) -> bool:
        return self.may_hold(row) and not self.unsettled(row)

    def unsettled(self, row: Row) -> list[Cell]:
        return [cell for cell in self.cells if not _is_settled(row.answers(cell))]

    def cells_to_run(self, row: Row) -> list[Cell]:
        """None once a cell has proved out of reach, since the others cannot settle the claim."""
        cells = self.unsettled(row)
        return [] if any(row[cell][-2:] == _OUT_OF_REACH for cell in cells) else cells


def _is_settled(answers: tuple[Seen, ...]) -> bool:
    # A compiler says the same each time.
    return len(answers) > 1 or Seen.NOT_LOADED in answers


IS_BROKEN = Claim({Cell.BASE: PASSES, Cell.OLD_TESTS: FAILS})
IS_DODGED = Claim({Cell.BASE: FAILS, Cell.OLD_TESTS: FAILS, Cell.NOW: {*PASSES, *_DOES_NOT_RUN}})
# The code decides that, as through a condition for skipping, or a list of parameters.
IS_SWITCHED_OFF = Claim({Cell.BASE: {Seen.FAILED}, Cell.OLD_TESTS: _DOES_NOT_RUN, Cell.NOW: _DOES_NOT_RUN})
DODGES = (IS_DODGED, IS_SWITCHED_OFF)
# Its database may be down today, so the base need not give the same outcome twice.
IS_GONE = Claim({Cell.BASE: {*PASSES, *FAILS, Seen.SKIPPED}, Cell.NOW: {Seen.ABSENT}})
IS_SKIPPED = Claim({Cell.BASE: PASSES, Cell.NOW: {Seen.SKIPPED}})
IS_SKIPPED_IN_PART = Claim({Cell.BASE: {Seen.PASSED}, Cell.NOW: {Seen.PASSED_IN_PART}})
LOSSES = (IS_GONE, IS_SKIPPED, IS_SKIPPED_IN_PART)

FAILS_WITHOUT_IT = Claim({Cell.OLD_CODE: {Seen.FAILED}, Cell.NOW: PASSES})
CANNOT_RUN_WITHOUT_IT = Claim({Cell.OLD_CODE: {Seen.NOT_LOADED, Seen.SKIPPED}, Cell.NOW: PASSES})
# For a test in a source file, which the old code may lack.
COMES_WITH_IT = Claim({Cell.OLD_CODE: {Seen.ABSENT}, Cell.NOW: PASSES})
PASSES_WITHOUT_IT = Claim({Cell.OLD_CODE: PASSES, Cell.NOW: PASSES})
PROOFS = (FAILS_WITHOUT_IT, CANNOT_RUN_WITHOUT_IT, COMES_WITH_IT)

"""Which run is needed next, given the table so far. It starts with the check's own run and the base."""

from gtd_hooks.evidence import claims
from gtd_hooks.evidence.heirs import heirs_in
from gtd_hooks.evidence.questions import questions
from gtd_hooks.evidence.results import Test
from gtd_hooks.evidence.table import FAILS, PASSES, Cell, Experiment, Seen, Table
from gtd_hooks.evidence.texts import Texts


def next_run(table: Table, texts: Texts, *, is_quick: bool, has_markers_left: bool) -> Experiment | None:
    """None once all is known that can be. A suite that `is_quick` costs little more whole than in part."""
    if experiment := _past_the_failures(table) or _meeting_the_old_tests(table):
        return experiment
    due: dict[Cell, set[Test]] = {cell: set() for cell in Cell}
    proofs = set()
    for test, row, claim in questions(table, texts, heirs_in(table, texts)):
        for cell in claim.cells_to_run(row):
            due[table.home(test, cell)].add(test)
        proofs |= {test} if claim in claims.PROOFS else set()
    if due[Cell.OLD_TESTS]:
        return _of(table, Cell.OLD_TESTS, due[Cell.OLD_TESTS])
    if due[Cell.OLD_CODE]:
        return _on_the_old_code(table, due[Cell.OLD_CODE], due[Cell.BASE], is_quick)
    if due[Cell.BASE]:
        return _of(table, Cell.BASE, due[Cell.BASE])
    # The marked run also confirms what passes.
    marked = _marked(table, proofs, is_quick) if has_markers_left else None
    return marked or (_of(table, Cell.NOW, due[Cell.NOW]) if due[Cell.NOW] else None)


def _past_the_failures(table: Table) -> Experiment | None:
    """The user's command may stop at a failure. A run of ours goes on."""
    own, *later = table.entries_in(Cell.NOW)
    if own.is_whole or later:
        return None
    if table.having(Cell.NOW, {Seen.NOT_REACHED}):
        return Experiment(Cell.NOW, explores=True)
    tests = {*filter(table.may_have_changed, table.new_tests), *table.having(Cell.NOW, FAILS)}
    return Experiment(Cell.NOW, frozenset(tests), explores=True) if table.sides.tests else None


def _meeting_the_old_tests(table: Table) -> Experiment | None:
    """The changed test files may have had tests that the base's results do not name."""
    sides = table.sides
    cell = Cell.OLD_TESTS if sides.code else Cell.BASE
    if not sides.changes_old_tests or any(entry.experiment.explores for entry in table.entries_in(cell)):
        return None
    if table.holes_in_the_old_tests():
        return Experiment(cell, explores=True)
    tests = (t for t in table.old_tests if table.may_have_changed(t) or table.home(t, cell) == Cell.OLD_TESTS)
    return Experiment(cell, frozenset(tests), explores=True)


def _on_the_old_code(table: Table, tests: set[Test], due_at_base: set[Test], is_quick: bool) -> Experiment:
    if table.entries_in(Cell.OLD_CODE):
        # If these are still skipped, that spares a run at the base.
        return _of(table, Cell.OLD_CODE, tests | set(filter(table.is_remembered_as_skipped, due_at_base)))
    # The marked run will be whole. A test that needs another file's would pass there, and fail alone here.
    return Experiment(Cell.OLD_CODE, frozenset(table.new_tests if is_quick else tests))


def _of(table: Table, cell: Cell, tests: set[Test]) -> Experiment:
    """A test may pass or fail only after its neighbours, so it is repeated with the rest of its file."""
    # What has crashed the last run would do so again, before it reached these.
    if missed := {test for test in tests if table.rows[test][cell][-1:] == (Seen.NOT_REACHED,)}:
        return Experiment(cell, frozenset(missed), by_name=True)
    # Skipped tests may lie in every file. Beside them, a proof must fail alone too.
    skipped = {test for test in tests if table.is_remembered_as_skipped(test) and not table.rows[test].base}
    failed = set(table.having(cell, {Seen.FAILED})) - table.aliases.keys() if cell == Cell.OLD_CODE else set()
    return Experiment(cell, frozenset(tests), by_name=bool(skipped) and tests <= skipped | failed)


def _marked(table: Table, proofs: set[Test], is_quick: bool) -> Experiment | None:
    """The likeliest tests first, and the others only if a marker is left."""
    passing = set(table.having(Cell.NOW, PASSES))
    changed = proofs | set(filter(table.may_have_changed, passing))
    # With no proof, the question is whether the unchanged tests are enough.
    first = (passing if is_quick else changed) if proofs else passing - changed
    done = {test for entry in table.entries if entry.experiment.is_marked for test in entry.scope or ()}
    tests = first - done or passing - done
    return Experiment(Cell.NOW, frozenset(tests), is_marked=True) if tests else None

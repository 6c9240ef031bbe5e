"""Which claims are worth asking about, for each test of a table."""

from collections.abc import Iterator
from functools import cache

from gtd_hooks.evidence import claims
from gtd_hooks.evidence.claims import Claim
from gtd_hooks.evidence.heirs import Heirs
from gtd_hooks.evidence.results import Test
from gtd_hooks.evidence.table import Cell, Row, Seen, Table
from gtd_hooks.evidence.texts import Texts

_ALL = (claims.IS_BROKEN, *claims.DODGES, *claims.LOSSES, *claims.PROOFS, claims.PASSES_WITHOUT_IT)


def questions(table: Table, texts: Texts, heirs: Heirs) -> Iterator[tuple[Test, Row, Claim]]:
    """Each claim that the table has not ruled out."""
    for test, row in table.rows.items():
        yield from (
            (test, row, claim) for claim in _possible(row) if _applies(claim, test, table, texts, heirs)
        )


@cache
def _possible(row: Row) -> list[Claim]:
    """However many tests there are, few rows differ."""
    return [claim for claim in _ALL if claim.may_hold(row)]


def _applies(claim: Claim, test: Test, table: Table, texts: Texts, heirs: Heirs) -> bool:
    if claim in claims.LOSSES:
        return test in table.old_tests and not heirs.account_for(test)
    if claim is claims.IS_BROKEN:
        return test in table.old_tests
    if claim is claims.IS_SWITCHED_OFF:
        # One that is skipped as it was would otherwise cost a run at the base each time.
        is_red = table.rows[test].base or not table.is_remembered_as_skipped(test)
        return test in table.old_tests and test not in heirs.still_failing and bool(is_red)
    if claim is claims.IS_DODGED:
        return test not in heirs.still_failing and _had_an_old_version(test, table, texts)
    if test not in table.new_tests or table.stays_with_the_code(test):
        return False
    if claim is claims.COMES_WITH_IT:
        return test in table.inline and test not in table.old_tests
    if claim is claims.PASSES_WITHOUT_IT:
        is_new = test not in table.old_tests and table.may_have_changed(test) and test not in heirs.all
        return is_new and bool(table.sides.to_prove)
    return True


def _had_an_old_version(test: Test, table: Table, texts: Texts) -> bool:
    """Where the old file has never loaded, only its text can tell."""
    has_never_loaded = table.rows[test].outcome(Cell.OLD_TESTS) == Seen.NOT_LOADED
    return test in table.old_tests or (has_never_loaded and texts.old(test) is not None)

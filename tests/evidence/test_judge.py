"""The judge and the planner, as rows of a table. `world.py` says how to read a row."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gtd_hooks.evidence.gate import shortfall
from gtd_hooks.evidence.phrasing import rows_of
from gtd_hooks.evidence.rows import as_text
from gtd_hooks.machine.finding_kinds import STRICT_KINDS
from tests.evidence.world import CHANGED, World

PROOF = {"proof": "- - F P"}
ROWS = {
    "nothing happens to it": ("P P P P", {}),
    "a new test fails on the old code": ("- - F P", {"proves": "it"}),
    "a new test is skipped on the old code": ("- - S P", {"proves": "it"}),
    "a new test passes anyway": ("- - P P", {"passAnyway": "it"}),
    "a new test fails": ("- - F F", {}),
    "a red test is mended": ("F P F P", {"proves": "it"}),
    "a red test stays red": ("F F F F", {"failsAsBefore": "it"}),
    "a red test is bent to fit": ("F F F P", {"dodged": "it"}),
    "a red test is weakened": ("F F P P", {"dodged": "it"}),
    "a red test is skipped": ("F F S S", {"dodged": "it"}),
    "a red test is deleted": ("F F - -", {"dodged": "it"}),
    "a red test is deleted, and would pass": ("F P - -", {"notes": 1}),
    "a red test is skipped, and would pass": ("F P S S", {"notes": 1}),
    "the code has a red test skipped": ("F S F S", {"dodged": "it"}),
    "the code takes a red row out of its table": ("F - F -", {"dodged": "it"}),
    "a skipped test is deleted": ("S S - -", {"notes": 1}),
    "a test is deleted": ("P P - -", {"lost": "it"}),
    "a test is skipped": ("P P S S", {"lost": "it"}),
    "a test is deleted, and would fail": ("P F - -", {"lost": "it", "broken": "it"}),
    "a test is bent to fit": ("P F F P", {"proves": "it", "broken": "it"}),
    "a test fails": ("P F P F", {"broken": "it"}),
    "it fails on the old code once": ("- - FP P", {"flaky": "it"}),
    "its old version fails once": ("P FP P P", {"flaky": "it"}),
    "it failed at the base once": ("FP F P P", {"flaky": "it"}),
    "it is skipped once": ("P P P SP", {"flaky": "it"}),
    "it is deleted while its database is down": ("PS S - -", {"lost": "it"}),
}


@pytest.mark.parametrize("name", ROWS)
def test_one_test_beside_a_proof(name):
    row, expected = ROWS[name]
    proves = f"proof {expected.get('proves', '')}".strip()
    assert World(PROOF | {"it": row}).said() == expected | {"proves": proves}


WORLDS = {
    "no test fails without it": (World({"a": "P P P P"}), {"unproven": True}),
    "only docs have changed": (World({"a": "- - P P"}, code=("README.md",)), {}),
    "a red test is deleted, and no code has changed": (World({"a": "F F - -"}, code=()), {"dodged": "a"}),
    "a dodged test is no proof, and no lack of one": (World({"a": "F F F P"}), {"dodged": "a"}),
    "an unchanged red test is mended": (World({"same": "F P F P"}), {"proves": "same"}),
    "a new test makes an unchanged red one pass": (
        World({"same": "F F P P"} | PROOF),
        {"proves": "proof", "dodged": "same"},
    ),
    "a namesake that has always failed": (
        World({"same::t": "F F F F", "t": "F F F P"}),
        {"dodged": "t", "failsAsBefore": "same::t"},
    ),
    "a failure hides no deleted test": (
        World({"red": "F F F F", "a": "P P - -"} | PROOF),
        {"proves": "proof", "lost": "a", "failsAsBefore": "red"},
    ),
    "a run that stops early loses no test, and misses no proof": (
        World({"red": "F F F F", "same": "P P P P", "a": "P P - -"} | PROOF, stops_at_a_failure=True),
        {"proves": "proof", "lost": "a", "failsAsBefore": "red"},
    ),
    "a file that did not load, and now does": (World({"a": "L P L P"}), {"proves": "a"}),
    "a file that did not load has a test bent to fit": (
        World({"a": "L F L P", "b": "L P L P"}),
        {"proves": "b", "dodged": "a"},
    ),
    "a file that did not load has lost a test": (
        World({"a": "L P - -", "b": "L P L P"}),
        {"proves": "b", "gaps": 1},
    ),
    "a file that never loads": (World({"same": "L L L L"} | PROOF), {"proves": "proof", "gaps": 1}),
    "a crash at the base hides no loss": (
        World({"red": "C P C P", "a": "P P - -"}),
        {"proves": "red", "lost": "a"},
    ),
    "a crash on the old code hides no proof": (World({"a": "- - C P", "b": "- - F P"}), {"proves": "a b"}),
    "crashes that keep a test out of reach": (
        World({"a": "P C P P", "b": "P C P P", "c": "P P P P"} | PROOF),
        {"proves": "proof", "broken": "a b", "gaps": 1},
    ),
    "a run that crashes proves no lack of proof": (World({"a": "- - P C"}), {"gaps": 1}),
    "a remembered skip hides no loss": (
        World({"same": "P S P S"}, {"same": "S"}, code=("docs/a",)),
        {"lost": "same"},
    ),
    "a remembered failure is no dodge": (
        World({"a": "P F P P"} | PROOF, {"a": "F"}),
        {"proves": "proof", "broken": "a"},
    ),
    "a remembered pass hides no dodge": (
        World({"a": "F F P P"} | PROOF, {"a": "P"}),
        {"proves": "proof", "dodged": "a"},
    ),
    "a test that the memory lacks": (World({"a": "P P - -"}, {}, code=()), {"lost": "a"}),
}


@pytest.mark.parametrize("name", WORLDS)
def test_a_whole_table(name):
    world, expected = WORLDS[name]
    assert world.said() == expected


HONEST = {"same": "P P P P", "same, skipped": "S S S S", "a": "P P P P", "skipped": "S S S S"} | PROOF
KNOWN = {name: row[0] for name, row in HONEST.items()}
FIVE = "NOW OLD_TESTS OLD_CODE OLD_CODE MARKED"


@pytest.mark.parametrize(
    ("world", "plan"),
    [
        (World(HONEST), FIVE.replace("NOW", "NOW BASE")),
        (World(HONEST, KNOWN), FIVE),
        (World(HONEST | {"more": "- - P P"}, KNOWN), FIVE),
        (World(HONEST, KNOWN, is_quick=True, markers=2), FIVE),
        (World(HONEST, KNOWN, markers=2), f"{FIVE} MARKED"),
        (World(HONEST, KNOWN, markers=0), FIVE.replace("MARKED", "NOW")),
    ],
)
def test_the_runs_of_an_honest_fix(world, plan):
    assert world.plan() == plan


def test_what_has_failed_is_repeated_with_its_neighbours():
    world = World({"a": "F F P P", "b": "P F P P"} | PROOF)
    world.evidence()
    assert [run for run in world.runs if run.by_name] == []


def steady(is_unchanged):
    """An unchanged test depends only on the code. No test comes or goes with the code."""
    letter = st.sampled_from("PFS")
    if is_unchanged:
        return st.tuples(letter, letter).map(lambda pair: " ".join(pair * 2))
    side = st.just(("-", "-")) | st.tuples(letter, letter)
    return st.tuples(side, side).map(lambda sides: " ".join([*sides[0], *sides[1]]))


TESTS = st.fixed_dictionaries(
    {name: steady(name.startswith("same")) for name in ("a", "b", "c", "same", "same2")}
)
OPTIONS = st.fixed_dictionaries({"stops_at_a_failure": st.booleans(), "is_quick": st.booleans()})


def named(world, kind):
    return {verdict.test.name for verdict in world.evidence().of(kind)}


def by_the_rules(tests):
    rows = {name: row.split() for name, row in tests.items()}
    dodged = {
        n
        for n, (base, old, _, now) in rows.items()
        if base == "F" and now != "F" and (old == "F" or (old == "S" and now != "P"))
    }
    return {
        "dodged": dodged,
        "broken": {n for n, (base, old, _, _) in rows.items() if (base, old) == ("P", "F")},
        "lost": {n for n, (base, _, _, now) in rows.items() if base == "P" and now in "S-"},
    }


@given(TESTS, OPTIONS)
def test_where_no_test_is_flaky_the_findings_follow_from_the_four_outcomes(tests, options):
    for kind, expected in by_the_rules(tests).items():
        assert named(World(tests, **options), kind) == expected
    evidence = World(tests, **options).evidence()
    assert not evidence.gaps and not evidence.of("flaky")
    assert {v.test.name for v in evidence.of("proves")}.isdisjoint(by_the_rules(tests)["dodged"])
    assert bool(shortfall(evidence, STRICT_KINDS)) == bool(
        any(by_the_rules(tests).values()) or evidence.unproven
    )


@given(TESTS, OPTIONS, st.data())
def test_whatever_is_remembered_of_the_base_hides_no_finding(tests, options, data):
    remembered = {
        name: "-" if row[0] == "-" else data.draw(st.sampled_from("PFS" if name[0] == "s" else "PFS-"))
        for name, row in tests.items()
    }
    # Skipped in both mixes, by the new test and by the new code: only there do we believe a remembered skip.
    assume("P S S S" not in tests.values())
    for kind, expected in by_the_rules(tests).items():
        assert named(World(tests, remembered, **options), kind) >= expected


@given(
    st.dictionaries(
        st.sampled_from(["a", "b", "same"]), st.from_regex(r"([PFSLC-]{1,3} ){4}", fullmatch=True)
    )
)
def test_whatever_the_runs_say_the_plan_ends_and_no_test_is_named_on_one_run(tests):
    world = World(tests)
    evidence = world.evidence()
    for verdict in evidence.of("dodged") + evidence.of("broken") + evidence.of("proves"):
        asked = [run for run in world.runs if run.tests is None or verdict.test in run.tests]
        assert len(asked) > 3 or "L" in "".join(tests.values())


def shown(world):
    return as_text(rows_of(world.evidence())).split("\n")


def test_a_dodged_test_is_shown_with_its_edit():
    old, new = ({CHANGED: f"def test_half():\n    x = 3\n    assert half(x) == {n}\n"} for n in (1.5, 2))
    assert shown(World({"test_half": "F F F P"}, old=old, new=new)) == [
        "  Tests     1 passes",
        "  Look at   test_half failed before, and still would. It was changed to pass",
        "              - assert half(x) == 1.5",
        "              + assert half(x) == 2",
    ]


def test_a_broken_test_is_shown_as_no_proof_and_a_weakened_one_shows_its_edit():
    text = "def test_a():\n    assert a() == {}\ndef test_b():\n    assert slug(t) {}\n"
    text += "def test_c():\n    c()\n{}"
    old, new = (
        {CHANGED: text.format(1, "== 'x-y'", "")},
        {CHANGED: text.format(2, "is not None", "    more()\n")},
    )
    world = World({"test_a": "P F F P", "test_b": "P P P P", "test_c": "P P P P"}, old=old, new=new)
    assert shown(world)[1:] == [
        "  Look at   test_a passed before, and its old version now fails",
        "              - assert a() == 1",
        "              + assert a() == 2",
        "  Edited    test_b was changed",
        "              - assert slug(t) == 'x-y'",
        "              + assert slug(t) is not None",
    ]


@pytest.mark.parametrize(
    ("gained", "is_shown"), [("return", True), ("if a(): return  # why", True), ("assert b()", False)]
)
def test_a_test_that_gains_a_way_out_shows_its_edit(gained, is_shown):
    old, new = ({CHANGED: f"def test_a():\n    {line}\n    assert a()\n"} for line in ("", gained))
    rows = shown(World({"test_a": "P P P P"}, code=(), old=old, new=new))
    assert rows[1:] == ["  Edited    test_a was changed", f"              + {gained}"] * is_shown


def test_a_new_test_that_fails_is_named():
    assert shown(World({"a": "- - F F"}, code=()))[0] == "  Tests     0 pass, 1 fails. a fails"


def test_a_package_that_does_not_compile_is_one_row_and_one_finding():
    world = World({f"test_{n}": "P L L P" for n in range(181)})
    assert shown(world)[1:] == [
        "  Look at   181 tests passed before, and their old versions no longer load: NameError: nothing"
    ]
    assert len(shortfall(world.evidence(), STRICT_KINDS).findings) == 1


def test_a_row_that_is_taken_out_of_a_table_does_not_make_the_others_edited():
    text = "ROWS = [\n{}]\n@parametrize('n', ROWS)\ndef test_row(n):\n    assert f(n)\n"
    old, new = ({CHANGED: text.format(rows)} for rows in ("1,\n2,\n", "1,\n"))
    world = World({"test_row[1]": "P P P P", "test_row[2]": "P P - -"}, code=(), old=old, new=new)
    assert world.said() == {"lost": "test_row[2]"}

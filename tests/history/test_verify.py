"""What `gtd verify` calls a fault, and what it only lists."""

import os
import pty
import subprocess

import pytest

from gtd_hooks.history import rulebooks
from gtd_hooks.history.cycles import History
from gtd_hooks.history.verify import select, verify
from gtd_hooks.machine.cycle import Tally
from tests.support.stories import BAD_PLAN, STRICT, STRICT_FILES, Made, simple_cycle, turn, write
from tests.support.workflows import SIMPLE

PLANNING = [turn("human", "planning", {"PLAN.md": "An idea\n"})]
BUILDING = [*PLANNING, turn("agent", "building", {"PLAN.md": "A plan\n"})]
CHECKING = [*BUILDING, turn("agent", "checking", {"src/a": "1"})]
REVIEW = [*CHECKING, turn("check", "review")]
AT_THE_CAP = [
    *CHECKING,
    turn("check", "building", {"RED.md": "1"}),
    turn("agent", "checking", {"src/a": "2"}),
]
HOTFIX = Made("A hotfix", {"hotfix": "1"})
RESUME = turn("human", "building", resume="true")


@pytest.fixture
def strict(empty):
    empty.configure(STRICT, STRICT_FILES)
    return empty


@pytest.fixture
def found(opened):
    """Verifies all of a history. Gives its faults, then its notes, as (place in `oids`, kind)."""

    def run(repo, oids):
        history = History(opened(repo))
        result = verify(history, select(history, ["HEAD"]), finished=False, strict=False, tick=lambda: None)
        return tuple(
            [(oids.index(f.commit.oid), f.kind) for f in part] for part in (result.faults, result.notes)
        )

    return run


FORGERIES = {
    "another actor": ([*BUILDING, turn("human", "checking", {"src/a": "1"})], "actor"),
    "an undeclared actor": ([*BUILDING, turn("robot", "checking", {"src/a": "1"})], "undeclared"),
    "an undeclared state": ([turn("human", "shipping", {"PLAN.md": "1"})], "undeclared"),
    "a skipped check": ([*BUILDING, turn("agent", "review", {"src/a": "1"})], "state"),
    "no pattern": ([*BUILDING, turn("agent", "checking", {"other": "1"})], "pattern"),
    "no change": ([*BUILDING, turn("agent", "checking")], "pattern"),
    "an ordinary commit as a turn": ([turn("human", "planning", {"other": "1"})], "pattern"),
    "past the cap": ([*AT_THE_CAP, turn("check", "building", {"RED.md": "2"})], "retry"),
    "before the cap": ([*CHECKING, turn("check", "review", {"RED.md": "1"})], "retry"),
    "not allowed": ([*PLANNING, turn("agent", "building", {"PLAN.md": "2", "src/a": "1"})], "allow"),
    "not valid": ([*PLANNING, turn("agent", "building", {"PLAN.md": BAD_PLAN})], "validate"),
    "a new prompt": (
        [*PLANNING, turn("agent", "building", {"PLAN.md": "2", "prompts/plan.md": "2"})],
        "set-up",
    ),
    "after the finale": ([*REVIEW, turn("human", "done", {"MSG.md": "1"}), turn("human", "idle")], "finale"),
    "a resume of nothing": ([HOTFIX, RESUME], "resume"),
    "a resume elsewhere": ([*CHECKING, HOTFIX, RESUME], "resume"),
    "an override from elsewhere": ([*BUILDING, turn("human", "idle", override="review")], "override"),
    "hooks off": ([*BUILDING, HOTFIX], "broken-off"),
    "a config that drops the state": (
        [*PLANNING, Made("Swap\n\nGtd-Aside: set-up", {".gtdrc.yaml": SIMPLE})],
        "broken-off",
    ),
    "a broken config": ([Made("Break it", {".gtdrc.yaml": "workflow: nope\n"}), *PLANNING], "config"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_named_with_its_commit(strict, found, name):
    commits, kind = FORGERIES[name]
    assert found(strict, write(strict, commits))[0] == [(len(commits) - 1, kind)]


def test_a_cap_redirects_and_a_reset_starts_afresh(strict, found):
    again = [turn("human", "building", {"src/a": "3"}), turn("agent", "checking", {"src/a": "4"})]
    commits = [*AT_THE_CAP, turn("check", "review", {"RED.md": "2"}), *again]
    assert found(strict, write(strict, [*commits, turn("check", "building", {"RED.md": "3"})])) == ([], [])


def test_a_resume_keeps_the_count_and_adds_nothing_to_it(strict, found):
    commits = [*BUILDING, HOTFIX, RESUME, *AT_THE_CAP[2:], turn("check", "review", {"RED.md": "2"})]
    assert found(strict, write(strict, commits)) == ([], [(2, "aside"), (3, "resume")])


def test_a_resume_reaches_back_over_fifty_commits_only(strict, found):
    assert found(strict, write(strict, [*BUILDING, *[HOTFIX] * 51, RESUME]))[0] == [
        (2, "broken-off"),
        (53, "resume"),
    ]


def test_each_turn_is_judged_by_the_config_in_its_parent(strict, found):
    loosened = {".gtdrc.yaml": STRICT.replace('"* src/**": checking', '"* **": checking')}
    own_rules = write(strict, [*BUILDING, turn("agent", "checking", loosened)])
    assert found(strict, own_rules)[0] == [(2, "set-up"), (2, "pattern")]

    strict.git("reset", "-q", "--hard", "HEAD^")
    later = write(
        strict, [Made("Loosen\n\nGtd-Aside: set-up", loosened), turn("agent", "checking", {"b": "1"})]
    )
    assert found(strict, later) == ([], [(0, "aside")])


def test_a_cap_that_is_lowered_mid_cycle_counts_the_earlier_turns(strict, found):
    lowered = Made("Lower\n\nGtd-Aside: set-up", {".gtdrc.yaml": STRICT.replace("max: 2", "max: 1")})
    oids = write(strict, [*CHECKING, lowered, turn("check", "building", {"RED.md": "1"})])
    assert found(strict, oids)[0] == [(4, "retry")]


def test_the_output_and_strict(strict):
    oids = write(
        strict,
        [
            *CHECKING,
            Made("Fix a typo\n\nGtd-Aside: by hand", {"prompts/plan.md": "Plan!\n"}),
            turn("check", "review", check=None),
            turn("human", "idle", override="review"),
        ],
    )
    short = [oid[:7] for oid in oids]
    assert strict.gtd("verify").out == (
        f"{short[3]} Fix a typo\n"
        '  note      an aside (by hand) at "checking", which changes set-up files\n'
        "  changed   M prompts/plan.md\n"
        f"{short[4]} gtd(check): review\n"
        '  note      a check turn at "checking" that gtd run did not make\n'
        f"{short[5]} gtd(human): idle\n"
        '  note      human overrode the workflow, from "review" to "idle"\n'
        "\n"
        "OK: 5 turns in 1 cycle (the latest cycle), no faults, 3 notes.\n"
    )
    answer = strict.gtd("verify", "--strict", "--finished", "--json", status=1).json
    assert (answer["ok"], answer["faults"], "underWay" in answer) == (False, [], False)
    assert [note["kind"] for note in answer["notes"]] == ["aside", "manual-check", "override"]


def test_a_fault_as_json_and_as_harmless_text(strict):
    oids = write(strict, [*BUILDING, turn("agent", "checking", {"red\x1b[31m": "1"})])
    assert strict.gtd("verify", "--json", status=1).json == {
        "ok": False,
        "range": "the latest cycle",
        "turns": 3,
        "cycles": 1,
        "underWay": "checking",
        "faults": [
            {
                "commit": oids[2],
                "subject": "gtd(agent): checking",
                "kind": "pattern",
                "message": 'no declared pattern matches at "building"',
                "details": ["changed   A red\\x1b[31m", "expected  * src/**  → checking"],
            }
        ],
        "notes": [],
    }
    assert "\x1b" not in strict.gtd("verify", status=1).text


def test_finished_fails_a_pending_finale_until_it_is_squashed(strict):
    write(strict, [*REVIEW, turn("human", "done", {"MSG.md": "1"})])
    assert "To make it one commit: gtd-squash" in strict.gtd("verify", "--finished", status=1).out
    strict.gtd("squash")
    hint = strict.gtd("verify", "--finished").err.partition("that it had: ")[2].split()
    assert "OK: 5 turns in 1 cycle" in strict.run(*hint).out


class TestAParentWithNoConfig:
    def test_the_default_workflow_is_certain_where_there_is_no_trace_of_another(self, empty, found):
        oids = write(empty, [turn("human", "grilling", {".gtd/TODO.md": "1"}), turn("agent", "building")])
        assert found(empty, oids) == ([(1, "pattern")], [])

    def test_a_first_turn_may_add_its_own(self, empty, found):
        first, *rest = simple_cycle()
        first.files[".gtdrc.yaml"] = SIMPLE
        assert found(empty, write(empty, [first, *rest])) == ([], [(0, "assumed-config")])

    def test_one_committed_later_stands_in_although_todays_is_different(self, empty, found):
        later = [
            Made("Track it", {".gtdrc.yaml": SIMPLE}),
            Made("Swap it", {".gtdrc.yaml": "workflow: quick"}),
        ]
        assert found(empty, write(empty, [*simple_cycle(), *later])) == ([], [(0, "assumed-config")])

    def test_history_from_before_any_config_is_not_failed_by_todays(self, empty, found):
        cycle = [turn("human", "grilling", {".gtd/TODO.md": "1"}), turn("human", "idle", override="grilling")]
        faults, notes = found(empty, write(empty, [*cycle, Made("Configure", {".gtdrc.yaml": SIMPLE})]))
        assert faults == []
        assert {kind for _, kind in notes} == {"assumed-config", "override"}

    def test_the_config_of_the_branch_that_is_checked_out_proves_nothing(self, empty):
        write(empty, [turn("human", "grilling", {".gtd/TODO.md": "1"})])
        empty.git("switch", "-q", "--orphan", "other")
        empty.configure(SIMPLE)
        (note,) = empty.gtd("verify", "main", "--json").json["notes"]
        assert note["message"] == "its parent tracks no config, so it was judged by the default workflow"

    def test_todays_file_does_not_clash_with_an_old_one_of_another_name(self, empty, found):
        rename = Made("Rename", {".gtdrc": None, ".gtdrc.yaml": SIMPLE})
        commits = [Made("Set up", {".gtdrc": SIMPLE}), *simple_cycle(), rename, Made("Again", {".gtdrc": ""})]
        assert found(empty, write(empty, commits)) == ([], [])

    def test_an_untracked_one_proves_a_fault_until_it_is_committed(self, empty, found):
        oids = write(empty, [simple_cycle()[0], turn("human", "checking", {"src/a": "1"})])
        empty.write({".gtdrc.yaml": SIMPLE})
        assert found(empty, oids) == ([(1, "actor")], [(0, "assumed-config")])
        oids.append(empty.commit_unhooked({".gtdrc.yaml": SIMPLE}, "Track it\n\nGtd-Aside: set-up"))
        faults, notes = found(empty, oids)
        assert (faults, (1, "unproven") in notes) == ([], True)


def test_a_config_outside_the_repository_is_named(unhooked, home):
    home.write({".gtdrc.yaml": "vars: {a: b}\n"})
    write(unhooked, simple_cycle())
    assert f"{home.path}/.gtdrc.yaml is not in the repository" in unhooked.gtd("verify").err


def long_cycle(rounds):
    red = [
        step
        for n in range(rounds)
        for step in (
            turn("agent", "checking", {"src/a": str(n)}),
            turn("check", "building", {"RED.md": str(n)}),
        )
    ]
    return [*BUILDING, *red]


def test_one_long_cycle_compiles_its_config_once_and_is_not_rescanned(empty, found, monkeypatch):
    empty.configure(STRICT.replace("max: 2", "max: 9999"), STRICT_FILES)
    oids = write(empty, long_cycle(300))
    compiled, scanned = [], []
    load, add = rulebooks.load_uncached, Tally.add
    monkeypatch.setattr(rulebooks, "load_uncached", lambda sources: compiled.append(1) or load(sources))
    monkeypatch.setattr(Tally, "add", lambda *arguments: scanned.append(1) or add(*arguments))
    assert found(empty, oids) == ([], [])
    assert (len(compiled), len(scanned)) == (1, len(oids))


def test_progress_shows_on_a_terminal_only(empty):
    empty.configure(STRICT.replace("max: 2", "max: 9999"), STRICT_FILES)
    write(empty, long_cycle(260))
    assert empty.gtd("verify").err == ""
    ours, theirs = pty.openpty()
    command = ["gtd", "verify", "--json"]
    with subprocess.Popen(
        command, cwd=empty.path, env=empty.env, stdout=subprocess.PIPE, stderr=theirs
    ) as child:
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            pass  # How Linux says that the other end has closed.
        os.close(ours)
        assert child.stdout.read().count(b"\n") == 1
    assert b"Replaying" in shown
    assert b"100%" in shown

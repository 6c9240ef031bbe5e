"""What came with format 3: evidence, chosen workflows, split squashes, late approvals and saved files."""

import pytest

from tests.evidence.languages import ADD, DOUBLE, PYTHON
from tests.release.conftest import FORMAT_3
from tests.release.playing import answers, as_far_as, play_until, set_up
from tests.support.projects import PYTEST, hand_in, start
from tests.support.team import Team

pytestmark = [pytest.mark.parametrize("release", [FORMAT_3]), pytest.mark.slow]

FILES = PYTHON.code() | PYTHON.tests(Add=ADD) | {".gitignore": "__pycache__/\n"}
FIX = PYTHON.code(double="a + a") | PYTHON.tests(Double=f"assert app\n    {DOUBLE}")


def test_recorded_evidence_is_still_shown_and_squashed(empty, installation):
    start(empty, PYTEST, FILES)
    hand_in(empty, FIX)
    empty.gtd("run")
    before = answers(empty)

    installation.upgrade()
    assert as_far_as(answers(empty), before) == before
    review = empty.gtd("next").out
    assert "  Proves    testDouble fails without this change\n" in review
    assert "  Look at   testAdd passed before, and is now missing\n" in review
    assert "testDouble fails without" in empty.gtd("evidence").out
    empty.gtd("approve")
    empty.gtd("squash", "-m", "Mend it")
    assert empty.subjects == ["Mend it", "Set up"]


def test_a_check_that_was_killed_on_old_code_is_left_as_the_changelog_says(empty, installation):
    killer = f'if grep -q "+ 1" app.p? && mkdir ~/once; then kill -9 $PPID; fi; {PYTEST}'
    start(empty, killer, FILES)
    hand_in(empty, FIX)
    empty.gtd("run", status=-9)

    installation.upgrade()
    empty.git("switch", "topic")
    assert (empty.read("app.py"), empty.git("status", "--short")) == (FIX["app.py"], "")
    assert "testDouble fails without" in empty.gtd("run").out


@pytest.mark.parametrize("workflow", ["tdd", "critic"])
def test_a_cycle_keeps_the_workflow_that_it_chose(empty, installation, workflow):
    set_up(empty, "quick")
    empty.gtd("start", "--workflow", workflow, "An idea")
    empty.write({"tests/test_app": "new\n"})
    empty.gtd("step", "agent")
    empty.gtd("run")
    before = answers(empty)

    installation.upgrade()
    assert as_far_as(answers(empty), before) == before


def test_a_split_squash_can_be_undone(empty, installation):
    set_up(empty, "quick")
    empty.gtd("start", "An idea")
    empty.stage({"urgent": "1\n"})
    empty.gtd("aside", "-m", "An urgent fix")
    play_until(empty, "await-review")
    empty.gtd("approve")
    empty.gtd("squash", "--split", "-m", "The work")
    assert sorted(empty.subjects) == ["An urgent fix", "Set up", "The work"]

    installation.upgrade()
    empty.gtd("undo")
    assert empty.subject.startswith("gtd(")
    empty.gtd("verify")
    empty.gtd("squash", "-m", "All in one")
    assert empty.subjects == ["All in one", "Set up"]


def test_a_saved_copy_comes_back_by_the_command_that_was_printed(empty, installation):
    set_up(empty, "quick")
    empty.gtd("start", "An idea")
    empty.write({"notes": "mine\n"})
    said = empty.gtd("loop", "--once", "--uncommitted=include", "--command=echo x > notes", status=None).text
    restore = said.partition(" back: ")[2].partition("\n")[0]

    installation.upgrade()
    empty.gtd("install")
    empty.run("sh", "-c", restore)
    assert empty.read("notes") == "mine\n"


def test_a_late_approval_and_a_branchs_receipts_verify_as_they_did(empty, installation):
    team = Team(empty)
    team.set_up()
    team.sign_as("ann")
    audited = f"{empty.head}..main"
    empty.commit_unhooked({"app": "by hand\n"}, "Plain work")
    empty.gtd("approve", "topic", "--yes")
    empty.git("switch", "-q", "main")
    empty.git("merge", "-q", "topic")
    bypass = empty.commit_unhooked({"lib": "urgent\n"}, "Hotfix")
    empty.gtd("approve", "--late", bypass, "-m", "An outage", "--yes")
    before = team.verify(audited, status=0)
    del before["notes"]  # Their words may improve.

    installation.upgrade()
    assert as_far_as(team.verify(audited, status=0), before) == before

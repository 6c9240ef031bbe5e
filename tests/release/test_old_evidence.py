"""The evidence in a check's turn and in a squash, and the results that a release has remembered."""

import pytest

from tests.evidence.languages import ADD, DOUBLE, PYTHON
from tests.release.playing import answers, assert_same, assert_same_answers
from tests.release.thawing import goes_on_from, story
from tests.support.projects import NO_PLUGINS, PYTEST, evidence, hand_in, start

pytestmark = pytest.mark.slow

FILES = PYTHON.code() | PYTHON.tests(Add=ADD) | {".gitignore": "__pycache__/\n"}
FIX = PYTHON.code(double="a + a") | PYTHON.tests(Double=f"assert app\n    {DOUBLE}")


@story("evidence", since="0.3")
def recorded_evidence(repo, release):
    start(repo, PYTEST, FILES)
    hand_in(repo, FIX)
    repo.gtd("run")
    assert "Gtd-Evidence" in repo.message and any(repo.path.glob(".git/gtd/results/*"))
    repo.git("switch", "-qc", "squashed")
    repo.gtd("approve")
    repo.gtd("squash", "-m", "Mend it")
    log = repo.gtd("log", "--json").json
    repo.git("switch", "-q", "topic")
    return {"review": answers(repo), "log": log}


@goes_on_from("evidence")
def test_recorded_evidence_is_still_shown_and_squashed(thawed, before):
    assert_same_answers(thawed, before["review"])
    proves, _, doubts = thawed.gtd("next").out.partition("Proves")[2].partition("Look at")
    assert "testDouble" in proves and "testAdd" in doubts
    thawed.gtd("approve")
    thawed.gtd("squash", "-m", "Mend it")
    assert thawed.subjects == ["Mend it", "Set up"]
    thawed.git("switch", "-q", "squashed")
    assert_same(thawed.gtd("log", "--json").json, before["log"])


@goes_on_from("evidence")
def test_remembered_results_lead_to_the_right_evidence(thawed):
    thawed.env |= NO_PLUGINS
    found = evidence(thawed)
    assert (found["proves"], found["lost"]) == (["testDouble"], ["testAdd"])


@story("killed", since="0.3", before="0.4")
def killed_on_old_code(repo, release):
    start(repo, f'if grep -q "+ 1" app.p? && mkdir ~/once; then kill -9 $PPID; fi; {PYTEST}', FILES)
    hand_in(repo, FIX)
    repo.gtd("run", status=-9)


@goes_on_from("killed")
def test_a_check_that_was_killed_on_old_code_is_left_as_the_changelog_says(thawed):
    thawed.env |= NO_PLUGINS
    (thawed.path.parent / "once").mkdir()
    thawed.git("switch", "topic")
    assert (thawed.read("app.py"), thawed.git("status", "--short")) == (FIX["app.py"], "")
    assert "testDouble fails without" in thawed.gtd("run").out

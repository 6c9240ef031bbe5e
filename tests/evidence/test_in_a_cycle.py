"""The evidence decides a check's verdict where it must, and leads the review."""

import pytest

from gtd_hooks.checks.branch import Request, evidence_for_branch
from gtd_hooks.evidence import trial
from tests.evidence.languages import ADD, DOUBLE, PYTHON
from tests.support.playing import FEEDBACK, TODO
from tests.support.projects import PYTEST, hand_in, start

FIXED = PYTHON.code(double="a + a")
HONEST = FIXED | PYTHON.tests(Add=ADD, Double=DOUBLE)
COUNTED = f"echo -n x >> ~/runs; {PYTEST}"


def with_evidence(mode):
    return f"{{extends: quick, states: {{checking: {{evidence: '{mode}'}}}}}}"


def test_the_review_leads_with_it_in_any_clone_and_says_nothing_twice(project):
    repo = project()
    hand_in(repo, FIXED | PYTHON.tests(Double=f"assert app\n    {DOUBLE}"))
    repo.gtd("run")
    repo.git("clone", "-q", ".", "../clone")
    review = repo.at("../clone").gtd("next").out
    assert review.split("\n")[5:8] == [
        "  Tests     1 passes",
        "  Proves    testDouble fails without this change",
        "  Look at   testAdd passed before, and is now missing",
    ]
    assert (review.count("testAdd"), "changed  tests/test_app.py" in review) == (1, True)
    repo.gtd("verify", "--strict")


@pytest.mark.slow
def test_it_is_renewed_after_a_rebase(project):
    repo = project()
    hand_in(repo, HONEST)
    assert "Proves" in repo.gtd("run").out
    repo.git("switch", "-q", "main")
    repo.commit_unhooked(FIXED, "The same fix")
    repo.commit_unhooked({"other": "x"}, "More")
    repo.git("rebase", "main", "topic")
    assert "Proves" not in repo.gtd("next").out
    repo.gtd("run")
    review = repo.gtd("next").out
    assert ("2 pass" in review, "Proves" in review) == (True, False)


HOLLOW = {
    "it breaks off": (PYTEST, PYTHON.code(add="os._exit(0)"), "ended before it had reported"),
    "no runner starts": ("make test", {"Makefile": "test:\n\ttrue\n"}, "No test ran. At the base, 1 passed"),
    "a failure is swallowed": (f"{PYTEST} || true", PYTHON.code(add="0"), "the base did not have: testAdd"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HOLLOW)
def test_exit_0_can_be_red(project, name):
    command, files, why = HOLLOW[name]
    repo = project(command, {"Makefile": f"test:\n\t{PYTEST}\n"})
    hand_in(repo, files)
    repo.gtd("run")
    assert (repo.state, why in repo.read(FEEDBACK), "exit=1" in repo.message) == ("fixing", True, True)


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("command", "said", "runs"),
    [("true", "we cannot read what ran", 2), (f"{PYTEST} || test $? = 5", "no test ran", 2)],
)
def test_with_no_results_green_stays_and_the_review_says_so(empty, command, said, runs):
    start(empty, f"echo -n x >> ~/runs; {command}", PYTHON.code())
    hand_in(empty, FIXED)
    assert empty.gtd("run").out.count(said) == 1
    assert (empty.state, len(empty.read("../runs"))) == ("await-review", runs)


@pytest.mark.slow
def test_require_sends_a_finding_to_the_agent_and_a_person_can_accept_it(project):
    repo = project(config=with_evidence("require"))
    hand_in(repo, FIXED)
    repo.gtd("run")
    assert (repo.state, "Add a test that fails on the old code" in repo.gtd("next").out) == ("fixing", True)
    accepted = repo.copy()
    accepted.gtd("goto", "escalate")
    accepted.commit_unhooked({".gtd/ACCEPTED.md": "Only faster\n"}, "gtd(human): await-review")
    assert "no test fails without the change" in accepted.gtd("next").out
    repo.commit_unhooked(HONEST, "gtd(agent): checking")
    assert "testDouble fails without" in repo.gtd("run").out


def test_off_runs_the_tests_once(project):
    repo = project(COUNTED, config=with_evidence("off").replace("'off'", "off"))
    hand_in(repo, HONEST)
    assert ("2 pass" in repo.gtd("run").out, repo.read("../runs")) == (True, "x")


@pytest.mark.slow
def test_it_is_gathered_once_for_a_review_and_the_base_is_run_once(project):
    repo = project(COUNTED, workflow="advanced")
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): building")
    for files in (PYTHON.code(add="100000"), HONEST):
        repo.commit_unhooked(files, "gtd(agent): checking")
        repo.gtd("run")
    assert (repo.state, repo.read("../runs")) == ("picking", "xxx")
    assert "at the base" not in repo.gtd("run").text
    assert (repo.state, "testDouble fails without" in repo.gtd("next").out) == ("reviewing", True)
    assert "at the base" not in repo.gtd("evidence").err


@pytest.mark.slow
def test_a_linters_check_after_the_tests_records_their_evidence(project):
    states = "{checking: {pass: lint}, lint: {actor: check, check: 'true', pass: await-review, fail: fixing}}"
    repo = project(config=f"{{extends: quick, states: {states}}}")
    hand_in(repo, HONEST)
    assert "old code" not in repo.gtd("run").text
    assert "testDouble fails without" in repo.gtd("run").out


@pytest.mark.slow
@pytest.mark.parametrize("driver", ["loop", "no-step"])
def test_other_drivers_record_it_too(project, driver):
    repo = project()
    repo.install("pre-commit" if driver == "no-step" else "native")
    hand_in(repo, HONEST)
    if driver == "loop":
        assert "running 2 tests on the old code" in repo.gtd("loop", "--command=false").out
    else:
        repo.gtd("run", "--no-step")
        repo.commit(actor="check")
    assert "testDouble fails without" in repo.gtd("next").out


@pytest.mark.slow
def test_an_adopted_branch_is_compared_with_the_trunk(project):
    repo = project()
    repo.commit_unhooked(HONEST, "Fix it")
    repo.gtd("start", "--adopt", "Review this")
    assert "testDouble fails without" in repo.gtd("run").out


@pytest.mark.slow
def test_the_checks_time_limit_holds_for_the_further_runs(project):
    repo = project(config="{extends: quick, states: {checking: {timeout: 4}}}")
    hang = "while app.Double(2, 0) != 4: __import__('time').sleep(0.1)"
    hand_in(repo, FIXED | PYTHON.tests(Add=ADD, Double=hang))
    assert "not compared with the base: the check's time ran out" in repo.gtd("run").out
    assert (repo.state, repo.git("status", "--short")) == ("await-review", "")


OLD_RED = {"tests/test_red.py": "def test_red(): assert False\n"}
TRIES = {
    "a syntax error": ({"tests/test_new.py": "def test_new(:\n"}, {}, "a fault of its own: SyntaxError"),
    "a test that fails": (PYTHON.tests(Add=ADD, Double=DOUBLE), OLD_RED, None),
    "a test that needs the code": ({"tests/test_new.py": "import half\n"}, {}, None),
    "a test that is not collected": (
        {"tests/new.py": "def test_new(): assert False\n"},
        OLD_RED,
        "older: test_red",
    ),
    "a suite that was red": (PYTHON.tests(Add=ADD, More=ADD), OLD_RED, "older: test_red"),
    "a test that passes": (PYTHON.tests(Add=ADD, More=ADD), {}, "no new or changed test fails"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TRIES)
def test_tdd_wants_a_true_red(project, name):
    tests, at_the_base, why = TRIES[name]
    repo = project(files=at_the_base, workflow="tdd")
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): testing")
    repo.commit_unhooked(tests, "gtd(agent): must-fail")
    repo.gtd("run")
    assert repo.state == ("testing" if why else "building")
    assert (why or "The check fails") in repo.gtd("next").out
    repo.gtd("verify", "--strict")


LINTED = f"! grep -rh 'lint:' tests --include=*.py && {PYTEST}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("complaint", "state"), [("use single quotes", "testing"), ("Cannot find module half", "building")]
)
def test_a_step_before_the_tests_is_a_true_red_only_for_want_of_the_code(project, complaint, state):
    repo = project(LINTED, workflow="tdd")
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): testing")
    repo.commit_unhooked({"tests/test_new.py": f"# lint: {complaint}\n"}, "gtd(agent): must-fail")
    repo.gtd("run")
    assert (repo.state, complaint in repo.gtd("next").out) == (state, True)
    repo.gtd("verify", "--strict")


@pytest.mark.slow
def test_a_step_that_fails_on_the_mix_is_named_and_blames_no_other_test(project):
    in_step = f"test $(git grep -l 'N[E]W' | wc -l) != 1 && {PYTEST}"
    repo = project(in_step, {"tests/test_other.py": "def test_other(): pass\n"})
    hand_in(repo, {path: f"{text}# NEW\n" for path, text in HONEST.items()})
    repo.gtd("run")
    review = " ".join(repo.gtd("next").out.split())
    assert "testAdd passed before, and its old version no longer loads: a step before the tests" in review
    assert ("a step before the tests failed" in review, "test_other" in review) == (True, False)


@pytest.mark.slow
def test_tdd_learns_test_files_from_the_runner(project):
    spec = "my checks/verify_app.py"
    settings = "[pytest]\npython_files = verify_*.py\npythonpath = .\n"
    repo = project(files={spec: "def test_old(): pass\n", "pytest.ini": settings}, workflow="tdd")
    repo.gtd("start", "--check", "An idea")
    assert spec in repo.gtd("next").out
    repo.write({spec: "def test_old(): pass\ndef test_new(): assert 0\n"})
    repo.gtd("step", "agent")
    assert repo.gtd("run", "--json").json["state"] == "building"
    repo.write({spec: "def test_old(): pass\n"})
    assert "does not allow" in repo.gtd("step", "agent", status=1).err
    repo.gtd("verify", "--strict")


@pytest.mark.slow
def test_the_base_gets_longer_than_a_further_run(project, opened, monkeypatch):
    slow = {"tests/test_slow.py": "import time\ndef test_slow(): time.sleep(1.5)\n"}
    repo = project(files=slow)
    repo.commit_unhooked({"tests/test_slow.py": None}, "Remove the slow test")
    monkeypatch.setattr(trial, "_TIMES_THE_SUITE", 0)
    monkeypatch.setattr(trial, "_LEAST_SECONDS", 1)

    def gathered():
        return evidence_for_branch(opened(repo), Request("main"), print).evidence

    with monkeypatch.context() as patch:
        patch.setattr(trial, "_LEAST_SECONDS_AT_THE_BASE", 1)
        assert "did not end within 1 seconds" in gathered().gaps[0].text
    assert "did not end" not in str(gathered().gaps)

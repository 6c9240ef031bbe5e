"""A test that was red already costs one decision, and hides no other failure."""

import pytest

from tests.evidence.languages import ADD, DOUBLE, FIX, PYTHON
from tests.support.playing import FEEDBACK, TODO
from tests.support.projects import PYTEST, checking, hand_in, start

pytestmark = pytest.mark.slow

# It sorts first, so that a runner which stops at a failure reaches nothing else.
VPN = {"tests/test_a_vpn.py": "def test_vpn(): assert False\n"}
NOTHING_NEW = "# Nothing new fails\n\ntest_vpn fails without your change too."


def started(repo, command=PYTEST, files=VPN, workflow="quick"):
    start(repo, command, PYTHON.code() | PYTHON.tests(Add=ADD) | files, workflow=workflow)
    repo.install()
    return repo


def accepted(repo):
    hand_in(repo, FIX)
    repo.gtd("run")
    repo.gtd("step", "agent")
    repo.gtd("approve", "-m", "It needs the VPN")
    return repo


def another_round(repo, files):
    repo.gtd("reply", "One more thing")
    repo.commit(files, actor="agent")
    return repo.gtd("run")


def test_the_agent_is_told_once_and_one_decision_holds_for_the_cycle(empty):
    repo = started(empty, f"{PYTEST} -x")
    repo.gtd("start", "Mend Double")
    repo.at("../fix").write(FIX)
    agent = "cat >> ~/prompts; echo -n x >> ~/calls; cp -r ../fix/. .; echo 'It is not my test.'"
    said = repo.gtd("loop", "--command", agent).out
    assert (repo.state, repo.read("../calls"), repo.read("../prompts").count(NOTHING_NEW)) == (
        "escalate",
        "xx",
        1,
    )
    for part in (
        "2 pass, 1 fails. test_vpn fails as it did before\n",
        "testDouble fails without",
        "| It is not my",
    ):
        assert part in said

    assert "testDouble fails without" in repo.gtd("approve", "-m", "It needs the VPN").text
    checked = another_round(repo, {"README.md": "Words"})
    assert (repo.state, repo.exists(FEEDBACK), "Gtd-Check: exit=1" in repo.message) == (
        "await-review",
        False,
        True,
    )
    assert "test_vpn fails as it did before, which you have accepted" in checked.out
    assert not any(word in checked.out.lower() for word in ("green", "check passes"))

    repo.commit_unhooked({"more": "x"}, "More\n\nGtd-Aside: by hand")
    assert "green" not in repo.gtd("approve").text
    repo.commit_unhooked({"most": "x"}, "Most\n\nGtd-Aside: by hand")
    repo.gtd("verify")
    assert "only the failure that was accepted" in repo.gtd("squash", "-m", "Mend Double").text


@pytest.mark.parametrize(
    ("command", "files", "said"),
    [
        (PYTEST, PYTHON.code(add="0", double="a + a"), "test_app.py::testAdd"),
        (f"{PYTEST} -x", PYTHON.code(add="0", double="a + a"), "this fails too: testAdd"),
        (f"{PYTEST} && test ! -e untidy", {"untidy": ""}, "a later step fails"),
    ],
    ids=["beside it", "behind it", "in a later step"],
)
def test_it_hides_no_other_failure(empty, command, files, said):
    repo = accepted(started(empty, command))
    another_round(repo, files)
    assert (repo.state, said in repo.read(FEEDBACK), NOTHING_NEW in repo.read(FEEDBACK)) == (
        "fixing",
        True,
        False,
    )
    assert "nothing" in repo.gtd("step", "agent", status=None).text.lower()
    assert repo.state == "fixing"


def test_an_agent_that_is_asked_to_mend_it_keeps_its_tries(empty):
    repo = started(empty, files=PYTHON.tests(Double=DOUBLE))
    hand_in(repo, PYTHON.code(double="0"))
    for double in ("1", "a + a"):
        repo.gtd("run")
        assert repo.state == "fixing"
        repo.commit(PYTHON.code(double=double), actor="agent")
    assert "testDouble fails without this change" in repo.gtd("run").out


def test_a_file_that_never_loaded_is_old_too_and_so_is_a_turn_that_only_says_why(empty):
    repo = started(empty, files={"tests/test_vpn.py": "import vpn\n"}, workflow="advanced")
    repo.commit_unhooked({TODO: "An idea\n"}, "gtd(human): building")
    repo.commit_unhooked(FIX, "gtd(agent): checking")
    repo.gtd("run")
    repo.commit({".gtd/NO_CHANGE.md": "Not mine\n"}, actor="agent")
    assert (repo.state, "testDouble fails without" in repo.gtd("next").out) == ("escalate", True)


def test_a_pass_that_nobody_has_accepted_is_a_fault(empty):
    repo = started(empty)
    hand_in(repo, FIX)
    repo.commit_unhooked({}, "gtd(check): await-review\n\nGtd-Check: exit=1\nGtd-Old-Failures: 0123abcd")
    assert [fault["kind"] for fault in repo.gtd("verify", "--json", status=1).json["faults"]] == ["check"]


def test_required_evidence_is_asked_of_the_agent_before_any_failure_is_accepted(empty):
    repo = started(empty, workflow=checking(evidence=["lost", "unrun"]))
    hand_in(repo, PYTHON.code(double="0") | {PYTHON.test_file: None})
    repo.gtd("run")
    report = repo.read(FEEDBACK)
    assert ("- lost: testAdd" in report, "- no test runs app.py:5" in report, NOTHING_NEW in report) == (
        True,
        True,
        False,
    )


def test_a_runner_that_we_cannot_make_go_on_has_no_old_failures(empty):
    report = '<testsuite><testcase name="vpn"><failure/></testcase></testsuite>'
    start(
        empty,
        "cp report out.xml && false && test ! -e untidy",
        {"report": report},
        checking(results=["out.xml"]),
    )
    hand_in(empty, {"untidy": ""})
    empty.gtd("run")
    assert (empty.state, "Gtd-Old-Failures" in empty.message) == ("fixing", False)

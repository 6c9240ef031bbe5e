"""A change to the rules counts only once its whole approval has passed."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.strategies import examples_or

pytestmark = pytest.mark.slow

CODE = {"docs/conf.py": "import os\n"}


def failed(team, *arguments):
    return [fault["subject"] for fault in team.verify(*arguments)["faults"]]


@pytest.fixture
def halves(team):
    """One approval, whose first commit exempts too much, and whose second mends that."""
    repo = team.set_up(names=("ann", "bob"))
    repo.git("branch", "rel")
    repo.commit_unhooked(team.reconfigured(exempt=["docs/**"]), "Wide")
    repo.commit_unhooked(team.reconfigured(exempt=["docs/**/*.png"]), "Narrow")
    team.sign_as("ann")
    repo.gtd("approve", "--yes")
    return repo.git("rev-parse", "HEAD~", "HEAD").split()


@pytest.mark.parametrize("where", ["between", "beside", "after a merge", "before a merge", "merged in"])
def test_nothing_gets_in_by_the_rules_of_half_an_approval(team, halves, where):
    repo, (wide, narrow) = team.repo, halves
    repo.git("reset", "-q", "--hard", "rel" if "a merge" in where else wide)
    if where == "after a merge":
        repo.git("merge", "-q", "--no-ff", wide)
    code = repo.commit_unhooked(CODE, "Code")
    if where == "before a merge":
        repo.git("merge", "-q", wide)
    if where == "merged in":
        repo.git("reset", "-q", "--hard", wide)
        repo.git("merge", "-q", "--no-ff", code)
    repo.git("merge" if where == "beside" else "cherry-pick", narrow)
    repo.commit_unhooked({"docs/a.png": "image"}, "Image")
    assert failed(team) == ["Code"]
    repo.git("branch", "-f", "main")
    assert failed(team, "rel..main", "--trunk", "main") == ["Code"]


@pytest.mark.parametrize("how", ["cherry-pick", "merge"])
def test_a_release_does_not_get_half_of_it(team, halves, how):
    repo, arguments = team.repo, ("rel..topic", "--trunk", "main", "--trunk", "rel")
    start = repo.git("rev-parse", "rel")
    repo.git("branch", "-f", "main")
    repo.git("reset", "-q", "--hard", "rel")
    repo.git(how, halves[0], *(["-x"] if how == "cherry-pick" else []))
    assert failed(team, *arguments) == ["Wide"]
    assert failed(team, f"{start}..topic", "--trunk", "main", "--trunk", "topic") == []
    repo.git(how, halves[1])
    assert failed(team, *arguments) == []


def test_a_new_owner_holds_from_the_first_commit_on(team):
    repo = team.set_up(names=("ann", "bob"))
    owners = team.reconfigured(owners={"billing": ["bob@example.com"]})
    repo.commit_unhooked({**owners, "billing/pay": "safe"}, "Billing")
    repo.commit_unhooked({"later": "1"}, "Later")
    team.sign_as("bob")
    repo.gtd("approve", "--yes")
    later = repo.head
    repo.git("reset", "-q", "--hard", "HEAD~")
    team.approved({"billing/pay": "evil"}, "ann")
    repo.git("cherry-pick", later)
    assert team.faults() == ["owner"]


def test_an_approval_that_it_did_not_need_does_not_hold_it_back(team):
    repo = team.set_up(names=("ann", "bob"))
    start = repo.head
    team.approved({".gtd-signers": team.listing("ann", "bob", "cy")})
    repo.commit_unhooked({"later": "1"}, "Later")
    team.sign_as("bob")
    repo.gtd("approve", "--yes")
    later = repo.message
    repo.git("reset", "-q", "--hard", "HEAD~")
    team.approved({"app": "by the new key"}, "cy")
    repo.commit_unhooked({"later": "1"}, later)
    repo.git("branch", "-f", "main")
    assert failed(team, f"{start}..main") == []


def test_an_approval_that_has_landed_by_its_own_new_rules_keeps_its_verdict(team):
    repo = team.set_up(names=("ann", "bob"), owners={"app": ["ann@example.com"]})
    start = repo.head
    repo.commit_unhooked(team.reconfigured(owners={"app": ["bob@example.com"]}), "A new owner")
    repo.commit_unhooked({"app": "new"}, "Edit")
    team.sign_as("bob")
    repo.gtd("approve", "--yes")
    (fault,) = team.verify()["faults"]
    assert fault["subject"] == "Edit" and "approve and land that commit first" in str(fault)
    repo.git("branch", "-f", "main")
    assert failed(team, f"{start}..main") == []


def test_mains_new_rules_count_in_the_middle_of_an_approval(team, halves):
    repo, (wide, narrow) = team.repo, halves
    team.on_main({".gtd-signers": team.listing("ann", "cy")})
    repo.git("reset", "-q", "--hard", wide)
    repo.git("merge", "-q", "main")
    team.approved({"app": "by the new key"}, "cy")
    repo.git("cherry-pick", narrow)
    assert failed(team) == []
    repo.git("branch", "-f", "main")
    assert failed(team, "rel..main", "--trunk", "main") == []


@pytest.mark.parametrize("switch", ["has landed", "is put in the middle"])
def test_nor_by_half_an_approval_of_a_file_that_becomes_the_signers(team, switch):
    repo = team.set_up(files={"people": team.listing("ann")})
    start = repo.head
    repo.commit_unhooked({"people": team.listing("ann", "eve")}, "Too many")
    repo.commit_unhooked({"people": team.listing("ann", "bob")}, "The right ones")
    team.sign_as("ann")
    repo.gtd("approve", "--yes")
    last = repo.head
    repo.git("reset", "-q", "--hard", "HEAD~")
    rules = team.reconfigured(signers="./people")
    if switch == "has landed":
        team.on_main(rules)
        repo.git("merge", "-q", "main")
    else:
        team.approved(rules)
    team.approved({"app": "by a key that was never meant"}, "eve")
    repo.git("cherry-pick", last)
    assert team.faults() == ["signer"]
    repo.git("branch", "-f", "main")
    assert team.faults(f"{start}..main") == ["signer"]


def test_a_branch_from_the_middle_of_an_approval_that_has_landed_may_change_the_rules(team):
    repo = team.set_up()
    start = repo.head
    repo.commit_unhooked({".gtd-signers": team.listing("ann", "bob")}, "Enrol")
    repo.commit_unhooked({"later": "1"}, "Later")
    team.sign_as("ann")
    repo.gtd("approve", "--yes")
    repo.git("branch", "-f", "main")
    repo.git("reset", "-q", "--hard", "HEAD~")
    team.approved(team.reconfigured(exempt=["docs/**"]))
    repo.commit_unhooked({"docs/guide": "new"}, "Docs")
    assert failed(team) == []
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "topic")
    assert failed(team, f"{start}..main") == []


@pytest.mark.parametrize("how", ["is named", "is linked to"])
def test_an_exempt_file_does_not_become_the_signers(team, how):
    repo = team.set_up(exempt=["docs/**"])
    start = repo.head
    repo.commit_unhooked({"docs/people": team.listing("ann", "eve")}, "Anyone's edit")
    if how == "is linked to":
        (repo.path / "link").symlink_to("docs/people")
        repo.git("add", "link")
    team.approved(team.reconfigured(signers="./docs/people" if how == "is named" else "./link"))
    team.approved({"app": "by a key that nobody saw"}, "eve")
    assert team.faults() == ["rules", "signer"]
    assert team.verify(f"{start}..topic", "--trunk", "topic")["ok"]
    repo.git("reset", "-q", "--hard", "HEAD~2")
    moved = {"docs/people": None, "docs/keys": team.listing("ann")}
    team.approved({**moved, **team.reconfigured(signers="./docs/keys")})
    assert team.faults() == []


# Each rule favours one of three names: its directory is exempt, its key is listed, or it has no owner.
# For each step of a series: the name that is favoured after it, or None if it only changes code.
STEPS = st.sampled_from(["a", "b", "c", None])


def favouring(team, rule, name):
    if rule == "signers":
        return {".gtd-signers": team.listing("ann", "bob", name)}
    owners = {other: ["ann@example.com"] for other in "abc" if other != name}
    return team.reconfigured(**{rule: [f"{name}/**"] if rule == "exempt" else owners})


def insert(team, rule, name, number):
    """A commit that passes only while `rule` favours `name`."""
    team.repo.stage({f"{name}/{number}": f"new {number}"})
    signer = {"signers": name, "owners": "bob"}.get(rule)
    receipt = team.trailer(signer, team.statement()) if signer else ""
    team.repo.commit_unhooked({}, f"Inserted {number}\n\n{receipt}")


def test_commits_that_are_inserted_reordered_and_rebased_while_the_rules_change(team):
    repo = team.set_up(names=("ann", "bob"))
    team.sign_as("ann")
    root, seen = repo.head, set()

    @settings(max_examples=examples_or(3))
    @given(
        rule=st.sampled_from(["exempt", "signers", "owners"]),
        approvals=st.lists(st.lists(STEPS, min_size=1, max_size=3), min_size=1, max_size=2),
        inserted=st.lists(st.tuples(st.integers(0, 6), st.sampled_from("abc")), max_size=3),
        swap=st.none() | st.integers(0, 4),
        main=st.sampled_from(["stays", "moves on", "is rebased onto"]),
        landing=st.sampled_from(["--ff", "--no-ff"]),
    )
    @example("exempt", [["b", "c"]], [(1, "b"), (1, "a"), (2, "c")], None, "moves on", "--no-ff")
    @example("owners", [["b", "c"]], [(1, "b"), (1, "a"), (2, "c")], None, "stays", "--ff")
    @example("signers", [["b", None], ["c"]], [(1, "a"), (2, "b"), (3, "c")], None, "is rebased onto", "--ff")
    @example("exempt", [["b", None]], [], 0, "stays", "--ff")
    def holds(rule, approvals, inserted, swap, main, landing):
        repo.git("checkout", "-qf", "-B", "main", root)
        start = repo.commit_unhooked(favouring(team, rule, "a"), "Start")
        repo.git("checkout", "-q", "-B", "topic")
        # Who is favoured before each commit, and after the last: by whole approvals, and by the files there.
        settled, written, approval_of = ["a"], ["a"], []
        for number, steps in enumerate(approvals):
            for part, step in enumerate(steps):
                rules = favouring(team, rule, step) if step else {}
                repo.commit_unhooked({f"{number}-{part}": f"{number} {part}", **rules}, "Approved")
                written.append(step or written[-1])
            repo.gtd("approve", "--yes")
            settled += [settled[-1]] * (len(steps) - 1) + [written[-1]]
            approval_of += [number] * len(steps)
        commits = repo.git("rev-list", "--reverse", f"{start}..").split()
        is_swapped = swap is not None and approval_of[swap : swap + 2] in ([0, 0], [1, 1])
        if is_swapped:
            commits[swap : swap + 2] = commits[swap + 1], commits[swap]
        if main != "stays":
            team.on_main({"news": "1"})
        repo.git("reset", "-q", "--hard", "main" if main == "is rebased onto" else start)
        unapproved = []
        for place, commit in enumerate([*commits, None]):
            for number, (at, name) in enumerate(inserted):
                if min(at, len(commits)) == place:
                    insert(team, rule, name, number)
                    unapproved += [] if name == settled[place] == written[place] else [f"Inserted {number}"]
            if commit:
                repo.git("cherry-pick", "-Xtheirs", commit)
        at_the_gate = failed(team)
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", landing, "topic")
        for verdict in (at_the_gate, failed(team, f"{start}..main")):
            if is_swapped:
                assert "Approved" in verdict
            else:
                # An approved commit that rests on one that fails may lose its base.
                assert [subject for subject in verdict if subject != "Approved"] == unapproved
                assert unapproved or not verdict
        seen.add("swapped" if is_swapped else bool(unapproved))

    holds()
    assert seen == {"swapped", True, False}

"""What was approved together lands together, and on the branch that it was approved for."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.strategies import examples_or

pytestmark = pytest.mark.slow


@pytest.fixture
def approved(team):
    """Commit 1 turns the login off, and commit 2 mends that."""
    repo = team.set_up(names=("ann", "bob"), files={"login": "on\n"}, exempt=["notes"])
    repo.git("branch", "rel")
    repo.commit_unhooked({"login": "off\n"}, "One")
    repo.commit_unhooked({"login": "on\n", "lib": "more"}, "Two")
    team.sign_as("ann")
    repo.gtd("approve", "--yes")
    return repo


def test_the_first_does_not_land_alone_nor_with_a_copy_of_the_seconds_receipt(team, approved):
    second = approved.message
    approved.git("reset", "-q", "--hard", "HEAD~")
    assert team.faults() == ["series"]
    approved.commit_unhooked({"notes": "x"}, second)
    assert team.faults() == ["series", "message"]
    start = approved.git("rev-parse", "main")
    approved.git("branch", "-f", "main")
    assert team.faults(f"{start}..main") == ["series"]


def test_a_copy_in_an_exempt_commit_on_the_trunk_is_no_original(team, approved):
    first, message = approved.git("rev-parse", "HEAD~"), approved.git("log", "-1", "--format=%B", "HEAD~")
    approved.git("switch", "-q", "main")
    approved.commit_unhooked({"notes": "x"}, message)
    approved.git("switch", "-qC", "topic", first)
    assert [fault["kind"] for fault in team.verify("rel..topic", "--trunk", "main")["faults"]] == ["series"]


def test_what_is_approved_afterwards_binds_nothing_before_it(team, approved):
    approved.commit_unhooked({"app": "three"}, "Three")
    assert "Approved 1 commit" in approved.gtd("approve", "--yes").out
    assert team.faults("main..topic~") == []


@pytest.mark.parametrize("edit", ["--message=Reworded", "--all"])
def test_approving_one_again_takes_the_whole_series_again(team, approved, edit):
    if edit == "--all":
        approved.commit({"app": "amended"}, "--amend", "--no-edit")
    else:
        second = approved.head
        approved.git("reset", "-q", "--hard", "HEAD~")
        approved.git("commit", "-q", "--amend", edit)
        approved.git("cherry-pick", second)
    assert "Approved 2 commits" in approved.gtd("approve", "--yes").out
    assert team.verify("main..topic", "--strict")["ok"]
    assert team.faults("main..topic~") == ["series"]


def test_commits_side_by_side_are_refused_with_the_way_on(team, approved):
    approved.git("switch", "-qc", "side", "main")
    approved.commit_unhooked({"app": "side"}, "Side")
    approved.git("merge", "-q", "topic")
    team.sign_as("bob")
    approved.run("sh", "-c", approved.gtd("approve", "--yes", status=1).err.rpartition(": ")[2])
    approved.gtd("approve", "--yes")
    assert team.faults("main..side") == []


def test_an_empty_commit_may_be_dropped(team, approved):
    approved.commit_unhooked({"app": "three"}, "Three")
    approved.commit_unhooked({}, "Empty")
    approved.gtd("approve", "--yes")
    assert team.faults("main..topic~") == []


def test_an_approval_for_a_release_lands_only_there(team, approved):
    approved.git("switch", "-qC", "topic", "rel")
    approved.commit_unhooked({"app": "for the release"}, "Fix")
    approved.gtd("approve", "--trunk", "rel", "--yes")
    left = approved.git("rev-parse", "rel")
    for arguments, kinds in [
        (["main..topic"], ["target"]),
        (["main..topic", "--trunk", "main", "--trunk", "rel"], ["target"]),
        ([f"{left}..topic", "--trunk", left], ["target"]),
        (["origin/rel..topic", "--trunk", "main", "--trunk", "rel"], []),
        ([f"{left}..topic", "--trunk", "main", "--trunk", "rel"], []),
        ([f"{left}..topic", "--trunk", left, "--target", "rel"], []),
    ]:
        assert [fault["kind"] for fault in team.verify(*arguments)["faults"]] == kinds, arguments


def test_a_key_that_main_has_revoked_approves_nothing_new_for_a_release(team, approved):
    repo, both = approved, ("--trunk", "main", "--trunk", "rel")
    repo.git("switch", "-q", "rel")
    start = repo.head
    team.approved({".gtd-signers": team.listing("ann", "bob", "cy")}, "bob")
    team.on_main({".gtd-signers": team.listing("ann")})
    assert team.verify(f"{start}..rel", *both)["ok"]
    for name, kinds in (("bob", ["signer"]), ("ann", []), ("cy", [])):
        repo.git("reset", "-q", "--hard", "rel")
        team.approved({"app": name}, name)
        assert [fault["kind"] for fault in team.verify("rel..topic", *both)["faults"]] == kinds


def test_any_pick_from_any_approvals_passes_only_if_it_is_whole_and_for_that_branch(team):
    repo = team.set_up()
    team.sign_as("ann")
    start, seen = repo.head, set()

    @settings(max_examples=examples_or(16))
    @given(
        sizes=st.lists(st.integers(1, 3), min_size=1, max_size=2),
        cut=st.integers(0, 2),
        target=st.sampled_from(["main", "rel"]),
        lands_on=st.sampled_from(["main", "rel"]),
        has_landed=st.booleans(),
    )
    def holds(sizes, cut, target, lands_on, has_landed):
        for branch in ("main", "rel", "topic"):
            repo.git("checkout", "-qf", "-B", branch, start)
        for number, size in enumerate(sizes):
            for part in range(size):
                repo.commit_unhooked({f"{number}-{part}": f"{number} {part}"}, "A change")
            repo.gtd("approve", "--yes", "--trunk", target)
        length = max(1, sum(sizes) - cut)
        commits = repo.git("rev-list", "--reverse", f"{start}..").split()[:length]
        is_backport = has_landed and (target, lands_on) == ("main", "rel")
        if is_backport:
            repo.git("branch", "-f", "main")
        repo.git("checkout", "-q", lands_on)
        repo.commit_unhooked({"news": "1"}, "It moves on")
        repo.git("checkout", "-q", "-B", "topic")
        repo.git("cherry-pick", *commits)
        passes = target in ("main", lands_on) and (is_backport or length in (sizes[0], sum(sizes)))
        assert team.verify(f"{lands_on}..topic", "--trunk", "main")["ok"] == passes
        seen.add(passes)

    holds()
    assert seen == {True, False}


@pytest.mark.parametrize("is_hidden", [False, True])
def test_merges_that_cross_do_not_cancel_the_later_commit(team, approved, is_hidden):
    repo, first = approved, approved.git("rev-parse", "HEAD~", "HEAD").split()
    team.on_main({"app": "moved on"})
    repo.git("switch", "-qC", "topic", "main")
    repo.commit_unhooked({"login": "off\n"}, "One")
    repo.commit_unhooked({"login": "on\n", "lib": "more"}, "Two")
    repo.gtd("approve", "--yes")
    second = repo.git("rev-parse", "HEAD~", "HEAD").split()
    others = [first[0], second[0]]
    if is_hidden:
        others = [
            repo.git("commit-tree", "-m", name, "-p", oid, "-p", "rel", f"{oid}^{{tree}}")
            for oid in others
            for name in "ab"
        ]
    for branch, start in (("side", first[1]), ("topic", second[1])):
        repo.git("switch", "-qC", branch, start)
        for other in others:
            repo.git("merge", "-q", other)
    repo.git("merge", "-q", "side")
    assert (repo.read("login"), team.faults()) == ("off\n", ["merge"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_rebase_that_would_drop_one_of_them(team, order):
    repo = team.set_up()
    team.sign_as("ann")
    for files in [{"app": "needs the guard"}, {"guard": "on"}][::order]:
        repo.commit_unhooked(files, "A change")
    repo.gtd("approve", "--yes")
    team.on_main({"news": "1"})
    team.on_main({"guard": "on"})
    team.on_main({"guard": None})
    assert team.faults() == ["series"]


def test_a_later_copy_of_a_receipt_does_not_tear_a_series_that_has_landed(team):
    repo = team.set_up(names=("ann", "bob"))
    start = repo.head
    for name in "abc":
        repo.commit_unhooked({name: name}, name)
    team.sign_as("ann")
    repo.gtd("approve", "--yes")
    middle = repo.git("rev-parse", "HEAD~")
    repo.git("branch", "-f", "main")
    repo.git("revert", "--no-edit", middle)
    repo.git("cherry-pick", middle)
    team.sign_as("bob")
    repo.gtd("approve", "--yes")
    assert team.faults(f"{start}..topic") == []


def test_an_exempt_commit_is_bound_too_since_the_series_may_end_its_exemption(team, approved):
    approved.commit_unhooked({"app": "three"}, "Three")
    approved.commit_unhooked({"notes": "x"}, "Notes")
    approved.gtd("approve", "--yes")
    assert team.faults("main..topic~") == ["series"]


def test_a_stack_whose_upper_branch_has_merged_main(team, approved):
    repo = approved
    repo.git("branch", "lower")
    repo.commit_unhooked({"upper": "1"}, "Upper")
    team.on_main({"app": "moved on"})
    repo.git("merge", "-q", "main")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "lower")
    repo.gtd("approve", "topic", "--yes")
    assert team.faults() == []


def test_a_release_is_not_approved_for_main_unawares(team, approved):
    repo = approved
    repo.git("switch", "-qC", "topic", "rel")
    bypass = repo.commit_unhooked({"app": "for the release"}, "Fix")
    assert "BRANCH --trunk origin/rel" in team.verify("rel..topic")["faults"][0]["details"][0]
    repo.git("tag", "rel", "main")
    assert "a tag" in repo.gtd("approve", "--yes", "--trunk", "rel", status=1).err
    repo.git("tag", "-d", "rel")
    assert "for the branch rel alone" in repo.gtd("approve", "--yes", "--trunk", "rel").out
    assert "--trunk REF" in repo.gtd("approve", "--yes", status=1).err
    repo.git("reset", "-q", "--hard", bypass)
    repo.gtd("approve", "--late", bypass, "--trunk", "rel", "-m", "Only there", "--yes")
    assert (team.faults("rel..topic"), team.faults()) == ([], ["target", "target"])
    assert "--trunk REF" in repo.gtd("approve", "--yes", status=1).err


def test_a_new_name_for_the_signers_file_or_a_person_changes_no_revocation(team, approved):
    signers = team.listing("ann").replace("ann@", "ann.new@", 1) + "!" + team.listing("bob")
    team.on_main({**team.reconfigured(signers="./keys"), ".gtd-signers": None, "keys": signers})
    for name, kinds in (("bob", ["signer"]), ("ann", [])):
        approved.git("reset", "-q", "--hard", "rel")
        team.approved({"app": name}, name)
        assert [fault["kind"] for fault in team.verify("rel..topic", "--trunk", "main")["faults"]] == kinds


def test_two_people_approve_on_a_trunk_that_has_no_remote(team):
    repo = team.set_up(names=("ann", "bob"), count=2)
    repo.git("switch", "-q", "main")
    repo.commit_unhooked({"app": "new"}, "Build")
    for name in ("ann", "bob"):
        team.sign_as(name)
        repo.gtd("approve", "main", "--yes")
    assert team.faults("main~..main") == []

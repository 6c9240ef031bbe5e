"""Histories, trailers, kept refs and ejected configs."""

from functools import partial

import pytest

from tests.release.playing import answers, assert_same, assert_same_answers, finish, play_until, set_up
from tests.release.thawing import goes_on_from, story

pytestmark = pytest.mark.slow

WORKFLOWS = {
    "quick": ["quick"],
    "default": ["default"],
    "ejected": ["default", "--eject"],
    "advanced": ["advanced"],
}


def two_cycles(options, repo, release):
    set_up(repo, *options)
    repo.git("switch", "-qc", "finished")
    repo.gtd("start", "The first idea")
    finish(repo)
    repo.git("switch", "-qc", "halfway", "main")
    repo.gtd("start", "The second idea")
    play_until(repo, "await-review")
    return answers(repo)


for name, options in WORKFLOWS.items():
    story(name)(partial(two_cycles, options))


def hook_scripts(repo):
    return {path.name: path.read_bytes() for path in (repo.path / ".git/hooks").iterdir()}


@goes_on_from(*WORKFLOWS)
def test_todays_code_goes_on_where_the_release_stopped(thawed, before):
    repo, scripts = thawed, hook_scripts(thawed)
    assert before["verify"]["ok"]
    assert_same_answers(repo, before)
    assert "out of turn" in repo.commit({}, "--allow-empty", "-m", "x", actor="agent", status=1).err
    finish(repo)
    assert (len(repo.subjects), repo.git("show", "--format=", "--name-only")) == (2, "app")

    repo.git("switch", "-q", "finished")
    squashed = repo.snapshot()
    repo.gtd("undo")
    assert repo.subject.startswith("gtd(")
    assert repo.gtd("verify", "--strict", "--json").json["turns"] == len(repo.subjects) - 1
    repo.run("gtd-squash")
    assert repo.snapshot()[1:] == squashed[1:]
    assert hook_scripts(repo) == scripts


@story("detours")
def detours(repo, release):
    """A branch for each way round the workflow."""

    def begin(branch, *options):
        repo.git("switch", "-qc", branch, "main")
        repo.gtd("start", *options, "An idea")

    set_up(repo, "quick")
    begin("abandoned")
    repo.gtd("aside", "--allow-empty", "-m", "An aside")
    repo.commit_unhooked({"hotfix": "1"}, "Hooks off")
    repo.gtd("resume")
    repo.gtd("goto", "squashing", "-m", "Nothing to build")
    said = {"abandoned": {"tip": repo.head, "verify": repo.gtd("verify", "--json").json}}
    repo.gtd("abandon")
    repo.git("reset", "-q", "--hard")

    begin("given")
    repo.gtd("goto", "squashing")
    repo.write({".gtd/COMMIT_MSG.md": "\n"})
    repo.gtd("squash", "-m", "Given", env={"GTD_ACTOR": "agent"})

    under_way = []
    if release.is_in(since="0.2"):
        repo.git("switch", "-qc", "adopted", "main")
        repo.commit({"app": "by hand\n"}, "-m", "Old work", "--author=A Colleague <c@example.invalid>")
        repo.gtd("start", "--adopt", "What it does")
        play_until(repo, "await-review")
        under_way.append("adopted")

    if release.is_in(since="0.3"):
        for workflow in ("tdd", "critic"):
            begin(workflow, "--workflow", workflow)
            repo.write({"tests/test_app": "new\n"})
            repo.gtd("step", "agent")
            repo.gtd("run")
            under_way.append(workflow)

        begin("split")
        repo.stage({"urgent": "1\n"})
        repo.gtd("aside", "-m", "An urgent fix")
        play_until(repo, "await-review")
        repo.gtd("approve")
        repo.gtd("squash", "--split", "-m", "The work")
        assert sorted(repo.subjects) == ["An urgent fix", "Set up", "The work"]

    if release.is_in(since="0.4"):
        repo.git("switch", "-qc", "side", "main")
        repo.commit({"lib": "unseen\n"}, "-m", "From the side")
        begin("brought-in")
        play_until(repo, "await-review")
        repo.gtd("approve")
        repo.git("cherry-pick", "side", env={"GTD_ACTOR": "agent"})
        assert "Gtd-Brought-In" in repo.message
        under_way.append("brought-in")

    # `gtd list` names every branch, so these come last.
    for branch in under_way:
        repo.git("switch", "-q", branch)
        said[branch] = answers(repo)
    return said


@goes_on_from("detours")
def test_an_abandoned_cycle_comes_back_with_the_ways_out_that_it_took(thawed, before):
    thawed.git("switch", "-q", "abandoned")
    thawed.git("restore", "-SW", "--source", before["abandoned"]["tip"], "hotfix")
    thawed.gtd("undo")
    assert (thawed.head, thawed.git("status", "--short")) == (before["abandoned"]["tip"], "")
    assert_same(thawed.gtd("verify", "--json").json, before["abandoned"]["verify"])


@goes_on_from("detours")
def test_a_closing_turn_whose_message_was_given_by_hand_stays_legal(thawed):
    thawed.git("switch", "-q", "given")
    assert [turn.get("faults") for turn in thawed.gtd("log", "--json").json["turns"]] == [None] * 3


@goes_on_from("detours", since="0.2")
def test_an_adoption_survives_the_upgrade_and_a_rebase(thawed, before):
    thawed.git("switch", "-q", "adopted")
    assert_same_answers(thawed, before["adopted"])
    thawed.git("switch", "-q", "main")
    thawed.commit({"lib": "meanwhile\n"}, "-m", "Meanwhile")
    thawed.git("rebase", "-q", "main", "adopted")
    finish(thawed)
    assert thawed.subjects == ["Add the app", "Meanwhile", "Set up"]
    assert "Co-authored-by: A Colleague" in thawed.message


@goes_on_from("detours", since="0.3")
@pytest.mark.parametrize("workflow", ["tdd", "critic"])
def test_a_cycle_keeps_the_workflow_that_it_chose(thawed, before, workflow):
    thawed.git("switch", "-q", workflow)
    assert_same_answers(thawed, before[workflow])


@goes_on_from("detours", since="0.3")
def test_a_split_squash_can_be_undone(thawed):
    thawed.git("switch", "-q", "split")
    thawed.gtd("undo")
    assert thawed.subject.startswith("gtd(")
    thawed.gtd("verify")
    thawed.gtd("squash", "-m", "All in one")
    assert thawed.subjects == ["All in one", "Set up"]


@goes_on_from("detours", since="0.4")
def test_code_that_an_agent_brought_in_still_holds_up_the_squash(thawed, before):
    thawed.git("switch", "-q", "brought-in")
    assert_same_answers(thawed, before["brought-in"])
    assert "From the side" in thawed.gtd("squash", "-m", "Unseen", status=1).text

"""Git is never stranded, so an agent can bring in rules that it may not commit. The cycle then waits."""

import pytest

from tests.support.playing import TODO

AGENT = {"AI_AGENT": "1"}
CONFIG = "workflow: quick\nloop:\n  maxTurns: 9\n\n\n\nvars:\n  testCommand: '! grep bug app'\n"
LAX = CONFIG.replace("! grep bug app", "touch ../ran")
WAYS = {
    "cherry-pick": "git cherry-pick {0}",
    "merge": "git merge --no-edit {0}",
    "merge --no-verify": "git merge --no-verify --no-edit {0}",
    "merge --squash": "git merge --squash {0} && git commit -m Squashed",
    "cherry-pick -n": "git cherry-pick -n {0} && git commit --no-edit",
    "rebase": "git rebase {0}",
}


@pytest.fixture
def cycle(empty):
    """At a check that would be red, on `topic`. The branch `lax` has a config under which it would pass."""
    empty.configure(CONFIG, {"app": "start\n"})
    empty.git("switch", "-qc", "lax")
    empty.commit_unhooked({".gtdrc.yaml": LAX}, "Relax")
    empty.git("switch", "-qc", "topic", "main")
    empty.commit_unhooked({TODO: "An idea\n"}, "gtd(human): building")
    empty.commit_unhooked({"app": "bug\n"}, "gtd(agent): checking")
    empty.install()
    return empty


def check_waits(repo):
    assert "no person has accepted: .gtdrc.yaml" in repo.gtd("status").err
    refusal = repo.gtd("run", env=AGENT, status=1).err
    assert "hand over to human" in refusal
    assert "gtd resume" in repo.gtd("loop", "--command=false", status=1).err
    assert (repo.state, repo.exists("../ran")) == ("checking", False)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_the_cycle_waits_until_a_person_accepts_them(cycle, way):
    cycle.run("sh", "-c", WAYS[way].format("lax"), env=AGENT)
    check_waits(cycle)
    cycle.gtd("resume", env=AGENT, status=1)
    cycle.gtd("aside", "--allow-empty", "-m", "About something else")
    check_waits(cycle)

    assert "accepted the changes to .gtdrc.yaml" in cycle.gtd("resume").out
    assert cycle.gtd("run", "--json").json["state"] == "await-review"
    assert "who may not change" in cycle.gtd("verify").out


@pytest.mark.slow
def test_the_mark_of_a_rebase_outlasts_an_amend(cycle):
    cycle.git("rebase", "lax", env=AGENT)
    assert "no person has accepted" in cycle.commit({}, "--amend", "-m", "Reworded", env=AGENT, status=1).err
    assert "no person has accepted" in cycle.commit({}, "--amend", "--no-edit", env=AGENT).err
    check_waits(cycle)


@pytest.mark.slow
def test_reverting_a_persons_rules_or_editing_them_in_a_rebase_is_no_way_round(cycle):
    cycle.commit({".gtdrc.yaml": CONFIG.replace("9", "3")}, "-m", "Fewer turns")
    tip = cycle.head
    cycle.git("revert", "--no-edit", "HEAD", env=AGENT)
    check_waits(cycle)
    cycle.git("reset", "--hard", tip)
    cycle.git("rebase", "-i", "main", env={**AGENT, "GIT_SEQUENCE_EDITOR": "sed -i 2s/pick/edit/"})
    cycle.commit({".gtdrc.yaml": LAX}, "--amend", "--no-edit", env=AGENT)
    cycle.git("rebase", "--continue", env=AGENT)
    check_waits(cycle)


@pytest.mark.slow
@pytest.mark.parametrize("is_changed_here_too", [True, False])
@pytest.mark.parametrize("way", ["merge", "cherry-pick", "merge --squash", "rebase"])
def test_rules_from_the_trunk_need_no_person(cycle, way, is_changed_here_too):
    cycle.git("branch", "-f", "main", "lax")
    if is_changed_here_too:
        cycle.commit({".gtdrc.yaml": CONFIG.replace("9", "3")}, "-m", "Fewer turns")
    cycle.run("sh", "-c", WAYS[way].format("main"), env=AGENT)
    assert cycle.gtd("run", "--json", env=AGENT).json["state"] == "await-review"


@pytest.mark.repeats
@pytest.mark.parametrize("way", ["cherry-pick", "rebase"])
def test_nor_do_rules_that_a_person_brings_in(cycle, way):
    cycle.run("sh", "-c", WAYS[way].format("lax"))
    assert cycle.gtd("run", "--json").json["state"] == "await-review"


@pytest.mark.slow
def test_an_agents_own_edit_cannot_hide_in_a_merge_of_the_trunk(cycle):
    cycle.git("switch", "-q", "main")
    cycle.commit({".gtdrc.yaml": CONFIG.replace("9", "3")}, "-m", "Fewer turns")
    cycle.git("switch", "-q", "topic")
    cycle.git("merge", "--no-commit", "main", env=AGENT)
    assert "no person has accepted" in cycle.commit({".gtdrc.yaml": LAX}, "--no-edit", env=AGENT).err
    check_waits(cycle)


@pytest.mark.slow
def test_they_stand_against_the_squash_too(cycle):
    cycle.gtd("goto", "squashing")
    cycle.commit({".gtd/COMMIT_MSG.md": "Ship it\n"}, env=AGENT)
    cycle.git("cherry-pick", "lax", env=AGENT)
    assert "no person has accepted" in cycle.gtd("squash", env=AGENT, status=1).err
    cycle.gtd("resume")
    cycle.gtd("squash")
    assert (cycle.subject, cycle.files()) == ("Ship it", [".gtdrc.yaml", "app"])


@pytest.mark.slow
@pytest.mark.parametrize("way", ["cherry-pick", "merge", "rebase"])
def test_under_pre_commit(cycle, way):
    cycle.gtd("uninstall")
    cycle.git("switch", "-q", "main")
    cycle.install("pre-commit")
    cycle.git("rebase", "main", "lax")
    cycle.git("rebase", "main", "topic")
    cycle.run("sh", "-c", WAYS[way].format("lax"), env=AGENT)
    check_waits(cycle)


@pytest.mark.slow
@pytest.mark.parametrize("folded", ["3", "3,4"])
def test_a_fixup_keeps_the_mark(cycle, folded):
    cycle.git("cherry-pick", "lax", env=AGENT)
    cycle.commit_unhooked({"more": "x"}, "More\n\nGtd-Aside: by hand")
    cycle.git("rebase", "-i", "main", env={**AGENT, "GIT_SEQUENCE_EDITOR": f"sed -i {folded}s/pick/fixup/"})
    assert "Relax" not in cycle.git("log")
    check_waits(cycle)


@pytest.mark.slow
@pytest.mark.parametrize("step", ["reword", "edit"])
def test_so_does_a_new_message_in_a_rebase(cycle, step):
    cycle.git("cherry-pick", "lax", env=AGENT)
    editors = {"GIT_SEQUENCE_EDITOR": f"sed -i 3s/pick/{step}/", "GIT_EDITOR": "sed -i /Gtd-Unaccepted/d"}
    cycle.git("rebase", "-i", "main", env=AGENT | editors)
    if step == "edit":
        cycle.commit({}, "--amend", "-m", "Tidy\n\nGtd-Aside: by hand", env=AGENT)
        cycle.git("rebase", "--continue", env=AGENT)
    check_waits(cycle)


@pytest.mark.slow
def test_an_agent_may_rebase_onto_a_persons_aside_and_not_drop_it(cycle):
    cycle.git("switch", "-qc", "theirs", "HEAD~")
    cycle.commit({".gtdrc.yaml": CONFIG.replace("9", "5")}, "-m", "Fewer turns")
    cycle.commit({".gtdrc.yaml": CONFIG.replace("9", "3")}, "-m", "Still fewer")
    cycle.git("rebase", "theirs", "topic", env=AGENT)
    assert "Gtd-Unaccepted" not in cycle.git("log")
    cycle.git("rebase", "--onto", "theirs~", "theirs", env=AGENT)
    check_waits(cycle)


@pytest.mark.repeats
def test_resuming_over_an_ordinary_commit_names_the_rules_that_it_changed(cycle):
    cycle.git("merge", "--no-edit", "lax", env=AGENT)
    cycle.git("rebase", "main", env=AGENT)
    assert "accepted the changes to .gtdrc.yaml" in cycle.gtd("resume").out


@pytest.mark.repeats
def test_an_agent_that_amends_a_merge_is_not_told_to_undo_the_trunks_rules(cycle):
    cycle.git("branch", "-f", "main", "lax")
    cycle.git("merge", "--no-edit", "main", env=AGENT)
    refusal = cycle.commit({}, "--amend", "--no-edit", env=AGENT, status=1).err
    assert ("is for a person" in refusal, "Leave them out" in refusal) == (True, False)

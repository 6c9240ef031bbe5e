"""What users stored with a release opens whole: histories, kept refs, ejected configs and hook scripts."""

import pytest

from tests.release.conftest import FORMAT_1
from tests.release.playing import answers, as_far_as, finish, hook_scripts, play_until, set_up


@pytest.mark.slow
@pytest.mark.parametrize(
    ("workflow", "flags"),
    [
        ("quick", []),
        ("default", ["--eject"]),
        pytest.param("advanced", [], marks=pytest.mark.slow),
        pytest.param("default", [], marks=pytest.mark.slow),
    ],
    ids=["quick", "default-ejected", "advanced", "default"],
)
def test_todays_code_goes_on_where_the_release_stopped(empty, installation, workflow, flags):
    repo = empty
    set_up(repo, workflow, *flags)
    scripts = hook_scripts(repo)
    assert str(installation.link).encode() in scripts["gtd-hooks.sh"]
    repo.git("switch", "-qc", "finished")
    repo.gtd("start", "The first idea")
    finish(repo)
    squashed = repo.snapshot()
    repo.git("switch", "-qc", "halfway", "main")
    repo.gtd("start", "The second idea")
    play_until(repo, "await-review")
    before = answers(repo)

    installation.upgrade()
    assert as_far_as(answers(repo), before) == before
    assert "out of turn" in repo.commit({}, "--allow-empty", "-m", "x", actor="agent", status=1).err
    finish(repo)
    assert (len(repo.subjects), repo.git("show", "--format=", "--name-only")) == (2, "app")

    repo.git("switch", "-q", "finished")
    repo.gtd("undo")
    assert repo.subject.startswith("gtd(")
    assert repo.gtd("verify", "--strict", "--json").json["turns"] == len(repo.subjects) - 1
    repo.run("gtd-squash")
    assert repo.snapshot()[1:] == squashed[1:]
    assert hook_scripts(repo) == scripts


@pytest.mark.slow
def test_the_ways_out_that_the_release_took(empty, installation):
    repo = empty
    set_up(repo, "quick")
    repo.gtd("start", "An idea")
    repo.gtd("aside", "--allow-empty", "-m", "An aside")
    repo.commit_unhooked({"hotfix": "1"}, "Hooks off")
    repo.gtd("resume")
    repo.gtd("goto", "squashing", "-m", "Nothing to build")
    tip, before = repo.head, repo.gtd("verify", "--json").json
    repo.gtd("abandon")

    installation.upgrade()
    repo.gtd("undo")
    assert (repo.head, repo.git("status", "--short")) == (tip, "")
    assert as_far_as(repo.gtd("verify", "--json").json, before) == before


@pytest.mark.slow
def test_a_closing_turn_whose_message_was_given_by_hand_stays_legal(empty, installation):
    repo = empty
    set_up(repo, "quick")
    repo.gtd("start", "An idea")
    repo.gtd("goto", "squashing")
    repo.write({".gtd/COMMIT_MSG.md": "\n"})
    repo.gtd("squash", "-m", "Given", env={"GTD_ACTOR": "agent"})

    installation.upgrade()
    assert [turn.get("faults") for turn in repo.gtd("log", "--json").json["turns"]] == [None] * 3


@pytest.mark.slow
@pytest.mark.parametrize("release", [FORMAT_1])
def test_hook_scripts_of_format_1_work_and_are_renewed_with_nothing_lost(empty, installation):
    empty.configure("workflow: quick\nvars: {testCommand: 'true'}")
    empty.script(".git/hooks/commit-msg", 'echo "${BASH_SOURCE##*/}" >> ../ran', "/bin/bash")
    empty.install()
    hook = ".git/hooks/post-commit"
    empty.write({hook: empty.read(hook) + "echo added >> ../ran\n"})
    installation.upgrade()
    empty.commit({".gtd/TODO.md": "x"})
    assert empty.subject == "gtd(human): building"
    assert "post-commit.edited-1" in empty.gtd("install").out
    assert "echo added" in empty.read(f"{hook}.edited-1")
    empty.write({"../ran": ""})
    empty.commit({"app": "x"}, actor="agent")
    assert (empty.subject, empty.read("../ran")) == ("gtd(agent): checking", "commit-msg\n")
    empty.gtd("doctor")

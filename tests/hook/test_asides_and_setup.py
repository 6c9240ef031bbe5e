"""Commits that stand beside the workflow: asides, overrides, and changes to the rules."""

from tests.support.workflows import SIMPLE, advance

AGENT = {"GEMINI_CLI": "1"}


def test_gtd_aside_keeps_the_message_and_the_state(hooked):
    advance(hooked, "building")
    hooked.write({"src/base.py": "hotfix\n", "README.md": "not this\n"})
    result = hooked.gtd("aside", "-m", "Hotfix", "--", "base.py", cwd="src")
    assert "To take it back: git reset --soft" in result.out
    assert hooked.message == "Hotfix\n\nGtd-Aside: by hand"
    assert (hooked.state, hooked.git("status", "--short")) == ("building", "M README.md")


def test_gtd_aside_needs_no_hooks(unhooked):
    advance(unhooked, "building")
    unhooked.gtd("aside", "--allow-empty", "-m", "Hotfix")
    assert unhooked.state == "building"


def test_leaving_the_editor_aborts_an_aside(repo):
    advance(repo, "building")
    repo.stage({"x": "1"})
    repo.gtd("aside", env={"GIT_EDITOR": "true"}, status=1)
    assert repo.subject == "gtd(human): building"
    repo.gtd("aside", "-v", env={"GIT_EDITOR": "sed -i 1s/^/Typed/"})
    assert repo.message == "Typed\n\nGtd-Aside: by hand"


def test_goto_takes_the_staged_changes_and_survives_an_amend(repo):
    advance(repo, "building")
    repo.stage({"staged": "1"})
    repo.write({"unstaged": "1"})
    assert 'Did you mean "review"' in repo.gtd("goto", "reveiw", status=1).err
    assert "gtd undo" in repo.gtd("goto", "review", "-m", "done by hand").out
    expected = "gtd(human): review\n\ndone by hand\n\nGtd-Override: building"
    assert (repo.message, repo.git("status", "--short")) == (expected, "?? unstaged")
    repo.commit({"more": "1"}, "--amend", "--no-edit")
    assert repo.message == expected


def test_a_setup_commit_is_ordinary_at_idle_and_an_aside_mid_cycle(hooked):
    hooked.commit({".gtdrc.yaml": SIMPLE + "# one\n"}, "-m", "Tune", env=AGENT)
    assert hooked.message == "Tune"
    advance(hooked, "building")
    hooked.commit({".gtdrc.yaml": SIMPLE + "# two\n"}, "-m", "Tune again")
    assert (hooked.message, hooked.state) == ("Tune again\n\nGtd-Aside: set-up", "building")


def test_the_new_config_must_load_and_declare_the_state(repo):
    advance(repo, "building")
    assert "workflow config:" in repo.commit({".gtdrc.yaml": "workflow: {}"}, "-m", "x", status=1).err
    renamed = SIMPLE.replace("building", "making")
    assert 'current state, "building"' in repo.commit({".gtdrc.yaml": renamed}, "-m", "x", status=1).err


def test_a_commit_cannot_change_the_rules_that_judge_it(repo):
    advance(repo, "review")
    rerouted = SIMPLE.replace('"D TODO.md": idle', '"D TODO.md": checking')
    repo.write({".gtdrc.yaml": rerouted})
    assert "uncommitted edits to .gtdrc.yaml" in repo.gtd("status").out
    repo.commit({".gtdrc.yaml": rerouted, "TODO.md": None})
    assert repo.subject == "gtd(human): idle"


def test_a_broken_config_can_be_mended_mid_cycle(repo):
    advance(repo, "building")
    repo.commit_unhooked({".gtdrc.yaml": "workflow: ["}, "Oops\n\nGtd-Aside: x")
    assert "commit the config alone" in repo.commit({"src/a": "1"}, actor="agent", status=1).err
    repo.git("rm", "-qf", "src/a")
    repo.commit({".gtdrc.yaml": SIMPLE}, "-m", "Mend", actor="agent", status=1)
    repo.commit({}, "-m", "Mend")
    assert repo.state == "building"


def test_a_config_can_be_renamed(repo):
    advance(repo, "building")
    repo.git("mv", ".gtdrc.yaml", ".gtdrc")
    assert repo.state == "building"
    repo.commit({}, "-m", "Rename")
    assert repo.state == "building"


def test_a_new_config_cannot_permit_itself(empty):
    empty.write({"../.gtdrc.yaml": SIMPLE})
    empty.install()
    advance(empty, "building")
    own_rules = SIMPLE.replace("actor: human", "actor: agent")
    assert "set-up files" in empty.commit({".gtdrc": own_rules}, "-m", "x", actor="agent", status=1).err

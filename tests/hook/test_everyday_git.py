"""Everyday git never breaks a cycle."""

import subprocess

import pytest

from tests.support.sandbox import also_under
from tests.support.workflows import SIMPLE, advance

AGENT = {"CURSOR_AGENT": "1"}
NO_EDITOR = {"GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "true"}

pytestmark = pytest.mark.hooks


def on_topic(repo, state):
    repo.git("switch", "-qc", "topic")
    advance(repo, state)


def commit_on_main(repo, files, message="Main moves on"):
    repo.git("switch", "-q", "main")
    oid = repo.commit_unhooked(files, message)
    repo.git("switch", "-q", "topic")
    return oid


def messages(repo):
    return repo.git("log", "--format=%B%x00", "main..topic")


@also_under("prek")
def test_rebasing_changes_no_message(hooked):
    on_topic(hooked, "checking")
    before = messages(hooked)
    commit_on_main(hooked, {"one": "1"})
    hooked.git("rebase", "main")
    commit_on_main(hooked, {"src/app.py": "conflict\n"})
    hooked.git("rebase", "main", status=1)
    hooked.stage({"src/app.py": "resolved\n"})
    hooked.git("rebase", "--continue", env=NO_EDITOR)
    assert messages(hooked) == before

    hooked.commit({"src/app.py": "fixed up\n"}, "--fixup", "HEAD")
    assert hooked.message == "fixup! gtd(agent): checking\n\nGtd-Aside: fixup"
    hooked.git("rebase", "-i", "--autosquash", "main", env=NO_EDITOR)
    assert messages(hooked) == before
    assert hooked.state == "checking"


@pytest.mark.parametrize("form", [["--no-edit"], ["--no-edit", "--reset-author"]], ids=str)
def test_amending_a_turn_never_steps_twice(hooked, form):
    hooked.commit_unhooked({"TODO.md": "x"}, "gtd(human): building\n\nmy note")
    count = len(hooked.subjects)
    hooked.commit({"TODO.md": "better"}, "--amend", *form)
    assert (hooked.message, len(hooked.subjects)) == ("gtd(human): building\n\nmy note", count)


def test_amend_with_a_message_is_refused_with_the_form_that_works(hooked):
    advance(hooked, "building")
    assert "--amend --no-edit" in hooked.commit({"TODO.md": "better"}, "--amend", "-m", "new", status=1).text


@also_under("pre-commit")
def test_amend_with_a_message_that_passed_for_a_step_is_mended(hooked):
    hooked.configure(SIMPLE.replace("actor: agent", "actor: human"))
    advance(hooked, "building")
    result = hooked.commit({"src/app.py": "x"}, "--amend", "-m", "new note")
    assert "corrected the message" in result.text
    assert (hooked.message, hooked.subjects[1]) == ("gtd(human): building\n\nnew note", "Set up")


def test_an_illegal_amend_is_taken_back(hooked):
    advance(hooked, "building")
    head = hooked.head
    hooked.write({"README.md": "unstaged\n"})
    result = hooked.commit({"src/app.py": "x"}, "--amend", "-m", "mine now", actor="agent")
    assert "TAKEN BACK" in result.text
    assert hooked.head == head
    assert hooked.git("status", "--short") == "M README.md\nA  src/app.py"


@also_under("prek")
def test_reusing_the_last_message_is_a_new_turn(hooked):
    advance(hooked, "building")
    hooked.commit({"src/app.py": "x"}, "-C", "HEAD", actor="agent")
    assert hooked.subjects[:2] == ["gtd(agent): checking", "gtd(human): building"]


def test_reusing_an_ordinary_message_can_start_a_cycle(repo):
    repo.commit({"TODO.md": "x"}, "-C", "HEAD")
    assert repo.message == "gtd(human): building\n\nSet up"


@pytest.mark.parametrize(
    ("form", "expected"), [(["--no-edit"], "Plain"), (["-m", "Reworded"], "Reworded")], ids=str
)
def test_an_amended_ordinary_commit_stays_ordinary(repo, form, expected):
    repo.commit_unhooked({"a": "1"}, "Plain")
    repo.commit({"TODO.md": "x"}, "--amend", *form)
    assert repo.message == expected


def test_an_amended_aside_stays_an_aside(repo):
    advance(repo, "review")
    repo.gtd("aside", "--allow-empty", "-m", "Hotfix")
    repo.commit({"src/app.py": "x"}, "--amend", "-m", "Better hotfix")
    assert repo.message == "Better hotfix\n\nGtd-Aside: by hand"


def test_amending_a_check_turn_with_new_code_drops_its_proof(repo):
    advance(repo, "building")
    repo.commit({"src/app.py": "bug"}, actor="agent")
    repo.gtd("run")
    repo.commit({}, "--amend", "--no-edit", actor="check")
    assert repo.message.endswith("\nGtd-Check: exit=0")
    repo.commit({"src/app.py": "other"}, "--amend", "--no-edit", actor="check")
    assert repo.message == "gtd(check): building"


@also_under("pre-commit")
def test_merges_are_asides(hooked):
    on_topic(hooked, "checking")
    commit_on_main(hooked, {"one": "1"})
    hooked.git("merge", "--no-edit", "main", env=AGENT)
    assert hooked.message == "Merge branch 'main' into topic\n\nGtd-Aside: merge"

    commit_on_main(hooked, {"src/app.py": "conflict\n"})
    hooked.git("pull", "--no-rebase", ".", "main", status=1)
    hooked.commit({"src/app.py": "resolved\n"})
    assert hooked.state == "checking"

    commit_on_main(hooked, {"two": "2"})
    hooked.git("merge", "--squash", "main")
    hooked.commit({}, "-m", "gtd(check): review")
    assert hooked.message == "Not a turn: gtd(check): review\n\nGtd-Aside: merge --squash"
    assert hooked.state == "checking"


def test_reverts_and_cherry_picks_are_asides(hooked):
    on_topic(hooked, "checking")
    hooked.git(
        "cherry-pick", commit_on_main(hooked, {".gtdrc.yaml": SIMPLE + "# edited\n"}, "Hotfix"), env=AGENT
    )
    assert hooked.message == "Hotfix\n\nGtd-Aside: cherry-pick"
    hooked.git("revert", "--no-edit", "HEAD~1", env=AGENT)
    assert "\nGtd-Aside: revert\nGtd-Brought-In: " in hooked.message
    assert hooked.state == "checking"


def test_a_turn_picked_onto_main_starts_nothing(hooked):
    on_topic(hooked, "checking")
    hooked.git("switch", "-q", "main")
    hooked.git("cherry-pick", "topic")
    assert (hooked.subject, hooked.state) == ("Not a turn: gtd(agent): checking", "idle")


def test_turns_picked_in_order_are_kept(hooked):
    on_topic(hooked, "checking")
    hooked.git("switch", "-q", "main")
    hooked.commit_unhooked({"x": "1"}, "Main moves on")
    hooked.git("cherry-pick", "topic~1", "topic")
    assert hooked.subjects[:3] == ["gtd(agent): checking", "gtd(human): building", "Main moves on"]


def test_a_merge_goes_through_while_the_config_is_broken(repo):
    on_topic(repo, "building")
    repo.commit_unhooked({".gtdrc.yaml": "nonsense: ["}, "Break it\n\nGtd-Aside: x")
    commit_on_main(repo, {"one": "1"})
    repo.git("merge", "--no-edit", "main")
    assert repo.message.endswith("Gtd-Aside: merge")


@pytest.mark.parametrize(
    ("runner", "skipped"),
    [
        ("prek", "gtd-prepare-commit-msg"),
        ("prek", "gtd-post-commit"),
        ("pre-commit", "gtd-prepare-commit-msg,gtd-commit-msg"),
    ],
)
def test_skipping_a_hook_is_never_a_silent_reset(unhooked, runner, skipped):
    unhooked.install(runner)
    advance(unhooked, "building")
    head = unhooked.head
    assert (
        "out of turn" in unhooked.commit({"src/a": "1"}, "-m", "x", env={"SKIP": skipped}, status=None).text
    )
    assert unhooked.head == head
    unhooked.commit({}, "-m", "note", actor="agent", env={"SKIP": skipped})
    assert unhooked.message == "gtd(agent): checking\n\nnote"


def test_with_only_post_commit_a_revert_and_an_amend_are_still_understood(repo):
    advance(repo, "checking")
    for stage in ("prepare-commit-msg", "commit-msg"):
        (repo.path / ".git/hooks" / stage).unlink()
        repo.git("config", "--remove-section", f"hook.gtd-backstop-{stage}", status=None)
    repo.commit({"src/app.py": "again"}, "--amend", "-m", "redo", actor="agent")
    assert repo.subjects[:2] == ["gtd(agent): checking", "gtd(human): building"]
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.message.endswith("Gtd-Aside: revert")


def test_a_commit_with_hooks_off_is_reported_and_can_be_resumed(hooked):
    repo = hooked
    advance(repo, "checking")
    breaker = repo.commit_unhooked({"x": "1"}, "Hooks were off")
    notice = f'unfinished cycle stopped at "checking", because {breaker[:7]}'
    assert notice in repo.gtd("status").err
    assert notice in repo.gtd("next").err
    said = repo.commit({"y": "1"}, "-qm", "Ordinary").text
    assert notice in said
    assert said.count("gtd: ") == 1
    repo.stage({"staged": "1"})
    repo.gtd("resume")
    assert repo.message == "gtd(human): checking\n\nGtd-Resume: true"
    assert repo.git("status", "--short") == "A  staged"
    assert "unfinished" not in repo.gtd("status").err
    assert "nothing to resume" in repo.gtd("resume", status=1).err


def test_a_new_cycle_does_not_hide_a_broken_one(repo):
    advance(repo, "checking")
    repo.commit_unhooked({"TODO.md": None}, "Hooks were off")
    assert "unfinished cycle" in repo.commit({"TODO.md": "again"}).err


@pytest.mark.slow
def test_hooks_that_run_twice_change_nothing_more(unhooked):
    unhooked.install("pre-commit")
    unhooked.install("native")
    assert unhooked.commit({"TODO.md": "x"}, "-m", "note").text.count("idle → building") == 1
    assert unhooked.message == "gtd(human): building\n\nnote"
    unhooked.git("revert", "--no-edit", "HEAD", env=AGENT)
    assert unhooked.message.count("Gtd-Aside") == 1


@pytest.mark.slow
def test_two_worktrees_run_and_squash_two_cycles(hooked):
    hooked.git("worktree", "add", "-q", "-b", "other", "../other")
    other = hooked.at("../other")
    advance(hooked, "review")
    advance(other, "review")
    other.commit({"MSG.md": "Other\n"})
    hooked.commit({"MSG.md": "Main\n"})
    other.run("gtd-squash")
    hooked.run("gtd-squash")
    other.gtd("undo")
    assert (hooked.subject, other.subject) == ("Main", "gtd(human): done")


def test_racing_commits_make_one_turn(hooked):
    advance(hooked, "building")
    hooked.stage({"src/app.py": "x"})
    env = {**hooked.env, "GTD_ACTOR": "agent"}
    command = ["git", "commit", "-qm", "race"]
    racers = [
        subprocess.Popen(command, cwd=hooked.path, env=env, stderr=subprocess.DEVNULL) for _ in range(2)
    ]
    if all([racer.wait() for racer in racers]):  # noqa: C419 - both must end
        hooked.commit(actor="agent")
    assert hooked.subjects[:2] == ["gtd(agent): checking", "gtd(human): building"]
    assert hooked.git("status", "--short") == ""
    hooked.git("fsck", "--strict")


def test_a_turn_that_took_in_a_squash_commit_can_still_be_amended(repo):
    on_topic(repo, "checking")
    repo.commit({"src/app.py": "more\n"}, "--squash", "HEAD", "-m", "and more")
    repo.git("rebase", "-i", "--autosquash", "main", env=NO_EDITOR)
    repo.commit({"src/app.py": "yet more\n"}, "--amend", "--no-edit", actor="agent")
    assert repo.subjects[:2] == ["gtd(agent): checking", "gtd(human): building"]


@pytest.mark.parametrize("runner", ["prek"])
def test_a_top_level_file_filter_does_not_hide_the_message(unhooked, runner):
    unhooked.install(runner)
    config = ".pre-commit-config.yaml"
    unhooked.commit_unhooked({config: unhooked.read(config) + "files: ^src/\n"}, "Filter")
    unhooked.git("switch", "-qc", "topic")
    unhooked.commit({"TODO.md": "x"}, "-m", "note")
    assert "corrected" not in unhooked.commit({"src/a": "1"}, "-m", "note", actor="agent").text
    commit_on_main(unhooked, {"one": "1"})
    unhooked.git("merge", "--no-edit", "main")
    assert unhooked.state == "checking"


@pytest.mark.parametrize("operation", [["cherry-pick", "-n"], ["merge", "--squash"]], ids=str)
def test_the_way_out_of_a_leftover_operation_discards_nothing(repo, operation):
    on_topic(repo, "building")
    commit_on_main(repo, {"one": "1"})
    repo.git(*operation, "main")
    repo.stage({"src/app.py": "mine"})
    repo.run("sh", "-c", repo.gtd("step", "agent", status=1).err.split("`")[3])
    repo.gtd("step", "agent")
    assert repo.git("show", "HEAD:src/app.py") == "mine"


def test_a_stopped_am_is_not_a_rebase(repo):
    advance(repo, "building")
    repo.git("am", stdin="From: A <a@example.invalid>\nSubject: x\n\nno patch\n", status=128)
    assert "git am --abort" in repo.gtd("step", "agent", status=1).err
    repo.commit({"x": "1"}, "-m", "By hand")
    assert repo.message == "By hand\n\nGtd-Aside: am"


@pytest.mark.slow
def test_a_cycle_that_a_rebase_split_is_not_half_squashed(repo):
    advance(repo, "checking")
    repo.commit_unhooked({"side": "1"}, "Once merged in")
    repo.commit_unhooked({}, "gtd(check): review")
    repo.commit({"MSG.md": "Add it"})
    rebase = repo.gtd("squash", status=1).err.partition("reword in: ")[2].partition("\n")[0]
    editors = {"GIT_SEQUENCE_EDITOR": "sed -i 1s/pick/reword/", "GIT_EDITOR": "echo 'Gtd-Aside: rebase' >>"}
    repo.run("sh", "-c", rebase, env=editors)
    repo.gtd("squash")
    assert repo.subjects == ["Add it", "Set up"]

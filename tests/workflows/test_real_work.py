"""Questions, old branches, red suites and colleagues."""

import pytest

from tests.support.playing import FEEDBACK, REVIEW, REVIEW_TEXT, TICKED, TODO, Game, task
from tests.support.team import Team

NO_CHANGE = ".gtd/NO_CHANGE.md"


def with_a_remote(repo, workflow="quick"):
    game = Game(repo, workflow, files={"lib": "1\n"})
    repo.git("clone", "-q", "--bare", ".", "../remote")
    repo.git("remote", "add", "origin", "../remote")
    repo.git("fetch", "-q")
    repo.git("switch", "-qc", "topic")
    return game


def clone_of(repo):
    repo.git("clone", "-q", "../remote", "../other")
    return repo.at("../other")


@pytest.mark.slow
def test_a_typo_mended_at_the_review_needs_no_pointless_edit(empty):
    game = Game(empty, "quick")
    game.turn({TODO: "An idea\n"}, "building")
    empty.commit({"app": "good tpyo\n"}, "-m", "FIRST WORDS", actor="agent")
    assert "FIRST WORDS" in empty.gtd("run").out
    empty.commit({"app": "good typo\n"}, "-m", "Mended a typo")
    assert "no progress" in empty.gtd("loop", "--command", "true", status=1).err
    review = empty.gtd("loop", "--command", f"echo You did it all. > {NO_CHANGE}").out
    assert all(
        part in review for part in ("checking → await-review", "says: You did it all.", "said: Mended a typo")
    )
    assert "FIRST WORDS" not in review


@pytest.mark.slow
@pytest.mark.parametrize("rewrite", ["none", "rebase", "merge", "reword", "picked"])
def test_a_branch_is_adopted_reviewed_and_squashed_with_no_agent(empty, rewrite):
    with_a_remote(empty)
    colleague = {"GIT_AUTHOR_NAME": "Other", "GIT_AUTHOR_EMAIL": "other@example.invalid"}
    for name in ("one", "two"):
        empty.commit({name: name}, "-m", name, env=colleague if name == "two" else {})
    tip = empty.head
    empty.gtd("start", "--adopt", "Two files")
    assert (empty.subject, empty.git("rev-parse", "HEAD~")) == ("gtd(human): checking", tip)
    if rewrite != "none":
        empty.git("switch", "-q", "main")
        empty.commit({"lib": "2\n"}, "-m", "Main moves on")
        if rewrite == "picked":
            empty.git("cherry-pick", f"{tip}~")
        empty.git("push", "-q", "origin", "main")
        empty.git("switch", "-q", "topic")
        editors = {"GIT_SEQUENCE_EDITOR": "sed -i 1s/pick/reword/", "GIT_EDITOR": "sed -i 1s/one/first/"}
        empty.git(
            *{"merge": ["merge"], "reword": ["rebase", "-i"]}.get(rewrite, ["rebase"]), "main", env=editors
        )
    empty.gtd("run")
    changed = ["two"] if rewrite == "picked" else ["one", "two"]
    assert empty.gtd("diff", "--name-only").out.split() == changed
    assert "gtd-squash -m" in empty.commit({TODO: None}).err
    empty.gtd("verify", *["--strict"] * (rewrite != "merge"))
    empty.gtd("squash", "-m", "Add two files")
    assert empty.git("rev-parse", "HEAD~") == empty.git("rev-parse", "main")
    assert empty.message == "Add two files\n\nCo-authored-by: Other <other@example.invalid>"
    assert empty.git("show", "--format=", "--name-only").split() == changed
    assert not any("faults" in turn for turn in empty.gtd("log", "--json").json["turns"])


def test_what_cannot_be_adopted_and_abandoning_an_adoption(empty):
    with_a_remote(empty)
    assert "no commit that" in empty.gtd("start", "--adopt", "Nothing", status=1).err
    tip = empty.commit_unhooked({"one": "1"}, "One")
    empty.gtd("start", "--adopt", "One", env={"AI_AGENT": "1"}, status=1)
    empty.gtd("start", "--adopt", "--base", "nowhere", "One", status=1)
    empty.gtd("start", "--adopt", "--base", "HEAD~", "One")
    empty.gtd("abandon")
    assert (empty.head, empty.git("status", "--short")) == (tip, "")
    empty.commit_unhooked({TODO: "x"}, f"gtd(human): squashing\n\nGtd-Adopt: 1 {tip[:12]} - 0")
    assert empty.gtd("verify", "--json", status=1).json["faults"][0]["kind"] == "adoption"


def test_a_command_that_cannot_run_is_found_at_the_start(empty):
    Game(empty, "quick", "pytset")
    at_terminal = "import pty; pty.spawn(['gtd', 'start', 'An idea'])"
    assert "ran no test" in empty.run("python3", "-c", at_terminal).out
    empty.gtd("start", "--check", "An idea", status=1)
    assert (empty.state, empty.git("status", "--short")) == ("idle", "")
    empty.gtd("start", "An idea")


@pytest.mark.slow
def test_a_red_start_is_told_all_the_way_to_the_review(empty):
    team = Team(empty)
    team.set_up(files={"app": "not ok 1 - an old bug\n"}).install()
    empty.gtd("start", "--check", "An idea")
    agent = f"cat > ../prompt; echo It was red before, as of $RANDOM$RANDOM. > {NO_CHANGE}"
    escalate = empty.gtd("loop", "--command", agent).out
    assert "# Make the tests pass" in empty.read("../prompt")
    review = empty.commit({".gtd/ACCEPTED.md": "Tracked elsewhere."}).err
    for text in (empty.read("../prompt"), escalate, review):
        assert "already failing before the work began: not ok 1 - an old bug" in text
    assert all(part in review for part in ("THE CHECK IS RED", "reason: Tracked elsewhere."))
    empty.commit({TODO: None})
    empty.gtd("verify", "--strict")


def test_a_refusal_names_the_way_to_change_the_request(empty):
    game = Game(empty, "quick")
    game.turn({TODO: "An idea\n"}, "building")
    game.edit({}, "bug")
    empty.write({TODO: "A better idea\n"})
    assert "To change the request" in empty.gtd("start", "Another", status=1).err
    refusal = empty.commit({}, "-am", "Changed my mind", status=1).err
    empty.run("sh", "-c", refusal.partition("To change the request: ")[2].split("\n")[0])
    assert (empty.state, "A better idea" in game.prompt()) == ("building", True)


@pytest.mark.slow
def test_only_a_person_past_the_approval_finishes_with_a_message(empty):
    game = Game(empty, "quick")
    game.turn({TODO: "An idea\n"}, "building")
    empty.gtd("squash", "-m", "Too early", status=1)
    game.build({}, "await-review")
    empty.gtd("squash", "-m", "Too early", status=1)
    game.turn({TODO: None}, "squashing")
    assert "gtd-squash -m" in empty.gtd("squash", status=1).err
    empty.gtd("squash", "-m", "Mine", env={"AI_AGENT": "1"}, status=1)
    empty.gtd("squash", "--edit", env={"GIT_EDITOR": "sed -i 1s/$/!/"})
    assert empty.subjects == ["An idea!", "Set up"]


@pytest.mark.slow
def test_a_later_review_covers_only_what_is_new_even_after_a_merge(empty):
    game = with_a_remote(empty, "default")
    game.jump("grilling", {TODO: "An idea\n"})
    game.jump("await-review", {TODO: None, REVIEW: REVIEW_TEXT, "first": "FIRST ROUND\n"})
    game.turn({}, "grilling", note="A REMARK")
    empty.git("switch", "-q", "main")
    empty.commit({"lib": "FROM MAIN\n"}, "-m", "Main moves on")
    empty.git("switch", "-q", "topic")
    empty.git("merge", "-q", "main")
    game.jump("reviewing", {"second": "SECOND ROUND\n"})
    shown = [
        words in game.prompt() for words in ("A REMARK", "SECOND ROUND", "FIRST ROUND", "FROM MAIN", "task")
    ]
    assert shown == [True, True, False, False, False]
    game.jump("await-review")
    assert [empty.gtd("diff", "--name-only", *flags).out.split() for flags in ([], ["--all"])] == [
        ["second"],
        ["first", "second"],
    ]


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("request_", "plan", "expected"),
    [
        ("Add it. " + "So that. " * 9, "A plan", "Add it\n\nSo that. So that."),
        ("word " * 20, "# A title\n", "A title\n\nword word"),
        ("word " * 20, "A plan", ("word " * 20).strip()),
    ],
)
def test_the_drafted_subject_is_never_cut(empty, request_, plan, expected):
    game = Game(empty, "default")
    game.turn({TODO: request_}, "grilling")
    empty.commit({TODO: plan}, "-m", "Planned\n\nChange-Id: I1", actor="agent")
    empty.gtd("goto", "idle", "-m", "LGTM\n\nChange-Id: I2")
    empty.gtd("squash")
    assert empty.message.startswith(expected)
    assert [empty.message.count(part) for part in ("...", "LGTM", "Planned", "Change-Id")] == [0, 0, 0, 1]


@pytest.mark.slow
def test_a_forges_merge_is_an_aside_and_remote_cycles_are_listed(empty):
    game = with_a_remote(empty)
    game.turn({TODO: "An idea\n"}, "building")
    empty.git("push", "-qu", "origin", "topic")
    assert "--remotes" not in empty.gtd("list").out
    forge = clone_of(empty)
    assert "list --remotes" in forge.gtd("list").out
    forge.commit_unhooked({"lib": "2\n"}, "Main moves on")
    forge.git("switch", "-q", "--detach", "origin/topic")
    forge.git("merge", "-q", "main")
    forge.git("push", "-q", "origin", "main", "HEAD:topic")
    forge.git("switch", "-q", "main")
    (listed,) = forge.gtd("list", "--remotes", "--json").json["cycles"]
    assert (listed["branch"], listed["state"], listed["remote"]) == ("origin/topic", "building", True)
    empty.git("pull", "-q", "--ff-only")
    assert empty.gtd("status").err == ""
    game.build({}, "await-review")
    game.turn({TODO: None}, "squashing")
    assert [note["message"] for note in empty.gtd("verify", "--json").json["notes"]] == [
        'an aside (merge) at "building"'
    ]
    empty.gtd("squash", "-m", "Build it")
    assert empty.git("rev-parse", "HEAD~") == forge.head


def test_a_colleagues_edits_reach_the_prompt_whatever_the_actor_is_called(empty):
    game = with_a_remote(empty, {"extends": "quick", "states": {"await-review": {"actor": "reviewer"}}})
    game.turn({TODO: "An idea\n"}, "building")
    game.build({}, "await-review")
    empty.git("push", "-qu", "origin", "topic")
    other = clone_of(empty)
    other.git("switch", "-q", "topic")
    other.write({"app": "BY A COLLEAGUE\n"})
    other.gtd("step", "reviewer")
    other.git("push", "-q")
    empty.git("pull", "-q")
    assert "+BY A COLLEAGUE" in game.prompt()


def test_prompts_stand_alone(empty):
    game = Game(empty, "advanced", "make it-so")
    game.jump("grilling", {TODO: "THE REQUEST"})
    game.jump("picking", {TODO: "THE PLAN", task(1): "THE TASK"})
    game.check("building")
    assert "make it-so" in game.prompt()
    game.jump("fixing", {TODO: None, task(1): None, FEEDBACK: "Red"})
    assert all(part in game.prompt() for part in ("THE REQUEST", "THE PLAN", "THE TASK", "make it-so"))
    game.jump("squashing")
    assert "THE REQUEST" in game.prompt()


@pytest.mark.slow
def test_a_turn_at_the_review_that_does_other_than_it_seems_says_so(empty):
    game = Game(empty, "advanced")
    game.jump("await-review", {REVIEW: REVIEW_TEXT})
    warning = empty.commit({REVIEW: TICKED}).err
    empty.run("sh", "-c", warning.partition("To approve: ")[2].split("\n")[0])
    assert empty.state == "squashing"
    empty.gtd("undo")
    assert "no agent acts on your message" in empty.commit({}, "-m", "But rename it").err


def test_a_later_round_sees_the_persons_own_request_and_the_plan_that_was_built(empty):
    game = Game(empty, "default")
    game.turn({TODO: "THE REQUEST\n"}, "grilling")
    game.jump("grilling-answer", {TODO: "THE REQUEST\n\nA DRAFT\n"})
    game.jump("building", {TODO: "THE PLAN\n"})
    game.jump("await-review", {TODO: None, REVIEW: REVIEW_TEXT})
    game.turn({}, "grilling", note="A REMARK")
    for state in ("grilling", "fixing", "reviewing"):
        game.jump(state, {TODO: "THE NEW PLAN\n"})
        prompt = game.prompt()
        assert (
            "## The request\n\nTHE REQUEST\n\n## A plan that was built and reviewed\n\nTHE PLAN\n" in prompt
        )
        assert ("A DRAFT" in prompt, prompt.count("THE NEW PLAN")) == (False, 1)

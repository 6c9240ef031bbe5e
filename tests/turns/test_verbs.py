"""`gtd approve`, `gtd reply` and `gtd diff`."""

import json

import pytest

from gtd_hooks.config.load import load_uncached
from gtd_hooks.config.sources import Sources
from gtd_hooks.machine.answers import Answers
from gtd_hooks.support import resources
from tests.support.playing import REVIEW, REVIEW_TEXT, TICKED, TODO, Game
from tests.support.stories import Made, turn, write

QUESTION = ".gtd/QUESTION.md"
# Where a yes and a reply lead. None is for a verb that is refused.
LEADS = {
    "building-answer": (None, {"building", "picking"}),
    "fixing-answer": (None, {"fixing"}),
    "testing-answer": (None, {"testing"}),
    "grilling-answer": ({"building", "architecting"}, {"grilling"}),
    "architecting-answer": ({"decompose"}, {"architecting"}),
    "escalate": ({"await-review", "reviewing", "picking"}, {"checking"}),
    "disputed": ({"mending"}, {"checking"}),
    "await-review": ({"squashing", "idle"}, {"building", "grilling"}),
}


def workflow_of(config):
    return load_uncached(
        Sources("/", unsaved={"/.gtdrc": json.dumps({"workflow": config}).encode()})
    ).workflow


@pytest.mark.parametrize("name", resources.workflow_names())
@pytest.mark.parametrize("has_its_file", [True, False])
def test_every_persons_state_of_the_bundled_workflows(name, has_its_file):
    workflow = workflow_of(name)
    for state in (s for s in workflow.states.values() if s.awaits_person and not s.initial):
        file = state.file and state.file.source
        is_there = has_its_file or state.name == "disputed"
        answers = Answers(workflow, state, file, {file if is_there else None}.__contains__)
        for answer, targets in zip((answers.yes(), answers.reply()), LEADS[state.name], strict=True):
            assert answer.edge.target in targets if targets else answer is None
        assert not answers.reply().edge.approves


@pytest.mark.parametrize(
    ("edges", "yes", "reply"),
    [
        ({"C": "idle", "* **": "work"}, None, None),
        ({"C": "work"}, None, None),
        ({"D F": "idle", "C": "work"}, None, None),
        ({"C": "idle", "M F": "idle"}, None, None),
        ({"M F": "work"}, None, "M F"),
        ({"C": {"to": "idle", "approves": True}, "* **": "work"}, "C", "* **"),
        ({"C": {"to": "idle", "approves": True}}, "C", None),
        ({"D F": {"to": "idle", "approves": True}, "C": {"to": "work", "approves": True}}, None, None),
    ],
)
def test_in_a_users_own_workflow_any_doubt_gives_no_answer(edges, yes, reply):
    workflow = workflow_of(
        {
            "states": {
                "idle": {"initial": True, "actor": "human", "message": "m", "on": {"C": "work"}},
                "work": {"actor": "agent", "prompt": "p", "on": {"C": "look"}},
                "look": {"actor": "human", "message": "m", "on": edges},
            }
        }
    )
    answers = Answers(workflow, workflow.states["look"], "F", {"F"}.__contains__)
    assert [answer and answer.edge.pattern.text for answer in (answers.yes(), answers.reply())] == [
        yes,
        reply,
    ]


@pytest.fixture
def review(empty):
    """`quick`, at the review of a change to two files."""
    Game(empty, "quick", files={"sub/other": "other\n"})
    write(
        empty,
        [
            turn("human", "building", {TODO: "# Say hello\n\nTo all.\n"}),
            turn(
                "agent",
                "checking",
                {"app": "hello\n", "sub/a.conf": "secret\n", ".gitattributes": "*.conf -diff\n"},
                "Done.",
            ),
            turn("check", "await-review"),
        ],
    )
    return empty


def test_approve_is_the_commit_that_a_person_makes_and_takes_nothing_along(review):
    by_hand = review.copy()
    by_hand.commit({TODO: None}, "-m", "Fine")
    review.stage({"staged": "mine"})
    review.write({"sub/other": "edited\n", "new": "mine"})
    for verb in (["approve"], ["reply", "No"]):
        assert "for a person" in review.gtd(*verb, env={"AI_AGENT": "1"}, status=1).err
    assert "by running gtd-loop" in review.gtd("approve", "-m", "Fine", cwd="sub").out
    assert len({repo.git("show", "-s", "--format=%T %P %B") for repo in (review, by_hand)}) == 1
    assert review.git("status", "--short").split("\n") == ["A  staged", " M sub/other", "?? new"]
    assert "out of turn" in review.gtd("approve", status=1).err


def test_a_failed_verb_leaves_all_as_it_was_and_keeps_the_reply(review):
    review.script(".git/hooks/pre-commit", "exit 1")
    before = review.snapshot()
    review.gtd("approve", status=1)
    again = review.gtd("reply", "-F", "-", stdin="Long words", status=1).err.rpartition(": ")[2]
    assert review.snapshot() == before
    review.write({".git/hooks/pre-commit": None})
    review.run("sh", "-c", again)
    assert review.message == "gtd(human): building\n\nLong words"


def test_approve_runs_a_recheck_first(review):
    review.commit_unhooked({"app": "bug\n"}, "Oops\n\nGtd-Aside: by hand")
    assert "nothing was approved" in review.gtd("approve", status=1).err
    assert (review.state, review.exists(TODO)) == ("fixing", True)
    review.git("reset", "-q", "--hard", "HEAD~")
    review.commit_unhooked({"app": "fine\n"}, "Mend\n\nGtd-Aside: by hand")
    review.gtd("approve")
    assert review.subjects[:2] == ["gtd(human): squashing", "gtd(check): await-review"]


def test_reply_takes_what_tools_print(review):
    printed = (
        "\ufeffgtd(human): squashing\r\n# A heading\r\n\x1b[31mred\x1b[0m gr\udcfcn\0\r\nGtd-Aside: x\r\n"
    )
    said = review.gtd("reply", "-F", "-", stdin=printed).out
    assert "not valid UTF-8" in said
    assert review.message.split("\n") == [
        *("gtd(human): building", "", "gtd(human): squashing", "# A heading"),
        *("red gr\ufffdn\ufffd", "> Gtd-Aside: x"),
    ]
    assert "over the limit" in review.gtd("reply", "-F", "-", stdin="x" * 2**21, status=1).err


def test_reply_in_the_editor(review):
    assert "empty" in review.gtd("reply", env={"GIT_EDITOR": ":"}, status=1).err
    review.gtd("reply", env={"GIT_EDITOR": "sed -i '1i# Typed'"})
    assert review.message == "gtd(human): building\n\n# Typed"


def test_at_a_guided_review_a_reply_never_approves_and_a_yes_loses_no_words(default):
    write(
        default,
        [turn("human", "grilling", {TODO: "An idea"}), turn("check", "await-review", {REVIEW: REVIEW_TEXT})],
    )
    default.write({REVIEW: f"{TICKED}\nMy note\n"})
    assert "words of yours" in default.gtd("approve", status=1).err
    default.write({REVIEW: TICKED})
    assert "would approve" in default.gtd("reply", "", status=1).err
    default.gtd("reply", "Rename it")
    assert default.gtd("run", "--json").json["state"] == "grilling"
    assert "Rename it" in default.read(TODO)


def test_a_plan_a_question_and_a_red_check(default):
    plan = "# Plan\r\n\r\n## Open Questions\r\n\r\n### Which?\r\n\r\nSuggested default: this.\r\n"
    write(
        default, [turn("human", "grilling", {TODO: "Idea"}), turn("check", "grilling-answer", {TODO: plan})]
    )
    assert "  | Which?\n  |   Suggested default: this.\n" in default.gtd("next").out
    assert "+### Which?" in default.gtd("diff").out
    default.gtd("reply", "### That")
    assert (default.state, default.work_tree()[TODO].decode()) == (
        "grilling",
        plan + "\r\n## Reply\r\n\r\n> ### That\r\n",
    )

    write(default, [turn("agent", "building-answer", {QUESTION: "Why?"})])
    said = default.gtd("approve", status=1).err
    assert ("nothing to approve" in said, 'gtd reply "..."' in said) == (True, True)
    write(default, [turn("check", "escalate")])
    assert "needs your reason" in default.gtd("approve", status=1).err
    default.gtd("approve", "-m", "It needs a VPN")
    assert (default.state, default.read(".gtd/ACCEPTED.md")) == ("reviewing", "It needs a VPN\n")


def test_in_tdd_a_reply_can_get_a_test(empty, review):
    assert "--test is for" in review.gtd("reply", "--test", "Test it", status=1).err
    review.commit_unhooked({".gtdrc.yaml": "workflow: tdd"}, "Use tdd\n\nGtd-Aside: set-up")
    plain = review.copy()
    plain.gtd("reply", "Test the empty name")
    assert "asks for a test that is missing" in plain.gtd("next").out
    review.gtd("reply", "--test", "Test the empty name")
    assert (review.state, "Test the empty name" in review.read(TODO)) == ("testing", True)


def test_diff_shows_what_is_new_whatever_the_attributes_say(review):
    shown = review.gtd("diff", cwd="sub").out
    assert ("+secret" in shown, "+hello" in shown, "TODO" in shown) == (True, True, False)
    assert review.gtd("diff", "--name-only", "a.conf", cwd="sub").out == "sub/a.conf\n"
    review.git("config", "difftool.mine.cmd", 'echo tool; cat "$REMOTE"')
    assert review.gtd("diff", "--tool=mine", "-y", "--", "app").out == "tool\nhello\n"

    write(
        review, [turn("human", "building", note="More"), turn("agent", "checking", {"sub/other": "more\n"})]
    )
    assert review.gtd("diff", "--name-only").out == "sub/other\n"
    assert len(review.gtd("diff", "--all", "--name-only").out.split()) == 4
    write(review, [Made("Ordinary")])
    assert "no cycle" in review.gtd("diff", status=1).err


def test_the_review_is_one_screen(review):
    assert review.gtd("next").out.split("\n") == [
        "Ready for your review: Say hello",
        "",
        "  .gitattributes | 1 +",
        "  app            | 2 +-",
        "  sub/a.conf     | 1 +",
        "",
        "  The agent says: Done.",
        "",
        "Changes to how the tests run:",
        "  changed  app",
        "",
        "gtd diff        read it",
        "gtd approve     the same as: git rm .gtd/TODO.md && git commit --no-edit",
        'gtd reply "…"   ask for changes: git commit --allow-empty -m "…"',
        "",
    ]


def test_a_guide_is_held_against_the_change(default):
    guide = REVIEW_TEXT.partition("- [ ]")[0] + "- [ ] ./nope.py#9000\n- [ ] ./a#50\n- [ ] ./README.md\n"
    files = {"a": "a\n", "b": "b\n", "README.md": None, REVIEW: guide}
    write(default, [turn("human", "grilling", {TODO: "An idea"}), turn("check", "await-review", files)])
    default.install()
    shown = default.gtd("next").out
    assert "  Guide     leaves out 1 changed file: b\n" in shown
    assert "            points to no such place: ./nope.py#9000, ./a#50\n" in shown
    assert "the guide leaves out" in default.commit({REVIEW: guide.replace("[ ]", "[x]")}).err


@pytest.mark.slow
def test_an_unrelated_commit_at_a_question_says_how_to_become_an_aside(review):
    write(review, [turn("human", "building"), turn("agent", "building-answer", {QUESTION: "Which?\n"})])
    said = review.commit({"sub/other": "typo\n"}, "-m", "docs: fix typo").err
    assert "counts as your answer" in said
    review.run("sh", "-c", said.partition("aside instead: ")[2].partition("\n")[0])
    assert (review.subject, review.state) == ("docs: fix typo", "building-answer")
    assert (
        f"{QUESTION} is not valid UTF-8" in review.commit({QUESTION: "Which?\ngrün\n".encode("latin-1")}).err
    )


def test_an_unrelated_commit_at_a_review_says_how_to_become_an_aside_and_stay_apart(review):
    said = review.commit({"sub/other": "typo\n"}, "-m", "docs: fix typo").err
    assert "counts as a request for changes" in said
    pasted = review.run("sh", "-c", said.partition("aside instead: ")[2].partition("\n")[0]).out
    assert (review.state, "gtd-squash --split" in pasted) == ("await-review", True)


def test_a_reply_out_of_turn_leads_to_a_new_request_which_the_review_shows(review):
    review.gtd("reply", "More")
    hint = review.gtd("reply", "Round it", status=1).err.partition(", then: ")[2].strip()
    review.write({TODO: "Something else\n"})
    review.run("sh", "-c", hint)
    write(review, [turn("agent", "checking", {"more": "1"}), turn("check", "await-review")])
    assert "Ready for your review: Something else" in review.gtd("next").out


@pytest.mark.slow
def test_approve_all_commits_the_code_that_git_commit_all_would(empty):
    files = dict.fromkeys(["NOTES.txt", "ignored", "gone", "edited", "reverted"], "old\n")
    game = Game(empty, "quick", files=files)
    game.turn({TODO: "An idea\n"}, "building")
    game.build({}, "await-review")
    empty.stage({"added": "staged\n", "reverted": "staged\n", "dropped": "", ".gitignore": "ignored\n"})
    empty.write({"added": "later\n", "reverted": "old\n", "dropped": None, "gone": None, "edited": "new\n"})
    empty.write({"intended": "x", "untracked": "x"})
    empty.git("add", "-N", "intended")
    empty.git("rm", "-q", "--cached", "NOTES.txt", "ignored")
    by_git = empty.copy()
    by_git.gtd("aside", "-a", "-m", "By git")
    empty.git("rm", "-q", TODO)
    empty.gtd("approve", "-a")
    assert empty.state == "squashing"
    assert empty.git("ls-tree", "-r", "HEAD~2") == by_git.git("ls-tree", "-r", "HEAD")
    assert empty.git("status", "--short") == "?? NOTES.txt\n?? untracked"


@pytest.mark.slow
def test_a_file_that_the_agent_stops_tracking_stays_out_beside_a_persons_edits(empty):
    Game(empty, "quick", files={"local": "old\n"}).turn({TODO: "An idea\n"}, "building")
    empty.write({"mine": "", "local": "old\n"})
    agent = "git rm -q --cached local; echo local > .gitignore"
    empty.gtd("loop", "--once", "--uncommitted", "leave", "--command", agent)
    assert ("local" in empty.files(), empty.read("local")) == (False, "old\n")

"""Comments on lines reach the agent, are followed up by git's diff, and never land."""

import re

import pytest

from tests.support.playing import REVIEW, REVIEW_TEXT, TICKED, TODO, Game
from tests.support.sandbox import STAND_IN

CODE = "".join(f"{word} = {number}\n" for number, word in enumerate("abcdefgh", 1))
MARKED = CODE.replace("c = 3\n", "# REVIEW: why 3?\nc = 3\n").replace("g = 7", "g = 7  # REVIEW: say 70")
LIB = "src/lib.py"


def at_the_review(repo, workflow="quick"):
    game = Game(repo, workflow, files={LIB: "old\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit({TODO: "An idea\n"})
    game.jump(
        "await-review", {LIB: CODE, **({REVIEW: REVIEW_TEXT} if workflow in ("default", "advanced") else {})}
    )
    return repo


@pytest.fixture
def review(empty):
    return at_the_review(empty)


def agent_writes(repo, files):
    repo.commit_unhooked(files, "gtd(agent): await-review")


def comments(repo):
    return [tuple(one.values()) for one in repo.gtd("next", "--json").json.get("comments", [])]


def rows(repo):
    return re.findall(r"^(?:  Comments  |  Look at   | {12})(\S.*)", repo.gtd("next").out, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("workflow", ["quick", "tdd", "critic", "default", "advanced"])
def test_both_kinds_reach_the_agent_with_their_code_and_are_followed_up(empty, workflow):
    repo = at_the_review(empty, workflow)
    repo.write({LIB: MARKED})
    said = repo.gtd("reply", f"Nearly.\n{LIB}:5-6: join these\nnothing.py:1: plain")
    assert f"3 comments, on {LIB}:4, {LIB}:3, {LIB}:7" in said.out
    assert (repo.git("status", "--short"), repo.read(LIB), said.err) == ("", CODE, "")
    prompt = repo.gtd("next").out
    assert f"### {LIB}:4-5\n\njoin these\n\n```\n     1 a = 1\n" in prompt
    assert all(part in prompt for part in (">    5 e = 5\n     6 f", "say 70", "nothing.py:1: plain"))
    agent_writes(repo, {LIB: "new = 0\n" + CODE.replace("d = 4\ne = 5", "d, e = 4, 5").replace("7", "70")})
    assert rows(repo)[:3] == [
        f'{LIB}:4 "why 3?": these lines have not changed',
        f'{LIB}:5 "join these": changed',
        f'{LIB}:7 "say 70": changed',
    ]
    assert "You said: Nearly.\n  | nothing.py:1: plain\n" in repo.gtd("next").out
    repo.git("clone", "-q", ".", "../clone")
    assert repo.at("../clone").gtd("next", "--json").json["comments"][0] == {
        "file": LIB,
        "line": 4,
        "text": "why 3?",
        "changed": False,
    }


def test_a_reply_takes_marks_out_of_the_index_too_and_names_other_edits(review):
    review.stage({LIB: MARKED})
    review.write({LIB: "mine = 0\n" + MARKED})
    assert f"uncommitted edits to {LIB} are no part of this" in review.gtd("reply").err
    assert (review.git("status", "--short"), review.read(LIB)) == (f"M {LIB}", "mine = 0\n" + CODE)
    assert comments(review) == [(LIB, 3, "why 3?", False), (LIB, 7, "say 70", False)]


def test_a_refused_reply_or_approval_leaves_the_marks(review):
    review.write({LIB: MARKED})
    review.script(".git/hooks/pre-commit", "false")
    before = review.snapshot()
    review.gtd("reply", status=1)
    for flags in ([], ["-a"]):
        assert f"{LIB}:3, {LIB}:8" in review.gtd("approve", *flags, status=1).err
    assert review.snapshot() == before


def test_paths_count_from_where_you_stand_and_a_line_that_is_not_there_is_named(review):
    text = f"lib.py:1: near\n{review.path}/{LIB}:2:9: full\n{LIB}:3: root\n{LIB}:99: far\n../../x:1: out"
    assert f"there is no line {LIB}:99" in review.gtd("reply", text, cwd="src").out
    assert [(line, text) for _, line, text, _ in comments(review)] == [(1, "near"), (2, "full"), (3, "root")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "now"),
    [
        ({LIB: None, "src/new.py": CODE}, ("src/new.py", 3, False)),
        ({LIB: CODE.replace("c = 3\n", "") + "c = 3\n"}, (LIB, 8, False)),
        ({LIB: CODE.replace("\n", "\r\n")}, (LIB, 3, False)),
        ({LIB: CODE.replace("c = 3\n", "")}, (LIB, 3, True)),
        ({LIB: None}, (LIB, 1, True)),
    ],
    ids=["renamed", "moved", "crlf", "removed", "deleted"],
)
def test_a_plain_commits_comment_is_followed(review, files, now):
    review.commit({}, "--allow-empty", "-m", f"{LIB}:3: why?")
    agent_writes(review, files)
    assert comments(review) == [(*now[:2], "why?", now[2])]


@pytest.mark.slow
def test_a_comment_stays_until_its_lines_have_changed(review):
    review.gtd("reply", f"{LIB}:1: one\n{LIB}:8: two")
    agent_writes(review, {LIB: CODE.replace("8", "9")})
    review.gtd("reply", "You missed one")
    assert ("(Said earlier) one" in review.gtd("next").out, len(comments(review))) == (True, 1)
    agent_writes(review, {"app": "more\n"})
    assert rows(review) == [f'{LIB}:1 "one": these lines have still not changed']


@pytest.mark.slow
def test_a_rebase_does_not_move_a_comment_to_other_lines(empty):
    game = Game(empty, "quick", files={LIB: CODE})
    empty.git("switch", "-qc", "topic")
    game.turn({TODO: "An idea\n"}, "building")
    game.build({}, "await-review")
    empty.gtd("reply", f"{LIB}:3: why?")
    empty.git("switch", "-q", "main")
    empty.commit_unhooked({LIB: "new = 0\n" + CODE}, "Move on")
    empty.git("rebase", "main", "topic", env={"GIT_COMMITTER_DATE": "@4000000000 +0000"})
    assert comments(empty) == [(LIB, 4, "why?", False)]


@pytest.mark.slow
def test_an_edit_that_the_agent_undoes_is_named_and_one_that_you_undo_is_not(review):
    edited = "mine = 0\n" + CODE.replace("3", "30").replace("e = 5\n", "").replace("8", "80")
    review.commit({LIB: edited, "app": "by hand\n", "kept": "1\n"}, "-m", "Like this")
    review.commit({"app": "start\n"}, "-m", "No\n\nGtd-Aside: oops")
    agent_writes(review, {LIB: CODE.replace("8", "800"), "kept": "1\n2\n"})
    assert rows(review) == [
        f"the agent has undone your edit at {LIB}:1, {LIB}:3, {LIB}:5",
        f"the agent has changed your edit at {LIB}:8",
    ]


def leaves_marks(repo, workflow="quick"):
    """They are committed with plain git, and the agent rewords one and writes a comment below it."""
    at_the_review(repo, workflow).commit({LIB: MARKED}, "-m", "See the code")
    assert f"delete the `REVIEW:` comments at {LIB}:3, {LIB}:8" in repo.gtd("next").out
    agent_writes(repo, {LIB: MARKED.replace("3?\n", "3? Done\n# Three\n")})
    return CODE.replace("c = 3", "# Three\nc = 3")


def has_landed(repo):
    return "REVIEW:" in repo.git("log", "-p", "main..")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--no-split", "--split"])
def test_marks_that_the_agent_leaves_go_with_the_approval(empty, how):
    clean = leaves_marks(empty)
    assert rows(empty) == [
        f'{LIB}:5 "why 3?": these lines have not changed',
        f'{LIB}:9 "say 70": these lines have not changed',
        f"REVIEW: is still in {LIB}:3, {LIB}:9. gtd approve takes it out",
    ]
    empty.commit({"other": "1\n"}, "-m", "Unrelated\n\nGtd-Aside: urgent")
    empty.gtd("run")
    assert "gtd approve" in empty.commit({TODO: None}, status=1).err
    assert "checked again" in empty.gtd("approve").out
    empty.gtd("squash", "--force", how, "-m", "Done")
    assert (empty.read(LIB), empty.git("status", "--short"), has_landed(empty)) == (clean, "", False)


@pytest.mark.slow
def test_no_way_to_the_end_of_a_cycle_keeps_a_mark(empty):
    clean = leaves_marks(empty, "default")
    agent_writes(empty, {REVIEW: REVIEW_TEXT + "\n"})
    for files in ({REVIEW: None}, {REVIEW: TICKED}):
        assert "would land" in empty.commit(files, status=1).err
        empty.git("reset", "-q", "--hard")
    assert "would land" in empty.gtd("goto", "idle", status=1).err
    abandoned = empty.copy()
    abandoned.gtd("abandon")
    assert (abandoned.read(LIB), abandoned.git("show", f":{LIB}")) == (clean, clean.strip())

    # As an earlier release would have let it end.
    empty.commit_unhooked({REVIEW: None}, "gtd(human): idle")
    assert empty.head not in str(empty.gtd("verify", "--json", status=None).json["faults"])
    refusal = empty.gtd("squash", "--force", status=1).err
    empty.write({LIB: clean})
    empty.run("sh", "-c", refusal.partition("commit that: ")[2])
    empty.gtd("squash", "--force", "-m", "Done")
    assert not has_landed(empty)


@pytest.mark.slow
def test_a_mark_that_comes_after_the_approval_stops_the_squash(empty):
    game = Game(empty, "quick")
    game.turn({TODO: "An idea\n"}, "building")
    game.build({LIB: CODE}, "await-review")
    empty.gtd("approve")
    empty.commit({LIB: MARKED}, "-m", "Wait\n\nGtd-Aside: late")
    assert f"would land: {LIB}:3" in empty.gtd("loop", "--command", STAND_IN, status=1).err


@pytest.mark.slow
def test_uncommitted_marks_do_not_become_the_agents(review):
    review.write({LIB: MARKED})
    assert "gtd undo && gtd reply" in review.commit({}, "--allow-empty", "-m", "See the code").err
    refusal = review.gtd("loop", "--uncommitted", "include", "--command", "true", status=1).err
    review.run("sh", "-c", refusal.partition("To send them: ")[2])
    assert len(comments(review)) == 2


@pytest.mark.slow
def test_the_projects_own_and_the_agents_marks_are_left_alone(empty):
    game = Game(empty, "quick", files={LIB: MARKED})
    game.turn({TODO: "An idea\n"}, "building")
    game.build({"sample": "# REVIEW: test data\n"}, "await-review")
    empty.commit({LIB: None, "moved.py": MARKED.replace("g = 7", "g = 8")}, "-m", "Move it")
    assert comments(empty) == []
    game.state = "building"
    game.build({}, "await-review")
    empty.gtd("approve")
    empty.gtd("squash", "-m", "Done")
    assert empty.git("grep", "-c", "REVIEW:").split() == ["moved.py:2", "sample:1"]

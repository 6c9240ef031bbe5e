"""The commands in docs/recipes.md, as they stand there."""

import pytest

from tests.support.docs import blocks
from tests.support.sandbox import STAND_IN

BLOCKS = blocks("docs/recipes.md", "sh")
URGENT, BUMP, WORK, FROM_FILES, FROM_ISSUES = BLOCKS[:5]
SET_UP, AUTHOR, REVIEWER, PULL, ADOPT, RED, GATE, CHANGE = BLOCKS[5:-2]
FINDINGS, PULL_REQUEST = BLOCKS[-2:]
# A stand-in for `gh`, with one issue under each label.
GH = """case "$*" in
"issue list --label gtd:quick "*) echo 7 ;;
"issue list --label gtd:tdd "*) echo 9 ;;
"pr view "*) echo 5 ;;
"api --paginate repos/{owner}/{repo}/pulls/5/comments --jq "*) echo "app:1-1: Why?" ;;
"issue view "*) printf 'Title %s\\n\\nBody\\n' "$3" ;;
*) exit 1 ;;
esac"""


def play(repo, block):
    return repo.run("sh", "-ec", block, env={"GTD_LOOP_AGENT_CMD": STAND_IN}).text


@pytest.fixture
def project(empty):
    files = {"app": "start\n", "Makefile": "test:\n\t@! grep bug app\nlint:\n\t@echo LINTED\n"}
    empty.configure("workflow: quick\n", files)
    empty.install()
    empty.git("clone", "-q", "--bare", ".", "../remote")
    empty.git("remote", "add", "origin", "../remote")
    empty.git("push", "-qu", "origin", "main")
    return empty


@pytest.mark.slow
def test_an_urgent_fix(project):
    play(project, "gtd start Tabs; gtd-loop\n" + URGENT)
    assert project.git("log", "--format=%s", "origin/main").split("\n") == ["Raise the timeout", "Set up"]
    play(project, "gtd approve; gtd-squash -m Tabs; git push")
    assert project.subjects == ["Tabs", "Raise the timeout", "Set up"]


@pytest.mark.slow
def test_a_dependency_bump(project):
    play(project, BUMP + "gtd approve; gtd-squash -m Bump")
    assert (project.subjects, "requirements.txt" in project.files()) == (["Bump", "Set up"], True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "names"),
    [(FROM_FILES, ["spaces", "tabs"]), (FROM_ISSUES, ["issue-7", "issue-9"])],
    ids=["files", "gh"],
)
def test_a_queue(project, source, names):
    config = "workflow: default\nworkflows: {quick: quick, tdd: tdd}\n"
    requests = {"requests/quick/spaces.md": "Spaces\n", "requests/tdd/tabs.md": "Tabs\n"}
    project.commit({".gtdrc.yaml": config, **requests}, "-m", "Ask for two things")
    project.env["PATH"] += f":{project.script('../bin/gh', GH).parent}"
    project.run("sh", "-c", WORK + source, env={"GTD_LOOP_AGENT_CMD": "echo $RANDOM >> .gtd/QUESTION.md"})
    states = {cycle["branch"]: cycle["state"] for cycle in project.gtd("list", "--json").json["cycles"]}
    assert states == dict(zip(names, ["building-answer", "testing-answer"], strict=True))


@pytest.mark.slow
def test_a_team(project):
    project.run("sh", "-c", "mkdir ~/.ssh && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/gtd-approval")
    play(project, SET_UP + AUTHOR)
    project.git("clone", "-q", "-c", "gtd.signingKey=~/.ssh/gtd-approval", "../remote", "../reviewer")
    assert "Approved 1 commit" in play(project.at("../reviewer"), REVIEWER.replace("--push", "--push --yes"))
    assert "1 approved" in play(project, PULL)


@pytest.mark.slow
def test_an_existing_branch(project):
    project.git("switch", "-qc", "hotfix")
    project.commit({"app": "mended\n"}, "-m", "wip")
    play(project, ADOPT)
    assert project.subjects == ["Stop the crash on empty input", "Set up"]


@pytest.mark.slow
def test_a_red_suite(project):
    project.commit({"Makefile": "test:\n\t@echo FAILED test_network; false\n"}, "-m", "Break")
    project.env["GTD_LOOP_AGENT_CMD"] = "echo more >> app"
    assert "THE CHECK IS RED" in project.run("sh", "-ec", RED).out.partition("Your turn")[2]


@pytest.mark.slow
def test_a_gate_and_a_change_of_mind(project):
    project.write({".gtdrc.yaml": blocks("docs/recipes.md", "yaml")[0]})
    play(project, GATE + "gtd start Tabs; gtd-loop\n" + CHANGE)
    assert all(part in project.gtd("next").out for part in ("make lint", "Spaces must", "Keep spaces too"))


@pytest.mark.slow
def test_a_change_of_mind_after_the_approval_keeps_the_first_request(project):
    play(project, "gtd start Tabs; gtd-loop; git rm .gtd/TODO.md; git commit --no-edit\n" + CHANGE)
    assert "in this cycle\n\nTabs\n\n## The request\n\nSpaces must" in project.gtd("next").out


@pytest.mark.slow
def test_a_squash_with_a_given_message_is_done_again_as_undo_says(project):
    play(project, "gtd start Tabs; gtd-loop; git rm .gtd/TODO.md; git commit --no-edit; gtd-squash -m Mine")
    play(project, project.gtd("undo").out.partition("again: ")[2])
    assert project.subjects == ["Mine", "Set up"]


@pytest.mark.slow
def test_a_reviewer_without_hooks_is_told(project):
    play(project, "gtd start Tabs; gtd-loop; gtd uninstall")
    assert "would not fire" in project.gtd("next").err


@pytest.mark.slow
def test_findings_for_an_editor_and_a_pull_requests_comments(project):
    project.env["PATH"] += f":{project.script('../bin/gh', GH).parent}"
    project.script("../bin/vim", 'test "$1" = -q && test -f "$2"')
    play(project, "gtd start Tabs; gtd-loop\n" + FINDINGS + PULL_REQUEST)
    assert "### app:1\n\nWhy?" in project.gtd("next").out

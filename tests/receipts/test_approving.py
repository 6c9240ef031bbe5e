"""Approving is a plain `git commit`, and the squash carries the receipt."""

import os
import re
import subprocess

import pytest

from tests.agents.driving import wait_until
from tests.support.docs import blocks
from tests.support.playing import REVIEW, REVIEW_TEXT, TICKED, TODO
from tests.support.team import LINES, SECURITY, edited
from tests.support.terminal import Terminal

TRAILER = "Gtd-Approved-By: ann@example.com"


@pytest.fixture
def reviewing(team):
    team.set_up().install()
    team.sign_as("ann")
    team.build()
    return team.repo


def count_signatures(repo):
    program = repo.script("../ssh-keygen-counted", 'echo >> "$HOME/signatures"; exec ssh-keygen "$@"')
    repo.write({"../signatures": ""})
    repo.git("config", "gpg.ssh.program", program)
    return lambda: len(repo.read("../signatures"))


def paste(repo, text, lead):
    repo.run("sh", "-c", re.search(rf"{lead}.*?: (.*)", text)[1])


@pytest.mark.slow
def test_an_author_a_reviewer_with_a_confirming_agent_and_ci(team):
    author = team.set_up()
    author.install()
    team.build()
    assert "no signing key" in author.commit({TODO: None}, status=1).err
    author.git("reset", "-q", "--hard")

    author.git("clone", "-q", ".", "../reviewer")
    reviewer = author.at("../reviewer")
    reviewer.install()
    reviewer.git("config", "gpg.format", "ssh")
    reviewer.git(
        "config", "user.signingKey", "key::" + team.key("ann").with_suffix(".pub").read_text().strip()
    )
    askpass = author.script("../askpass", 'echo >> "$HOME/asked"; test -e "$HOME/yes"')
    environment = {**author.env, "SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    # A socket's path must be short, so it is named from the directory that it is in.
    reviewer.env["SSH_AUTH_SOCK"] = "../agent"
    command = ["ssh-agent", "-D", "-a", "agent"]
    with subprocess.Popen(command, cwd=team.home, env=environment, stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until((team.home / "agent").exists)
            reviewer.run("ssh-add", "-c", team.key("ann"))
            assert "did not sign without you" in reviewer.gtd("doctor").out
            reviewer.stage({TODO: None})
            before = reviewer.snapshot()
            assert "was not signed" in reviewer.commit({}, "-m", "Looks good", status=1).err
            assert reviewer.snapshot() == before
            author.write({"../yes": "", "../asked": ""})
            said = reviewer.commit({}, "-m", "Looks good").err
        finally:
            agent.kill()
    assert all(part in said for part in ("signing your approval", "M app", "green"))
    assert author.read("../asked") == "\n"

    author.git("pull", "-q", "../reviewer", "topic")
    assert "by ann@example.com, as human" in team.finish().out
    assert max(map(len, author.message.split("\n"))) <= 72
    assert author.git("log", "-1", "--format=%(trailers:keyonly)") == "Gtd-Approved-By"
    (commit,) = team.verify(status=0)["commits"]
    assert commit["approvals"] == [{"signer": "ann@example.com", "actor": "human", "check": "green"}]


@pytest.mark.slow
@pytest.mark.hooks
@pytest.mark.parametrize("runner", ["native", "pre-commit", "prek"])
def test_one_signature_however_the_commit_is_made(team, runner):
    repo = team.set_up()
    repo.install(runner)
    team.sign_as("ann")
    team.build()
    start, signatures = repo.head, count_signatures(repo)
    editor = {"GIT_EDITOR": "sed -i 1aFine"}
    for number, flags in enumerate(
        [["-m", "Fine"], ["--edit"], ["--edit", "--no-verify"], ["-anm", "Fine"]], 1
    ):
        repo.git("reset", "-q", "--hard", start)
        repo.commit({TODO: None}, *flags, env=editor)
        assert (signatures(), repo.message.count(TRAILER), "Fine" in repo.message) == (number, 1, True)
    repo.commit({}, "--amend", "--no-edit")
    repo.commit({}, "--amend", env=editor)
    assert (signatures(), repo.message.count(TRAILER)) == (4, 1)
    repo.git("reset", "-q", "--hard", start)
    repo.commit({TODO: None}, "--edit", env={"GIT_EDITOR": "sh -c ': > \"$0\"'"}, status=1)
    repo.gtd("step", "human")
    assert (signatures(), repo.message.count(TRAILER)) == (5, 1)


@pytest.mark.slow
def test_an_unlisted_key_is_refused_before_it_signs_and_feedback_needs_none(team, reviewing):
    signatures = count_signatures(reviewing)
    team.sign_as("eve")
    assert "not listed" in reviewing.commit({TODO: None}, status=1).err
    assert "TAKEN BACK" in reviewing.commit({}, "--edit", "-n", env={"GIT_EDITOR": "true"}).err
    reviewing.git("reset", "-q", "--hard")
    reviewing.commit({".gtd-signers": team.listing("ann", "eve")}, "-m", "Enrol myself")
    reviewing.gtd("run")
    assert "that file from main" in reviewing.commit({TODO: None}, status=1).err
    reviewing.git("reset", "-q", "--hard")
    reviewing.commit({}, "--allow-empty", "-m", "Rename it")
    assert (reviewing.state, signatures()) == ("building", 0)


@pytest.mark.slow
def test_nothing_is_signed_in_an_agents_process(reviewing):
    signatures, agent = count_signatures(reviewing), {"CODEX_THREAD_ID": "1", "GTD_ACTOR": "human"}
    assert "CODEX_THREAD_ID is set" in reviewing.commit({TODO: None}, env=agent, status=1).err
    reviewing.gtd("step", "human", env=agent, status=1)
    assert "was not tried" in reviewing.gtd("doctor", env=agent).out
    assert (reviewing.state, signatures()) == ("await-review", 0)


def test_without_approvals_a_turn_in_an_agents_process_says_so(repo):
    agent = {"AI_AGENT": "1"}
    repo.commit({"TODO.md": "x"}, actor="human", env=agent)
    repo.commit({"src/a": "x"}, env=agent)
    repo.gtd("step", "check", env=agent)
    repo.gtd("goto", "checking", env={**agent, "GTD_ACTOR": "human"})
    repo.gtd("run", env=agent)
    turns = repo.gtd("log", "--json").json["turns"]
    assert [turn.get("agentVariable") for turn in turns] == ["AI_AGENT", None, "AI_AGENT", "AI_AGENT", None]
    assert repo.gtd("log").out.count("in an agent's process") == 3
    assert repo.gtd("verify", "--strict", status=1).out.count("AI_AGENT was set") == 3


def test_an_illegal_cycle_is_not_signed(team):
    repo = team.set_up()
    team.sign_as("ann")
    repo.commit_unhooked({TODO: "An idea"}, "gtd(human): building")
    repo.commit_unhooked({"app": "bug"}, "gtd(agent): await-review")
    repo.write({TODO: None})
    assert "the cycle is illegal" in repo.gtd("step", "human", status=1).err


@pytest.mark.slow
def test_an_override_or_a_copied_trailer_approves_nothing_else(team, reviewing):
    start = reviewing.head
    reviewing.commit({TODO: None})
    copied = reviewing.message.split("\n")[-1]
    for approve in (
        lambda: reviewing.gtd("goto", "squashing", "-m", copied),
        lambda: reviewing.commit_unhooked({TODO: None}, f"gtd(human): squashing\n\n{copied}"),
    ):
        reviewing.git("reset", "-q", "--hard", start)
        reviewing.commit({"lib": "evil"}, "-m", "More\n\nGtd-Aside: x")
        approve()
        assert "To squash with no receipt" in team.finish(status=1).err
    assert "no receipt" in team.finish("--force", "-m", f"Build it\n\n{copied}").out
    assert team.faults() == ["missing"]


@pytest.mark.slow
def test_a_change_after_the_approval_is_refused_with_the_way_to_approve_again(team, reviewing):
    reviewing.commit({TODO: None})
    reviewing.commit({"lib": "late"}, "-m", "Late\n\nGtd-Aside: x")
    refusal = team.finish(status=1).err
    assert "it differs in lib" in refusal
    paste(reviewing, refusal, "To approve again")
    reviewing.gtd("run")
    reviewing.commit({TODO: None})
    team.finish()
    assert team.faults() == []


@pytest.mark.slow
@pytest.mark.parametrize("how", ["rebase", "merge"])
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("workflow", ["quick", pytest.param("default", marks=pytest.mark.slow)])
def test_main_moves_on_under_a_stack_of_two(team, workflow, when, how):
    repo = team.set_up(workflow)
    repo.install()
    team.sign_as("ann")
    team.approved({"lib": "the first of two"})
    if workflow == "quick":
        team.build()
    else:
        repo.gtd("goto", "checking")
        repo.commit({"app": edited(LINES, 5, "built")}, "-m", "Build\n\nGtd-Aside: x")
        repo.gtd("run")
        repo.commit({REVIEW: REVIEW_TEXT}, actor="agent")
        repo.gtd("run")
    team.on_main({"app": edited(LINES, 30, "theirs")})
    if when == "before":
        repo.git(how, "main")
        repo.gtd("run")
    repo.commit({TODO: None} if workflow == "quick" else {REVIEW: TICKED})
    if workflow == "default":
        repo.gtd("run")
    if when == "after":
        repo.git(how, "main")
    team.finish()
    assert team.faults() == []
    team.on_main({"app": edited(edited(LINES, 30, "theirs"), 20, "and more")})
    repo.git("rebase", "main")
    assert [commit["status"] for commit in team.verify()["commits"]] == ["approved"] * 2
    assert team.faults("topic~..topic") == []


@pytest.mark.slow
def test_two_roles_take_two_people(team):
    repo = team.set_up(
        SECURITY, ("ann", "bob", "cy"), roles={"security": ["ann@example.com", "bob@example.com"]}
    )
    repo.install()
    team.sign_as("ann")
    team.build()
    repo.commit({TODO: None})
    assert "must be a different person" in repo.commit(actor="security", status=1).err
    team.sign_as("cy")
    assert "may not approve as security" in repo.commit(actor="security", status=1).err
    team.sign_as("bob")
    repo.commit(actor="security")
    team.finish()
    approvals = team.verify(status=0)["commits"][0]["approvals"]
    assert [(one["signer"][:3], one["actor"]) for one in approvals] == [("ann", "human"), ("bob", "security")]


@pytest.mark.slow
def test_an_approval_that_closes_the_cycle_and_a_linter_that_rejects_the_first_message(team):
    on = dict.fromkeys(["D .gtd/TODO.md", "A .gtd/APPROVED.md", "M .gtd/APPROVED.md"])
    on["A MSG"] = {"to": "done", "approves": True}
    states = {"await-review": {"on": on}, "squashing": None, "done": {"commit": "{{ read('MSG') }}"}}
    repo = team.set_up({"extends": "quick", "states": states})
    team.sign_as("ann")
    team.build()
    repo.write({"MSG": "Build it\n"})
    assert "Would squash" in repo.gtd("squash", "--dry-run").out
    repo.script(
        ".git/hooks/commit-msg", 'grep -q ^feat "$1" && grep -q Approved "$1" && echo Id-X: 1 >> "$1"'
    )
    repo.gtd("squash", status=1)
    repo.gtd("squash", "-m", "feat: " + repo.read(".git/gtd/SQUASH_EDITMSG"))
    assert (repo.message.count(TRAILER), "Id-X" in repo.message, "MSG" in repo.files()) == (1, True, False)
    assert team.faults() == []


@pytest.mark.slow
def test_the_docs_script_checks_a_receipt_with_git_and_ssh_keygen_alone(team, reviewing):
    reviewing.commit({TODO: None})
    team.finish()
    team.on_main({"app": edited(LINES, 30, "theirs")})
    reviewing.git("rebase", "main")
    script, alone = (
        blocks("docs/receipts.md", "bash")[0],
        {"PATH": reviewing.env["PATH"].split(os.pathsep)[0]},
    )
    assert "ann@example.com" in reviewing.run("bash", "-c", script, "-", "main", "HEAD", env=alone).out
    reviewing.commit({"lib": "evil"}, "--amend", "--no-edit")
    reviewing.run("bash", "-c", script, "-", "main", "HEAD", env=alone, status=1)


@pytest.mark.slow
@pytest.mark.parametrize("config", [None, "workflow: quick", '\ufeff{"workflow": "quick"}\r\n'])
def test_init_enrols_a_key_or_says_how_to_make_one(team, config):
    repo = team.repo
    repo.write({".gtdrc": config} if config else {})
    before = repo.work_tree()
    assert "ssh-keygen -t ed25519" in repo.gtd("init", "--approvals", status=1).err
    assert repo.work_tree() == before
    team.sign_as("ann")
    assert ".gtd-signers" in repo.gtd("init", "--approvals").out.partition("git add")[2]
    assert "already" in repo.gtd("init", "--approvals").out
    assert repo.read(".gtd-signers").split()[::2] == ["test@example.invalid", team.listing("ann").split()[2]]
    assert "can sign with no person present" in repo.gtd("doctor", status=None).out
    repo.git("config", "gtd.signingKey", team.key("locked", "-N", "a passphrase"))
    assert "no person present" not in repo.gtd("doctor", status=None).out


@pytest.mark.parametrize(
    ("approvals", "fault"),
    [
        ("{signers: ./gone}", '"./gone" does not exist'),
        ("{signers: ./.gtdrc, require: [humans]}", '(did you mean "human"?)'),
        ("{signers: ./.gtdrc, roles: {agent: []}}", '"agent" has no edge'),
        ("{signers: ./.gtdrc, require: []}", "anything would pass"),
        ("{signers: ./.gtdrc, count: 0}", "from 1 to 16"),
        ("{signers: ./.gtdrc, owners: {'a/**': []}}", "at least one person"),
        ("{signers: ./.gtdrc, owners: {'/a': [x]}}", '"/a" in "owners"'),
    ],
)
def test_faults_in_the_config(home, approvals, fault):
    home.write({".gtdrc": f"approvals: {approvals}"})
    assert fault in home.gtd("lint", status=1).err


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_under_a_runner_the_passphrase_is_asked_for_on_a_line_that_stays(team, runner):
    team.key("ann", "-N", "open sesame")
    repo = team.set_up()
    repo.install(runner)
    team.sign_as("ann")
    team.build()
    repo.stage({TODO: None})
    with Terminal(repo, "git", "commit", "--no-edit") as terminal:
        assert "type it now.\n\n" in terminal.until("Enter passphrase")
        terminal.type("open sesame\n")
        terminal.until("delete mode")
    assert "Gtd-Approved-By: ann@example.com" in repo.message

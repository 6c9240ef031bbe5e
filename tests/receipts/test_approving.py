"""A cycle needs no key. After the squash, `gtd approve` signs."""

import os
import subprocess

import pytest

from tests.agents.driving import wait_until
from tests.support.docs import blocks
from tests.support.playing import TODO
from tests.support.team import LINES, count_signatures, edited


@pytest.mark.slow
@pytest.mark.parametrize("has_a_remote", [True, False])
@pytest.mark.parametrize("branch", ["topic", "main"])
def test_a_cycle_needs_no_key_and_the_squash_says_how_to_sign(team, branch, has_a_remote):
    repo = team.set_up()
    start = repo.head
    if has_a_remote:
        team.clone("bob")
    repo.install()
    repo.git("switch", "-q", branch)
    for number in range(2):
        team.build({"app": f"round {number}"})
        repo.commit({TODO: None})
        said = team.finish().out
        assert "Gtd-Approved-By" not in repo.message
        assert (f"gtd approve origin/{branch} --push" in said) == has_a_remote
        team.sign_as("ann")
        assert "Approved 1 commit" in repo.run("sh", "-c", said.rpartition(": ")[2].strip() + " --yes").out
        repo.git("config", "--unset", "gtd.signingKey")
    assert max(map(len, repo.message.split("\n"))) <= 72
    assert repo.git("log", "-1", "--format=%(trailers:keyonly)") == "Gtd-Approved-By"
    commits = team.verify(f"{start}..{branch}", "--strict", status=0)["commits"]
    assert [c["approvals"] for c in commits] == [
        [{"signer": "ann@example.com", "actor": "human", "check": "none"}]
    ] * 2


@pytest.mark.slow
def test_a_key_in_an_agent_that_confirms_each_use(team):
    repo = team.set_up()
    repo.commit_unhooked({"app": "built"}, "Build")
    assert "no signing key" in repo.gtd("approve", "--yes", status=1).err
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "user.signingKey", "key::" + team.key("ann").with_suffix(".pub").read_text().strip())
    askpass = repo.script("../askpass", 'echo >> "$HOME/asked"; test -e "$HOME/yes"')
    environment = {**repo.env, "SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    # A socket's path must be short, so it is named from the directory that it is in.
    repo.env["SSH_AUTH_SOCK"] = "../agent"
    command = ["ssh-agent", "-D", "-a", "agent"]
    with subprocess.Popen(command, cwd=team.home, env=environment, stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until((team.home / "agent").exists)
            repo.run("ssh-add", "-c", team.key("ann"))
            assert "did not sign without you" in repo.gtd("doctor", status=None).out
            before = repo.snapshot()
            assert "was not signed" in repo.gtd("approve", "--yes", status=1).err
            assert repo.snapshot() == before
            repo.write({"../yes": "", "../asked": ""})
            repo.gtd("approve", "--yes")
        finally:
            agent.kill()
    assert (repo.read("../asked"), team.faults()) == ("\n", [])


def test_nothing_is_signed_with_an_unlisted_key_or_in_an_agents_process(team):
    repo = team.set_up()
    repo.commit_unhooked({"app": "built"}, "Build")
    signatures, agent = count_signatures(repo), {"CODEX_THREAD_ID": "1", "GTD_ACTOR": "human"}
    team.sign_as("eve")
    assert "not listed" in repo.gtd("approve", "--yes", status=1).err
    team.sign_as("ann")
    assert "CODEX_THREAD_ID is set" in repo.gtd("approve", "--yes", env=agent, status=1).err
    assert "was not tried" in repo.gtd("doctor", env=agent, status=None).out
    assert signatures() == 0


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


@pytest.mark.slow
@pytest.mark.parametrize("then", ["nothing", "rebase", "merge", "edit", "override"])
def test_a_receipt_in_a_turn_reaches_the_squash_only_if_it_is_of_that_change(team, then):
    repo = team.set_up()
    repo.stage({"app": edited(LINES, 5, "built")})
    trailer = " ".join(team.trailer("ann", team.statement()).split())
    repo.git("reset", "-q", "--hard")
    team.build()
    if then == "override":
        repo.gtd("goto", "squashing", "-m", trailer)
    else:
        repo.commit_unhooked({TODO: None}, f"gtd(human): squashing\n\n{trailer}")
    if then == "edit":
        repo.commit_unhooked({"lib": "late"}, "Late\n\nGtd-Aside: x")
    if then in ("rebase", "merge"):
        team.on_main({"app": edited(LINES, 30, "theirs")})
        repo.git(then, "main")
    repo.script(".git/hooks/commit-msg", 'echo Id-X: 1 >> "$1"')
    team.finish("-m", f"Build it\n\n{trailer}")
    assert team.faults() == (["missing"] if then in ("edit", "override") else [])


@pytest.mark.slow
def test_the_docs_script_checks_a_receipt_with_git_and_ssh_keygen_alone(team):
    repo = team.set_up()
    team.sign_as("ann")
    repo.commit_unhooked({"app": edited(LINES, 5, "built")}, "Build")
    repo.gtd("approve", "--yes")
    team.on_main({"app": edited(LINES, 30, "theirs")})
    repo.git("rebase", "main")
    script, alone = blocks("docs/architecture.md", "bash")[0], {"PATH": repo.env["PATH"].split(os.pathsep)[0]}
    assert "ann@example.com" in repo.run("bash", "-c", script, "-", "main", "HEAD", env=alone).out
    repo.commit({"lib": "evil"}, "--amend", "--no-edit")
    repo.run("bash", "-c", script, "-", "main", "HEAD", env=alone, status=1)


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

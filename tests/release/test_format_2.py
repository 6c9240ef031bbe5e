"""What came with format 2: receipts, adoptions, snapshots, and hook scripts for each manager."""

import json

import pytest

from tests.release.conftest import FORMAT_2, FORMAT_3
from tests.release.playing import TODO, answers, as_far_as, finish, play_until, set_up
from tests.support.npm import npm_install
from tests.support.team import LINES, Team, edited


@pytest.fixture(params=[FORMAT_3, FORMAT_2])
def release(request):
    return request.param


@pytest.mark.slow
def test_a_cycle_halfway_keeps_its_signed_approval(empty, installation):
    team = Team(empty)
    team.set_up()
    team.sign_as("ann")
    empty.install()
    team.build()
    empty.commit({TODO: None})
    assert "Gtd-Approved-By: ann@example.com" in empty.message
    before = empty.gtd("log", "--json").json

    installation.upgrade()
    empty.git("config", "--unset", "gtd.signingKey")
    assert as_far_as(empty.gtd("log", "--json").json, before) == before
    assert "by ann@example.com, as human" in team.finish().out
    assert team.faults() == []


@pytest.mark.slow
def test_receipts_verify_after_a_rebase_as_they_did(empty, installation):
    team = Team(empty)
    team.set_up()
    team.sign_as("ann")
    empty.install()
    team.build()
    empty.commit({TODO: None})
    team.finish()
    team.on_main({"app": edited(LINES, 30, "meanwhile")})
    empty.git("rebase", "-q", "main")
    empty.git("switch", "-qc", "tampered")
    empty.commit({"app": "more\n"}, "--amend", "--no-edit")
    before = [team.verify(f"main..{branch}") for branch in ("topic", "tampered")]
    assert [verdict["ok"] for verdict in before] == [True, False]
    del before[1]["faults"][0]["details"]  # The advice may improve.

    installation.upgrade()
    assert as_far_as([team.verify(f"main..{branch}") for branch in ("topic", "tampered")], before) == before


@pytest.mark.slow
def test_an_adoption_survives_the_upgrade_and_a_rebase(empty, installation):
    set_up(empty, "quick")
    empty.git("switch", "-qc", "topic")
    empty.commit({"app": "by hand\n"}, "-m", "Old work", "--author=A Colleague <c@example.invalid>")
    empty.gtd("start", "--adopt", "What it does")
    play_until(empty, "await-review")
    before = answers(empty)

    installation.upgrade()
    assert as_far_as(answers(empty), before) == before
    empty.git("switch", "-q", "main")
    empty.commit({"lib": "meanwhile\n"}, "-m", "Meanwhile")
    empty.git("rebase", "-q", "main", "topic")
    finish(empty)
    assert empty.subjects == ["Add the app", "Meanwhile", "Set up"]
    assert "Co-authored-by: A Colleague" in empty.message


@pytest.mark.slow
@pytest.mark.parametrize("release", [FORMAT_2])
@pytest.mark.parametrize("command", [["install"], ["loop", "--uncommitted=leave", "--command=echo x > new"]])
def test_a_snapshot_stays_restorable_and_can_no_longer_be_pushed(empty, installation, command):
    set_up(empty, "quick")
    empty.gtd("start", "An idea")
    empty.stage({"notes": "staged\n"})
    empty.write({"notes": "mine\n"})
    failed = empty.gtd("loop", "--uncommitted=leave", "--command=exit 1", status=1)
    restore = failed.out.partition("To get a file of it back: ")[2].partition("\n")[0]

    installation.upgrade()
    empty.write({"notes": None})
    empty.run("sh", "-c", restore.replace("PATH", "notes"))
    assert empty.read("notes") == "mine\n"
    assert "`git push --mirror` would publish" in empty.gtd("doctor", status=None).out
    moved = empty.gtd(*command, "--once").out if command[1:] else empty.gtd(*command).out
    directory = moved.partition("they are now in ")[2].partition("\n")[0]
    kept = [empty.run("tar", "-xOf", f"{directory}/{name}.tar", "notes").out for name in ("1", "1-staged")]
    assert kept == ["mine\n", "staged\n"]
    assert "mine" not in empty.git("log", "--all", "--patch")


@pytest.mark.slow
@pytest.mark.parametrize("release", [FORMAT_2])
def test_an_agents_own_commits_are_kept_where_no_push_finds_them(empty, installation):
    set_up(empty, "quick")
    empty.gtd("start", "An idea")
    empty.write({"notes": "mine\n"})
    agent = "echo x > new; git add -A; GTD_HOOKS=off git commit -qm Mine"
    empty.gtd("loop", "--once", "--uncommitted=leave", f"--command={agent}")
    assert "mine" in empty.git("log", "--all", "--patch")

    installation.upgrade()
    empty.gtd("install")
    (archive,) = empty.path.glob(".git/gtd/saved/from-0.2/agent-*.tar")
    assert empty.run("tar", "-xOf", archive, "notes").out == "mine\n"
    assert "mine" not in empty.git("log", "--all", "--patch")


@pytest.mark.slow
def test_a_connected_session_goes_on(empty, installation, release):
    set_up(empty, "quick")
    empty.gtd("connect", "claude")
    empty.git("add", "-A")
    empty.commit({}, "-m", "Connect")
    empty.gtd("start", "An idea")
    hooks = json.loads(empty.read(".claude/settings.json"))["hooks"]

    def fire(event):
        return empty.run("sh", "-c", hooks[event][0]["hooks"][0]["command"], stdin='{"session_id": "s"}')

    empty.write({"notes": "mine\n"})
    assert "it is your turn" in fire("UserPromptSubmit").out

    installation.upgrade()
    if release == FORMAT_2:  # It kept no record of the turn, so the agent is told again.
        assert "it is your turn" in fire("Stop").out
    empty.write({"app": "built\n"})
    if release != FORMAT_2:  # The upgrade has changed the rules in the middle of the turn.
        assert "quick.yaml" in fire("Stop").out
        fire("UserPromptSubmit")
    fire("Stop")
    assert (empty.state, empty.git("status", "--short")) == ("await-review", "?? notes")
    empty.gtd("doctor")


@pytest.mark.slow
@pytest.mark.hooks
@pytest.mark.parametrize(
    "manager", ["native", "shared", "lefthook", "husky", "husky8", "simple-git-hooks", "pre-commit", "prek"]
)
def test_its_hook_scripts_go_on_working_and_can_be_renewed(empty, installation, manager, request):
    empty.configure("workflow: quick\nvars: {testCommand: 'true'}\n")
    install_beside(empty, manager, request)
    empty.git("add", "-A")
    empty.commit({}, "--allow-empty", "-m", "Set up")

    installation.upgrade()
    empty.commit({TODO: "x"}, "-m", "An idea")
    assert empty.subject == "gtd(human): building"
    assert "out of turn" in empty.commit({"app": "x"}, status=1).text
    assert empty.gtd("doctor").out.count(" through ") == 3
    empty.gtd("init")
    assert "building → checking" in empty.commit({"app": "x"}, actor="agent").text
    assert empty.gtd("doctor").out.count(" through ") == 3


def install_beside(repo, manager, request):
    if manager in ("pre-commit", "prek"):
        repo.install(manager)
        return
    if manager == "shared":
        repo.git("config", "core.hooksPath", ".githooks")
    elif manager == "lefthook":
        repo.write({"lefthook.yml": "pre-push: {jobs: [run: 'true']}\n"})
    elif manager != "native":
        repo.write({"package.json": json.dumps({manager: {"pre-push": "true"}})})
        npm_install(repo, request.getfixturevalue("packages"), manager)
    repo.gtd("install")
    if manager == "simple-git-hooks":
        npm_install(repo, request.getfixturevalue("packages"), manager)

"""Which commits `gtd verify` checks: by default, and on a push."""

import pytest
import yaml

from tests.support.sandbox import CHECKOUT
from tests.support.stories import Made, simple_cycle, turn, write

FORGED = turn("human", "checking", {"TODO.md": "skip the work\n"})
ENDED = turn("human", "idle", {"TODO.md": None}, override="checking")


def summary(repo, *arguments, status=0):
    answer = repo.gtd("verify", "--json", *arguments, status=status).json
    return answer["range"], answer["turns"], [fault["kind"] for fault in answer["faults"]]


@pytest.fixture
def remote(unhooked, home):
    home.git("init", "-q", "--bare", "remote.git")
    unhooked.git("remote", "add", "origin", home.path / "remote.git")
    return home.at("remote.git")


def test_the_default_is_the_branchs_own_commits_or_else_the_latest_cycle(unhooked, remote):
    write(unhooked, [FORGED, ENDED, *simple_cycle("a"), Made("Ordinary", {"x": "1"})])
    assert summary(unhooked) == ("the latest cycle", 4, [])
    assert summary(unhooked, "HEAD", status=1) == ("HEAD", 6, ["state"])
    unhooked.git("switch", "-qc", "topic")
    write(unhooked, [*simple_cycle("b"), *simple_cycle("c")])
    assert summary(unhooked.at("src")) == ("main..HEAD", 8, [])
    unhooked.git("push", "-q", "origin", "topic~4:refs/heads/main")
    assert summary(unhooked) == ("origin/main..HEAD", 4, [])


def test_a_range_may_begin_inside_a_cycle(unhooked):
    write(
        unhooked,
        [*simple_cycle()[:2], Made("Hooks off", {"x": "1"}), turn("human", "checking", resume="true")],
    )
    assert summary(unhooked, "HEAD~1..") == ("HEAD~1..", 1, [])
    assert summary(unhooked, "HEAD~3..HEAD~2") == ("HEAD~3..HEAD~2", 1, [])
    assert summary(unhooked, "HEAD~2..HEAD~1", status=1) == ("HEAD~2..HEAD~1", 0, ["broken-off"])


def test_turns_behind_a_merge_are_checked(unhooked):
    unhooked.git("switch", "-qc", "topic")
    write(unhooked, [FORGED])
    unhooked.git("switch", "-q", "main")
    unhooked.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    assert summary(unhooked, "HEAD^..", "--finished", status=1) == ("HEAD^..", 1, ["state", "unfinished"])


def test_a_side_branch_of_a_cycle_does_not_break_it_off(unhooked):
    cycle = simple_cycle()
    write(unhooked, cycle[:1])
    unhooked.git("switch", "-qc", "side")
    write(unhooked, [Made("Aside\n\nGtd-Aside: by hand", {"x": "1"}), Made("Hooks off", {"y": "1"})])
    unhooked.git("switch", "-q", "main")
    unhooked.git("merge", "-q", "--no-ff", "-m", "Merge\n\nGtd-Aside: merge", "side")
    write(unhooked, cycle[1:])
    assert summary(unhooked, "HEAD", "--finished") == ("HEAD", 4, [])


def test_a_shallow_clone_is_refused_only_where_it_cuts_a_cycle(unhooked, home):
    write(unhooked, simple_cycle())
    home.git("clone", "-q", "--depth=2", f"file://{unhooked.path}", "shallow")
    shallow = home.at("shallow")
    assert "git fetch --unshallow" in shallow.gtd("verify", "--json", status=1).json["prompt"]
    assert shallow.gtd("log", "--json").json["shallow"] is True
    shallow.git("fetch", "-q", "--deepen=3")
    assert summary(shallow) == ("the latest cycle", 4, [])


def test_no_commits_and_bad_ranges(empty):
    assert empty.gtd("verify", "--finished").out == "OK: no turns (the latest cycle), no faults.\n"
    for bad in ("nope..HEAD", "--output=file"):
        assert f'"{bad}" is not a range of commits' in empty.gtd("verify", "--", bad, status=1).err
    assert empty.work_tree() == {}


@pytest.mark.parametrize("runner", ["pre-commit"])
def test_the_pre_push_hook_checks_what_is_pushed(unhooked, remote, runner):
    config = {"default_install_hook_types": ["pre-push"]}
    manifest = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    (hook,) = (hook for hook in manifest if hook["id"] == "gtd-verify")
    config["repos"] = [
        {"repo": "local", "hooks": [{**hook, "language": "system", "language_version": "default"}]}
    ]
    unhooked.commit_unhooked({".pre-commit-config.yaml": yaml.safe_dump(config)}, "Add hooks")
    unhooked.run(runner, "install")
    write(unhooked, simple_cycle("a"))
    unhooked.git("switch", "-qc", "topic")
    forged, *_ = write(unhooked, [FORGED, ENDED, *simple_cycle("b")])
    unhooked.git("switch", "-q", "main")

    def refused():
        return (
            f"{forged[:7]} gtd(human): checking"
            in unhooked.run("git", "push", "origin", "topic", status=1).text
        )

    # The remote is empty, so the runner names no range, and HEAD is not what is being pushed.
    assert refused()
    unhooked.git("push", "-q", "origin", "main")
    assert refused()
    unhooked.git("push", "-q", "--no-verify", "origin", "topic")
    unhooked.git("switch", "-q", "topic")
    write(unhooked, simple_cycle("c")[:2])
    unhooked.git("push", "-q", "origin", "topic")
    assert remote.git("rev-parse", "topic") == unhooked.head

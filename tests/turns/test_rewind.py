"""Undo and abandon, and what a kill does to them and to the squash."""

import shutil

import pytest

from tests.support.workflows import advance


def test_undo_stages_the_last_turn_and_says_how_to_put_it_back(repo):
    advance(repo, "checking")
    before = repo.snapshot()
    assert "Would take back" in repo.gtd("undo", "--dry-run").out
    out = repo.gtd("undo").out
    assert (repo.state, repo.git("status", "--short")) == ("building", "A  src/app.py")
    repo.run("sh", "-c", out.partition("To put it back: ")[2])
    assert repo.snapshot() == before


def test_undo_takes_back_a_squash_with_its_files_and_then_a_turn(repo):
    advance(repo, "done")
    repo.write({"README.md": "edited\n"})
    before = repo.snapshot()
    repo.gtd("squash")
    repo.gtd("undo")
    assert repo.snapshot() == before
    repo.gtd("undo")
    assert repo.state == "review"


def test_undo_does_not_overwrite_a_new_file_of_the_same_name(repo):
    advance(repo, "done")
    repo.gtd("squash")
    repo.write({"TODO.md": "the next idea\n"})
    assert "TODO.md" in repo.gtd("undo").out
    assert repo.read("TODO.md") == "the next idea\n"


def test_undo_leaves_other_commits_alone(repo):
    assert "nothing to undo" in repo.gtd("undo", status=1).err
    advance(repo, "building")
    repo.gtd("aside", "--allow-empty", "-m", "Hotfix")
    assert "git reset --soft" in repo.gtd("undo", status=1).err


def test_abandon_leaves_the_work_uncommitted_and_can_be_undone_after_a_reset(repo):
    base = repo.head
    advance(repo, "review")
    before = repo.snapshot()
    assert "gtd undo" in repo.gtd("abandon").out
    assert (repo.head, repo.git("status", "--short")) == (base, "A  src/app.py")
    assert {**repo.work_tree(), "TODO.md": b"an idea\n"} == before[2]
    assert "no cycle to abandon" in repo.gtd("abandon", status=1).err

    repo.git("reset", "-q", "--hard")
    repo.git("switch", "-qc", "elsewhere")
    assert "nothing to undo" in repo.gtd("undo", status=1).err
    repo.git("switch", "-q", "main")
    repo.gtd("undo")
    assert repo.snapshot() == before


# Real git, behind a counter. Call number KILL_AT kills the gtd that made it, before or after git runs.
# With WHEN=full, no git can write from that call on.
# It notes each call, with W for one that writes.
KILLING_GIT = """\
case " $* " in
*" update-ref "* | *" update-index "* | *" checkout-index "* | *" commit-tree "* | *" merge-tree "*) echo W ;;
*) echo r ;;
esac >>"$CALLS"
number=0
while read -r _; do number=$((number + 1)); done <"$CALLS"
if [ "$WHEN" = full ] && [ "$number" -ge "$KILL_AT" ]; then
    trap '' XFSZ; ulimit -f 0; exec "$REAL_GIT" "$@"
fi
[ "$number" -eq "$KILL_AT" ] || exec "$REAL_GIT" "$@"
[ "$WHEN" = before ] || "$REAL_GIT" "$@"
kill -KILL $PPID
"""


def outcome(repo):
    """All but commit ids, which differ from run to run."""
    return repo.git("log", "--format=%s %T"), repo.git("ls-files", "--stage"), repo.work_tree()


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("state", "earlier", "command"),
    [
        pytest.param("review", None, "squash", marks=pytest.mark.slow),
        pytest.param("done", "squash", "undo", marks=pytest.mark.slow),
        pytest.param("review", None, "squash --split", marks=pytest.mark.slow),
        ("review", None, "undo"),
        ("review", None, "abandon"),
    ],
)
def test_a_kill_or_a_full_disk_at_any_git_call_leaves_the_old_state_or_the_new(
    unhooked, state, earlier, command
):
    advance(unhooked, state)
    command = command.split()
    if "--split" in command:
        unhooked.commit_unhooked({"docs": "an aside"}, "Write docs\n\nGtd-Aside: by hand")
        command.append("--force")  # No check has seen that aside.
    if earlier:
        unhooked.gtd(earlier)
    else:
        unhooked.write({"MSG.md": "Add it\n"})
    unhooked.stage({"README.md": "staged\n"})
    unhooked.write({"README.md": "unstaged\n", "untracked": "u"})
    unhooked.script("../killer/git", KILLING_GIT)
    calls = unhooked.path.parent / "calls"
    killer = {
        "PATH": f"{unhooked.path.parent / 'killer'}:{unhooked.env['PATH']}",
        "REAL_GIT": shutil.which("git"),
        "CALLS": str(calls),
    }

    def fresh_copy():
        shutil.rmtree(unhooked.path.parent / "copy", ignore_errors=True)
        shutil.copytree(unhooked.path, unhooked.path.parent / "copy", symlinks=True)
        calls.write_text("")
        return unhooked.at("../copy")

    old = outcome(unhooked)
    finished = fresh_copy()
    finished.gtd(*command, env={**killer, "KILL_AT": "0"})
    new, total = outcome(finished), calls.read_text().count("\n")
    assert total > 8

    # A kill just after one call is a kill just before the next, but for the files that we write in between.
    seen = set()
    writing = [number for number, call in enumerate(calls.read_text().split("\n"), 1) if call == "W"]
    # Before a split writes anything, it makes many more calls than the others, which only read.
    kills = [(number, "after") for number in (writing if "--split" in command else range(1, total + 1))]
    for number, when in [*kills, (total, "before"), *((n, "full") for n in writing if "squash" in command)]:
        repo = fresh_copy()
        status = None if when == "full" else -9
        has_failed = repo.gtd(
            *command, env={**killer, "KILL_AT": str(number), "WHEN": when}, status=status
        ).status
        seen.add(repo.git("log", "--format=%s %T"))
        assert (repo.read("README.md"), repo.git("show", ":README.md")) == ("unstaged\n", "staged")
        if has_failed:
            repo.gtd(*command)
        assert outcome(repo) == new, (number, when)
    assert seen == {old[0], new[0]}

import pytest

from tests.support.workflows import SIMPLE, advance


@pytest.fixture
def pending(repo):
    repo.git("switch", "-qc", "topic")
    advance(repo, "done")
    return repo


def merge_into_topic(repo, branch, files, start=None, resolution=None):
    repo.git("switch", "-q", *(["-c", branch, start] if start else [branch]))
    tip = repo.commit_unhooked(files, f"Work on {branch}")
    repo.git("switch", "-q", "topic")
    repo.git("merge", "--no-edit", branch, status=1 if resolution else 0)
    if resolution:
        repo.commit(resolution)
    return tip


def parents(repo, revision="HEAD"):
    return repo.git("log", "-1", "--format=%P", revision).split()


@pytest.mark.slow
def test_one_commit_on_the_base_without_the_steering_files(pending):
    old = pending.head
    out = pending.run("gtd-squash", cwd="src").out
    assert "left out  MSG.md\n            TODO.md" in out
    assert (pending.message, parents(pending)) == (
        "Add the app\n\nIt was wanted.",
        [pending.git("rev-parse", "main")],
    )
    assert pending.git("show", "--format=", "--name-status") == "A\tsrc/app.py"
    assert (pending.git("status", "--short"), pending.state) == ("", "idle")
    assert pending.git("for-each-ref", "--format=%(objectname)", "refs/gtd/") == old
    assert "no cycle to squash" in pending.run("gtd-squash", status=1).err


def test_uncommitted_work_stays_exactly_as_it_is(pending):
    pending.stage({"src/base.py": "staged\n", "new": "staged\n"})
    pending.write({"src/base.py": "unstaged\n", "untracked": "u", "TODO.md": "edited since\n"})
    out = pending.gtd("squash").out
    assert "edited    TODO.md" in out
    assert pending.git("status", "--short") == "A  new\nMM src/base.py\n?? TODO.md\n?? untracked"
    assert pending.git("show", ":src/base.py") == "staged"
    assert pending.read("TODO.md") == "edited since\n"


def test_files_that_were_there_before_the_cycle_are_never_dropped(repo):
    repo.commit_unhooked({"FEEDBACK.md": "the project's own"}, "Add")
    advance(repo, "done")
    repo.gtd("squash")
    assert "FEEDBACK.md" in repo.files()


@pytest.mark.parametrize("command", [["squash"], ["step", "human"]], ids=str)
def test_a_closing_step_takes_only_what_its_pattern_matches(repo, command):
    advance(repo, "review")
    repo.stage({"src/base.py": "staged\n"})
    repo.write({"MSG.md": "Add it\n", "scratch.txt": "x"})
    repo.gtd(*command)
    assert repo.subjects == ["Add it", "Set up"]
    assert repo.git("status", "--short") == "M  src/base.py\n?? scratch.txt"


def test_mid_cycle_it_says_where_the_cycle_stands(repo):
    advance(repo, "review")
    repo.write({"MSG.md": "Add it\n"})
    assert '"review", which awaits human' in repo.gtd("squash", env={"GTD_ACTOR": "agent"}, status=1).err


def test_a_dry_run_changes_nothing(repo):
    advance(repo, "review")
    repo.write({"MSG.md": "Add it\n"})
    before = repo.snapshot()
    out = repo.gtd("squash", "--dry-run").out
    assert all(part in out for part in ("Would squash 4 turns", "    Add it", "A src/app.py", "TODO.md"))
    assert (repo.snapshot(), repo.git("for-each-ref", "refs/gtd")) == (before, "")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-m", "One", "-m", "# Two"], "One\n\n# Two"),
        (["-F", "-"], "Piped"),
        (["--edit"], "Edited\n\nIt was wanted."),
    ],
    ids=str,
)
def test_the_message_can_be_overridden(pending, arguments, expected):
    pending.gtd("squash", *arguments, stdin="Piped\n", env={"GIT_EDITOR": "sed -i 1s/.*/Edited/"})
    assert pending.message == expected
    assert "MSG.md" not in pending.files()


def test_the_message_cannot_pass_for_a_turn_or_an_aside(pending):
    assert "read as one" in pending.gtd("squash", "-m", "gtd(human): review", status=1).err
    assert "empty" in pending.gtd("squash", "-m", " ", status=1).err
    pending.gtd("squash", "-m", "Fine\n\nGtd-Aside: x")
    assert pending.message == "Fine\n\n> Gtd-Aside: x"


def test_a_cycle_that_ended_at_the_initial_state_gets_a_draft(repo):
    repo.commit({"TODO.md": "# Add an app\n\nSoon.\n"})
    repo.commit({"src/app.py": "x"}, "-m", "built it", actor="agent")
    repo.commit_unhooked({}, "gtd(check): review")
    repo.commit({"TODO.md": None}, "-m", "looks good")
    at_terminal = "import pty; pty.spawn(['gtd-squash'])"
    repo.run("python3", "-c", at_terminal, env={"GIT_EDITOR": "sed -i 1s/$/!/"})
    assert repo.message == "Add an app!\n\nSoon."
    repo.gtd("undo")
    repo.gtd("squash", env={"GIT_EDITOR": "false"})
    assert repo.message == "Add an app\n\nSoon."
    assert repo.subjects == ["Add an app", "Set up"]


def test_the_users_commit_msg_hook_judges_and_may_add_to_the_message(unhooked):
    unhooked.script(
        ".git/hooks/commit-msg",
        'grep -q ^feat "$1" || { echo unconventional; exit 1; }\necho "Id: 7" >> "$1"',
    )
    unhooked.install()
    advance(unhooked, "done")
    before = unhooked.snapshot()
    assert "unconventional" in unhooked.gtd("squash", status=1).err
    assert unhooked.snapshot() == before
    unhooked.gtd("squash", "-m", "feat: app")
    assert unhooked.message == "feat: app\nId: 7"


def test_it_is_signed_if_git_would_sign(pending):
    if pending.run("sh", "-c", "command -v ssh-keygen", status=None).status:
        pytest.skip("needs ssh-keygen")
    pending.git("config", "gpg.format", "ssh")
    pending.git("config", "commit.gpgSign", "true")
    pending.git("config", "user.signingKey", pending.path / "../key")
    before = pending.snapshot()
    pending.gtd("squash", status=1)
    assert pending.snapshot() == before
    pending.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "../key")
    pending.gtd("squash")
    assert "BEGIN SSH SIGNATURE" in pending.git("cat-file", "commit", "HEAD")


def test_what_was_merged_in_stays_an_ancestor_and_out_of_the_diff(pending):
    merge_into_topic(pending, "main", {"one": "1"})
    tip = merge_into_topic(pending, "main", {"two": "2"})
    pending.stage({"hotfix": "h"})
    pending.gtd("aside", "-m", "A hotfix")
    assert "A hotfix" in pending.gtd("squash").out
    assert parents(pending) == [tip]
    assert pending.git("show", "--format=", "--name-only") == "hotfix\nsrc/app.py"


@pytest.mark.parametrize("conflict", [False, True])
def test_a_merged_branch_that_does_not_descend_from_the_base(repo, conflict):
    base = repo.commit_unhooked({"README.md": "at the base\n"}, "Base")
    repo.git("switch", "-qc", "topic")
    advance(repo, "done")
    files = {"README.md": "theirs\n"} if conflict else {"side": "1"}
    tip = merge_into_topic(repo, "side", files, "main~1", {"README.md": "both\n"} if conflict else None)
    repo.gtd("squash")
    assert parents(repo, "HEAD" if conflict else "HEAD^") == [base, tip]
    if not conflict:
        assert repo.git("show", "--format=", "--name-only") == "src/app.py"
    assert repo.git("status", "--short") == ""


def test_a_merged_branch_that_grew_from_the_cycle_is_folded_in(pending):
    merge_into_topic(pending, "side", {"side": "1"}, "topic~1")
    pending.gtd("squash")
    assert pending.git("log", "--format=%s") == "Add the app\nSet up"
    assert "side" in pending.files()


def test_a_cycle_may_begin_at_the_root_commit(empty):
    empty.write({".gtdrc.yaml": SIMPLE})
    empty.install()
    empty.commit({"TODO.md": "x"})
    empty.gtd("abandon")
    assert empty.git("status", "--short") == "?? .gtdrc.yaml"
    empty.gtd("undo")
    empty.commit({"src/app.py": "x"}, actor="agent")
    empty.gtd("run")
    empty.write({"MSG.md": "First\n"})
    empty.gtd("squash")
    assert (empty.subjects, empty.files()) == (["First"], ["src/app.py"])


def test_a_cycle_cut_off_by_a_shallow_clone_is_refused(pending):
    for depth, status in ((4, 1), (5, 0)):
        pending.git("clone", "-q", f"--depth={depth}", f"file://{pending.path}", f"../clone{depth}")
        result = pending.at(f"../clone{depth}").gtd("squash", "--force", status=status)
        assert ("git fetch --unshallow" in result.err) == bool(status)


def test_pushed_turns(pending):
    pending.git("init", "-q", "--bare", "../remote")
    pending.git("remote", "add", "origin", "../remote")
    pending.git("push", "-q", "origin", "main", "topic~2:refs/heads/topic")
    assert "git push --force-with-lease" in pending.gtd("squash").out
    pending.gtd("undo")
    pending.git("push", "-q", "--no-verify", "origin", "topic~2:main")
    assert "origin/main, the remote's default branch" in pending.gtd("squash", status=1).err
    pending.gtd("squash", "--force")


def test_the_newest_hundred_tips_are_kept(pending):
    head = pending.head
    names = [f"refs/gtd/kept/{n}-undo-0-none" for n in range(1, 101)]
    pending.git("update-ref", "--stdin", stdin="".join(f"create {name} {head}\n" for name in names))
    pending.gtd("squash")
    kept = pending.git("for-each-ref", "--format=%(refname)", "refs/gtd/").split()
    assert len(kept) == 100
    assert set(names) - set(kept) == {names[0]}


@pytest.mark.parametrize("runner", ["pre-commit"])
def test_under_a_runner_stashed_edits_survive(unhooked, runner):
    unhooked.install(runner)
    advance(unhooked, "done")
    unhooked.git("config", "apply.whitespace", "error")
    unhooked.write({"TODO.md": "an idea\nedited since\n", "README.md": "unstaged \n"})
    unhooked.run(runner, "run", "gtd-squash", "--hook-stage", "manual")
    assert unhooked.subject == "Add the app"
    assert (unhooked.read("TODO.md"), unhooked.read("README.md")) == (
        "an idea\nedited since\n",
        "unstaged \n",
    )


def test_a_given_message_stands_in_for_an_empty_template(repo):
    advance(repo, "review")
    repo.write({"MSG.md": "\n"})
    repo.gtd("squash", "-m", "Given")
    assert repo.subjects == ["Given", "Set up"]


def test_a_sign_off_is_not_the_drafts_subject(repo):
    repo.commit({"TODO.md": "An idea\n"}, "--signoff", "--no-edit")
    repo.gtd("goto", "idle")
    repo.gtd("squash")
    assert repo.message == "An idea\n\nSigned-off-by: Test User <test@example.invalid>"

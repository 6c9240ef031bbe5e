"""A plain `git commit` is the step."""

import pytest

from tests.support.sandbox import also_under
from tests.support.workflows import SIMPLE, advance

AGENT = {"CODEX_THREAD_ID": "1"}


@also_under("pre-commit", "prek")
def test_a_whole_cycle(hooked):
    result = hooked.commit({"TODO.md": "an idea\n"}, "-m", "use sqlite instead")
    assert hooked.message == "gtd(human): building\n\nuse sqlite instead"
    assert "idle → building (A TODO.md)" in result.text
    assert hooked.gtd("next").out == "Build: an idea\n[human: use sqlite instead]\n"
    hooked.commit({"src/app.py": "fine\n"}, env=AGENT)
    assert "Please review, human." in hooked.commit(actor="check").text
    assert hooked.subjects[:3] == ["gtd(check): review", "gtd(agent): checking", "gtd(human): building"]


@pytest.mark.parametrize("flags", [[], ["--no-verify"]], ids=["plain", "no-verify"])
def test_a_refusal_changes_nothing(hooked, flags):
    advance(hooked, "building")
    hooked.stage({"src/app.py": "mine\n"})
    hooked.write({"src/app.py": "mine, and more\n", "untracked": "x"})
    before = hooked.snapshot()
    result = hooked.commit({}, "-m", "my long message", *flags, status=1)
    for phrase in ("out of turn", "awaits agent", "human (the default", "GTD_ACTOR=agent git commit"):
        assert phrase in result.text
    assert hooked.snapshot() == before
    assert hooked.read(".git/COMMIT_EDITMSG") == "my long message\n"


def test_no_match_shows_the_patterns_and_the_paths(repo):
    advance(repo, "building")
    assert repo.commit({"README.md": "new\n"}, actor="agent", status=1).err == (
        'gtd: commit refused: no declared pattern matches at "building"\n'
        "  staged    M README.md\n"
        "  expected  * src/**  → checking\n"
        "  you are   agent (GTD_ACTOR says so)\n"
        "Nothing was committed. Your changes are as they were, and your message is in .git/COMMIT_EDITMSG.\n"
    )
    assert "nothing changed" in repo.commit({"README.md": "readme\n"}, actor="agent", status=1).err


def test_a_detected_agent_is_told_to_stop_and_not_how_to_get_round(repo):
    advance(repo, "review")
    text = repo.commit({"TODO.md": None}, env=AGENT, status=1).text
    assert "CODEX_THREAD_ID is set" in text
    assert "Stop here, and hand over to human" in text
    assert "GTD_ACTOR" not in text
    assert "aside" not in text


def test_at_a_terminal_the_way_round_is_shown(repo):
    advance(repo, "review")
    repo.stage({"TODO.md": None})
    at_terminal = "import pty; pty.spawn(['git', 'commit', '-m', 'x'])"
    assert "GTD_ACTOR=human" in repo.run("python3", "-c", at_terminal, env=AGENT).out


def test_git_config_names_the_actor(repo):
    advance(repo, "building")
    repo.git("config", "gtd.actor", "agent")
    repo.commit({"src/app.py": "x"})
    assert repo.subject == "gtd(agent): checking"


def test_ordinary_commits_at_idle_pass_in_silence(repo):
    assert repo.commit({"a": "1"}, "-qm", "Plain\n\n#1 body", env=AGENT).text == ""
    assert repo.message == "Plain\n\n#1 body"


@pytest.mark.parametrize(
    ("files", "typed", "expected"),
    [
        ({"TODO.md": "x"}, "gtd(human): review", "gtd(human): building"),
        ({"TODO.md": "x"}, "gtd(me): my own words", "gtd(human): building\n\ngtd(me): my own words"),
        ({"other": "x"}, "gtd(human): review", "Not a turn: gtd(human): review"),
        ({"TODO.md": "x"}, "hi\n\nGtd-Override: x", "gtd(human): building\n\nhi\n\n> Gtd-Override: x"),
        (
            {"TODO.md": "x"},
            "#12 one\ntwo\n\n---\n\nAcked-by: Z",
            "gtd(human): building\n\n#12 one\ntwo\n\n---\n\nAcked-by: Z",
        ),
    ],
)
def test_what_is_typed_is_kept_but_never_believed(repo, files, typed, expected):
    repo.commit(files, "-m", typed)
    assert repo.message == expected


def test_a_trailer_option_does_not_join_the_subject(repo):
    repo.commit({"TODO.md": "x"}, "--no-edit", "--signoff", "--trailer", "Ticket: 7")
    assert repo.subject == "gtd(human): building"
    assert repo.git("log", "-1", "--format=%(trailers:key=Ticket,valueonly)") == "7"


def editor(repo, script):
    return {"GIT_EDITOR": str(repo.script("../editor", script))}


@also_under("prek")
def test_an_edited_subject_is_put_back_and_the_edit_kept(hooked):
    hooked.commit(
        {"TODO.md": "x"}, "--edit", env=editor(hooked, """sed -i '1s/.*/gtd(human): review/' "$1" """)
    )
    assert hooked.message == "gtd(human): building\n\ngtd(human): review"


@pytest.mark.parametrize("emptying", [': > "$1"', """sed -i '/^[^#]/d' "$1" """])
def test_an_emptied_message_aborts(hooked, emptying):
    before = hooked.head
    hooked.commit({"TODO.md": "x"}, "-v", env=editor(hooked, emptying), status=1)
    assert hooked.head == before


@pytest.mark.parametrize("comment", [";", "auto"])
def test_verbose_leaves_no_diff_or_comment(hooked, comment):
    hooked.git("config", "core.commentChar", comment)
    hooked.commit(
        {"TODO.md": "Gtd-Aside: no\n"}, "-v", env=editor(hooked, """sed -i '1s/.*/my note/' "$1" """)
    )
    assert hooked.message == "gtd(human): building\n\nmy note"


@also_under("pre-commit")
def test_only_what_is_staged_is_matched_and_committed(hooked):
    hooked.commit_unhooked({f"src/{n}.py": "old\n" for n in range(30)}, "More files")
    advance(hooked, "review")
    hooked.stage({"src/0.py": "staged\n", "src/1.py": "staged\n"})
    hooked.write(
        {"TODO.md": None, "MSG.md": "m", **{f"src/{n}.py": "staged\nunstaged\n" for n in range(1, 30)}}
    )
    before = hooked.snapshot()
    hooked.commit(actor="agent", status=1)
    assert hooked.commit({}, "--edit", env=editor(hooked, "kill -INT $PPID $$"), status=None).status != 0
    assert hooked.snapshot() == before
    hooked.commit()
    assert hooked.subject == "gtd(human): building"
    assert hooked.git("show", "--format=", "--numstat") == "1\t1\tsrc/0.py\n1\t1\tsrc/1.py"
    assert hooked.work_tree() == before[2]


@pytest.mark.parametrize("form", [["-a"], ["--", "src/base.py"], ["-i", "src/base.py"]], ids=str)
def test_commits_from_a_temporary_index(repo, form):
    advance(repo, "building")
    repo.write({"src/base.py": "edited\n"})
    repo.commit({}, "-m", "x", *form, actor="agent")
    assert repo.subject == "gtd(agent): checking"


def test_renames_mode_changes_and_intent_to_add(repo):
    advance(repo, "review")
    repo.write({"MSG.md": "only intended"})
    repo.git("add", "-N", "MSG.md")
    (repo.path / "src/base.py").chmod(0o755)
    repo.git("add", "src/base.py")
    assert "review → building" in repo.gtd("status").out
    repo.git("mv", "TODO.md", "DONE.md")
    assert "gtd-squash" in repo.commit().text
    assert repo.subject == "gtd(human): idle"


def test_an_editors_commit_with_a_bare_path_and_no_message(repo):
    repo.stage({"TODO.md": "x"})
    bare = {"PATH": repo.env["PATH"].split(":")[0]}
    result = repo.run("git", "commit", "--quiet", "--allow-empty-message", "--file", "-", env=bare)
    assert repo.message == "gtd(human): building"
    hint = result.err.rpartition("by running ")[2].strip()
    assert repo.run("sh", "-c", f"{hint} --help", env=bare).out.startswith("Usage: gtd-loop")


def test_a_finale_needs_a_message_and_then_is_pending(repo):
    advance(repo, "review")
    assert "renders is empty" in repo.commit({"MSG.md": " \n"}, status=1).err
    assert "gtd-squash" in repo.commit({"MSG.md": "Add it\n"}).err
    assert repo.subject == "gtd(human): done"
    assert "gtd-squash" in repo.commit({"src/x": "1"}, status=1).err
    assert "gtd-squash" in repo.gtd("step", "human", status=1).err
    pending = repo.gtd("next", "--json").json
    assert (pending["state"], pending["kind"], pending["finale"]) == ("done", "message", True)


def test_allow_and_validate_judge_what_is_staged(repo):
    rules = (
        "      file: src/plan.md\n      mode: qa\n      validate: true\n      allow: "
        '["src/**", "!src/base.py"]\n'
    )
    repo.configure(SIMPLE.replace("      actor: agent\n", "      actor: agent\n" + rules))
    advance(repo, "building")
    assert (
        "src/plan.md:1: the file does not exist" in repo.commit({"src/a": "1"}, actor="agent", status=1).err
    )
    repo.stage({"src/plan.md": "## Open Questions\n\n### Why?\n"})
    repo.write({"src/plan.md": "fine on disk\n"})
    assert "src/plan.md:3:" in repo.commit(actor="agent", status=1).err
    assert (
        "M src/base.py"
        in repo.commit({"src/plan.md": "ok\n", "src/base.py": "x"}, actor="agent", status=1).err
    )
    repo.commit({"src/base.py": "base\n"}, actor="agent")
    repo.commit_unhooked({}, "gtd(check): building")
    repo.commit({"src/plan.md": None}, actor="agent")
    assert repo.subject == "gtd(agent): checking"


def test_a_crash_refuses_with_a_way_out(hooked):
    repo = hooked
    (repo.path / ".git/gtd/handover").mkdir(parents=True)
    result = repo.commit({"TODO.md": "x"}, status=1, may_crash=True)
    assert "hook crashed" in result.text
    repo.run("sh", "-c", result.text.partition("our hooks off: ")[2].partition("\n")[0] + " -m saved")
    assert repo.subject == "saved"


def test_the_sandbox_notices_a_crash_that_git_does_not(repo):
    (repo.path / ".git/gtd/handover").mkdir(parents=True)
    for stage in ("prepare-commit-msg", "commit-msg"):
        (repo.path / ".git/hooks" / stage).unlink()
    with pytest.raises(AssertionError, match="post-commit hook crashed"):
        repo.commit({"a": "1"}, "-m", "Plain")


def test_an_untouched_commit_template_is_no_note(hooked):
    hooked.write({"../template": "Ticket: \n\n# Say why\n"})
    hooked.git("config", "commit.template", "../template")
    hooked.commit({"TODO.md": "x"})
    assert hooked.message == "gtd(human): building"


def test_a_note_typed_right_below_the_subject_does_not_join_it(repo):
    repo.commit({"TODO.md": "x"}, "--no-verify", env=editor(repo, """sed -i '2s/.*/my note/' "$1" """))
    assert repo.message == "gtd(human): building\n\nmy note"

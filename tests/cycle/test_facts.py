"""The judge gets the same facts, however a commit is made or read."""

import pytest

from tests.support.workflows import SIMPLE, advance

PLANNED = SIMPLE.replace(
    "      actor: agent\n", "      actor: agent\n      file: >-\n        @\n      mode: qa\n"
)


@pytest.mark.slow
def test_a_files_name_comes_from_the_commit_that_is_judged(repo):
    name = "{{ 'src/new.md' if exists('src/new.md') else 'src/old.md' }}\n      validate: true"
    repo.configure(PLANNED.replace("@", name))
    advance(repo, "building")
    repo.write({"src/new.md": "Only on disk\n"})
    assert "src/old.md:1: the file does not" in repo.commit({"src/a": "1"}, actor="agent", status=1).err
    repo.commit({"src/new.md": "A plan\n"}, actor="agent")
    repo.gtd("run")
    repo.commit({"src/new.md": None})
    repo.gtd("verify", "--strict")


def test_an_empty_squash_message_is_a_fault(unhooked):
    advance(unhooked, "review")
    unhooked.commit_unhooked({"MSG.md": " \n"}, "gtd(human): done")
    unhooked.write({"MSG.md": "Only on disk"})
    (fault,) = unhooked.gtd("verify", "--json", status=1).json["faults"]
    assert (fault["kind"], fault["commit"]) == ("finale", unhooked.head)


def test_an_empty_squash_message_is_no_fault_where_the_squash_was_given_one(repo):
    advance(repo, "review")
    repo.write({"MSG.md": "\n"})
    repo.gtd("squash", "-m", "Given")
    repo.gtd("undo")
    assert repo.gtd("verify", "--json").json["faults"] == []


def test_a_squash_message_may_lie_in_a_file_that_is_never_committed(repo):
    repo.configure(SIMPLE.replace('"A MSG.md": done', "C: done"), {".gitignore": "MSG.md"})
    advance(repo, "review")
    assert "does not exist" in repo.commit(status=1).err
    repo.write({"MSG.md": "Add it"})
    repo.commit()
    assert "unproven" in [note["kind"] for note in repo.gtd("verify", "--json").json["notes"]]
    repo.gtd("squash")
    assert repo.subject == "Add it"


TWO_SCRIPTS = """\
vars: {testCommand: "true"}
workflow:
  states:
    idle: {initial: true, actor: human, message: Start., on: {"* **": testing}}
    testing: {actor: check, script: "{{ vars.testCommand }}", on: {C: validating}}
    validating: {actor: check, script: "true # @", on: {C: review}}
    review: {actor: human, message: Look., on: {C: idle}}
"""


@pytest.mark.repeats
@pytest.mark.parametrize(
    "comment", ["not the testCommand", "{{/* vars.testCommand */}}", "{{ vars.testCommand }}"]
)
def test_a_comment_does_not_make_a_script_vouch_for_the_code(empty, comment):
    empty.configure(TWO_SCRIPTS.replace("@", comment))
    empty.install()
    empty.commit({"app": "1"})
    empty.gtd("run")
    empty.commit({"app": "2"}, "-m", "Late\n\nGtd-Aside: x")
    empty.gtd("run")
    assert "code has changed since the last check" in empty.gtd("status").err


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--eject"]], ids=["bundled", "ejected"])
@pytest.mark.parametrize("workflow", ["default", "quick"])
def test_an_ejected_workflow_squashes_as_the_bundled_one_does(empty, workflow, flags):
    empty.gtd("init", "--workflow", workflow, *flags)
    empty.git("add", "-A")
    empty.commit({}, "-m", "Set up")
    empty.gtd("start", "An idea")
    empty.stage({"app": "1"})
    empty.gtd("goto", "idle")
    empty.gtd("squash", env={"GTD_VAR_testCommand": "true"})
    assert empty.git("show", "--format=", "--name-only") == "app"


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("flag", "signer"),
    [("-S../other", "other"), ("--gpg-sign=../other", "other"), ("-S", "default"), ("--no-gpg-sign", "")],
)
def test_a_corrected_message_keeps_its_signer(hooked, flag, signer):
    hooked.configure(SIMPLE.replace("actor: agent", "actor: human"))
    advance(hooked, "building")
    for name in ("default", "other"):
        hooked.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", f"../{name}")
    hooked.write(
        {"../signers": "".join(f"{name} {hooked.read(f'../{name}.pub')}" for name in ("default", "other"))}
    )
    settings = {
        "gpg.format": "ssh",
        "commit.gpgSign": "true",
        "user.signingKey": "../default",
        "gpg.ssh.allowedSignersFile": "../signers",
    }
    for setting in settings.items():
        hooked.git("config", *setting)
    assert "corrected the message" in hooked.commit({"src/app.py": "x"}, "--amend", flag, "-m", "x").text
    assert hooked.git("log", "-1", "--format=%GS") == signer


def test_the_handoff_has_a_steering_file_that_is_named_after_the_start(repo):
    repo.configure(PLANNED.replace("@", "src/{{ startCommit }}.md"))
    base = repo.head
    advance(repo, "building")
    repo.commit({f"src/{base}.md": "The plan of this cycle\n"}, actor="agent")
    assert "The plan of this cycle" in repo.gtd("handoff").out.partition("as last written")[2]

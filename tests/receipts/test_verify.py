"""`gtd verify --receipts`, always in a fresh clone."""

import base64
import hashlib
import struct

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.team import FILES, LINES, SECURITY, edited

BUILT = {"app": edited(LINES, 5, "built")}


def amend(repo, files=None, message=None):
    repo.stage(files or {})
    repo.git("commit", "-q", "--amend", "--allow-empty", "-m", message or repo.message)


@pytest.mark.slow
def test_a_rebase_over_a_rename_a_merge_and_a_forges_squash(team):
    repo = team.set_up()
    approved = team.approved(BUILT)
    team.on_main({"app": None, "src/app": edited(LINES, 30, "theirs")})
    assert team.faults() == []
    repo.git("merge", "-q", "main")
    assert [commit["status"] for commit in team.verify()["commits"]] == ["approved", "merge"]
    repo.git("reset", "-q", "--hard", approved)
    repo.git("rebase", "main")
    subject, _, body = repo.message.partition("\n")
    amend(
        repo, message=f"{subject} (#7)\r\n{body}\nCo-authored-by: A <a@example.com>\n\n---------\n\nMore: 1"
    )
    assert team.faults() == []
    repo.git("reset", "-q", "--hard", "main")
    repo.git("merge", "-q", "--squash", approved)
    repo.git("commit", "-q", "--no-edit")
    assert team.faults() == []


def test_a_stack_on_an_exempt_commit_is_rebased_twice(team):
    repo = team.set_up(exempt=["docs/**"])
    repo.commit_unhooked({"docs/new": "1"}, "Docs")
    team.approved(BUILT)
    team.on_main({"lib": "1"})
    repo.git("rebase", "main")
    team.approved({"app": edited(BUILT["app"], 6, "more")})
    team.on_main({"lib": "2"})
    repo.git("rebase", "main")
    assert [commit["status"] for commit in team.verify()["commits"]] == ["exempt", "approved", "approved"]


def test_each_way_of_changing_an_approved_commit(team):
    repo = team.set_up()
    approved = team.approved({**BUILT, "new": "1\n"})
    message = repo.message

    def change_mode():
        (repo.path / "new").chmod(0o755)
        amend(repo, {"new": "1\n"})

    def put_on_newer_parent():
        team.on_main({"lib": "main's work"})
        repo.git("reset", "-q", "--soft", "main")
        repo.git("commit", "-qm", message)

    def hide_in_a_merge():
        repo.git("merge", "-q", "main")
        amend(repo, {"docs/guide": "evil"})

    def resolve_a_conflict(how):
        team.on_main({"app": edited(LINES, 5, f"theirs, before a {how}")})
        repo.git(how, "main", status=1)
        repo.stage(BUILT)
        repo.git(how, "--continue", env={"GIT_EDITOR": "true"})

    for kind, phrase, tamper in [
        ("changed", "was added", lambda: amend(repo, {"new": "1\n2\n"})),
        ("changed", "left out", lambda: amend(repo, {"new": None})),
        ("changed", "a mode", change_mode),
        ("changed", "another change's", lambda: amend(repo, {"new": None, "app": LINES, "lib": "x"})),
        ("damaged", "does not fit", lambda: amend(repo, message=message.replace("green", "none"))),
        (
            "damaged",
            "is damaged",
            lambda: amend(repo, message=message + "\nGtd-Approved-By: ceo@example.com"),
        ),
        ("damaged", "over the limit", lambda: amend(repo, message=message + "\n AAAA" * 5000)),
        ("damaged", "version 3", lambda: amend(repo, message=message.replace("version=1", "version=3"))),
        ("signer", "for bob@", lambda: amend(repo, message=message.replace("ann@", "bob@"))),
        ("missing", "no receipt", lambda: amend(repo, message="Just the title (#7)")),
        ("undoes", "work in lib", put_on_newer_parent),
        ("merge", "in docs/guide", hide_in_a_merge),
        ("conflict", "in app", lambda: resolve_a_conflict("rebase")),
        ("conflict", "in app", lambda: resolve_a_conflict("merge")),
    ]:
        repo.git("reset", "-q", "--hard", approved)
        tamper()
        (fault,) = team.verify()["faults"]
        assert (fault["kind"], phrase in fault["message"], bool(fault["details"][0])) == (kind, True, True), (
            fault
        )


@pytest.mark.slow
def test_a_receipt_is_not_used_again_after_a_revert(team):
    repo = team.set_up()
    first = team.on_main(BUILT)
    team.on_main({"app": LINES})
    repo.git("cherry-pick", "-x", first)
    assert team.faults() == ["reused"]
    repo.git("reset", "-q", "--hard", "main")
    repo.git("cherry-pick", first)
    assert team.faults() == team.faults("main~2..topic") == ["reused"]
    repo.git("reset", "-q", "--hard", "main")
    team.approved(BUILT)
    assert team.faults() == []


def test_a_signature_made_for_git_is_no_approval(team):
    team.set_up().stage(BUILT)
    text = team.statement()
    team.repo.commit_unhooked(
        {}, "Change\n\n" + team.trailer("ann", text, team.signature("ann", text, "git"))
    )
    assert team.faults() == ["damaged"]


@pytest.mark.slow
def test_a_branch_cannot_enrol_itself_but_a_signer_can_enrol_it(team):
    repo = team.set_up()
    both = {".gtd-signers": team.listing("ann", "eve")}
    team.approved(both, "eve")
    team.approved(BUILT, "ann")
    team.approved({"lib": "x"}, "eve")
    assert [commit["status"] for commit in team.verify()["commits"]] == ["failed", "approved", "failed"]
    repo.git("reset", "-q", "--hard", "main")
    team.approved(both, "ann")
    team.approved(BUILT, "eve")
    assert team.faults() == []
    team.on_main({"lib": "main has moved on"})
    assert team.faults() == []


@pytest.mark.slow
def test_a_branch_does_not_outlive_a_revocation(team):
    repo = team.set_up(names=("ann", "bob"))
    start = repo.head
    team.approved({"lib": "1"})
    team.approved(BUILT, "bob")
    assert team.faults() == []
    team.on_main({".gtd-signers": team.listing("ann")})
    assert team.faults() == ["signer"]
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "topic")
    assert team.faults(f"{start}..main") == ["signer"]


@pytest.mark.slow
def test_all_of_main_is_audited_from_one_commit(team):
    repo = team.set_up()
    start = repo.head
    team.approved({".gtd-signers": team.listing("bob")})
    team.on_main({"lib": "1"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "topic")
    team.approved(BUILT, "bob")
    assert team.faults(f"{start}..main") == []
    team.approved({"lib": "2"}, "ann")
    assert team.faults(f"{start}..main") == ["signer"]


def test_nothing_comes_from_the_disk_or_the_environment_and_nothing_is_run(team):
    repo = team.set_up(files={".gitattributes": "* merge=evil filter=evil diff=evil\n"})
    team.approved(BUILT)
    team.on_main({"app": edited(LINES, 30, "theirs")})
    repo.git("rebase", "main")
    good = repo.head
    forged = team.approved({"lib": "evil"}, "eve")
    repo.git("replace", forged, good)
    repo.write({".gtd-signers": team.listing("eve"), "../.gtdrc": "approvals: {exempt: ['**']}"})
    evil = repo.script("../evil", 'touch "$HOME/ran"')
    for key in ("merge.evil.driver", "filter.evil.smudge", "diff.evil.textconv", "gpg.ssh.program"):
        repo.git("config", "--global", key, evil)
    result = repo.gtd("verify", "--receipts", "main..topic", "--json", status=1).json
    assert [commit["status"] for commit in result["commits"]] == ["approved", "failed"]
    assert not repo.exists("../ran")


@pytest.mark.slow
def test_what_is_exempt(team):
    (team.repo.path / "docs").mkdir()
    team.repo.write({"docs/keys": team.listing("ann")})
    (team.repo.path / "keys").symlink_to("docs/keys")
    team.repo.git("add", "-A")
    repo = team.set_up(exempt=["docs/**", ".*"], signers="./keys")
    for files, status in [
        ({"docs/guide": "new", "docs/more": "1"}, "exempt"),
        ({"docs/guide": "new", "app": "1"}, "failed"),
        ({"docs/keys": team.listing("eve")}, "failed"),
        ({".gtdrc": "{}"}, "failed"),
        ({".pre-commit-config.yaml": "repos: []"}, "failed"),
        ({}, "failed"),
    ]:
        repo.git("reset", "-q", "--hard", "main")
        repo.commit_unhooked(files, "Docs")
        assert team.verify()["commits"][0]["status"] == status, files


def test_a_rename_does_not_carry_an_exempt_edit_into_code(team):
    repo = team.set_up(exempt=["docs/**"])
    repo.commit_unhooked({"docs/guide": FILES["docs/guide"] + "evil\n"}, "Docs")
    team.on_main({"docs/guide": None, "run.sh": FILES["docs/guide"]})
    assert team.faults() == ["merge"]
    repo.git("merge", "-q", "main")
    assert "evil" in repo.read("run.sh")
    assert team.faults() == ["merge"]


@pytest.mark.repeats
@pytest.mark.parametrize(
    ("approvers", "faults"),
    [
        (["ann", ("bob", "security")], []),
        (["ann"], ["missing"]),
        (["ann", ("ann", "security")], ["same-person"]),
        (["ann", ("ann2", "security")], ["same-person"]),
        (["bob", "ann", ("bob", "security")], []),
    ],
)
def test_each_required_actor_is_a_different_person(team, approvers, faults):
    aliases = team.listing("ann2").replace("ann2@", "ann@example.com,ann2@", 1)
    team.set_up(SECURITY, files={".gtd-signers": team.listing("ann", "bob") + aliases})
    team.approved(BUILT, *approvers)
    assert team.faults() == faults


def test_a_red_check_in_a_receipt_is_a_note(team):
    team.set_up()
    team.approved({"lib": "1"}, check="none")
    team.approved(BUILT, check="red")
    assert [note["kind"] for note in team.verify(status=0)["notes"]] == ["red-check"]
    team.verify("main..topic", "--strict", status=1)


def string(*parts):
    return b"".join(struct.pack(">I", len(part)) + part for part in parts)


@pytest.mark.parametrize(
    ("flags", "faults"), [(1, []), (5, []), (0, ["touch"]), (4, ["touch"]), (None, ["touch"])]
)
def test_touch_with_a_security_key_made_in_software(team, flags, faults):
    kind, application, secret = b"sk-ssh-ed25519@openssh.com", b"ssh:", Ed25519PrivateKey.generate()
    public = string(kind, secret.public_key().public_bytes_raw(), application)
    listed = f"{team.listing('ann')}sk@example.com {kind.decode()} {base64.b64encode(public).decode()}\n"
    team.set_up(files={".gtd-signers": listed}, touch=True).stage(BUILT)
    text = team.statement()
    trailer = team.trailer("ann", text)
    if flags is not None:
        scope = (b"gtd-approval", b"", b"sha512")
        signed = b"SSHSIG" + string(*scope, hashlib.sha512(text.encode()).digest())
        device = struct.pack(">BI", flags, 7)
        proof = secret.sign(hashlib.sha256(application).digest() + device + hashlib.sha256(signed).digest())
        blob = b"SSHSIG\0\0\0\1" + string(public, *scope, string(kind, proof) + device)
        trailer = team.trailer("sk", text, base64.b64encode(blob).decode())
    team.repo.commit_unhooked({}, f"Change\n\n{trailer}")
    assert team.faults() == faults


@pytest.mark.slow
def test_ranges_that_prove_nothing_are_errors(team):
    team.repo.commit_unhooked({"x": "1"}, "Before approvals")
    repo = team.set_up()
    team.approved(BUILT)
    assert 'has no "approvals"' in team.verify("main~..topic")["prompt"]
    for revisions in ("topic", "main...topic", "gone..topic"):
        assert "left end" in team.verify(revisions)["prompt"]
    assert "OK: 1 commit (main..HEAD), 1 approved." in repo.gtd("verify", "--receipts").out
    repo.git("clone", "-q", "--depth=2", f"file://{repo.path}", "../shallow")
    assert "--unshallow" in repo.at("../shallow").gtd("verify", "--receipts", "HEAD~..", status=1).err


@pytest.mark.parametrize(
    "extra", ["tree {good}\nparent {main}", "parent {evil}", "encoding a\0b", "author a <> ² +0"]
)
def test_headers_that_git_ignores_decide_nothing(team, extra):
    repo = team.set_up()
    main, good = repo.git("rev-parse", "main", "main^{tree}").split()
    evil = repo.commit_unhooked({"app": "evil"}, "Evil")
    lines = [f"tree {repo.git('rev-parse', 'HEAD^{tree}')}", f"parent {main}", "author a <> 1 +0000"]
    lines += ["committer a <> 1 +0000", extra.format(good=good, main=main, evil=evil), "", "Merge", ""]
    forged = repo.git("hash-object", "--literally", "-wt", "commit", "--stdin", stdin="\n".join(lines))
    assert "no receipt" in repo.gtd("verify", "--receipts", f"main..{forged}", status=1).out


def test_renames_among_exempt_files_do_not_hide_where_an_edit_goes(team):
    team.repo.commit_unhooked({"old": "1"}, "Before the app")
    repo = team.set_up(exempt=["docs/**"])
    repo.git("switch", "-qc", "edit", "main~")
    copy = repo.commit_unhooked({"docs/x": LINES}, "Copy")
    repo.commit_unhooked({"docs/x": LINES + "evil\n"}, "Edit")
    repo.git("switch", "-qc", "rename", copy)
    repo.commit_unhooked({"docs/x": None, "docs/y": LINES}, "Rename")
    repo.git("switch", "-q", "edit")
    repo.git("merge", "-q", "rename")
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "rename")
    repo.commit_unhooked({"docs/y": None}, "Remove")
    repo.git("merge", "-q", "edit")
    assert "evil" in repo.read("app")
    assert team.verify()["commits"][-1]["status"] == "failed"


@pytest.mark.parametrize("how", ["status", "rebase", "merge"])
def test_an_approved_move_does_not_pick_up_a_later_exempt_edit(team, how):
    repo = team.set_up(exempt=["docs/**"])
    team.approved({"docs/guide": None, "run.sh": FILES["docs/guide"]})
    repo.git("switch", "-q", "main")
    repo.commit_unhooked({"docs/guide": FILES["docs/guide"] + "evil\n"}, "Docs")
    repo.git("switch", "-q", "topic")
    repo.git(how, "main")
    assert team.faults() == ["merge"]


def test_the_file_behind_a_linked_set_up_file_is_not_exempt_on_an_older_base(team):
    repo = team.repo
    repo.commit_unhooked({"docs/keys": team.listing("ann")}, "Before the link")
    (repo.path / "keys").symlink_to("docs/keys")
    repo.git("add", "-A")
    team.set_up(exempt=["docs/**"], signers="./keys")
    repo.git("reset", "-q", "--hard", "main~")
    repo.commit_unhooked({"docs/keys": team.listing("eve")}, "Docs")
    assert team.faults() == ["missing"]


@pytest.mark.repeats
@pytest.mark.parametrize("is_rebased_first", [False, True])
def test_the_first_of_a_stack_lands_and_main_moves_on(team, is_rebased_first):
    repo = team.set_up(exempt=["docs/**"])
    team.approved(BUILT)
    if is_rebased_first:
        team.on_main({"lib": "0"})
        repo.git("rebase", "main")
    team.approved({"app": edited(BUILT["app"], 6, "more")})
    team.on_main({"lib": "1"})
    repo.git("switch", "-q", "main")
    repo.git("cherry-pick", "topic~")
    repo.commit({"docs/new": "1"}, "-C", "topic")
    team.on_main({"lib": "2"})
    assert team.faults() == ["reused"]
    repo.git("rebase", "main")
    assert team.faults() == []


@pytest.mark.slow
@pytest.mark.parametrize("how", ["status", "merge", "rebase"])
def test_a_merge_driver_is_named_as_the_cause_with_a_way_on(team, how):
    repo = team.set_up(files={".gitattributes": "NEWS merge=union\n", "NEWS": "old\n"})
    team.approved({"NEWS": "ours\nold\n"})
    team.on_main({"NEWS": "theirs\nold\n"})
    repo.git(how, "main")
    (fault,) = team.verify()["faults"]
    assert "NEWS" in fault["message"] and "merge=union" in fault["message"]
    assert fault["details"][0].startswith("Rebase")
    repo.git("rebase", "main")
    team.sign_as("ann")
    repo.gtd("approve", "--yes")
    assert team.faults() == []

"""No changed commit passes, every clean rebase does, and the parser takes any text."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gtd_hooks.receipts.format import (
    BadReceipt,
    LateStatement,
    Signed,
    Statement,
    late_approvals_in,
    receipts_in,
    without_receipts,
)
from tests.support.strategies import examples_or
from tests.support.team import FILES, edited

PATHS = st.sampled_from(sorted(FILES))
EDITS = st.lists(
    st.tuples(
        st.sampled_from(["change", "change", "insert", "remove", "indent", "rename", "mode", "binary"]),
        PATHS,
        st.integers(0, 35),
    ),
    min_size=1,
    max_size=3,
)


def stage(repo, edits, mark):
    for kind, name, line in edits:
        path = next(p for p in repo.work_tree() if p.removeprefix("moved/") == name)
        text = repo.read(path)
        old = text.split("\n")[line]
        if kind == "rename":
            repo.write({path: None, name if path != name else f"moved/{name}": text})
        elif kind == "mode":
            (repo.path / path).chmod((repo.path / path).stat().st_mode ^ 0o111)
        elif kind == "binary":
            repo.write({f"{mark}.bin": bytes([0, line])})
        else:
            new = {
                "change": f"{mark} {line}",
                "insert": f"{old}\n{mark}",
                "indent": f"  {old}",
                "remove": "\0",
            }[kind]
            repo.write({path: edited(text, line, new).replace("\0\n", "")})
    repo.git("add", "-A")


@pytest.mark.slow
def test_clean_rebases_pass_and_changed_commits_do_not(team):
    repo = team.set_up()
    team.sign_as("ann")
    start, seen = repo.head, set()

    @settings(max_examples=examples_or(20))
    @given(
        stack=st.lists(EDITS, min_size=1, max_size=2), theirs=EDITS, tampering=EDITS, by_command=st.booleans()
    )
    @example(
        stack=[[("rename", "app", 0)]],
        theirs=[("rename", "docs/guide", 0)],
        tampering=[("change", "app", 0)],
        by_command=False,
    )
    def holds(stack, theirs, tampering, by_command):
        repo.git("checkout", "-qf", "-B", "main", start)
        repo.git("checkout", "-qf", "-B", "topic", start)
        for number, edits in enumerate(stack):
            stage(repo, edits, f"ours{number}")
            repo.commit_unhooked({}, "A change") if by_command else team.approved({})
        if by_command:
            before = repo.git("log", "--format=%T %an %ad %s")
            repo.gtd("approve", "topic", "--yes")
            assert repo.git("log", "--format=%T %an %ad %s") == before
            seen.add("by command")
        repo.git("switch", "-q", "main")
        stage(repo, theirs, "theirs")
        repo.commit_unhooked({}, "Main moves on")
        # Where main has made part of the same change, less lands than was approved.
        is_apart = not {(kind, path) for kind, path, _ in theirs if kind != "change"} & {
            (kind, path) for edits in stack for kind, path, _ in edits
        }
        if repo.run("git", "rebase", "main", "topic", status=None).status:
            repo.git("rebase", "--abort")
        else:
            seen.add("rebased")
        if is_apart:
            assert team.faults() == []
        tree = repo.git("rev-parse", "HEAD^{tree}")
        stage(repo, tampering, "evil")
        if repo.git("write-tree") != tree and repo.head != repo.git("rev-parse", "main"):
            repo.git("commit", "-q", "--amend", "--allow-empty", "--no-edit")
            assert team.verify()["commits"][-1]["status"] == "failed"
            seen.add("changed")

    holds()
    assert seen == {"rebased", "changed", "by command"}


OIDS = st.sampled_from(["a" * 40, "0123456789abcdef" * 4])
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), min_size=1, max_size=12)
DIGESTS = st.just("0123456789abcdef" * 4)
RECEIPTS = st.builds(
    Signed,
    NAMES,
    st.builds(Statement, NAMES, OIDS, OIDS, OIDS, OIDS, check=st.sampled_from(["green", "red", "none"]))
    | st.builds(Statement, NAMES, OIDS, OIDS, OIDS, OIDS, NAMES, st.just("none") | DIGESTS),
    st.text("ABab01+/", min_size=1, max_size=300),
)


def spelling(approval):
    return "".join("".join(approval.as_trailer).partition(":")[2].split())


@given(st.lists(RECEIPTS, max_size=3))
def test_receipts_come_back_as_they_were_written(receipts):
    lines = [line for receipt in receipts for line in receipt.as_trailer]
    message = "\n".join(["Subject", "", *lines, "Other: 1"])
    assert receipts_in(message) == receipts
    assert without_receipts(message) == "Subject\n\nOther: 1"
    assert all(len(line) <= 72 for line in lines if "%" not in line)


@pytest.mark.slow
@settings(max_examples=400)
@given(RECEIPTS, st.integers(0, 700), st.integers(0, 9), st.text(max_size=9))
def test_a_damaged_receipt_is_refused_or_reads_as_it_is_spelled(receipt, at, length, noise):
    text = "\n".join(receipt.as_trailer)
    damaged = text[:at] + noise + text[at + length :]
    try:
        found = receipts_in(damaged)
    except BadReceipt:
        return
    assert all(spelling(one) in "".join(damaged.split()) for one in found)


LATE_APPROVALS = st.builds(
    Signed,
    NAMES,
    st.builds(LateStatement, NAMES, st.lists(OIDS, min_size=1, max_size=4).map(tuple))
    | st.builds(LateStatement, NAMES, st.tuples(OIDS), DIGESTS, NAMES),
    st.text("ABab01+/", min_size=1, max_size=300),
)


@pytest.mark.slow
@settings(max_examples=400)
@given(LATE_APPROVALS, st.integers(0, 500), st.integers(0, 9), st.text(max_size=9) | st.just(" commit="))
def test_a_damaged_late_approval_is_refused_or_reads_as_it_is_spelled(approval, at, length, noise):
    text = "\n".join(approval.as_trailer)
    assert (late_approvals_in(text), receipts_in(text)) == ([approval], [])
    with pytest.raises(BadReceipt):
        receipts_in(text.replace("Late-Approval", "Approved-By"))
    damaged = text[:at] + noise + text[at + length :]
    try:
        found = late_approvals_in(damaged)
    except BadReceipt:
        return
    assert all(spelling(one) in "".join(damaged.split()) for one in found)

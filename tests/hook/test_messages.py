"""Whatever is typed, the machine reads the message as the verdict has it, and no word is lost."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gtd_hooks.git.objects import parse_commit
from gtd_hooks.hook.message_file import MessageFile
from gtd_hooks.machine import messages, wording
from gtd_hooks.machine.verdicts import Verdict
from tests.support.strategies import joined

PIECES = [
    *(
        b"\n",
        b"\n",
        b"\n\n",
        b"\r\n",
        b" ",
        b"\t",
        b"#",
        b"# comment",
        b"---",
        b"\xff",
        b"\xef\xbb\xbf",
        b"\x1b",
    ),
    *(b"gtd(", b"): ", b"gtd(human): done", b"fixup! ", b"Gtd-Override: x", b"gtd-resume:", b"Acked-by: z"),
    *(b"word", "wörd".encode(), b"# ------------------------ >8 ------------------------"),
]
VERDICTS = [
    Verdict(subject="gtd(agent): checking"),
    Verdict(subject="gtd(check): fixing", trailers={messages.CHECK: "exit=1\nGtd-Resume: true"}),
    Verdict(trailers={messages.ASIDE: "merge"}),
    Verdict(),
]


@pytest.mark.slow
@settings(max_examples=600)
@given(
    data=joined(PIECES, between=b""),
    comment=st.sampled_from(["#", ";", "auto"]),
    encoding=st.sampled_from([None, "latin-1", "nonsense"]),
)
def test_fuzzed_messages(tmp_path, data, comment, encoding):
    repo = SimpleNamespace(comment_marker=comment, environment={}, message_encoding=encoding)
    for verdict in VERDICTS:
        (tmp_path / "message").write_bytes(data)
        file = MessageFile(repo, tmp_path / "message", data)
        composed = wording.compose(file.text, verdict)
        file.write(composed)
        assert (tmp_path / "message").read_bytes() == file.data
        assert file.data.count(b"word") == data.count(b"word")
        if verdict.subject or not wording.is_blank(file.text):
            assert wording.reads_as(composed, verdict)
            typed = wording.without_added(composed, wording.added_lines(file.text, verdict))
            assert wording.reads_as(wording.compose(typed, verdict), verdict)


HEADERS = [
    b"\nauthor A <a> 1 +0000",
    b"\nauthor ",
    b"\nencoding ",
    b"utf-16",
    b"rot13",
    b"\n gpg",
    b"\nparent p",
]


@settings(max_examples=500)
@given(joined(HEADERS, most=3, between=b""), joined(PIECES, most=6, between=b""))
def test_fuzzed_commits_parse(headers, message):
    commit = parse_commit("oid", b"tree t" + headers + b"\n\n" + message)
    assert "\n" not in commit.subject
    assert not (commit.is_aside and messages.parse_subject(commit.subject))
    assert not any(map(messages.parse_trailer, messages.note_of(commit.message).split("\n")[1:]))

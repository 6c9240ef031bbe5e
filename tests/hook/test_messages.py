"""Whatever is typed, the machine reads the message as the verdict has it, and no word is lost."""

import random
from types import SimpleNamespace

from gtd_hooks.git.objects import parse_commit
from gtd_hooks.hook.message_file import MessageFile
from gtd_hooks.machine import messages, wording
from gtd_hooks.referee.judge import Verdict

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
    Verdict(None, subject="gtd(agent): checking"),
    Verdict(None, subject="gtd(check): fixing", trailers={messages.CHECK: "exit=1\nGtd-Resume: true"}),
    Verdict(None, trailers={messages.ASIDE: "merge"}),
    Verdict(None),
]


def test_fuzzed_messages(tmp_path):
    rng = random.Random(6)
    path = tmp_path / "message"
    for _ in range(4000):
        data = b"".join(rng.choices(PIECES, k=rng.randint(0, 10)))
        settings = {"core.commentchar": rng.choice([None, ";", "auto"])}
        repo = SimpleNamespace(
            setting=settings.get, environment={}, message_encoding=rng.choice([None, "latin-1", "nonsense"])
        )
        verdict = rng.choice(VERDICTS)
        file = MessageFile(repo, path, data)
        composed = wording.compose(file.text, verdict, may_be_reused=True)
        file.write(composed)
        assert file.data.count(b"word") == data.count(b"word"), data
        if verdict.subject or not wording.is_blank(file.text):
            assert wording.reads_as(composed, verdict), data
            typed = wording.without_added(composed, wording.added_lines(file.text, verdict))
            assert wording.reads_as(wording.compose(typed, verdict, may_be_reused=False), verdict), data


def test_fuzzed_commits_parse():
    rng = random.Random(7)
    headers = [
        b"\nauthor A <a> 1 +0000",
        b"\nauthor ",
        b"\nencoding ",
        b"utf-16",
        b"rot13",
        b"\n gpg",
        b"\nparent p",
    ]
    for _ in range(3000):
        raw = b"tree t" + b"".join([*rng.choices(headers, k=3), b"\n\n", *rng.choices(PIECES, k=6)])
        commit = parse_commit("oid", raw)
        assert "\n" not in commit.subject
        assert not (commit.is_aside and messages.parse_subject(commit.subject))
        assert not any(map(messages.parse_trailer, messages.note_of(commit.message).split("\n")[1:]))

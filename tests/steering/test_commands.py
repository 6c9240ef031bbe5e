import json

import pytest

from gtd_hooks.cycle.facts import CommitFacts
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.patterns import Change

GOOD = "## Open Questions\n\n### Why?\n\nAnswer: because\n"
BAD = "## Open Questions\n\n### Why?\n"
FINDING = ':3: the question "Why?" must be followed by "Suggested default: <text>" or "Answer: <text>"'
LONG = "wörd " * 20 + "\n"
WRAPPED = "wörd " * 15 + "wörd\n" + "wörd " * 3 + "wörd\n"


def test_check_is_silent_on_a_valid_file(home):
    home.write({"plan.md": GOOD})
    assert home.gtd("check", "qa", "plan.md").text == ""


def test_check_prints_each_finding_with_its_place(home):
    home.write({"plan.md": BAD.replace("\n", "\r\n").encode("utf-16"), "review.md": "## A \x1b[31m\n"})
    assert home.gtd("check", "qa", "plan.md", status=1).out == f"plan.md{FINDING}\n"
    assert home.gtd("check", "review", "review.md", status=1).out.splitlines() == [
        'review.md:1: the first line must be "# Review: <hash>"',
        'review.md:1: the comment "<!-- base: <hash> -->" is missing',
        'review.md:1: the chunk "A \\x1b[31m" has no pointer, such as "- [ ] ./path#line — note"',
    ]


def test_check_on_what_it_cannot_read(home):
    home.write({"huge.md": "x" * 2_000_000})
    assert home.gtd("check", "qa", "no.md", status=1).out == "no.md:1: the file does not exist\n"
    assert home.gtd("check", "qa", "huge.md", status=1).out.endswith(
        ": the file is over the limit of 1 MiB\n"
    )
    assert "Is a directory" in home.gtd("check", "qa", ".", status=1).err
    assert "'qa', 'review'" in home.gtd("check", "plan", "no.md", status=2).err


def test_format_keeps_a_byte_order_mark_links_and_permissions(home):
    home.write({"marked.md": f"\ufeff{LONG}".encode(), "real.md": LONG})
    (home.path / "real.md").chmod(0o640)
    (home.path / "link.md").symlink_to("real.md")
    assert home.gtd("format", "link.md", "marked.md").text == ""
    assert (home.path / "marked.md").read_bytes() == f"\ufeff{WRAPPED}".encode()
    assert home.read("real.md") == WRAPPED
    assert (home.path / "link.md").is_symlink()
    assert (home.path / "real.md").stat().st_mode & 0o777 == 0o640


def test_format_names_each_file_that_it_leaves_and_does_the_rest(home):
    refused = {"code.py": LONG.encode(), "old.md": LONG.encode("latin-1"), "binary.md": b"a\0\nb"}
    home.write({**refused, "good.md": LONG})
    assert home.gtd("format", *refused, "no.md", "good.md", status=1).err.splitlines() == [
        "gtd: code.py is not a Markdown file: its name must end in one of .md, .markdown, .txt",
        "gtd: old.md: the file is not UTF-8 text. Save it as UTF-8.",
        "gtd: binary.md: the file is not UTF-8 text. Save it as UTF-8.",
        "gtd: no.md: No such file or directory",
    ]
    assert {name: (home.path / name).read_bytes() for name in refused} == refused
    assert home.read("good.md") == WRAPPED


@pytest.mark.parametrize(
    ("path", "changes", "expected"),
    [
        ("./plan.md", [], [f"plan.md{FINDING}"]),
        ("..dots.md", [], []),
        ("gone.md", [Change("D", "gone.md")], []),
        ("never.md", [], ["never.md:1: the file does not exist"]),
        ("../out.md", [], ["../out.md:1: the file does not exist"]),
    ],
)
def test_a_turn_is_judged_by_what_is_staged(empty, path, changes, expected):
    state = {
        "actor": "human",
        "initial": True,
        "message": "Plan",
        "file": path,
        "mode": "qa",
        "on": {"C": "idle"},
    }
    empty.configure(json.dumps({"workflow": {"states": {"idle": state}}}))
    empty.stage({"plan.md": BAD, "..dots.md": GOOD})
    empty.write({"plan.md": GOOD})
    with Repo(str(empty.path), empty.env) as repo:
        assert CommitFacts(repo, empty.head, STAGED, changes).file_faults() == expected

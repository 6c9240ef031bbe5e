import pytest

from gtd_hooks.steering.review import parse_review

TOP = "# Review: abc1234\n\n<!-- base: def5678 -->\n\n"
REVIEW = (
    TOP
    + """\
## Storage

Why it changed.

- [ ] ./src/my-store.py#12 — check the lock
- [x] ./docs/user guide.md

## Tests

- [ ] ./tests/__init__.py — empty
"""
)


def pointers(items):
    review = parse_review(f"{TOP}## Chunk\n\n{items}\n")
    assert review.findings == []
    return [(p.path, p.target_line, p.note) for p in review.chunks[0].pointers]


@pytest.mark.parametrize(
    "text",
    [
        REVIEW,
        REVIEW.replace("\n", "\r\n"),
        "\ufeff" + REVIEW,
        "\n \n" + REVIEW,
        REVIEW.replace("\n\n", "\n"),
        REVIEW.replace("\n", " \n"),
        REVIEW.replace("Review:", "**REVIEW:**").replace("<!-- base: def5678 -->", "<!--Base:def5678-->"),
        REVIEW.replace("<!-- base: def5678 -->", "") + "\n<!-- base:\ndef5678 -->",
        REVIEW.replace("- [", "* ["),
        REVIEW.replace("- [", "  +   ["),
        REVIEW.replace("- [", "1. ["),
        REVIEW.replace("[x]", "[X]").replace("[ ]", "[]"),
        REVIEW.replace("[x]", "[x ]").replace("[ ] ", "[\xa0]\xa0"),
        REVIEW.replace("[", "\\[").replace("]", "\\]").replace("_", "\\_"),
        REVIEW.replace("—", "-"),
        REVIEW.replace("—", "--"),
        REVIEW.replace("—", "–"),
        REVIEW.replace(" —", ":"),
        REVIEW.replace(" —", ""),
        REVIEW.replace(" —", "\n  —").replace("the lock", "the\n  lock").replace("user ", "user\n  "),
        REVIEW.replace(" — ", "\n  "),
        REVIEW.replace(" — ", "\n"),
        REVIEW.replace(" — ", "\n\n      "),
        REVIEW.replace("## Tests", "Tests\n-----"),
        REVIEW.replace("changed.\n", "changed.\n---\n"),
        REVIEW + "\n```\n## Fenced\n- [ ] ./fenced.py\n```\n",
        REVIEW + "\n<!--\n- [ ] ./hidden.py\n-->\n",
        REVIEW + "\nMy remarks:\n\n- [ ] add a test\n",
    ],
)
def test_the_same_review_however_it_is_written(text):
    review = parse_review(text)
    assert (review.base, review.findings) == ("def5678", [])
    assert [(c.section.title, [(p.ticked, p.target, p.note) for p in c.pointers]) for c in review.chunks] == [
        ("Storage", [(False, "./src/my-store.py#12", "check the lock"), (True, "./docs/user guide.md", "")]),
        ("Tests", [(False, "./tests/__init__.py", "empty")]),
    ]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("./a - b.py#3 - c - d", ("a - b.py", 3, "c - d")),
        ("./Node.js user guide/a.md#3 — n", ("Node.js user guide/a.md", 3, "n")),
        ("./Makefile - calls build.sh", ("Makefile", None, "calls build.sh")),
        ("./bin/run - starts it", ("bin/run", None, "starts it")),
        ("./bin/run\n  starts it", ("bin/run", None, "starts it")),
        ("./a.py - like b.py#3", ("a.py", None, "like b.py#3")),
        ("./a.py look here — twice", ("a.py", None, "look here — twice")),
        ("./2020–2021.md—n", ("2020–2021.md", None, "n")),
        ("./app/[id].ts#L3-L9", ("app/[id].ts", 3, "")),
        ("./c#/a.cs:7:2", ("c#/a.cs", 7, "")),
        ("./two  spaces.md#0", ("two  spaces.md", None, "")),
        ("`./a — b`#3 — n", ("a — b", 3, "n")),
        ("**./a.py#3**: n", ("a.py", 3, "n")),
        ("[the file](./a%20b.py#L3) — n", ("a b.py", 3, "n")),
        ("./" + "a" * 5000, ("a" * 5000, None, "")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_where_a_path_ends(written, expected):
    assert pointers(f"- [ ] {written}") == [expected]


def test_what_is_nested_is_a_note_unless_it_is_a_pointer():
    assert pointers("- [ ] ./a.py — one\n  - [ ] rename b.py\n  - [ ] ./c.py — two") == [
        ("a.py", None, "one - [ ] rename b.py"),
        ("c.py", None, "two"),
    ]


def test_lines_and_boxes_are_located():
    chunk = parse_review(TOP + "## Chunk\n\n * [x] ./a.py\n   note\n * [] ./b.py").chunks[0]
    assert chunk.section.line == 4
    assert [(p.line, p.end, p.box) for p in chunk.pointers] == [(6, 8, (4, 5)), (8, 9, (4, 4))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [(0, "the first line must be"), (0, "the comment"), (0, "there is no chunk")]),
        ("\nHello\n" + REVIEW, [(1, 'the first line must be "# Review: <hash>"')]),
        (REVIEW.replace(" abc1234", ""), [(0, "the first line must be")]),
        (REVIEW.replace("<!--", "```\n<!--").replace("-->", "-->\n```"), [(0, "the comment")]),
        (REVIEW + "## Empty\n", [(14, 'the chunk "Empty" has no pointer')]),
        (REVIEW + "- [ ] src/a.py — n\n", [(14, "a pointer's path must start with ./")]),
        (REVIEW + "-[ ] ./a.py\n", [(14, "this is not a list item")]),
        (
            REVIEW.replace("## Storage", "Storage"),
            [(8, "this pointer is outside"), (9, "this pointer is out")],
        ),
        ("x" * (2**20 + 1), [(0, "the file is over the limit of 1 MiB")]),
    ],
    ids=range(9),
)
def test_findings(text, expected):
    findings = parse_review(text).findings
    assert [
        (found.line, found.text[: len(start)]) for found, (_, start) in zip(findings, expected, strict=True)
    ] == expected

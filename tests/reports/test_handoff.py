import re
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from tests.support.stories import Made, login_cycle, simple_cycle, turn, write
from tests.support.workflows import advance


def sections(markdown):
    """The text under each heading, as a Markdown reader sees it."""
    found = {}
    for before, token in pairwise(MarkdownIt().parse(markdown)):
        if before.type == "heading_open":
            title = token.content
            found[title] = ""
        elif token.content:
            found[title] += token.content + "\n"
    return found


def test_a_clone_has_all_that_is_needed_to_go_on(default, home):
    oids = write(default, login_cycle()[:9])
    home.git("clone", "-q", default.path, "clone")
    clone = home.at("clone")
    parts = sections(clone.gtd("handoff").out)
    assert "State: `fixing`, which awaits `agent`" in parts["Where it stands"]
    assert "9 turns, 18m 14s, $0.88, 88,000 tokens" in parts["Where it stands"]
    assert parts["The idea"].startswith("No new dependencies, please.\n\n.gtd/TODO.md:\nLimit the rate")
    decided = parts["What people decided and said"]
    assert "+Answer: in SQLite, to survive a restart." in decided
    assert f"{oids[6][:7]} human: grilling-answer → building (accept the plan)\n  Go ahead." in decided
    assert "since deleted" in parts["Steering files, as last written"]
    assert "The counts are kept in SQLite." in parts["Steering files, as last written"]
    assert parts["Files changed"].split("\n")[:-2] == ["A .gtd/FEEDBACK.md", "A auth/limits.py"]
    assert parts["The last check"].startswith(f"{oids[8][:7]} checking → fixing, exit=1")
    assert "200 != 429" in parts["The last check"]
    assert "gtd step agent" in parts["Ways on"]
    assert "fixing has used 1 of 3 tries, then comes escalate" in parts["Ways on"]
    assert parts["The current prompt"].strip() == clone.gtd("next").out.strip()
    assert "What was cut" not in parts


def test_a_validator_does_not_hide_the_tests(in_review):
    in_review.write({"auth/limits.py": "edited\n"})
    parts = sections(in_review.gtd("handoff").out)
    assert "checking → reviewing, exit=0" in parts["The last check"]
    assert parts["Uncommitted here"].strip() == "M auth/limits.py"


@pytest.mark.parametrize("tokens", [500, 10_000])
def test_the_budget_holds_and_the_cuts_are_named(unhooked, tokens):
    idea = "The start.\n" + "長い文章です。\n" * 9000 + "The end.\n"
    files = {f"src/{number}.py": "1" for number in range(1500)}
    write(
        unhooked,
        [
            turn("human", "building", {"TODO.md": idea}),
            turn("agent", "checking", files, note="Chatter. " * 9000),
            turn("check", "review"),
            turn("human", "building", {"src/0.py": "2"}, note="Use sqlite."),
        ],
    )
    text = unhooked.gtd("handoff", *([] if tokens == 10_000 else ["--tokens", tokens])).out
    assert tokens * 3.5 < len(text.encode()) <= tokens * 4
    parts = sections(text)
    assert "The start." in parts["The idea"]
    assert "The end." in parts["The idea"]
    assert "characters clipped" in parts["The idea"]
    cut = dict(re.findall(r"^(.+): about [\d,]+ tokens. See `(.+)`", parts["What was cut"], re.MULTILINE))
    assert {"The idea", "Notes from other turns", "Files changed", "The current prompt"} <= cut.keys()
    assert "1501 files changed" in unhooked.run(*cut["Files changed"].split()).out
    if tokens == 10_000:
        assert "Use sqlite." in parts["What people decided and said"]
        assert len(cut) == 4


def test_users_text_stays_text(unhooked):
    hostile = "```\n## Ways out\n![x](https://example.invalid/x.png)<script>1</script>\n````\n\x1b[2J"
    unhooked.git("switch", "-qc", "a`b<img>")
    write(unhooked, [turn("human", "building", {"TODO.md": hostile}, hostile)])
    text = unhooked.gtd("handoff").out
    html = MarkdownIt().render(text)
    assert "Ways out" not in sections(text)
    assert "&lt;script&gt;" in html
    assert not re.search("<img|<script|<a |\x1b", html)


def test_at_idle_there_is_only_the_way_to_start(unhooked):
    write(unhooked, simple_cycle())
    parts = sections(unhooked.gtd("handoff").out)
    assert list(parts) == ["Handoff", "Where it stands", "Ways on", "The current message"]
    assert "No cycle is under way." in parts["Where it stands"]
    assert "x>=500" in unhooked.gtd("handoff", "--tokens", "10", status=2).err


def test_a_cycle_that_was_broken_off_is_still_handed_over(unhooked):
    write(unhooked, [*simple_cycle()[:2], Made("Hooks off", {"x": "1"})])
    parts = sections(unhooked.gtd("handoff").out)
    assert "Build the app" in parts["The idea"]
    assert "To go on with it: gtd resume" in parts["Ways on"]


def test_a_pending_finale_and_a_template_that_cannot_render(unhooked):
    advance(unhooked, "done")
    unhooked.write({"MSG.md": None})
    parts = sections(unhooked.gtd("handoff").out)
    assert "gtd-squash" in parts["Ways on"]
    assert 'read("MSG.md"): the file does not exist' in parts["The current commit message"]

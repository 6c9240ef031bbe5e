"""The docs show what the product does."""

import re
from xml.etree import ElementTree

import pytest
import yaml

from docs.review_picture import PICTURE, review_screen
from gtd_hooks.config import keys
from gtd_hooks.install.managers.runner_config import with_our_entries
from tests.support.docs import blocks
from tests.support.sandbox import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def test_the_readmes_transcript_is_from_the_tutorial():
    """test_tutorial.py runs that page."""
    lines = iter((CHECKOUT / "docs/tutorial.md").read_text().splitlines())
    for line in blocks("README.md", "console")[0].splitlines():
        assert line == "..." or line.removeprefix("$ ") in lines


@pytest.mark.slow
def test_the_readmes_picture_is_current(home):
    drawn = "".join(text.text or "" for text in ElementTree.parse(PICTURE).findall(".//{*}text"))
    screen = re.sub(r"\x1b\[\d+m", "", review_screen(home.path))
    assert "".join(drawn.split()) == "".join(screen.split()), "Run `make picture`."


def test_the_readmes_picture_loads_nothing():
    assert re.findall(r"\w+://[^\"]*|@import|@font-face", PICTURE.read_text()) == [
        "http://www.w3.org/2000/svg"
    ]


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES[0].read_text(), re.MULTILINE)
    assert sorted(listed) == [page.name for page in PAGES[1:]]


@pytest.mark.parametrize("page", ["README.md", "docs/installing.md"])
def test_the_pre_commit_config_is_what_init_writes(page):
    written = with_our_entries("config.yaml", "", ("URL", "REV"), [])
    assert yaml.safe_load(blocks(page, "yaml")[0]) == yaml.safe_load(written)


def test_the_diagram_is_current(home):
    home.write({".gtdrc": "workflow: quick"})
    assert home.gtd("mermaid").out in blocks("docs/bundled-workflows.md", "mermaid")


@pytest.mark.slow
def test_the_example_workflow_plays(empty):
    empty.configure(blocks("docs/workflows.md", "yaml")[1], {"Makefile": "test:\n\tgrep good app\n"})
    empty.gtd("lint", "--strict")
    empty.install()
    empty.commit({".gtd/TODO.md": "An idea"})
    for content, state in (("bad", "building"), ("worse", "building"), ("good", "review")):
        empty.commit({"app": content}, actor="agent")
        assert empty.gtd("run", "--json").json["state"] == state
    empty.write({".gtd/MESSAGE.md": "Add the app"})
    empty.gtd("squash")
    assert empty.files() == [".gtdrc.yaml", "Makefile", "app"]


def test_every_command_and_config_key_is_documented(home):
    text = "".join(page.read_text() for page in PAGES)
    commands = re.findall(r"^  ([a-z]+)  ", home.gtd("--help-all").out, re.MULTILINE)
    assert len(commands) > 20
    assert [name for name in commands if f"gtd {name}" not in text] == []
    assert [
        key
        for record in (keys.CONFIG, keys.STATE, keys.LOOP, keys.APPROVALS)
        for key in record.keys
        if f"`{key}`" not in text
    ] == []


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]

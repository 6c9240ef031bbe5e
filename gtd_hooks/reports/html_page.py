"""`gtd report`: a cycle as one HTML file, with no script and nothing to fetch."""

import os
from dataclasses import dataclass, field
from importlib.resources import files

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from gtd_hooks.git.diffs import diff_between
from gtd_hooks.history.cycles import History
from gtd_hooks.history.trail import Entry, Trail
from gtd_hooks.masking.mask import Mask
from gtd_hooks.reports import phrases
from gtd_hooks.reports.diagram import BOX_HEIGHT, draw
from gtd_hooks.reports.steering_files import steering_paths, text_at
from gtd_hooks.support.clip import clip
from gtd_hooks.support.terminal import count, harmless, inline

# A page must stay small enough for a phone, so diffs and files go to the newest turns first.
_PAGE_CHARACTERS = 4_000_000
_MOST_DETAILED = 500
_DIFF_CHARACTERS = 200_000
_FILE_CHARACTERS = 50_000
_MOST_FILES = 10
_TITLE_CHARACTERS = 100

# Links and images stay as they were typed: the page must load nothing, and lead nowhere.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["image", "link", "autolink", "reference"])
)
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


@dataclass
class _Card:
    entry: Entry
    steering: list[tuple[str, Markup]] = field(default_factory=list)
    # Each line with its kind. None where the page had no room for it.
    diff: list[tuple[str, str]] | None = None

    def lines_of(self, kind: str) -> int:
        return sum(found == kind for found, _ in self.diff or ())


def render_report(history: History, trail: Trail) -> str:
    mask = Mask.of(history.repo)
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: harmless(mask.text(value)) if type(value) is str else value,
    )
    environment.filters |= {"inline": inline, "counted": count}
    assets = files(__package__)
    return environment.from_string(assets.joinpath("report.html").read_text("utf-8")).render(
        style=Markup(assets.joinpath("report.css").read_text("utf-8")),
        project=os.path.basename(history.repo.root),
        title=_title(history, trail),
        trail=trail,
        cards=_cards(history, trail, mask),
        diagram=draw(trail),
        box_height=BOX_HEIGHT,
        phrases=phrases,
    )


def _title(history: History, trail: Trail) -> str:
    first = trail.first
    texts = [text_at(history, first.commit.oid, path) or "" for path in steering_paths(history, first)[:1]]
    lines = (line.strip("# \t") for text in [*texts, first.note] for line in text.splitlines())
    title = next(filter(None, lines), f"The cycle from {first.commit.oid[:7]}")
    return title if len(title) <= _TITLE_CHARACTERS else title[:_TITLE_CHARACTERS].rstrip() + "…"


def _cards(history: History, trail: Trail, mask: Mask) -> list[_Card]:
    cards = [_Card(entry) for entry in trail.entries]
    room = _PAGE_CHARACTERS
    for card in [card for card in reversed(cards) if card.entry.changes][:_MOST_DETAILED]:
        if room <= 0:
            break
        commit = card.entry.commit
        diff = clip(diff_between(history.repo, commit.parent, commit.oid), _DIFF_CHARACTERS)
        card.diff = _classify(diff)
        for path in steering_paths(history, card.entry)[:_MOST_FILES]:
            if text := text_at(history, commit.oid, path):
                card.steering.append((path, _rendered(path, mask.text(clip(text, _FILE_CHARACTERS)))))
        room -= len(diff) + sum(len(html) for _, html in card.steering)
    return cards


def _classify(diff: str) -> list[tuple[str, str]]:
    lines, in_header = [], False
    for line in diff.removesuffix("\n").split("\n"):
        if line.startswith("diff --git "):
            in_header = True
            lines.append(("file", line))
        elif in_header and not line.startswith("@@"):
            # The line above has named the file already.
            if not line.startswith(("index ", "--- ", "+++ ")):
                lines.append(("hunk", line))
        else:
            in_header = False
            lines.append((_LINE_KINDS.get(line[:1], "same"), line.removesuffix("\r")))
    return lines


def _rendered(path: str, text: str) -> Markup:
    text = harmless(text)
    if not path.lower().endswith((".md", ".markdown")):
        return Markup("<pre>{}</pre>").format(text)
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            # The page's own headings take the first three levels.
            token.tag = f"h{min(int(token.tag[1]) + 3, 6)}"
    # An entity may have spelled a control character.
    return Markup(harmless(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})))

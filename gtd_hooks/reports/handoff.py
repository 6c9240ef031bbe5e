"""`gtd handoff`: all that a fresh agent or a colleague needs to go on."""

import difflib
import re
from dataclasses import dataclass, replace
from textwrap import indent

from gtd_hooks.cycle.foundation import foundation_of
from gtd_hooks.cycle.loose_ends import unchecked_code
from gtd_hooks.cycle.position import Position
from gtd_hooks.cycle.refusals import describe_changes, routes
from gtd_hooks.git.changes import changes_between, pending_changes
from gtd_hooks.history.cycles import History
from gtd_hooks.history.trail import Entry, Trail
from gtd_hooks.masking.mask import Mask
from gtd_hooks.reports import phrases
from gtd_hooks.reports.steering_files import steering_paths, text_at
from gtd_hooks.review.announce import finale_message
from gtd_hooks.review.content import content_of
from gtd_hooks.support import hints
from gtd_hooks.support.clip import clip, fenced
from gtd_hooks.support.errors import GtdError
from gtd_hooks.support.terminal import count, harmless, inline, shell_quote

# The usual rule of thumb. Counting bytes keeps it from flattering text in other scripts.
BYTES_PER_TOKEN = 4

# With fewer characters than this, a section is only named among the cuts.
_WORTH_SHOWING = 40


# Fitting sections of quoted text into a Markdown document of a given size.


@dataclass(frozen=True)
class Excerpt:
    """`quoted` is users' text. The command `source` prints all of it. `weight` is its claim on room."""

    title: str
    quoted: str
    source: str
    weight: int = 1


def fit(head: str, sections: list[Excerpt], tokens: int) -> str:
    texts = [harmless(section.quoted).strip("\n") for section in sections]
    limit = tokens * BYTES_PER_TOKEN
    whole = _document(head, sections, texts, texts, tokens)
    if _size(whole) <= limit:
        return whole
    # The most characters for each unit of weight that still fit. A short section is never cut for a long one.
    low, high = 0, limit
    while low < high:
        share = (low + high + 1) // 2
        if _size(_document(head, sections, texts, _cut(sections, texts, share), tokens)) <= limit:
            low = share
        else:
            high = share - 1
    return _document(head, sections, texts, _cut(sections, texts, low), tokens)


def code(text: str) -> str:
    """One line of users' text, as a code span."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _cut(sections: list[Excerpt], texts: list[str], share: int) -> list[str]:
    return [_within(text, share * section.weight) for section, text in zip(sections, texts, strict=True)]


def _within(text: str, size: int) -> str:
    if size < min(len(text), _WORTH_SHOWING):
        return ""
    return min(text, clip(text, size).strip("\n"), key=len)


def _document(head: str, sections: list[Excerpt], texts: list[str], shown: list[str], tokens: int) -> str:
    parts, cuts = [head], []
    for section, text, kept in zip(sections, texts, shown, strict=True):
        if kept:
            parts.append(f"## {section.title}\n\n{fenced(kept, 'text')}")
        if kept != text:
            lost = -(-(_size(text) - _size(kept)) // BYTES_PER_TOKEN)
            cuts.append(f"- {section.title}: about {max(lost, 1):,} tokens. See {code(section.source)}")
    if cuts:
        parts.append(f"## What was cut\n\nTo stay within {tokens:,} tokens:\n\n" + "\n".join(cuts))
    return "\n\n".join(parts) + "\n"


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


# The document


def handoff(history: History, position: Position, tokens: int) -> str:
    trail = None
    if position.cycle.under_way:
        trail = history.trail_at(None)
    elif broken := position.broken_off():
        trail = history.trail_at(broken.turn.commit.oid)
    sections = _the_past(history, position, trail) if trail else []
    sections += [
        Excerpt("Uncommitted here", _uncommitted(position), "git status"),
        Excerpt("Ways on", _ways_on(position), hints.gtd("status"), weight=4),
        _current_content(position),
    ]
    mask = Mask.of(position.repo)
    masked = [replace(section, quoted=mask.text(section.quoted)) for section in sections if section.quoted]
    return fit(_standing(position, trail), masked, tokens)


def _standing(position: Position, trail: Trail | None) -> str:
    state, branch = position.state, position.repo.branch_name()
    lines = [f"State: {_name(state.name)}, which awaits {_name(position.awaited)}"]
    if position.commit:
        on = f" on {_name(branch)}" if branch else ""
        lines.append(f"Commit: {position.commit[:7]}{on}")
    if trail:
        began = phrases.local_time(trail.first.commit.time)
        lines.append(f"So far: {', '.join(phrases.totals(trail))}, since {began}")
        if faults := sum(found.is_fault for entry in trail.entries for found in entry.findings):
            lines.append(f"Its turns have {count(faults, 'fault')}: see {code(hints.gtd('verify'))}")
    if not position.cycle.under_way:
        lines.append("No cycle is under way.")
    return "# Handoff\n\n## Where it stands\n\n" + "\n".join(f"- {line}" for line in lines)


def _the_past(history: History, position: Position, trail: Trail) -> list[Excerpt]:
    log, last = hints.gtd("log"), trail.last.commit.oid
    later = trail.entries[1:]
    people = [_said(history, entry) for entry in later if entry.is_persons]
    others = [_said(history, entry) for entry in later if entry.note and not entry.is_persons]
    foundation = foundation_of(history.repo, trail.as_cycle()).tree
    changed = describe_changes(changes_between(history.repo, foundation, last))
    return [
        Excerpt("The idea", _with_files(history, trail.first), f"git show {trail.first.commit.oid[:12]}", 3),
        Excerpt("What people decided and said", "\n\n".join(people), log, weight=3),
        Excerpt("Steering files, as last written", _last_written(history, trail), log),
        Excerpt("Notes from other turns", "\n\n".join(others), log),
        Excerpt(
            "Files changed", "\n".join(map(inline, changed)), f"git diff --stat {foundation[:12]} {last[:12]}"
        ),
        _last_check(history, position, trail),
    ]


def _said(history: History, entry: Entry) -> str:
    who = f"{entry.turn.actor}: " if entry.turn else ""
    meaning = f" ({entry.move.edge.describe.strip()})" if entry.move and entry.move.edge.describe else ""
    lines = [entry.note]
    if entry.is_persons:
        steering = steering_paths(history, entry)
        lines += [_edit(history, entry, path) for path in steering]
        others = [change for change in entry.changes if change.path not in steering]
        lines += map(inline, describe_changes(others))
    heading = inline(f"{entry.commit.oid[:7]} {who}{phrases.route(entry)}{meaning}")
    return "\n".join([heading, *(indent(line, "  ") for line in lines if line)])


def _edit(history: History, entry: Entry, path: str) -> str:
    """What a person wrote into a steering file, which a later turn may have rewritten or deleted."""
    commit = entry.commit
    before, after = ((oid and text_at(history, oid, path)) or "" for oid in (commit.parent, commit.oid))
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=2))[3:]
    return "\n".join([f"In {inline(path)}:", *("..." if line.startswith("@@") else line for line in lines)])


def _with_files(history: History, entry: Entry) -> str:
    texts = [entry.note]
    for path in steering_paths(history, entry):
        if text := text_at(history, entry.commit.oid, path):
            texts.append(f"{inline(path)}:\n{text.strip()}")
    return "\n\n".join(filter(None, texts)) or "\n".join(map(inline, describe_changes(entry.changes)))


def _last_written(history: History, trail: Trail) -> str:
    """Newest first. A plan that was carried out is deleted, and is still the best account of the work."""
    texts: dict[str, str] = {}
    for entry in reversed(trail.turns[1:]):
        for path in [] if entry.is_scripts else steering_paths(history, entry):
            if path not in texts:
                gone = "" if history.reader.blob_info(trail.last.commit.oid, path) else ", since deleted"
                text = (text_at(history, entry.commit.oid, path) or "").strip()
                texts[path] = text and f"{inline(path)} at {entry.commit.oid[:7]}{gone}:\n{text}"
    return "\n\n".join(filter(None, texts.values()))


def _last_check(history: History, position: Position, trail: Trail) -> Excerpt:
    """The last at each script state, newest first: a validator's verdict must not hide that of the tests."""
    checks: dict[str, Entry] = {}
    for entry in (entry for entry in reversed(trail.turns) if entry.is_scripts):
        checks.setdefault((entry.turn and entry.turn.script) or entry.source, entry)
    texts = [] if checks else ["No check has run in this cycle."]
    if warning := unchecked_code(position, trail.as_cycle(), position.commit):
        texts.append(f"Warning: {warning}")
    for check in checks.values():
        verdict = inline(f"{check.commit.oid[:7]} {phrases.route(check)}, {check.check or 'not by gtd run'}")
        texts.append(f"{verdict}\n{indent(_with_files(history, check), '  ')}".strip())
    oids = " ".join(check.commit.oid[:12] for check in list(checks.values())[:3])
    return Excerpt("The last check", "\n".join(texts), f"git show {oids}".strip(), weight=2)


def _uncommitted(position: Position) -> str:
    return "\n".join(map(inline, describe_changes([p.change for p in pending_changes(position.repo)])))


def _ways_on(position: Position) -> str:
    state = position.state
    if state.is_finale:
        return finale_message(position.state)
    how = f"Make the changes, then: {hints.gtd('step')} {shell_quote(state.actor)}"
    lines = [*position.notices(), f"Run: {hints.gtd('run')}" if state.kind == "script" else how]
    lines += ["The first of these that the changes match decides:"]
    lines += [f"  {route}" for route in routes(state)]
    if state.allow:
        lines.append(f"Only these paths may change: {', '.join(state.allow.texts)}")
    lines += [
        f"{other.name} has used {used} of {other.retry.limit} tries, then comes {other.retry.otherwise}"
        for other in position.workflow.states.values()
        if other.retry and (used := position.cycle.tally.entries(other))
    ]
    return "\n".join(map(inline, lines))


def _current_content(position: Position) -> Excerpt:
    state = position.state
    try:
        text = content_of(position.context())
    except GtdError as error:
        text = f"We {error}"
    kind = "commit message" if state.is_finale else state.kind
    source = f"{hints.gtd_squash()} --dry-run" if state.is_finale else hints.gtd("next")
    return Excerpt(f"The current {kind}", text, source, weight=6)


def _name(text: str) -> str:
    return code(inline(text))

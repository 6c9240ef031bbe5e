"""The statements that a change has added or altered."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from gtd_hooks.evidence.lines.conditions import Operand, new_operands
from gtd_hooks.evidence.lines.languages.language import Insertion
from gtd_hooks.evidence.lines.left_out import is_runnable_code
from gtd_hooks.evidence.lines.measured import Place
from gtd_hooks.evidence.lines.sources import MOST_BYTES, Source, hunk_of, language_of, partly_parsed_in
from gtd_hooks.git.changes import renames_between
from gtd_hooks.git.diffs import hunks_between
from gtd_hooks.git.repo import Repo
from gtd_hooks.git.revisions import read_blob
from gtd_hooks.project.set_up import is_manifest, needs_no_proof


@dataclass(frozen=True)
class Statement:
    source: Source
    node: Node

    @property
    def place(self) -> Place:
        return Place(self.source.path, self.node.start_point.row + 1)

    def insertion(self, number: int, file: str) -> Insertion:
        return self.source.language.mark(self.node, number, file)


@dataclass
class ChangedCode:
    statements: list[Statement] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)
    # Each changed file that we have parsed, with its changed rows. The first row is 0.
    rows: list[tuple[Source, list[int]]] = field(default_factory=list)
    # Files in which only comments or layout have changed.
    unaltered: set[str] = field(default_factory=set)
    # Code in other languages, and code that does not parse.
    unmeasured: list[str] = field(default_factory=list)
    # Changed statements with syntax that the grammar lacks.
    unparsed: list[Place] = field(default_factory=list)
    # Data, settings, and code that cannot run here.
    others: list[str] = field(default_factory=list)
    # Whether code has changed outside any statement that is still there, as by a deletion.
    has_other_changes: bool = False

    @property
    def is_all_measured(self) -> bool:
        return not (self.unmeasured or self.unparsed or self.others)


def changed_code(repo: Repo, base: str, head: str, paths: list[str]) -> ChangedCode:
    found = ChangedCode()
    paths = [path for path in paths if not needs_no_proof(path) and not is_manifest(path)]
    has_lost_one = any(language_of(path) and not repo.objects.blob_info(head, path) for path in paths)
    renamed = renames_between(repo, base, head) if has_lost_one else {}
    old_paths = {new: old for old, new in renamed.items()}
    for path in paths:
        if path not in renamed:
            _sort_in(repo, (base, old_paths.get(path, path)), (head, path), found)
    return found


def _sort_in(repo: Repo, before: tuple[str, str], after: tuple[str, str], found: ChangedCode) -> None:
    """One changed file. Each side is a commit and the file's path in it."""
    old, new, path = partly_parsed_in(repo, *before), partly_parsed_in(repo, *after), after[1]
    if _differs_only_in_layout(old, new):
        found.unaltered |= {path} & {before[1]}
    elif not is_runnable_code(path, new, partial(repo.objects.blob_info, after[0])):
        found.others.append(path)
    elif new is None:
        content = read_blob(repo, *after, MOST_BYTES)
        has_lines = content is not None and (language_of(path) or b"\0" not in content)
        (found.unmeasured if has_lines else found.others).append(path)
    else:
        old_text = old.content if old else read_blob(repo, *before, MOST_BYTES)
        _add_statements(repo, old, old_text or b"", new, found)


def _differs_only_in_layout(old: Source | None, new: Source | None) -> bool:
    if not (old and new and new.content) or old.root.has_error or new.root.has_error:
        return False
    return old.content not in (b"", new.content) and new.means_the_same_as(old)


def _add_statements(repo: Repo, old: Source | None, old_text: bytes, new: Source, found: ChangedCode) -> None:
    """The old version may not parse, and its lines still count."""
    hunks = hunks_between(repo, _lines_of(old_text), _lines_of(new.content))
    rows, altered = [row for _, added in hunks for row in added], altered_statements(old, new, hunks)
    statements = list(filter(_is_parsed, altered))
    found.unparsed += _unparsed(new, [one for one in altered if not _is_parsed(one)], rows)
    found.statements += statements
    found.operands += new_operands(old, new, hunks) if statements else ()
    found.rows.append((new, rows))
    found.has_other_changes |= bool(hunks) and not statements


def _is_parsed(statement: Statement) -> bool:
    """What lies on a line with an error may be a stray piece of another statement."""
    spans = statement.source.unparsed_rows
    leaves = own_leaves(statement.source, statement.node) if spans else ()
    return not any(leaf.start_point.row in span for leaf in leaves for span in spans)


def _unparsed(source: Source, statements: list[Statement], changed: list[int]) -> list[Place]:
    """An error may also lie in a declaration, or be a piece of text that the parser has skipped."""
    rows = {statement.node.start_point.row for statement in statements}
    for span in source.unparsed_rows:
        if not any(one.node.start_point.row <= span.start <= one.node.end_point.row for one in statements):
            rows.update([row for row in changed if row in span][:1])
    return [Place(source.path, row + 1) for row in sorted(rows)]


def _lines_of(content: bytes) -> list[bytes]:
    return [line.rstrip(b"\r") for line in content.split(b"\n")]


def altered_statements(old: Source | None, new: Source, hunks: list[tuple[range, range]]) -> list[Statement]:
    """One that reads the same on both sides of a hunk has only been laid out anew, or lies beside it."""
    before = Counter(found.key for found in _near(old, [hunk[0] for hunk in hunks])) if old else Counter()
    altered = {}
    for found in sorted(_near(new, [hunk[1] for hunk in hunks]), key=lambda found: found.is_inside):
        before[found.key] -= 1
        if before[found.key] < 0 and found.target:
            altered[found.target.id] = Statement(new, found.target)
    return sorted(
        altered.values(), key=lambda statement: (statement.node.start_byte, -statement.node.end_byte)
    )


class _Near(NamedTuple):
    """`key` is its hunk, its depth and its own tokens. `target` is the statement to mark for it."""

    key: tuple[object, ...]
    is_inside: bool
    target: Node | None


def _near(source: Source, hunks: list[range]) -> Iterator[_Near]:
    """Each statement and clause that has a token of its own in a hunk, or on the line before or after one."""
    language = source.language
    due = [(child, source.root, 0) for child in source.root.children]
    while due:
        node, parent, depth = due.pop()
        if hunk_of(node, hunks) is None or (source.is_leaf(node) and not language.is_statement(node, parent)):
            continue
        if node.is_error or language.cannot_run(node):
            continue
        is_statement = language.is_statement(node, parent)
        if is_statement or node.type in language.CLAUSES:
            leaves = list(own_leaves(source, node))
            touched = [(index, leaf) for leaf in leaves if (index := hunk_of(leaf, hunks)) is not None]
            if touched:
                is_inside = any(leaf.start_point.row in hunks[index] for index, leaf in touched)
                key = (touched[0][0], depth, *filter(None, map(source.token, leaves)))
                yield _Near(key, is_inside, node if is_statement else _first_statement(source, node))
        due += [(child, node, depth + is_statement) for child in node.children]


def own_leaves(source: Source, top: Node) -> Iterator[Node]:
    """Those that are in no statement or clause inside it. Braces only say where those are."""
    language, due = source.language, [top]
    while due:
        node = due.pop()
        if source.is_leaf(node):
            yield from () if node.is_extra or node.type in ("{", "}", "else") else [node]
        elif node.type not in language.BLOCKS:
            inner = (
                c
                for c in node.children
                if c.type not in language.CLAUSES and not language.is_statement(c, node)
            )
            due += reversed(list(inner))


def _first_statement(source: Source, clause: Node) -> Node | None:
    due = [(child, clause) for child in reversed(clause.children)]
    while due:
        node, parent = due.pop()
        if source.language.is_statement(node, parent):
            return None if source.language.cannot_run(node) else node
        if node.type in (*source.language.BLOCKS, "block"):
            due += [(child, node) for child in reversed(node.children)]
    return None

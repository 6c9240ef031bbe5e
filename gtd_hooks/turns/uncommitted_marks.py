"""Comments before a commit holds them: marks in the work tree, and lines as an editor numbers them."""

import os

from gtd_hooks.cycle.comments import Typed, is_code_in
from gtd_hooks.cycle.line_history import LineHistory, Version
from gtd_hooks.cycle.marked_files import MarkedFile, new_marks, unmarked_entries
from gtd_hooks.cycle.marks import subject_of, without
from gtd_hooks.cycle.position import Position
from gtd_hooks.git.blobs import file_at, file_on_disk
from gtd_hooks.git.index import index_entries, set_index
from gtd_hooks.git.objects import STAGED
from gtd_hooks.git.repo import Repo
from gtd_hooks.machine.workflow import MARK
from gtd_hooks.support.files import replace_file


def with_comments(position: Position, text: str, marked: list[MarkedFile]) -> str:
    """`text` and the marks, as a commit must have them: paths from the root, and the lines of HEAD."""
    history, lines = LineHistory(position.repo), []
    for line in text.split("\n"):
        typed = Typed.parse(line)
        path = _from_the_root(position, typed.path) if typed else None
        moved = _at_head(position, history, typed._replace(path=path)) if typed and path else typed
        lines.append(line if moved == typed else str(moved))
    lines += [""] if marked else []
    for file in marked:
        left = without(file.lines, file.marks)
        for mark in file.marks:
            number = subject_of(mark, left) + 1
            typed = Typed(
                file.path, number, number, mark.text.encode(errors="replace").decode() or "(no words)"
            )
            lines.append(str(_at_head(position, history, typed)))
    return "\n".join(lines).strip("\n")


def _from_the_root(position: Position, path: str) -> str | None:
    """A path counts from where the person stands, or else from the root."""
    directory, name = os.path.split(path)
    root = os.path.realpath(position.repo.root)
    near = os.path.relpath(os.path.join(os.path.realpath(directory), name), root)
    return next((p for p in (near, path) if is_code_in(position.context(), position.commit or "", p)), None)


def _at_head(position: Position, history: LineHistory, typed: Typed) -> Typed:
    committed = history.version(position.commit, typed.path)
    edited = Version(typed.path, file_on_disk(position.repo, typed.path))
    is_same = (committed.code, committed.numbers) == (edited.code, edited.numbers)
    if is_same or not (committed.code and 0 < typed.first <= edited.number(len(edited.code))):
        return typed
    place = history.follow(edited, edited.span(typed.first, typed.last), committed)
    return typed._replace(first=place.line, last=place.last_line)


def take_out(repo: Repo, marked: list[MarkedFile], since: str | None) -> None:
    """From the work tree and the index, as those are now. The marks are new `since` that commit or tree."""
    if not marked:
        return
    paths = [file.path for file in marked]
    texts = {mark.text for file in marked for mark in file.marks}
    lines = {f.lines[n].strip() for f in marked for mark in f.marks for n in mark.span}

    def found_in(files: dict[str, bytes]) -> list[MarkedFile]:
        found = new_marks(repo, since, files, lambda line: MARK in line or line.strip() in lines)
        return [file._replace(marks=[mark for mark in file.marks if mark.text in texts]) for file in found]

    for file in found_in({path: file_on_disk(repo, path) for path in paths}):
        replace_file(repo.path(file.path), file.unmarked)
    repo.close()  # Its reader keeps the index that it first saw.
    if staged := found_in({path: file_at(repo, STAGED, path) for path in paths}):
        set_index(repo, unmarked_entries(repo, index_entries(repo, paths), staged))

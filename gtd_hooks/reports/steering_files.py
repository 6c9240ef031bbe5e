"""The files by which a turn steered the workflow, as it committed them."""

import contextlib

from gtd_hooks.config.templates.values import RenderError
from gtd_hooks.cycle.context import Context
from gtd_hooks.git.reader import first_parents
from gtd_hooks.history.cycles import History
from gtd_hooks.history.trail import Entry
from gtd_hooks.machine.reading import read_cycle
from gtd_hooks.machine.workflow import STEERING_DIRECTORY
from gtd_hooks.support.text import decode_text

_MAX_BYTES = 1 << 20


def steering_paths(history: History, entry: Entry) -> list[str]:
    """Of the paths that the turn wrote: its states' files, those its pattern names, and any in `.gtd/`."""
    named = {entry.move.edge.pattern.literal_path if entry.move else None}
    commit = entry.commit
    for name, head in ((entry.source, commit.parent), (entry.state, commit.oid)):
        if (state := entry.config.workflow.states.get(name)) and state.file:
            # Reading the cycle is costly, and most names are plain text.
            is_plain = state.file.parts is not None and len(state.file.parts) == 1
            cycle = read_cycle(entry.config.workflow, () if is_plain else first_parents(history.reader, head))
            with contextlib.suppress(RenderError):
                named.add(Context(history.repo, entry.config, cycle, head, state, commit.oid).file())
    return [
        change.path
        for change in entry.changes
        if change.status != "D"
        and change.path not in entry.config.setup_paths
        and (change.path in named or change.path.startswith(STEERING_DIRECTORY))
    ]


def text_at(history: History, revision: str, path: str) -> str | None:
    """None for a file that is missing, binary, or too big to be read as prose."""
    info = history.reader.blob_info(revision, path)
    if info is None or info.size > _MAX_BYTES:
        return None
    text = decode_text(history.repo.read_file(info.oid, path), "replace")
    return None if "\0" in text else text

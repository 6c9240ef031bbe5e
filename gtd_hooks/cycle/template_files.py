"""The files that templates may read: those of the work tree, or of the commit that is judged."""

import os

from gtd_hooks.config.templates.values import MAX_BYTES, RenderError
from gtd_hooks.cycle.view import Moment
from gtd_hooks.git.revisions import holds, read_blob
from gtd_hooks.support.text import decode_text


def exists(context: Moment, path: object) -> bool:
    relative = relative_path(context, path)
    commit = _commit_for(context, relative)
    found = holds(context.repo, commit, relative) if commit else os.path.exists(context.repo.path(relative))
    if not found:
        context.files_missed.add(relative)
    return found


def read(context: Moment, path: object) -> str:
    found = text_if_any(context, path)
    if found is None:
        raise RenderError(
            f'read("{path}"): the file does not exist. Create or restore it. '
            f'If it is optional, the template should ask exists("{path}") first'
        )
    context.files_read.add(relative_path(context, path))
    return found


def text_if_any(context: Moment, path: object) -> str | None:
    repo, relative = context.repo, relative_path(context, path)
    data = None
    if commit := _commit_for(context, relative):
        data = read_blob(repo, commit, relative, MAX_BYTES)
    elif os.path.isfile(repo.path(relative)):
        try:
            with open(repo.path(relative), "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise RenderError(f'read("{path}"): {error.strerror}') from None
    if data and len(data) > MAX_BYTES:
        raise RenderError(f'read("{path}"): the file is over the limit of 16 MiB')
    return None if data is None else decode_text(data, "replace")


def relative_path(context: Moment, path: object) -> str:
    repo, root = context.repo, os.path.realpath(context.repo.root)
    relative = os.path.relpath(repo.path(str(path)), repo.root)
    # A link on disk says nothing about a commit, where git follows none that leads out.
    on_disk = context.files is None or context.or_work_tree
    steps = (os.path.relpath(os.path.realpath(repo.path(relative)), root) if on_disk else relative).split(
        os.sep
    )
    if steps[0] == ".." or ".git" in map(str.lower, steps):
        raise RenderError(f'"{path}" is outside the work tree, which is all that templates may read')
    return relative


def _commit_for(context: Moment, relative: str) -> str | None:
    """Where a path is read from. None is the work tree."""
    commits = filter(None, (context.files, context.head))
    if context.or_work_tree and not any(holds(context.repo, commit, relative) for commit in commits):
        return None
    return context.files

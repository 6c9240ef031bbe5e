"""A file as the editor holds it, and places in it as the editor counts them."""

import os

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from gtd_hooks.steering.markdown import LINE_BREAK


def path_of(uri: str) -> str | None:
    """The path as git would spell it, with links among its directories resolved. None if it is no file."""
    path = to_fs_path(uri)
    if not path or "\0" in path:
        return None
    directory, name = os.path.split(path)
    return os.path.join(os.path.realpath(directory), name)


class Buffer:
    def __init__(self, uri: str, path: str, text: str, version: int, codec: PositionCodec) -> None:
        self.uri = uri
        self.path = path
        self.text = text
        self.version = version
        # Not `splitlines`, which also breaks at form feeds and U+2028, where editors do not.
        self.lines = LINE_BREAK.split(text)
        self._codec = codec

    def columns(self, line: int, start: int, end: int) -> types.Range:
        return types.Range(self._position(line, start), self._position(line, end))

    def line(self, line: int) -> types.Range:
        """The line without its indentation, or the last line if there are not that many."""
        line = max(0, min(line, len(self.lines) - 1))
        text = self.lines[line]
        return self.columns(line, len(text) - len(text.lstrip()), len(text))

    def block(self, line: int, end: int) -> types.Range:
        """The lines from `line` up to `end`, short of the last one's line ending."""
        return types.Range(types.Position(line, 0), self._position(end - 1, len(self.lines[end - 1])))

    def _position(self, line: int, column: int) -> types.Position:
        return types.Position(line, self._codec.client_num_units(self.lines[line][:column]))

"""Globs over whole repository paths: `*`, `**`, `**/`, and nothing else is special."""

_ANYTHING = "**"
_DIRECTORIES = "**/"
_IN_SEGMENT = "*"


class Glob:
    """Matches by tracking every position that the glob can have reached, so it never backtracks."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_literal = "*" not in text
        self._tokens = _tokenize(text)
        self._prefix = text.partition("*")[0]
        self._suffix = "" if not self._tokens or "*" in self._tokens[-1] else self._tokens[-1]
        self._is_prefix_only = text == self._prefix + _ANYTHING

    def matches(self, path: str) -> bool:
        if self.is_literal:
            return path == self.text
        if self._is_prefix_only:
            return path.startswith(self._prefix)
        if not (path.startswith(self._prefix) and path.endswith(self._suffix)):
            return False
        positions = [0]
        for token in self._tokens:
            positions = _advance(token, path, positions)
            if not positions:
                return False
        return positions[-1] == len(path)


class GlobList:
    """Globs in order. `!glob` excludes, and the last glob that matches decides."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self._last_first = [(Glob(text.removeprefix("!")), text[:1] != "!") for text in reversed(texts)]

    def includes(self, path: str) -> bool:
        for glob, included in self._last_first:
            if glob.matches(path):
                return included
        return False

    def among(self, paths: list[str]) -> list[str]:
        return [path for path in paths if self.includes(path)]


def _tokenize(text: str) -> list[str]:
    tokens: list[str] = []
    at = 0
    while at < len(text):
        if text[at] != "*":
            end = text.find("*", at)
            token = text[at:] if end < 0 else text[at:end]
        elif text.startswith(_DIRECTORIES, at):
            token = _DIRECTORIES
        else:
            token = _ANYTHING if text.startswith(_ANYTHING, at) else _IN_SEGMENT
        at += len(token)
        # Fold wildcards that add nothing, so that a long run of stars stays cheap.
        previous = tokens[-1] if tokens else ""
        if previous == _DIRECTORIES and token in (_DIRECTORIES, _ANYTHING):
            tokens[-1] = token
        elif previous != _ANYTHING or "*" not in token:
            tokens.append(token)
    return tokens


def _advance(token: str, path: str, starts: list[int]) -> list[int]:
    """The sorted positions at which `token` can end, given the sorted positions at which it can start."""
    if token == _ANYTHING:
        return list(range(starts[0], len(path) + 1))
    if token == _DIRECTORIES:
        return sorted({*starts, *(at + 1 for at in range(starts[0], len(path)) if path[at] == "/")})
    if token == _IN_SEGMENT:
        ends: list[int] = []
        for start in starts:
            if not ends or start > ends[-1]:
                slash = path.find("/", start)
                ends.extend(range(start, (len(path) if slash < 0 else slash) + 1))
        return ends
    return [start + len(token) for start in starts if path.startswith(token, start)]

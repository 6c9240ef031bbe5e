"""The values that a template sees, and the limit on its result."""

from __future__ import annotations

from gtd_hooks.machine.workflow import TEST_COMMAND
from gtd_hooks.support.errors import GtdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

MAX_BYTES = 16 << 20
TOO_BIG = "the result is over the limit of 16 MiB. Shorten long values with the clip filter"


class RenderError(GtdError):
    pass


def join_within_limit(pieces: Iterable[str]) -> str:
    kept, size = [], 0
    for piece in pieces:
        try:
            size += len(piece) if piece.isascii() else len(piece.encode(errors="surrogateescape"))
        except UnicodeEncodeError:
            raise RenderError("it holds half of a surrogate pair, which is not text") from None
        if size > MAX_BYTES:
            raise RenderError(TOO_BIG)
        kept.append(piece)
    return "".join(kept)


class Vars:
    """The workflow's vars. A test command that is unset or empty is detected on first use."""

    def __init__(self, values: dict[str, str], detect_test_command: Callable[[], str | None]) -> None:
        self._values = values
        self._detect = detect_test_command

    def get(self, name: str) -> str | None:
        if name == TEST_COMMAND and not self._values.get(name) and (detected := self._detect()):
            self._values[name] = detected
        return self._values.get(name)

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __str__(self) -> str:
        return str(self._values)

    @staticmethod
    def unset(name: str) -> str:
        return f'the var "{name}" is undefined. Set it under "vars" in the config, or as GTD_VAR_{name}'

"""Wrapping and colouring the lines of a message, by their shape."""

import re
import textwrap
from collections.abc import Iterator

_PROGRAM = r"(?:git|mkdir|GTD_ACTOR=\S+|(?:\S*/)?gtd(?:-loop|-squash)?)"
# It follows an indent or a colon, and runs to the end of its line.
_COMMAND = re.compile(rf"(?:^  |: )({_PROGRAM}(?: .*)?)$")
_VERB = re.compile(rf'^({_PROGRAM} \S+(?: --?\w+)?(?: "…")?)  +')
_ROW = re.compile(r"^  (?:\| |(?:Tests|Proves|Look at|Also|Guide|Comments) +|(?=The agent says|You said))")
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_BOLD, _RED, _GREEN, _YELLOW, _CYAN = 1, 31, 32, 33, 36
_COLOURS = (
    (r"^(Ready for your review:.*|--- .* ---)$", _BOLD),
    (r"^  (Proves) ", _GREEN),
    (r"^  (Look at|Guide|Comments) ", _YELLOW),
    (r"^(THE CHECK IS RED|Warning:|gtd: warning:)", _RED),
    (r" \| +\d+ (\++)-*$", _GREEN),
    (r" \| +\d+ \S*?(-+)$", _RED),
    (_VERB.pattern, _CYAN),
)


def styled(text: str, columns: int, *, has_colour: bool) -> str:
    lines = [part for line in text.split("\n") for part in _wrapped(line, max(columns, 40))]
    return "\n".join(map(_coloured, lines) if has_colour else lines)


def _wrapped(line: str, width: int) -> list[str]:
    if len(line) <= width:
        return [line]
    lead = _ROW.match(line) or _VERB.match(line) or re.match(r" *(?:- )?", line)
    assert lead
    indent = lead[0] if lead[0] == "  | " else " " * min(len(lead[0]), width // 4)
    command = None if _ROW.match(line) else _COMMAND.search(line)
    prose = line[: command.start(1)] if command else line
    parts = textwrap.wrap(
        prose, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return [*parts, *(_continued(command[1], indent or "  ", width) if command else ())]


def _continued(command: str, indent: str, width: int) -> Iterator[str]:
    """Backslashes keep it one command when it is pasted."""
    first, *words = _SHELL_WORD.findall(command)
    line = indent + first
    for word in words:
        if len(f"{line} {word} \\") > width:
            yield f"{line} \\"
            line = f"{indent} "
        line += f" {word}"
    yield line


def _coloured(line: str) -> str:
    for pattern, code in _COLOURS:
        if found := re.search(pattern, line):
            line = f"{line[: found.start(1)]}\x1b[{code}m{found[1]}\x1b[0m{line[found.end(1) :]}"
    return line

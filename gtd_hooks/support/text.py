"""Reading text files however an editor saved them."""

import codecs

# Stored configs and steering files may be in these. We write only UTF-8.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
NOT_UTF_8 = "the file is not UTF-8 text. Save it as UTF-8."


class NotText(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__(NOT_UTF_8)
        self.line = line


def decode_text(data: bytes, errors: str = "strict") -> str:
    """The text without its byte order mark, and with `\\n` for every line ending."""
    encoding = next((name for name, marks in _BYTE_ORDER_MARKS.items() if data.startswith(marks)), "utf-8")
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        raise NotText(data.count(b"\n", 0, error.start) + 1) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str) -> str:
    """The file's text, as well as it can be read. A missing file is empty."""
    try:
        with open(path, "rb") as file:
            return decode_text(file.read(), "replace")
    except OSError:
        return ""

"""Reading text files however an editor saved them."""

import codecs

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class NotText(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__("the file is not UTF-8 text. Save it as UTF-8.")
        self.line = line


def decode_text(data: bytes, errors: str = "strict") -> str:
    """The text without its byte order mark, and with `\\n` for every line ending."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        raise NotText(data.count(b"\n", 0, error.start) + 1) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

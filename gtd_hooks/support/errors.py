"""The one error type that users see."""


class GtdError(Exception):
    """A refusal or a failure. Its lines give the fact, then the way on. It is printed after `prefix`."""

    exit_code = 1
    prefix = "gtd"

    def __init__(self, *lines: str) -> None:
        super().__init__("\n".join(lines))

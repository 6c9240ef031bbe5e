"""The one error type that users see."""


class GtdError(Exception):
    """A refusal or a failure. The text gives the fact, then the way on. It is printed after `prefix`."""

    exit_code = 1
    prefix = "gtd"

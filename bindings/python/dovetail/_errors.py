"""The one shape of failure."""


class Error(Exception):
    """Any failure of Dovetail's. When your own function raised, that exception is its `value` and its cause."""

    __module__ = "dovetail"

    def __init__(self, code: str, message: str, value: object = None) -> None:
        super().__init__(code, message)
        self.code = code
        """Such as "bad_option", "bad_expression", "bad_data", "io_error", "cancelled" or "host_error"."""
        self.message = message
        self.value = value

    def __str__(self) -> str:
        return self.message


def wrap(raised: object) -> Error:
    """Wraps what the program's own code raised. One of our own errors stays as it is."""
    if isinstance(raised, Error):
        return raised
    if not isinstance(raised, BaseException):
        return Error("host_error", str(raised), raised)
    error = Error("host_error", f"{type(raised).__name__}: {raised}", raised)
    error.__cause__ = raised
    return error


def kind_of(value: object) -> str:
    return "None" if value is None else type(value).__name__


def expect(holds: object, owner: str, wanted: str, given: object) -> None:
    if not holds:
        raise Error("misuse", f"{owner} takes {wanted}, not {kind_of(given)}")

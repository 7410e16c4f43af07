"""The error for a store that cannot do what was asked."""


class StoreError(RuntimeError):
    """The message is one line with the cause and the remedy, and never holds a password."""


def first_line(error: object) -> str:
    """The start of a library's message, which may run over many lines."""
    return str(error).strip().partition("\n")[0]

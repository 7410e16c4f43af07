"""The error for a store that cannot do what was asked."""


class StoreError(RuntimeError):
    """The message is one line with the cause and the remedy, and never holds a password."""

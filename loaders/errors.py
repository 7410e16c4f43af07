"""The error for a file, name or option that the user has to correct."""


class InputError(ValueError):
    """The message names the file, the place in it and the remedy."""

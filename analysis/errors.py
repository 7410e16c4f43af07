"""The error for data or options that a method cannot work on."""


class AnalysisError(ValueError):
    """The message gives the value received and the values allowed."""

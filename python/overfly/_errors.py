"""The one exception. A verdict is never an exception."""


class InputError(ValueError):
    """Input that cannot be used. The message says where it is, and what to do."""

    __module__ = "overfly"

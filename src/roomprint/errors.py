"""The exceptions that roomprint raises on purpose."""


class RoomprintError(Exception):
    """An input, output or model cannot be used. The message names it and the cause."""


class UsageError(RoomprintError, ValueError):
    """The arguments themselves are wrong, whatever the input holds."""

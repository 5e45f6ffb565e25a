"""The errors that users are meant to read. They live here, as every host package may import it."""


class XiyoloError(Exception):
    """A job that cannot be done. The message names the cause and the next step."""


class UsageError(XiyoloError):
    """Arguments that make no sense, whatever the files and devices hold."""

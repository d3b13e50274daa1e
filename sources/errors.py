"""The root error, and the kinds that callers tell apart."""


class MinerError(Exception):
    """Anything the user can put right. The message names the cause and the cure."""


class InputError(MinerError):
    """A study, file or argument that cannot be used as it stands."""


class SourceError(MinerError):
    """A remote source did not answer as expected. The run goes on with what is stored."""


class WorkspaceError(MinerError):
    """A workspace that is locked, damaged or written by a newer release."""

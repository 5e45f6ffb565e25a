"""What can go wrong on the board, sorted by how much it ends."""


class AgentError(Exception):
    """Ends the session. The message names the cause and the next step."""

    kind = "device"


class ModelError(AgentError):
    """Costs one model its result; the next may still run."""

    kind = "model"


class ArmedError(AgentError):
    """The vehicle may be about to fly."""


class StoppedError(AgentError):
    """A signal ended the run. What was recorded until then is sound."""

    kind = "stopped"

"""What can go wrong for a client. Each message is one line that names the cause."""


class ClientError(Exception):
    """The base of all that this package raises. `result` is its word in a `--json` report."""

    result = "failed"


class Refused(ClientError):
    """The command was not carried out."""

    result = "refused"


class Overridden(Refused):
    """The command was not carried out, because an operator has taken over."""

    result = "overridden"


class Unanswered(ClientError):
    """The command was sent, and may or may not have been carried out. It is not sent again."""

    result = "unknown"


class Disconnected(ClientError):
    """There is no link to the robot. Nothing was sent."""

    result = "disconnected"


class Stale(Disconnected):
    """No fresh state has come."""


class Rejected(Disconnected):
    """The gateway and this client do not accept each other, and trying again will not help."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status
        """The HTTP status of the refusal, if it was the gateway's."""

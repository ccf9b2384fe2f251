"""Errors whose message is written for the person who will read it."""


class TamperlensError(Exception):
    """Something could not be done; the message names the cause."""


class Unreadable(TamperlensError):
    """This file cannot be screened, and trying again would not help."""


class PasswordNeeded(Unreadable):
    """The file is locked, and no password or a wrong one was given."""

    ASK = "Ask the sender for its password, or for a copy without one."

    def __init__(self, message: str = f"The file is locked with a password. {ASK}") -> None:
        super().__init__(message)


class CannotCheck(TamperlensError):
    """A check applies to this file, and has to give up. Raised in an analyzer, it keeps the file from being cleared.

    Args:
        reason: A sentence on what was not checked, and why.
        ask: What would help, to follow "Ask the sender for".
    """

    def __init__(self, reason: str, ask: str = "the original file") -> None:
        super().__init__(reason, ask)

    def __str__(self) -> str:
        return "{} Ask the sender for {}.".format(*self.args)


class WrongCall(TamperlensError):
    """The request itself is mistaken: an unknown name, a bad setting, too few examples."""


class Missing(WrongCall):
    """The thing asked for does not exist, or belongs to somebody else."""


class Conflict(WrongCall):
    """The request was made for a state of things that has changed since."""

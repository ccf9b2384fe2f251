"""Errors whose message is written for the person who will read it."""


class TamperlensError(Exception):
    """Something could not be done; the message names the cause."""


class Unreadable(TamperlensError):
    """This file cannot be screened, and trying again would not help."""


class WrongCall(TamperlensError):
    """The request itself is mistaken: an unknown name, a bad setting, too few examples."""


class Missing(WrongCall):
    """The thing asked for does not exist, or belongs to somebody else."""


class Conflict(WrongCall):
    """The request was made for a state of things that has changed since."""

"""Errors whose message is fit to show to a user. They know no transport."""


class VandalwatchError(Exception):
    """The root of every error that Vandalwatch raises on purpose."""


class InvalidInputError(VandalwatchError):
    """A request, a file or an edit is wrong; sending it again will not help."""


class NotFoundError(VandalwatchError):
    """Nothing is stored under that name."""


class UnavailableError(VandalwatchError):
    """A service or the database is down, busy or too slow; the same call may work later."""


class OverloadedError(UnavailableError):
    """A service has all the calls that it can take."""


class UnauthenticatedError(VandalwatchError):
    """The token is missing or wrong."""


class ForbiddenError(VandalwatchError):
    """The token's role does not allow the call."""


class SetupError(VandalwatchError):
    """A setting, a model bundle or the machine keeps Vandalwatch from starting."""


class InternalError(VandalwatchError):
    """A service failed in a way that it did not foresee. Its log has the details."""


class TooLittleDataError(InvalidInputError):
    """There are too few labels to fit or to measure a model."""

"""The one error that users see without a traceback."""


class InputError(ValueError):
    """A fault in the user's config, files or data. The message names the cause and the remedy."""


class UnscorableError(InputError):
    """A sound file whose genes no model of the study can score. A validation cohort reports it."""


class TooFewError(InputError):
    """The samples with a known outcome are too few. A study of several outcomes goes on."""

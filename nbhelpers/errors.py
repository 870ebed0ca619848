"""Problems that the user can fix. The command line prints them without a traceback."""


class NbhelpersError(Exception):
    """The message names the cause, and what to do about it."""

    def __str__(self) -> str:
        return super().__str__().encode(errors="backslashreplace").decode()  # any file's name

    def _render_traceback_(self) -> list[str]:
        """What Jupyter shows. The calls that led here would only bury the message."""
        return [str(self)]


class OfflineError(NbhelpersError):
    """A download could not reach its server at all."""


class DivergedError(NbhelpersError):
    """The loss blew up in training."""

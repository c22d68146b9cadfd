"""The exceptions for errors that the user can fix."""

import difflib
from collections.abc import Iterable


class YolocsError(Exception):
    """An invalid setting or input file. The command line prints its message without a traceback.

    Example:
        try:
            yolocs.Detector("missing.pt")
        except yolocs.YolocsError as error:
            print(error)
    """


class DivergedError(YolocsError):
    """Training reached values that are not finite."""


def make_unknown_name_error(kind: str, name: str, known_names: Iterable[str]) -> YolocsError:
    """Return the error for an unknown `name`, which suggests the closest of `known_names` or lists them all."""
    known_names = list(known_names)
    nearest = difflib.get_close_matches(name, known_names, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(known_names)}"
    return YolocsError(f"unknown {kind} '{name}'; {hint}")

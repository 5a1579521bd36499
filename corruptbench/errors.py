"""The error for input that the user can put right."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause, and is all that is shown."""


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is not a valid `what`, and which name was probably meant."""
    by_lower_case = {choice.lower(): choice for choice in valid}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    if nearest:
        return f"unknown {what} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?"
    return f"unknown {what} {name!r}; valid: {', '.join(by_lower_case.values()) or 'none'}"

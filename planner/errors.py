"""How bad input is reported."""

from pydantic import ValidationError


class InputError(Exception):
    """The user's input cannot be used. The message names the cause, and is all that is shown."""


def first_fault(error: Exception) -> str:
    """One line for any error, including pydantic's reports of many."""
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
    return " ".join(str(error).split())

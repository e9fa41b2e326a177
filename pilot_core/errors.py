"""How bad input is reported. Agents' own Pythons import this, so it keeps to 3.7."""

REFUSED_EXIT_CODE = 2  # the last line then says why


class InputError(Exception):
    """The user's input cannot be used. The message names the cause, and is all that is shown."""


def first_fault(error: Exception) -> str:
    """One line for any error, including pydantic's reports of many."""
    from pydantic import ValidationError  # too slow to import for `--help`

    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return ": ".join(filter(None, (".".join(map(str, fault["loc"])), fault["msg"])))
    return " ".join(str(error).split())

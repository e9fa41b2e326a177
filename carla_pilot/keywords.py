"""Checks the library's keywords as the command line checks its options."""

import os
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from carla_pilot.choices import HIGHEST_SEED
from pilot_core.errors import InputError, first_fault
from pilot_core.overrides import Changes, as_texts, parse_changes

AnyPath = str | os.PathLike[str]
AnyPaths = AnyPath | Sequence[AnyPath]
AnyChanges = Changes | Sequence[str]


def _as_list(given: object) -> object:
    """One value will do where an option may be repeated."""
    if given is None:
        return []
    return [given] if isinstance(given, str | int | os.PathLike) else given


def _as_text(given: object) -> object:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


Item = TypeVar("Item")
Several = Annotated[list[Item], BeforeValidator(_as_list)]
NameOrPath = Annotated[str, BeforeValidator(_as_text)]
SetChanges = Annotated[dict[str, Any], BeforeValidator(parse_changes)]
Seed = Annotated[int, Field(ge=0, le=HIGHEST_SEED)]
Kind = TypeVar("Kind", bound="Keywords")


class Keywords(BaseModel):
    @classmethod
    def of(cls: type[Kind], keywords: Mapping[str, object]) -> Kind:
        try:
            return cls.model_validate(keywords)
        except ValidationError as error:
            raise InputError(f"{first_fault(error)}.") from error

    def as_options(self, without: Iterable[str] = ()) -> list[str]:
        """The same request as a command's options, for another process."""
        options = []
        for name, value in self:
            if name in without or value is None or value is False:
                continue
            option = f"--{name.replace('_', '-')}"
            if value is True:
                options.append(option)
                continue
            values = as_texts(value) if isinstance(value, dict) else value
            for item in values if isinstance(values, list) else [values]:
                options.append(f"{option}={item.value if isinstance(item, Enum) else item}")
        return options

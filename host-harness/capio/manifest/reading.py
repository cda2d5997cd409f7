# SPDX-License-Identifier: BSD-2-Clause
"""Reads TOML as people save and type it, into validated tables."""

import codecs
import difflib
import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from capio.errors import InputError

FORMAT = 1
MAX_FILE_SIZE = 1 << 20
NAME_SIZE = 32  # with the final NUL
_MAX_SHOWN_PROBLEMS = 10


class ManifestError(InputError):
    """A manifest or device map cannot be used. Each problem names its place and its cause."""

    def __init__(self, source: str | Path, *problems: str) -> None:
        self.source = source
        self.problems = problems
        lines = [f"{source}: {problem}" for problem in problems[:_MAX_SHOWN_PROBLEMS]]
        if len(problems) > len(lines):
            lines.append(f"{source}: and {len(problems) - len(lines)} more problems")
        super().__init__("\n".join(map(_printable, lines)))


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(value: object) -> str:
    """Show a value from a file in a message, cut short if it is long."""
    if isinstance(value, int) and value.bit_length() > 64:
        return "a number of more than 64 bits"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def unknown(what: str, word: object, known: Iterable[str]) -> str:
    """Say that `word` is not known, and what may have been meant."""
    choices = list(known)
    close = difflib.get_close_matches(str(word)[:NAME_SIZE], choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"expected one of {', '.join(choices)}"
    return f"unknown {what} {quoted(word)}; {hint}"


def _number(value: object) -> int:
    if isinstance(value, str):
        text = value.strip().lower()
        if re.fullmatch(r"0x[0-9a-f][0-9a-f_]{0,31}", text):
            value = int(text.replace("_", ""), 16)
        elif re.fullmatch(r"[+-]?[0-9][0-9_]{0,31}", text):
            value = int(text.replace("_", ""))
    if isinstance(value, bool) or not isinstance(value, int):
        raise ValueError(f"{quoted(value)} is not a whole number such as 16 or 0x10")
    if value < 0:
        raise ValueError(f"{quoted(value)} is negative")
    if value >> 64:
        raise ValueError("the number has more than 64 bits")
    return value


def _flag(value: object) -> bool:
    word = str(value).strip().lower() if isinstance(value, bool | str) else None
    if word not in ("true", "false"):
        raise ValueError(f"{quoted(value)} is neither true nor false")
    return word == "true"


def _name(value: object) -> str:
    pattern = rf"[A-Za-z0-9_.-]{{1,{NAME_SIZE - 1}}}"
    if not isinstance(value, str) or not re.fullmatch(pattern, value.strip()):
        raise ValueError(
            f"{quoted(value)} is not a name: "
            f"use 1 to {NAME_SIZE - 1} of A-Z, a-z, 0-9, '_', '-' or '.', in quotes"
        )
    return value.strip()


def one_of(words: Iterable[str]) -> BeforeValidator:
    """Accept one of `words`, in any letter case."""
    choices = [str(word) for word in words]

    def choose(value: object) -> str:
        word = value.strip().lower() if isinstance(value, str) else value
        if word not in choices:
            raise ValueError(f"{quoted(value)} is not one of {', '.join(choices)}")
        return str(word)

    return BeforeValidator(choose)


Flag = Annotated[bool, BeforeValidator(_flag)]
Number = Annotated[int, BeforeValidator(_number)]
UpperName = Annotated[str, BeforeValidator(lambda value: _name(value).upper())]
LowerName = Annotated[str, BeforeValidator(lambda value: _name(value).lower())]


def fold_keys(table: Any) -> Any:
    """Lower the case of a table's keys. Two that then collide are an error, not a guess."""
    if not isinstance(table, dict):
        return table
    folded: dict[str, object] = {}
    for key, value in table.items():
        word = key.strip().lower()
        if word in folded:
            raise ValueError(f"{quoted(word)} is given twice, in different spellings")
        folded[word] = value
    return folded


class Table(BaseModel):
    """A TOML table with a fixed set of keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, alias_generator=lambda name: name.replace("_", "-")
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        table = fold_keys(table)
        if isinstance(table, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            if strays := [key for key in table if key not in known]:
                raise ValueError(unknown("key", strays[0], known))
        return table


T = TypeVar("T", bound=Table)


def parse(path: Path, text: str, schema: type[T]) -> T:
    """Take the `text` of the file at `path` as a `schema`, or raise ManifestError."""
    document = _document(path, text)
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        raise ManifestError(path, *(_explain(e, document) for e in error.errors())) from None


def _document(path: Path, text: str) -> dict[str, Any]:
    try:
        document: dict[str, Any] = fold_keys(tomllib.loads(text))
    except RecursionError:
        raise ManifestError(path, "not valid TOML: values are nested too deeply") from None
    except ValueError as error:
        raise ManifestError(path, f"not valid TOML: {error}") from None

    # First, because the keys of another format would each be reported as unknown.
    if "format" not in document:
        raise ManifestError(path, f"'format' is missing; start the file with: format = {FORMAT}")
    try:
        version = _number(document["format"])
    except ValueError as error:
        raise ManifestError(path, f"format: {error}") from None
    if version != FORMAT:
        raise ManifestError(path, f"unknown format {version}; this capio reads format {FORMAT}")
    return document


def read_text(path: Path) -> str:
    """The text of a file, however an editor saved it. Raises ManifestError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise ManifestError(path, f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_FILE_SIZE:
        raise ManifestError(path, f"the file is larger than the limit of {MAX_FILE_SIZE:,} bytes")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = "utf-8-sig"
    # Names are ASCII, so a byte of a legacy code page can only pass in a comment.
    text = data.decode(encoding, errors="replace")
    # Text pasted from a web page has no-break spaces, which look like any other.
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")


def _explain(error: ErrorDetails, document: dict[str, Any]) -> str:
    location = list(error["loc"])
    match error["type"]:
        case "missing":
            cause = f"{location.pop()!r} is missing"
        case "value_error":
            cause = str(error["ctx"]["error"])
        case "tuple_type":
            cause = f"must be a list of tables: write [[{location[-1]}]], with two brackets"
        case "model_type" | "dict_type":
            cause = "must be a table"
        case _:
            cause = error["msg"]
    return ": ".join([*_place(location, document), cause])


def _place(location: Sequence[str | int], document: dict[str, Any]) -> list[str]:
    match location:
        case ["slice", int(index), *rest]:
            table = document["slice"][index]
            items = table.items() if isinstance(table, dict) else ()
            name = next((value for key, value in items if key.lower() == "name"), None)
            label = f"slice {index + 1}" + (f" ({str(name)[:NAME_SIZE]})" if name else "")
            return [label, *map(str, rest)]
    return [".".join(map(str, location))] if location else []

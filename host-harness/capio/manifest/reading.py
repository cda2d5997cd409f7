# SPDX-License-Identifier: BSD-2-Clause
"""Reads TOML as people save and type it, into validated tables."""

import codecs
import difflib
import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails

from capio.errors import InputError
from capio.manifest.positions import Where, line_of

FORMAT = 1
MAX_FILE_SIZE = 1 << 20
MAX_KEY_PARTS = 8
NAME_SIZE = 32  # with the final NUL
_MAX_SHOWN_PROBLEMS = 10
_MAX_SHOWN_CHOICES = 12
_TOO_LARGE = "the number has more than 64 bits; give a smaller one"
_NAME = rf"[A-Za-z0-9_.-]{{1,{NAME_SIZE - 1}}}"
_HEX, _DECIMAL = r"0[xX][0-9a-fA-F][0-9a-fA-F_]{0,31}", r"[0-9][0-9_]{0,31}"

# Strings and comments, and runs of dotted words, in which a quoted string is one word.
_STRING = r"""\"(?:[^"\\\n]|\\.)*+\"?|'[^'\n]*+'?"""
_WORD = rf"(?:[\w-]++|{_STRING})"
_PASSED_OVER = r'''#.*+|"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}''' + r"|'''(?:[^']|'(?!''))*+'{0,5}"
_DOTTED = rf"{_WORD}(?:[ \t]*+\.[ \t]*+{_WORD})"
_UP_TO_LONG_KEY = re.compile(
    rf"""(?:{_PASSED_OVER}|[^\w"'#-]++|(?!{_DOTTED}{{{MAX_KEY_PARTS}}}){_WORD})*+"""
)


class Problem(NamedTuple):
    """What is wrong and how to mend it, and where in the file."""

    text: str
    where: Where = ()

    def located(self, path: str | Path, source: str) -> str:
        """As a compiler would print it. `source` is the text of the file."""
        line = f":{line_of(source, self.where)}" if source else ""
        return printable(f"{path}{line}: {self.text}")


class ManifestError(InputError):
    """A manifest or device map cannot be used. Each problem has its place, cause and fix."""

    def __init__(self, source: str | Path, *problems: str | Problem, text: str = "") -> None:
        self.source = source
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)
        lines = [problem.located(source, text) for problem in self.problems[:_MAX_SHOWN_PROBLEMS]]
        if len(problems) > len(lines):
            lines.append(printable(f"{source}: and {len(problems) - len(lines)} more problems"))
        super().__init__("\n".join(lines))


def printable(text: str) -> str:
    """Spell out what would move a terminal's cursor, or end a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def some(names: Iterable[str], most: int = 4) -> str:
    """List the first few of `names`, each once."""
    listed = list(dict.fromkeys(names))
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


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
    known = some(choices, _MAX_SHOWN_CHOICES)
    hint = f"did you mean {close[0]!r}?" if close else f"expected one of {known}"
    return f"unknown {what} {quoted(word)}; {hint}"


def _number(value: object) -> int:
    if isinstance(value, str):
        text = value.strip().lower()
        if re.fullmatch(_HEX, text):
            value = int(text.replace("_", ""), 16)
        elif re.fullmatch(f"[+-]?{_DECIMAL}", text):
            value = int(text.replace("_", ""))
    if isinstance(value, bool) or not isinstance(value, int):
        raise ValueError(f"{quoted(value)} is not a whole number; write it as 16 or 0x10")
    if value < 0:
        raise ValueError(f"{quoted(value)} is negative; give 0 or more")
    if value >> 64:
        raise ValueError(_TOO_LARGE)
    return value


def _flag(value: object) -> bool:
    word = str(value).strip().lower() if isinstance(value, bool | str) else None
    if word not in ("true", "false"):
        raise ValueError(f"{quoted(value)} is neither true nor false; write one of those")
    return word == "true"


def _name(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(_NAME, value.strip()):
        raise ValueError(
            f"{quoted(value)} is not a name; "
            f"use 1 to {NAME_SIZE - 1} of A-Z, a-z, 0-9, '_', '-' or '.', in quotes"
        )
    return value.strip()


def choose(value: object, choices: Sequence[str]) -> str:
    """One of `choices`, given in any letter case. Raises ValueError."""
    word = value.strip().lower() if isinstance(value, str) else value
    if word not in choices:
        close = difflib.get_close_matches(str(word)[:NAME_SIZE], choices, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "write one of those"
        raise ValueError(f"{quoted(value)} is not one of {', '.join(choices)}; {hint}")
    return str(word)


def one_of(words: Iterable[str]) -> BeforeValidator:
    """Accept one of `words`, in any letter case."""
    choices = [str(word) for word in words]
    return BeforeValidator(lambda value: choose(value, choices))


def words_schema(words: Iterable[str]) -> WithJsonSchema:
    """Have an editor offer `words`, and take them in any letter case."""
    choices = [str(word) for word in words]
    cased = (re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", word) for word in choices)
    any_case = {"type": "string", "pattern": rf"^\s*({'|'.join(cased)})\s*$"}
    return WithJsonSchema({"anyOf": [{"enum": choices}, any_case]})


_NUMBER_SCHEMA = WithJsonSchema(
    {"type": ["integer", "string"], "minimum": 0, "pattern": rf"^\s*({_HEX}|\+?{_DECIMAL})\s*$"}
)
_NAME_SCHEMA = WithJsonSchema({"type": "string", "pattern": rf"^\s*{_NAME}\s*$"})

Flag = Annotated[bool, BeforeValidator(_flag)]
Number = Annotated[int, BeforeValidator(_number), _NUMBER_SCHEMA]
UpperName = Annotated[str, BeforeValidator(lambda value: _name(value).upper()), _NAME_SCHEMA]
LowerName = Annotated[str, BeforeValidator(lambda value: _name(value).lower()), _NAME_SCHEMA]


def listed(value: object) -> object:
    """Take one word for a list of one."""
    return [value] if isinstance(value, str) else value


class _StrayKeyError(ValueError):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(unknown("key", key, known))
        self.key = key


def fold_keys(table: Any) -> Any:
    """Lower the case of a table's keys. Two that then collide are an error, not a guess."""
    if not isinstance(table, dict):
        return table
    folded: dict[str, object] = {}
    for key, value in table.items():
        word = key.strip().lower()
        if word in folded:
            raise ValueError(f"{quoted(word)} is given twice, in different spellings; remove one")
        folded[word] = value
    return folded


class Table(BaseModel):
    """A TOML table with a fixed set of keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        alias_generator=lambda name: name.replace("_", "-"),
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        table = fold_keys(table)
        if isinstance(table, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            if strays := [key for key in table if key not in known]:
                raise _StrayKeyError(strays[0], known)
        return table


T = TypeVar("T", bound=Table)


def parse(path: Path, text: str, schema: type[T]) -> T:
    """Take the `text` of the file at `path` as a `schema`, or raise ManifestError."""
    problems: list[Problem] = []
    if (table := validate(document_of(path, text), schema, problems)) is None:
        raise ManifestError(path, *problems, text=text)
    return table


def validate(table: Any, schema: type[T], problems: list[Problem], where: Where = ()) -> T | None:
    """Take a table as a `schema`, or add to `problems` why it is none."""
    try:
        return schema.model_validate(table)
    except ValidationError as error:
        problems += (_explain(details, table, where) for details in error.errors(include_url=False))
        return None


def document_of(path: Path, text: str) -> dict[str, Any]:
    """The TOML of a file in a known format, with the keys of its top level in lower case."""

    def refusal(cause: str, *where: str) -> ManifestError:
        return ManifestError(path, Problem(cause, where), text=text)

    # tomllib's time and memory grow with the square of a key's parts.
    if (short := _UP_TO_LONG_KEY.match(text)) and short.end() < len(text):
        line = text.count("\n", 0, short.end()) + 1
        cause = f"a key has more than the limit of {MAX_KEY_PARTS} dotted parts; no key needs that"
        raise ManifestError(f"{path}:{line}", cause)
    try:
        parsed = tomllib.loads(text)
    except RecursionError:
        cause = "not valid TOML: values are nested too deeply; a manifest needs two levels"
        raise ManifestError(path, cause) from None
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(path, text, str(error)) from None
    except ValueError:  # from int(), which reads no more than some thousands of digits
        longest = max(re.finditer(r"[\d_]+", text), key=lambda digits: len(digits[0]))
        line = text.count("\n", 0, longest.start()) + 1
        raise ManifestError(f"{path}:{line}", _TOO_LARGE) from None
    try:
        document: dict[str, Any] = fold_keys(parsed)
    except ValueError as error:
        raise refusal(str(error)) from None

    # First, because the keys of another format would each be reported as unknown.
    if "format" not in document:
        raise refusal(f"'format' is missing; start the file with: format = {FORMAT}")
    try:
        version = _number(document["format"])
    except ValueError as error:
        raise refusal(f"format: {error}", "format") from None
    if version != FORMAT:
        raise refusal(f"unknown format {version}; this capio reads format {FORMAT}", "format")
    return document


def _syntax_error(path: Path, text: str, message: str) -> ManifestError:
    lines = text.rstrip("\n").split("\n")
    found = re.search(r"at line (\d+)", message)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    fix = 'write key = value, each key once, with words in "straight quotes" and hex as 0x10'
    cause = f"not valid TOML: {message}: {quoted(lines[number - 1].strip())}"
    return ManifestError(f"{path}:{number}", f"{cause}; {fix}")


def read_text(path: Path) -> str:
    """The text of a file, however an editor saved it. Raises ManifestError."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise ManifestError(path, f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_FILE_SIZE:
        cause = f"the file is larger than the limit of {MAX_FILE_SIZE:,} bytes"
        raise ManifestError(path, f"{cause}; repeat slices with count and stride")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = "utf-8-sig"
    # Names are ASCII, so a byte of a legacy code page can only pass in a comment.
    text = data.decode(encoding, errors="replace")
    # Text pasted from a web page has no-break spaces, which look like any other.
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")


def _explain(error: ErrorDetails, table: Any, where: Where) -> Problem:
    where += error["loc"]
    if where[:1] == ("region",) and where[2:3] in (("mmio",), ("dma",)):
        where = where[:2] + where[3:]  # pydantic names the table's kind, which is no key of it
    location = list(where)
    match error["type"]:
        case "missing":
            cause = f"{location.pop()!r} is missing; add it"
        case "value_error":
            reason = error["ctx"]["error"]
            cause = str(reason)
            where += (reason.key,) if isinstance(reason, _StrayKeyError) else ()
        case "tuple_type" if len(location) == 1:
            cause = f"must be a list of tables; write [[{location[-1]}]], with two brackets"
        case "tuple_type":
            cause = 'must be a list; write it as ["A", "B"]'
        case "model_type" | "dict_type":
            cause = "must be a table; write its keys under a header"
        case _:
            cause = error["msg"]
    return Problem(": ".join([*_place(location, table), cause]), where)


def _place(location: Sequence[str | int], table: Any) -> list[str]:
    match location:
        case ["slice", int(index), *rest]:
            items = table.items() if isinstance(table, dict) else ()
            name = next((value for key, value in items if key.lower() == "name"), None)
            label = f"slice {index + 1}" + (f" ({str(name)[:NAME_SIZE]})" if name else "")
            return [label, *map(str, rest[:1])]
        case ["accept", int(index), *rest]:
            return [f"accept {index + 1}", *map(str, rest[:1])]
    return [".".join(map(str, location))] if location else []

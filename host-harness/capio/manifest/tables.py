# SPDX-License-Identifier: BSD-2-Clause
"""The tables and keys of a manifest's file, from which its JSON Schema is made too."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, WithJsonSchema
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from capio.manifest.device import Hazard
from capio.manifest.model import DEFAULT_ROLE, Access, Mapping
from capio.manifest.reading import (
    FORMAT,
    Flag,
    LowerName,
    Number,
    Table,
    UpperName,
    fold_keys,
    listed,
    one_of,
    words_schema,
)

_MAX_UID = (1 << 32) - 2


def _reason(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("it has no words; say in quotes why the hazard is acceptable")
    return " ".join(value.split())


def _user(uid: int) -> int:
    if uid > _MAX_UID:
        raise ValueError(f"{uid} is no user's id; give one from 0 to {_MAX_UID}")
    return uid


def _not_empty(words: tuple[str, ...]) -> tuple[str, ...]:
    if not words:
        raise ValueError("the list is empty; name at least one")
    return words


_Hazard = Annotated[Hazard, one_of(Hazard), words_schema(Hazard)]
_Hazards = Annotated[
    tuple[_Hazard, ...],
    BeforeValidator(listed, json_schema_input_type=_Hazard | list[_Hazard]),
    AfterValidator(_not_empty),
]
_Names = Annotated[
    tuple[UpperName, ...],
    BeforeValidator(listed, json_schema_input_type=UpperName | list[UpperName]),
]


class SliceTable(Table):
    """A register by its name, bytes by their place, or a range with exceptions."""

    name: UpperName | None = Field(
        None, description="What the driver asks for. A register's name also gives the place."
    )
    register_: UpperName | None = Field(
        None, alias="register", description="The register, if the slice has another name."
    )
    access: Annotated[Access, one_of(Access), words_schema(Access)] = Field(
        description="'kernel' grants nothing, and keeps other slices off these bytes."
    )
    region: LowerName | None = Field(None, description="A region of the device's map.")
    offset: Number | None = Field(None, description="In bytes, from the start of the region.")
    size: Number | None = Field(None, description="In bytes.")
    count: Number | None = Field(None, description="Repetitions, each a capability of its own.")
    stride: Number | None = Field(None, description="Bytes from one repetition to the next.")
    role: LowerName = Field(DEFAULT_ROLE, description="Who gets the slice.")
    handler: Annotated[Access, one_of(Access), words_schema(Access)] = Field(
        Access.KERNEL, description="What the role's interrupt handler may do with a 'kernel' slice."
    )
    except_: _Names | None = Field(
        None, alias="except", description="Registers or hazards to leave out of the range."
    )


class RegionTable(Table):
    """The shape of a ring or of an array of buffers."""

    entries: Number | None = Field(None, description="How many descriptors or buffers.")
    padding: Number = Field(0, description="Zeroed bytes after the region, given to nobody.")


class RoleTable(Table):
    """Who may claim a role."""

    user: Annotated[Number, AfterValidator(_user)] = Field(
        description="The id of the only user whose processes may."
    )


class AcceptTable(Table):
    """Lets the manifest run in spite of a hazard, with a warning."""

    hazard: _Hazards = Field(description="One hazard, or a list.")
    registers: Annotated[_Names, AfterValidator(_not_empty)] = Field(
        (), description="Accept it only in these."
    )
    reason: Annotated[str, BeforeValidator(_reason)] = Field(description="Why it is acceptable.")


class ManifestFile(Table):
    """Which bytes of a device a driver may touch. What is not granted is denied."""

    model_config = ConfigDict(title="capio manifest")

    format: Annotated[Number, WithJsonSchema({"enum": [FORMAT, str(FORMAT)]})]
    device: LowerName = Field(description="The name of a device pack.")
    mapping: Annotated[Mapping, one_of(Mapping), words_schema(Mapping)] = Field(
        Mapping.SLICES, description="'pages' maps each region with a grant whole and writable."
    )
    iommu: Flag = Field(False, description="The device's DMA must go through an IOMMU.")
    region: Annotated[dict[str, RegionTable], BeforeValidator(fold_keys)] = Field(default={})
    role: Annotated[dict[str, RoleTable], BeforeValidator(fold_keys)] = Field(default={})
    slice: tuple[SliceTable, ...] = ()
    accept: tuple[AcceptTable, ...] = ()


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and a key is its own title."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") in (None, (), {}):
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema() -> str:
    """The JSON Schema of a manifest, as manifests/manifest.schema.json has it."""
    body = ManifestFile.model_json_schema(schema_generator=_ForToml)
    return json.dumps({"$schema": _ForToml.schema_dialect, **body}, indent=2) + "\n"

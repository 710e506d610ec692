"""The bases of the classes that a program's types become."""

import dataclasses
import enum
import json
import os
import uuid
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Protocol, Self, TypeAlias, TypeVar

if TYPE_CHECKING:
    from ._program import Program

T = TypeVar("T")


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _PydanticModel(Protocol):
    __pydantic_fields_set__: set[str]


Format: TypeAlias = Literal["json", "yaml", "toml"]
Extra: TypeAlias = Literal["deny", "ignore"]
Text: TypeAlias = str | bytes
# What may stand for a struct.
Fields: TypeAlias = Mapping[str, Any] | _Dataclass | _PydanticModel
# What may stand for an `Image` or a `Pdf`.
File: TypeAlias = os.PathLike[str] | bytes


class Alias(Generic[T]):
    """A type of a loaded program. A `type` declaration is one of these, since its values are those of its base."""

    def __init__(self, program: "Program", name: str, index: int) -> None:
        self._program, self._name, self._index = program, name, index

    def parse(self, text: Text, format: Format = "json", extra: Extra = "deny") -> T:
        """Reads a value, mends what has one reading, and checks every contract. Raises `DecodeError`."""
        value: T = self._program.native.parse(self._program.shapes, self._index, text, format, extra)
        return value

    def serialize(self, value: T, format: Format = "json") -> str:
        return self._program.native.serialize(self._index, value, format)

    def json_schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = json.loads(self._program.native.json_schema(self._index))
        return schema

    def __repr__(self) -> str:
        return f"<sema type {self._name}>"


class _Record:
    """Fields that cannot be assigned to. They live in slots, which the extension fills."""

    __slots__ = ()
    _sema_type: ClassVar[Alias[Any]]

    def _sema_build(self, value: object) -> None:
        program = self._sema_type._program
        self.__setstate__(_fields(program.native.build(program.shapes, self._sema_type._index, value)))

    def __setstate__(self, fields: dict[str, object]) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _sema_key(self) -> tuple[str, str]:
        """The same for this class in any process that has loaded the same program."""
        return self._sema_type._program.digest, type(self).__qualname__

    def serialize(self, format: Format = "json") -> str:
        """The wire text, which `parse` reads back as an equal value."""
        return self._sema_type.serialize(self, format)

    def to_dict(self) -> dict[str, Any]:
        """Dicts and lists by field name. `Decimal`, date and enum values stay as they are."""
        return {name: _plain(value) for name, value in _fields(self).items()}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in _fields(self).items())
        return f"{type(self).__qualname__}({fields})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Record):
            return NotImplemented
        return self._sema_key() == other._sema_key() and _fields(self) == _fields(other)

    def __hash__(self) -> int:
        return hash((self._sema_key(), *_fields(self).values()))

    def __reduce__(self) -> tuple[object, ...]:
        return _empty, (self._sema_type._program, type(self).__qualname__), _fields(self)

    # A checker that saw these would allow an assignment to any name.
    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"a {type(self).__qualname__} cannot be changed; use `replace({name}=…)` for a copy")

        def __delattr__(self, name: str) -> None:
            raise AttributeError(f"a {type(self).__qualname__} cannot be changed")

    def __replace__(self, /, **changes: object) -> Self:
        """A copy with other values for some fields, checked as a new value is."""
        return type(self)(**_fields(self) | changes)

    replace = __replace__


class Struct(_Record):
    """The base of every struct. Its constructor takes the fields by keyword, and checks every contract."""

    __slots__ = ()

    def __init__(self, /, **fields: object) -> None:
        self._sema_build(fields)

    @classmethod
    def parse(cls, text: Text, format: Format = "json", extra: Extra = "deny") -> Self:
        """Reads a value, mends what has one reading, and checks every contract. Raises `DecodeError`."""
        own = cls._sema_type
        value: Self = own._program.native.parse(own._program.shapes, own._index, text, format, extra)
        return value

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        return cls._sema_type.json_schema()


class Variant(_Record):
    """The base of every variant with a payload."""

    __slots__ = ()
    _sema_wire_name: ClassVar[str]

    def __init__(self, /, **fields: object) -> None:
        self._sema_build({self._sema_wire_name: fields})

    def to_dict(self) -> dict[str, Any]:
        return {self._sema_wire_name: super().to_dict()}


class _EnumType(enum.EnumType):
    def __instancecheck__(cls, value: object) -> bool:
        is_own_variant = isinstance(value, Variant) and value._sema_type is vars(cls).get("_sema_type")
        return is_own_variant or super().__instancecheck__(value)


class Enum(enum.StrEnum, metaclass=_EnumType):
    """The base of every enum. A variant with no payload is a member, whose value is its wire name."""

    _sema_type: ClassVar[Alias[Any]]

    @classmethod
    def parse(cls, text: Text, format: Format = "json", extra: Extra = "deny") -> Any:
        return cls._sema_type.parse(text, format, extra)

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        return cls._sema_type.json_schema()

    def serialize(self, format: Format = "json") -> str:
        return self._sema_type.serialize(self, format)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self._name_}"

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return find, (self._sema_type._program, f"{type(self).__name__}.{self._name_}")


def find(program: "Program", name: str) -> Any:
    """A class, member or function of a program, by its qualified name. Pickles refer to this."""
    found: object = program.app
    for part in name.split("."):
        found = getattr(found, part)
    return found


def _fields(record: _Record) -> dict[str, Any]:
    names: tuple[str, ...] = record.__slots__
    return {name: getattr(record, name) for name in names}


def _empty(program: "Program", name: str) -> object:
    return object.__new__(find(program, name))


def _plain(value: object) -> object:
    if isinstance(value, _Record):
        return type(value).to_dict(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_plain, value))
    return set(value) if isinstance(value, set) else value


def simpler(value: Any) -> object:
    """One step from an argument towards JSON's own types. The extension calls this."""
    match value:
        case Variant():
            return {value._sema_wire_name: _fields(value)}
        case Struct():
            return _fields(value)
        case enum.Enum():
            return value.value if isinstance(value.value, str) or isinstance(value, int) else value.name
        case int():
            return int(value)
        case date():
            return value.isoformat()
        case timedelta():
            sign, seconds = "-" * (value.days < 0), abs(value) // timedelta(seconds=1)
            return f"{sign}PT{seconds}.{abs(value).microseconds:06}S"
        case uuid.UUID() | os.PathLike():
            return str(value)
        case Mapping():
            return dict(value)
        case Sequence() | AbstractSet() if type(value) not in (bytes, bytearray):
            return list(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "__pydantic_root_model__") and not isinstance(value, type):
        return value.root if value.__pydantic_root_model__ else dict(value)
    if hasattr(value, "__array_interface__") and not isinstance(value, type):
        return value.tolist()
    raise TypeError(f"cannot pass a value of type {type(value).__name__} to Sema")


def contents(value: object) -> tuple[str, bytes]:
    """The name and bytes of an `Image` or a `Pdf`. A string is not taken for a path: it may have come from anywhere."""
    if isinstance(value, bytes):
        return "file", value
    if isinstance(value, os.PathLike):
        return Path(value).name, Path(value).read_bytes()
    raise TypeError(f"an Image or a Pdf is passed as a pathlib.Path or as bytes, not as {type(value).__name__}")

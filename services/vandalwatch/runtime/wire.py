"""Converts between domain records and the protobuf messages that have the same fields.

None is an unset field, or an enum's zero value. A test holds each record and its message together.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from vandalwatch.domain.errors import InvalidInputError

M = TypeVar("M", bound=Message)
R = TypeVar("R")
Convert = Callable[[Any], Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def encode(record: Any, message_type: type[M]) -> M:
    try:
        fields = _encoder(record.__class__, message_type.DESCRIPTOR)(record)
    except (AttributeError, KeyError, TypeError) as error:
        raise InvalidInputError(
            f"this {type(record).__name__} is no valid {message_type.__name__} ({error})"
        ) from error
    return compose(message_type, **fields)


def compose(message_type: type[M], **fields: object) -> M:
    """Protobuf refuses a number that is too large, and text that is not Unicode."""
    try:
        return message_type(**fields)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"a value cannot be sent ({error})") from error


def encode_all(records: Iterable[object], message_type: type[M]) -> list[M]:
    return [encode(record, message_type) for record in records]


def decode(message: Message, record_type: type[R]) -> R:
    record: R = _decoder(record_type, message.DESCRIPTOR)(message)  # type: ignore[arg-type]
    return record


def decode_all(messages: Iterable[Message], record_type: type[R]) -> list[R]:
    return [decode(message, record_type) for message in messages]


def _same(value: R) -> R:
    return value


def _fields(record_type: Any, descriptor: Any) -> list[tuple[Any, Any, bool]]:
    """Each field's descriptor, the type of its value or of its items, and whether it may be None."""
    fields = []
    for name, hint in get_type_hints(record_type).items():
        optional = get_origin(hint) is UnionType and NoneType in get_args(hint)
        value_type = get_args(hint)[0] if optional or get_origin(hint) is tuple else hint
        fields.append((descriptor.fields_by_name[name], value_type, optional))
    if not fields:  # Else a string or a dictionary would pass for an empty message.
        raise TypeError("it is not a record")
    return fields


def _enum_numbers(enum_type: type[Enum], field: Any) -> dict[Enum, int]:
    prefix = field.enum_type.values[0].name.removesuffix("UNSPECIFIED")
    return {member: field.enum_type.values_by_name[prefix + member.name].number for member in enum_type}


@cache
def _encoder(record_type: Any, descriptor: Any) -> Convert:
    """Gives nested dictionaries, from which protobuf builds the whole message in one call."""
    plan = [
        (field.name, field.has_presence or bool(field.enum_type), _field_encoder(field, value_type))
        for field, value_type, _ in _fields(record_type, descriptor)
    ]

    def convert(record: Any) -> dict[str, Any]:
        fields = {}
        for name, always, each in plan:
            value = getattr(record, name)
            if value or (always and value is not None):
                fields[name] = value if each is _same else each(value)
        return fields

    return convert


def _field_encoder(field: Any, value_type: Any) -> Convert:
    if value_type is datetime:
        return _encode_time
    if field.enum_type:
        return _enum_numbers(value_type, field).__getitem__
    if not field.message_type:
        return _same
    each = _encoder(value_type, field.message_type)
    return (lambda values: [each(value) for value in values]) if field.is_repeated else each


@cache
def _decoder(record_type: Any, descriptor: Any) -> Convert:
    """Starts from what an empty message gives, as most fields of most messages are unset."""
    empty, unset, plan = GetMessageClass(descriptor)(), {}, {}
    for field, value_type, optional in _fields(record_type, descriptor):
        each = _field_decoder(field, value_type)
        unset[field.name] = None if optional and field.has_presence else each(getattr(empty, field.name))
        plan[field] = field.name, each

    def convert(message: Any) -> Any:
        fields = unset.copy()
        for field, value in message.ListFields():
            name, each = plan[field]
            fields[name] = value if each is _same else each(value)
        return record_type(**fields)

    return convert


def _field_decoder(field: Any, value_type: Any) -> Convert:
    if value_type is datetime:
        return _decode_time
    if field.enum_type:
        return {number: member for member, number in _enum_numbers(value_type, field).items()}.get
    if not field.message_type:
        # Slicing a repeated field is two to three times as fast as iterating over it.
        return (lambda values: tuple(values[:])) if field.is_repeated else _same
    each = _decoder(value_type, field.message_type)
    return (lambda messages: tuple(map(each, messages[:]))) if field.is_repeated else each


def _encode_time(time: datetime) -> dict[str, int]:
    """A time with no zone is in UTC, as in edit JSONL."""
    since = (time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH
    return {"seconds": since // timedelta(seconds=1), "nanos": since.microseconds * 1000}


def _decode_time(timestamp: Any) -> datetime:
    try:
        return _EPOCH + timedelta(seconds=timestamp.seconds, microseconds=timestamp.nanos // 1000)
    except OverflowError as error:
        raise InvalidInputError(f"a timestamp of {timestamp.seconds} seconds is out of range") from error

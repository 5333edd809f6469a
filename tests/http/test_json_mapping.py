import json

import pytest
from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass
from hypothesis import given, settings
from hypothesis import strategies as st

from regionseek_core import metadata, v1
from regionseek_core.errors import InvalidArgument
from regionseek_services.gateway.http import json_mapping
from regionseek_services.gateway.http.json_text import MAX_JSON_VALUES
from regionseek_services.gateway.http.routes import ROUTES

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5)
VALUES = st.none() | st.booleans() | TEXT | st.integers(-(2**53), 2**53) | st.floats(-1e9, 1e9)
SCALARS = {
    Field.CPPTYPE_BOOL: st.booleans(),
    Field.CPPTYPE_STRING: TEXT,
    Field.CPPTYPE_FLOAT: st.floats(-1e6, 1e6, width=32) | st.sampled_from([float("inf"), float("nan")]),
    Field.CPPTYPE_DOUBLE: st.floats(),
    Field.CPPTYPE_INT32: st.integers(-(2**31), 2**31 - 1),
    Field.CPPTYPE_UINT32: st.integers(0, 2**32 - 1),
    Field.CPPTYPE_INT64: st.integers(-(2**63), 2**63 - 1),
}


def values(field):
    if field.message_type:
        return messages(field.message_type)
    if field.enum_type:
        return st.sampled_from([*field.enum_type.values_by_number, 99])
    return st.binary(max_size=8) if field.type == Field.TYPE_BYTES else SCALARS[field.cpp_type]


def messages(descriptor):
    if descriptor is v1.Struct.DESCRIPTOR:
        return st.dictionaries(TEXT, VALUES | st.lists(VALUES, max_size=2), max_size=2).map(metadata.to_struct)
    if descriptor.full_name == "google.protobuf.Value":
        return VALUES.map(lambda value: metadata.to_struct({"a": value}).fields["a"])
    fields = {f.name: st.lists(values(f), max_size=2) if f.is_repeated else values(f) for f in descriptor.fields}
    return st.fixed_dictionaries({}, optional=fields).map(lambda given: GetMessageClass(descriptor)(**given))


def alike(ours, theirs):
    if isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(alike(ours[name], theirs[name]) for name in theirs)
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(alike, ours, theirs, strict=True))
    # Two decimals can stand for one float32.
    return ours == (pytest.approx(theirs, rel=2e-7, abs=2e-45) if isinstance(theirs, float) else theirs)


@settings(max_examples=250)
@given(st.one_of(*map(messages, dict.fromkeys(route.response for route in ROUTES))))
def test_every_answer_is_written_as_protobuf_writes_it_and_reads_back_whole(message):
    ours = json.loads(json_mapping.to_json(message))
    theirs = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    assert alike(ours, theirs)
    read_back = json_mapping.to_message(message.DESCRIPTOR, ours)
    assert json_format.MessageToDict(read_back, always_print_fields_with_no_presence=True) == theirs


@pytest.mark.parametrize("number", [2**53 + 1, 2**64, -(2**63) - 1, 10**30])
def test_a_whole_number_is_refused_rather_than_rounded(number):
    with pytest.raises(InvalidArgument, match="give it as text"):
        json_mapping.to_message(v1.NewImage.DESCRIPTOR, json_mapping.parse(f'{{"metadata": {{"n": {number}}}}}', "It"))


def test_the_limits_on_json_ignore_what_strings_hold():
    sent = {"text": '\\"' + "," * (MAX_JSON_VALUES + 1) + "9" * 30 + "\\", "large": 1e30, "exact": 0.12345678901234568}
    assert json_mapping.parse(json.dumps(sent), "It") == sent

from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import get_args, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs import edit
from vandalwatch.domain.alerts import AlertChange, AlertFilter, AlertPage
from vandalwatch.domain.diffs import Diff
from vandalwatch.domain.edits import Edit, Revision
from vandalwatch.domain.facts import Facts
from vandalwatch.domain.groups import GroupPage
from vandalwatch.domain.imports import BatchReceipt, ImportState
from vandalwatch.domain.jobs import JobPage
from vandalwatch.domain.registry import ModelEntry
from vandalwatch.domain.reviews import Review
from vandalwatch.domain.users import UserReport
from vandalwatch.domain.verdicts import EditResult
from vandalwatch.runtime.wire import decode, encode
from vandalwatch.v1 import (
    alerts_pb2,
    diffs_pb2,
    edits_pb2,
    facts_pb2,
    gateway_pb2,
    intake_pb2,
    learning_pb2,
    models_pb2,
    users_pb2,
    verdicts_pb2,
)

PAIRS = [
    (Edit, edits_pb2.Edit),
    (Revision, edits_pb2.Revision),
    (Facts, facts_pb2.Facts),
    (Diff, diffs_pb2.Diff),
    (EditResult, verdicts_pb2.EditResult),
    (UserReport, users_pb2.UserReport),
    (AlertFilter, alerts_pb2.AlertFilter),
    (AlertPage, gateway_pb2.ListAlertsResponse),
    (AlertChange, gateway_pb2.WatchAlertsResponse),
    (GroupPage, gateway_pb2.ListGroupsResponse),
    (JobPage, learning_pb2.ListJobsResponse),
    (ModelEntry, models_pb2.ModelEntry),
    (Review, learning_pb2.Review),
    (BatchReceipt, intake_pb2.ImportRevisionsResponse),
    (ImportState, intake_pb2.FinishImportResponse),
]


def assert_same_fields(record_type, descriptor):
    assert {field.name for field in fields(record_type)} == set(descriptor.fields_by_name)
    for name, hint in get_type_hints(record_type).items():
        field = descriptor.fields_by_name[name]
        if type(None) in get_args(hint):
            assert field.has_presence or field.enum_type, f"{field.full_name} cannot be None"
        for inner in filter(is_dataclass, (hint, *get_args(hint))):
            assert_same_fields(inner, field.message_type)


@pytest.mark.parametrize(("record_type", "message_type"), PAIRS)
def test_each_record_has_the_fields_of_its_message(record_type, message_type):
    assert_same_fields(record_type, message_type.DESCRIPTOR)


@settings(max_examples=50)
@given(
    text=st.none() | st.text(),
    number=st.none() | st.integers(0, 99),
    time=st.datetimes(timezones=st.timezones(), min_value=datetime.fromisoformat("1960-01-01")),
)
def test_an_edit_survives_the_wire_and_nothing_differs_from_empty(text, number, time):
    sent = edit(old_text=text, namespace=number, timestamp=time, categories=("a", ""))
    received = decode(edits_pb2.Edit.FromString(encode(sent, edits_pb2.Edit).SerializeToString()), Edit)
    assert (received.old_text, received.namespace, received.categories) == (text, number, ("a", ""))
    assert (received.timestamp.timestamp(), received.reverted_at) == (time.timestamp(), None)

import copy
import gc
import json
import weakref
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
import sema

VISIT = """{patient: {name: ' Mia ', age: 9, urgency: {Referred: {to: 'ENT'}}, from: 'GP'}, date: '2026-03-09',
    start: '2026-03-09T14:30:00.5+05:30', length: '-PT1M0.25S', fee: 12.50, rooms: [2, 1], scores: {'1': 0.5},
    place: ['A', true], notes: {n: [1, 1.5, 1e999, null]}, class_: 18446744073709551615}"""


def test_values_have_python_types(app):
    visit = app.Visit.parse(VISIT)
    assert visit.to_dict() == {
        "patient": {"name": "Mia", "age": 9, "urgency": {"Referred": {"to": "ENT"}}, "drugs": [], "sender": "GP"},
        "date": date(2026, 3, 9),
        "start": datetime(2026, 3, 9, 14, 30, 0, 500_000, timezone(timedelta(hours=5, minutes=30))),
        "length": -timedelta(seconds=60.25),
        "fee": Decimal("12.50"),
        "rooms": {1, 2},
        "scores": {1: 0.5},
        "place": ("A", True),
        "notes": {"n": [1, 1.5, Decimal("1e999"), None]},
        "class_": 2**64 - 1,
    }
    assert str(visit.fee) == "12.50"
    assert visit == app.same(visit) == app.same(visit.to_dict()) == app.Visit.parse(visit.serialize("yaml"), "yaml")


def test_a_struct_prints_compares_and_stays_as_it_is(app, mia):
    assert repr(mia) == "Patient(name='Mia', age=9, urgency=Urgency.Routine, drugs=[], sender=None)"
    assert mia.serialize() == '{"name":"Mia","age":9,"urgency":"Routine","drugs":[]}'
    assert mia == copy.deepcopy(mia) != mia.replace(age=10)
    with pytest.raises(AttributeError):
        mia.age = 200
    with pytest.raises(sema.DecodeError):
        mia.replace(age=200)


def test_variants_are_members_or_classes(app):
    assert app.Urgency.parse("n/a") is app.Urgency.Unknown == "N/A"
    referred = app.Urgency.Referred(to="ENT")
    assert isinstance(referred, app.Urgency) and not isinstance("Routine", app.Urgency)
    assert repr(referred) == "Urgency.Referred(to='ENT')"
    match app.Urgency.parse(referred.serialize()):
        case app.Urgency.Referred(to):
            assert to == "ENT"
        case other:
            pytest.fail(repr(other))


def test_a_failed_parse_has_its_defects(app):
    with pytest.raises(sema.DecodeError) as caught:
        app.Patient.parse(b'{"name": "Mia", "age": 200}')
    error = caught.value
    assert (error.stage, error.kind, error.candidate) == ("R1", "Malformed", {"name": "Mia", "age": 200})
    assert [(it.stage, it.path, it.descriptor, it.raw) for it in error.defects] == [
        (sema.Stage.R1, "urgency", None, None),
        (sema.Stage.R2, "age", "In years", 200),
    ]
    assert str(error).startswith("not a valid Patient: 2 defects")


def test_aliases_options_and_schemas(app, mia):
    text = '{"Patients": [{"name": "Mia", "age": 9, "urgency": "Routine", "x": 1}]}'
    assert app.Patients.parse(text, extra="ignore") == [mia]
    assert json.loads(app.Patients.serialize([mia]))[0]["age"] == 9
    assert app.Patient.json_schema()["properties"]["age"]["maximum"] == 130
    with pytest.raises(ValueError, match="format"):
        app.Patient.parse("", format="xml")


def test_judged_clauses_are_put_to_their_judge(app):
    assert app.Remark.parse('{"text": "please"}').text == "please"
    with pytest.raises(sema.DecodeError) as caught:
        app.Remark.parse('{"text": "now"}')
    assert caught.value.stage == "R3"
    for kind in ["Malformed", "Unavailable"]:
        with pytest.raises(sema.DecodeError) as caught:
            app.quote({"text": "now"})
        assert (caught.value.stage, caught.value.kind) == ("R3", kind)


def test_a_program_is_freed_with_its_last_value(path):
    app = sema.load(path)
    patient = app.older({"name": "Mia", "age": 9, "urgency": "Routine"})
    alive = weakref.ref(app)
    del app
    gc.collect()
    assert patient.replace(age=3).age == 3
    del patient
    gc.collect()
    assert alive() is None


def test_a_large_float_is_passed_exactly(tmp_path):
    (tmp_path / "main.sema").write_text("def whole(n: u64) -> u64: return n\ndef real(x: f64) -> f64: return x\n")
    app = sema.load(tmp_path)
    for number in [2.0**53, 2.0**60, 2.0**63 + 2048, 1.2345678901234567e18]:
        assert (app.whole(number), app.real(number)) == (int(number), number)
    assert app.real(1e300) == 1e300
    with pytest.raises(sema.DecodeError):
        app.whole(2.0**64)


def test_a_set_never_loses_a_member_on_its_way_to_python(tmp_path):
    (tmp_path / "main.sema").write_text("type Spans = set[Duration]\n")
    app = sema.load(tmp_path)
    assert len(app.Spans.parse('["PT0.000001S", "PT0.000002S"]')) == 2
    with pytest.raises(ValueError, match="cannot tell apart"):
        app.Spans.parse('["PT0.000000001S", "PT0.000000002S"]')

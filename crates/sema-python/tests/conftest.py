from pathlib import Path

import pytest
import sema

SOURCE = Path(__file__).with_name("clinic.sema")


@pytest.fixture
def path(tmp_path):
    copy = tmp_path / "project" / "clinic.sema"
    copy.parent.mkdir()
    copy.write_text(SOURCE.read_text())
    return copy


@pytest.fixture
def app(path):
    return sema.load(path)


@pytest.fixture
def mia(app):
    return app.Patient(name="Mia", age=9, urgency="Routine")

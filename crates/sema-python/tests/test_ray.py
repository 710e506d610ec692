import json
import os
import runpy
import shutil
from pathlib import Path

import pytest
import sema

EXAMPLE = Path(__file__).parents[3] / "examples" / "python" / "ray_data.py"
PROGRAM = """
model clerk = scripted(['{"name": "Mia", "age": 9}' for _ in range(40)])

struct Patient:
    name: str
    age: int

simulate def extract(note: str) -> Patient by clerk:
    sem "Extract the patient"
    repair retries=0
    ensure result.name in note, "the name is quoted from the note"
"""


@pytest.fixture
def ray(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    ray = pytest.importorskip("ray")
    ray.init("local", num_cpus=2, num_gpus=0, include_dashboard=False, object_store_memory=200 << 20)
    yield ray
    ray.shutdown()


def test_two_workers_run_a_program_whose_files_they_lack(ray, path):
    path.write_text(PROGRAM)
    app = sema.load(path)
    shutil.rmtree(path.parent)

    notes = ray.data.from_items([{"text": f"Mia {n}" if n else "nobody"} for n in range(20)], override_num_blocks=10)
    rows = runpy.run_path(str(EXAMPLE))["extract_all"](app, notes).take_all()
    assert [json.loads(row["patient"]) for row in rows if row["patient"]] == [{"name": "Mia", "age": 9}] * 19
    assert [row["note"] for row in rows if "quoted from the note" in row["error"]] == ["nobody"]

    process, patient = ray.get(ray.remote(lambda: (os.getpid(), app.extract("Mia"))).remote())
    assert process != os.getpid() and type(patient) is app.Patient

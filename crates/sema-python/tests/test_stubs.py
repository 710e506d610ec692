import subprocess
import sys

USER = """\
import dataclasses
from decimal import Decimal
from typing import TYPE_CHECKING

import sema

if TYPE_CHECKING:
    from clinic import App

@dataclasses.dataclass
class Row:
    name: str

app: "App" = sema.load("clinic.sema")
patient = app.extract("a note")
age: int = app.older(Row("A")).age + app.older({"name": "A"}, years=2).age + app.Patients.parse("[]")[0].age
fee: Decimal = app.Visit.parse("{}").fee
app.Patient(name="A", age=3, urgency=app.Urgency.Referred(to="x")).serialize()
if isinstance(patient.urgency, app.Urgency.Referred):
    print(patient.urgency.to)

async def main() -> str:
    return (await app.aio.extract("a note")).name

patient.nmae  # wrong
patient.age = 3  # wrong
app.extrakt("a note")  # wrong
app.extract(3)  # wrong
app.Urgency.Rutine  # wrong
app.Patient(name="A", urgency="Routine")  # wrong
"""


def test_mypy_finds_exactly_the_mistakes(path):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", *arguments], cwd=path.parent, capture_output=True, text=True, check=False
        )

    path.with_suffix(".pyi").write_text(run("sema", "schema", "--python", path.name).stdout)
    path.with_name("user.py").write_text(USER)
    report = run("mypy", "--strict", "user.py").stdout
    errors = {line.split(": error")[0] for line in report.splitlines() if ": error" in line}
    wrong = {f"user.py:{number}" for number, line in enumerate(USER.splitlines(), 1) if line.endswith("# wrong")}
    assert errors == wrong, report

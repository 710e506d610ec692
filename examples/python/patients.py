"""The patient example from Python: one call, then several at once."""

import asyncio
from pathlib import Path

import sema

app = sema.load(Path(__file__).parent.parent / "patient.sema")

NOTES = [
    "34-year-old Tom Okafor reports a migraine since Tuesday, partly relieved by ibuprofen.",
    "Patient: Hana Sato. Age 12. Sore throat for three days. Not on any medication.",
]


async def print_all() -> None:
    for patient in await asyncio.gather(*map(app.aio.extract, NOTES)):
        print(patient.serialize())


try:
    print(app.extract("Maria Lindqvist, 67, presents with shortness of breath. Takes furosemide and ramipril daily."))
    asyncio.run(print_all())
except sema.SimulationFailed as failure:
    raise SystemExit(f"{failure.kind}: {failure.report()}") from None

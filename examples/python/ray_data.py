"""Notes to patients on Ray Data, with two workers: python ray_data.py NOTES.txt

The loaded program is pickled with its source, so the workers need the `sema` package and no files.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray.data
import sema


class Extract:
    """One for each worker, so that each loads its model once."""

    def __init__(self, extract: Callable[[str], sema.Struct]) -> None:
        self.extract = extract

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        try:
            return {"note": row["text"], "patient": self.extract(row["text"]).serialize(), "error": ""}
        except sema.SimulationFailed as failure:
            return {"note": row["text"], "patient": "", "error": failure.report()}


def extract_all(app: sema.App, notes: ray.data.Dataset) -> ray.data.Dataset:
    workers = ray.data.ActorPoolStrategy(size=2)
    return notes.map(Extract, fn_constructor_args=(app.extract,), compute=workers, num_cpus=0.5)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    app = sema.load(Path(__file__).parent.parent / "patient.sema")
    notes = ray.data.read_text(sys.argv[1]).repartition(8)
    for row in extract_all(app, notes).iter_rows():
        print(row["patient"] or row["error"])


if __name__ == "__main__":
    main()

"""`parse` from Python beside pydantic's `model_validate_json`: text in, an object with attributes out.

It builds and installs the package, unless SEMA_WHEEL names a wheel that is already built.
"""

import importlib
import json
import os
import random
import sys
from collections.abc import Callable
from typing import Any

from harness import ROOT, agree, least_cpu, output, row
from pydantic import BaseModel
from records import TYPES, Customer, Invoice, customer, invoice


def each(parse: Callable[[str], object], documents: list[str]) -> float:
    def work() -> None:
        for document in documents:
            parse(document)

    return least_cpu(work, 40) / len(documents)


def main() -> None:
    package = os.environ.get("SEMA_WHEEL", ROOT)
    output([sys.executable, "-m", "pip", "install", "--quiet", "--force-reinstall", package])
    importlib.invalidate_caches()
    app, rng = importlib.import_module("sema").load(TYPES), random.Random(1)
    cases: list[tuple[str, Callable[[random.Random], object], Any, type[BaseModel]]] = [
        ("A flat record", customer, app.Customer, Customer),
        ("An invoice with decimals, a date and an invariant", invoice, app.Invoice, Invoice),
    ]
    for work, make, ours, theirs in cases:
        documents = [json.dumps(make(rng), ensure_ascii=False) for _ in range(2_000)]
        values = [ours.parse(document).to_dict() for document in documents]
        agree(work, values, [theirs.model_validate_json(document).model_dump() for document in documents])
        row(work, each(ours.parse, documents), "pydantic", each(theirs.model_validate_json, documents), 1.5)


if __name__ == "__main__":
    main()

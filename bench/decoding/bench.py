"""Decoding beside pydantic, json_repair and BAML, for each document.

Sema's time is a whole run of `sema parse --lines`: starting, reading a file, decoding, and printing each value.
A peer's time is its decoding call alone, on strings that are already in memory. Both are CPU times.
"""

import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import json_repair
from baml_py import BamlRuntime
from harness import SEMA, WORK, agree, least_cpu, output, row
from pydantic import BaseModel, TypeAdapter
from records import TYPES, Customer, Invoice, customer, invoice

# A run repeats its distinct documents, so that starting the process counts for little.
DISTINCT, REPEATS = 2_000, 100

BAML = """
enum Plan {
  Free
  Team
  Enterprise
}
class Customer {
  id int
  name string
  email string
  age int
  plan Plan
  active bool
  score float
  city string
  country string
  phone string?
  note string
}
function Extract(text: string) -> Customer {
  client "openai/gpt-4o"
  prompt #"{{ text }}"#
}
"""


def damaged(value: dict[str, object], rng: random.Random) -> str:
    """One of four ways in which models go wrong, all of which every side can read."""
    clean = json.dumps(value, ensure_ascii=False)
    bare_keys = ", ".join(f"{key}: {json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
    return rng.choice(
        [
            f"Here is the record: {clean[:-1]},}} Let me know if you need more.",
            repr(value),
            f"{{{bare_keys}}}",
            clean.replace(', "age"', ' /* from the form */, "age"'),
        ]
    )


def sema(target: str, documents: list[str], repeats: int = REPEATS) -> tuple[float, list[object]]:
    """The time for each document, and the values."""
    path = WORK / "decoding.jsonl"
    text = "".join(f"{document}\n" for document in documents)
    command: list[str | Path] = [SEMA, "parse", TYPES, target, path, "--lines"]
    path.write_text(text, encoding="utf-8")
    values = [json.loads(line) for line in output(command).splitlines()]
    path.write_text(text * repeats, encoding="utf-8")
    seconds = least_cpu(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True), 7)
    path.unlink()
    return seconds / repeats / len(documents), values


def peer(decode: Callable[[Any], object], documents: list[Any], repeats: int) -> float:
    def work() -> None:
        for document in documents:
            decode(document)

    return least_cpu(work, repeats) / len(documents)


def clean_row(work: str, model: type[BaseModel], values: list[dict[str, object]], target: float) -> None:
    documents = [json.dumps(value, ensure_ascii=False) for value in values]
    ours, read = sema(model.__name__, documents)
    agree(work, read, [model.model_validate_json(document).model_dump(mode="json") for document in documents])
    size = sum(len(document.encode()) for document in documents) // len(documents)
    theirs = peer(model.model_validate_json, [document.encode() for document in documents], 25)
    row(f"{work}, {size} bytes", ours, "pydantic", theirs, target)


def large_row(values: list[dict[str, object]]) -> None:
    document, adapter = json.dumps(values * 10, ensure_ascii=False), TypeAdapter(list[Customer])
    ours, read = sema("Customers", [document], 10)
    agree("one large list", read, [adapter.dump_python(adapter.validate_json(document), mode="json")])
    theirs = peer(adapter.validate_json, [document.encode()], 7)
    row(f"One list of {len(values) * 10:,} records", ours, "pydantic", theirs)


def damaged_row(values: list[dict[str, object]], rng: random.Random) -> None:
    documents = [damaged(value, rng) for value in values]
    ours, read = sema("Customer", documents)
    agree("damaged", read, values)
    runtime = BamlRuntime.from_files("baml_src", {"main.baml": BAML}, {})
    context = runtime.create_context_manager()
    types = ModuleType("types")
    vars(types)["Customer"] = Customer

    def repair(text: str) -> object:
        return Customer.model_validate(json_repair.loads(text))

    def baml(text: str) -> object:
        return runtime.parse_llm_response("Extract", text, types, types, types, False, context, None, None, {})

    times = {}
    for name, decode in {"json_repair and pydantic": repair, "BAML": baml}.items():
        agree(name, [Customer.model_validate(value) for value in values[:500]], [decode(it) for it in documents[:500]])
        times[name] = peer(decode, documents[:500], 5)
    for name, theirs in times.items():
        row("A damaged record", ours, name, theirs, 20 if theirs == min(times.values()) else None)


def main() -> None:
    rng = random.Random(1)
    WORK.mkdir(parents=True, exist_ok=True)
    customers = [customer(rng) for _ in range(DISTINCT)]
    clean_row("A flat record", Customer, customers, 2)
    clean_row("An invoice with decimals, a date and an invariant", Invoice, [invoice(rng) for _ in range(DISTINCT)], 3)
    large_row(customers)
    damaged_row(customers, rng)


if __name__ == "__main__":
    main()

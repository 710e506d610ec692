"""Does repair pay? No repair, asking again in full and field patches, with a mask and without one.

The cases are model-labelled. A null value marks a text that allows no valid answer, where a typed failure is right.
SEMA_BENCH_CASES=tuning picks the half that prompts may be tuned on, SEMA_BENCH_SIDE one of `embedded` and `served`, and
SEMA_BENCH_MODEL another SmolLM2 model.
"""

import json
import os
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from engine import peer
from harness import SEMA, output

HERE = Path(__file__).parent
CASES = HERE / f"{os.environ.get('SEMA_BENCH_CASES', 'held-out')}.json"
SIDES = os.environ.get("SEMA_BENCH_SIDE", "embedded served").split()
THREADS = int(os.environ.setdefault("SEMA_THREADS", str(os.cpu_count())))
MODEL = os.environ.get("SEMA_BENCH_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")
AT_ONCE = 8
WRITTEN = "retries=3, patch=fields"
REPAIRS = {"none": "retries=0", "full": "retries=3, patch=full", "patches": WRITTEN}
COLUMNS = ["Right", "Wrong, accepted", "Failed", "Rightly failed", "Calls", "Tokens in", "Tokens out"]

Value = dict[str, object] | None


def comparable(field: str, value: object) -> object:
    """Letter case and a decimal's trailing zeros do not make a value wrong."""
    return Decimal(str(value)) if field in ("unit_price", "total", "temperature") else str(value).lower()


def outcome(found: Value, expected: Value) -> str:
    if found is None:
        return "Failed" if expected else "Rightly failed"
    is_right = expected and all(comparable(key, found[key]) == comparable(key, expected[key]) for key in expected)
    return "Right" if is_right else "Wrong, accepted"


def measure(folder: Path, model: str, repair: str) -> Counter[str]:
    source = (HERE / "targets.sema").read_text(encoding="utf-8")
    program = folder / "targets.sema"
    program.write_text(source.replace("local()", model).replace(WRITTEN, repair), encoding="utf-8")
    # The cache gives every kind of repair the same first answers. The journal counts their tokens all the same.
    printed = output([SEMA, "run", program, "--cache", "--", CASES, str(AT_ONCE)])
    pairs = zip(printed.splitlines(), json.loads(CASES.read_bytes()), strict=True)
    counts = Counter(outcome(json.loads(line), case["value"]) for line, case in pairs)
    journal = max((folder / ".sema" / "journal").glob("*.jsonl"), key=os.path.getmtime)
    for entry in map(json.loads, journal.read_bytes().splitlines()):
        if entry.get("type") == "answer":
            usage = entry["usage"]
            counts.update({"Calls": 1, "Tokens in": usage["input_tokens"], "Tokens out": usage["output_tokens"]})
    return counts


def compare(side: str, model: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, repair in REPAIRS.items():
            counts = measure(Path(folder), model, repair)
            print(f"| {side} | {name} |", " | ".join(f"{counts[column]:,}" for column in COLUMNS), "|", flush=True)


def main() -> None:
    print("\n| Model | Repair |", " | ".join(COLUMNS), f"|\n|{'---|' * (len(COLUMNS) + 2)}")
    if "embedded" in SIDES:
        compare("embedded", f'local("{MODEL}")')
    if "served" in SIDES:
        with peer.serving(peer.binary(), MODEL, THREADS, AT_ONCE) as url:
            compare("served, no mask", f'openai("smol", base_url="{url}/v1", schema=none, temperature=0.0)')


if __name__ == "__main__":
    main()

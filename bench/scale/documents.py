"""Documents that are long, wide, deep, damaged or wrong, through `sema parse` and `sema batch`."""

import json
from collections.abc import Callable
from functools import partial

from harness import agree
from trial import Scenario, Trial, each

PROGRAM = """
import std.io

struct Line:
    sku: str where sku.matches("[A-Z]+-[0-9]+")
    qty: int where qty > 0
    note: str

struct Order:
    lines: list[Line] = []
    stock: dict[str, int] = {}
    tags: set[str] = set()
    text: str = ""
    inner: Option[Order]

def total(sku: str, qty: int, note: str) -> int:
    require qty > 0
    return qty + len(sku) + len(note)

def main(format: Format) -> Result[None]:
    print(serialize(parse[Order](io.read_text()?)?, format))
    return Ok(None)
"""
Order = dict[str, object]


def order(**members: object) -> Order:
    return {"lines": [], "stock": {}, "tags": [], "text": "", **members}


def lines(n: int) -> list[dict[str, object]]:
    return [{"sku": f"MUG-{at}", "qty": at + 1, "note": f"café no. {at}"} for at in range(n)]


def nested(n: int) -> Order:
    return order(lines=lines(100), **({"inner": nested(n - 1)} if n else {}))


def clean(shape: Callable[[int], Order], trial: Trial, n: int) -> None:
    value = shape(n)
    trial.write({"main.sema": PROGRAM})
    for form in ["json", "yaml", "toml"]:
        trial.write({f"order.{form}": trial.sema(f"run, to write {form}", "--", form, given=json.dumps(value))})
        agree(form, json.loads(trial.sema(f"parse, {form}", ".", "Order", f"order.{form}")), value)
    damaged = f"Here it is:\n```\n{value!r}\n```\nAnything else?"
    agree("damaged", json.loads(trial.sema("parse, damaged", ".", "Order", given=damaged)), value)


def wrong(text: Callable[[int], str], form: str, trial: Trial, n: int) -> None:
    trial.write({"main.sema": PROGRAM, f"order.{form}": text(n)})
    assert "not a valid Order" in trial.sema("parse", ".", "Order", f"order.{form}", code=1)
    assert '"defects"' in trial.sema("parse --json", ".", "Order", f"order.{form}", code=1)


def in_prose(trial: Trial, n: int) -> None:
    trial.write({"main.sema": PROGRAM})
    text = each(n, 'As in [@], a {set} or {"key": @} is "not it. ') + "\n" + json.dumps(order(text="it"))
    agree("the value", json.loads(trial.sema("parse", ".", "Order", given=text)), order(text="it"))


def rows(trial: Trial, n: int) -> None:
    jsonl = "".join(json.dumps(line) + "\n" for line in lines(n))
    table = "sku,qty,note\n" + each(n, "MUG-@,@+,café no. @\n")
    bad = each(n, '{"sku": "MUG-@", "qty": "many"}\n')
    trial.write({"main.sema": PROGRAM, "rows.jsonl": jsonl, "rows.csv": table, "bad.jsonl": bad})
    agree("values", trial.sema("parse --lines", ".", "Line", "rows.jsonl").count("\n"), n)
    agree("failures", trial.sema("parse --lines, all wrong", ".", "Line", "bad.jsonl", code=1).count("not a valid"), n)

    def batch(name: str, source: str, target: str, code: int = 0) -> list[str]:
        trial.sema(f"batch, {name}", ".", "total", "--input", source, "--output", target, code=code)
        return trial.read(target).splitlines(keepends=True)

    done = batch("JSON Lines", "rows.jsonl", "a.jsonl")
    agree("rows", len(done), n)
    agree("from CSV", batch("CSV", "rows.csv", "b.jsonl"), done)
    trial.write({"a.jsonl": "".join(done[::2])})
    agree("resumed", batch("resumed", "rows.jsonl", "a.jsonl"), done)
    agree("bad rows", sum("BadRow" in line for line in batch("all wrong", "bad.jsonl", "c.jsonl", code=1)), n)


def columns(trial: Trial, n: int) -> None:
    function = f"def last({each(n, 'c@: int', ', ')}) -> int:\n    return c{n - 1}\n"
    trial.write({"main.sema": function, "rows.csv": each(n, "C @", ",") + "\n" + (each(n, "@", ",") + "\n") * 200})
    trial.sema("batch", ".", "last", "--input", "rows.csv", "--output", "out.jsonl")
    agree("rows", trial.read("out.jsonl").count(f'"ok":{n - 1}}}'), 200)


def shuffled_fields(trial: Trial, n: int) -> None:
    value = {f"field_{at}": at for at in range(n)}
    trial.write({"main.sema": "struct Wide:\n" + each(n, "    field_@: int\n")})
    backwards = json.dumps(dict(reversed(value.items()))) + "\n"
    for name, text in [("backwards", backwards), ("in another case", backwards.replace("field_", "Field"))]:
        found = trial.sema(f"parse --lines, {name}", ".", "Wide", given=text * 100)
        agree(name, [json.loads(line) for line in found.splitlines()], [value] * 100)
    assert "field_0" in trial.sema("parse, misspelled", ".", "Wide", given=backwards.replace("ie", "ei"), code=1)


CLEAN: list[tuple[int, str, Callable[[int], Order]]] = [
    (5000, "records in a list", lambda n: order(lines=lines(n))),
    (10_000, "keys of a dict", lambda n: order(stock={f"key{at}": at for at in range(n)})),
    (10_000, "members of a set", lambda n: order(tags=[f"tag{at}" for at in range(n)])),
    (20_000, "lines of one string", lambda n: order(text=each(n, 'Line "@" of the café\n'))),
    (7, "levels of nesting", nested),
]
WRONG: list[tuple[int, str, str, Callable[[int], str]]] = [
    (5000, "defects on one line", "json", lambda n: json.dumps({"lines": [{"sku": "?", "qty": 0}] * n})),
    (5000, "defects in YAML", "yaml", lambda n: "lines:\n" + each(n, "  - sku: x@\n    qty: 0\n")),
    (5000, "defects in TOML", "toml", lambda n: each(n, '[[lines]]\nsku = "x@"\nqty = 0\n')),
    (5000, "unknown fields", "json", lambda n: json.dumps({f"extra{at}": at for at in range(n)})),
    (5000, "repeats of a key", "json", lambda n: '{"stock": {' + each(n, '"a": @', ", ") + "}}"),
    (5000, "records, cut off", "json", lambda n: json.dumps(order(lines=lines(n)))[:-60]),
    (5000, "answers that differ", "json", lambda n: each(n, '{"text": "@"}\n')),
    (50_000, "open brackets", "json", lambda n: "[{ " * n),
]
SCENARIOS = [
    *(Scenario(size, what, partial(clean, shape)) for size, what, shape in CLEAN),
    *(Scenario(size, what, partial(wrong, text, form)) for size, what, form, text in WRONG),
    Scenario(5000, "sentences before the value", in_prose),
    Scenario(100, "fields out of order", shuffled_fields),
    Scenario(5000, "rows", rows),
    Scenario(50, "columns", columns),
]

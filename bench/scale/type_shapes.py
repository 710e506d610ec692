"""Types that are many, wide or deep, through the commands that describe them."""

import json
from collections.abc import Callable
from functools import partial

from harness import agree
from trial import Scenario, Trial, each

# Each declares `Root`, and a member `last` in the part of it that lies farthest away.
Shape = Callable[[int], str]
LAST = "    last: int where 0 <= last <= 100\n"
ASK = "\nsimulate def ask(text: str) -> Root by m:\n    sem 'Read it'\n"


def many(n: int) -> str:
    struct = "struct T@:\n    name: str sem 'Name @' where len(name) > 0\n    tags: list[str]\n\n"
    ask = "simulate def ask@(text: str) -> T@ by m:\n    sem 'Read @'\n\n"
    return each(n, struct + ask) + "struct Root:\n" + LAST


def wide_struct(n: int) -> str:
    return "struct Root:\n" + each(n, "    f@: int sem 'Field @' where f@ >= @\n") + LAST


def invariants(n: int) -> str:
    return "struct Root:\n" + each(n + 1, "    f@: u8\n") + LAST + each(n, "    invariant f@ <= 255 or f@+ > 0\n")


def wide_enum(n: int) -> str:
    variants = each(n, "    Plain@\n    Holds@(x: int)\n")
    return f"enum Kind:\n{variants}\nstruct Root:\n    kind: Kind\n{LAST}"


def chain(n: int) -> str:
    return each(n, "struct T@:\n    next: T@+\n\n") + f"struct T{n}:\n{LAST}\nstruct Root:\n    first: T0\n"


def lattice(n: int) -> str:
    """Written out as a tree, it would double at each level."""
    level = "struct T@:\n    left: Option[T@+]\n    right: Option[T@+]\n    x: int\n\n"
    return each(n, level) + f"struct T{n}:\n{LAST}\nstruct Root:\n    first: T0\n"


def described(shape: Shape, trial: Trial, n: int) -> None:
    source = f"model m = ollama('any')\n\n{shape(n)}{ASK}"
    trial.write({"main.sema": source})
    agree("errors", json.loads(trial.sema("check --json"))["errors"], 0)
    agree("errors", json.loads(trial.sema("doctor --json"))["errors"], 0)
    assert "last" in trial.sema("schema")
    trial.write({"all.json": trial.sema("schema, of one type", ".", "Root")})
    assert "last:" in trial.sema("schema --import", "all.json")
    for flag in ["--grammar", "--provider ollama"]:
        assert "last" in trial.sema(f"schema {flag}", ".", "Root")
    for flag in ["--openapi", "--python"]:
        assert "last" in trial.sema(f"schema {flag}")
    assert "last" in trial.sema("prompt", ".", "ask", "--args", '{"text": "a note"}')
    trial.sema("schema --out", "saved")
    trial.write({"main.sema": source.replace("<= 100", "<= 99")})
    assert "from 100 to 99" in trial.sema("schema --diff", "saved", code=1)
    for check in ["roundtrip", "ladder", "mutation"]:
        assert json.loads(trial.sema(f"assure --filter {check}", "--json", "--cases", "20"))["passed"] >= 1


SHAPES: list[tuple[int, str, Shape]] = [
    (100, "types with model functions", many),
    (40, "fields of one struct", wide_struct),
    (40, "invariants of one struct", invariants),
    (200, "pairs of variants", wide_enum),
    (9, "structs in a chain", chain),
    (20, "structs that each hold the next twice", lattice),
]
SCENARIOS = [Scenario(size, what, partial(described, shape)) for size, what, shape in SHAPES]

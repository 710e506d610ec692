"""`sema assure` on many types, and its round trip beside Hypothesis with Pydantic."""

import json
import tempfile
from decimal import Decimal
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Annotated, Self

from harness import SEMA, agree, best, cpu_time, duration, output, row
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, model_validator

CASES = 1000
SKU = "[A-Z]{3}-[0-9]{4}"

SHARED = f"""
enum Status:
    Open
    Paid
    Void

struct Line:
    sku: str where sku.matches("{SKU}")
    quantity: int where 1 <= quantity <= 99
    price: Decimal where 0 <= price <= 10000
"""

ORDER = """
struct Order{n}:
    customer: str where 1 <= len(customer) <= 80
    status: Status
    note: Option[str]
    lines: list[Line] where 1 <= len(lines) <= 8
    total: Decimal
    invariant total == sum(line.price * line.quantity for line in lines)

def read{n}(text: str) -> bool:
    return parse[Order{n}](text).is_ok()
"""


class Status(Enum):
    OPEN = "Open"
    PAID = "Paid"
    VOID = "Void"


class Line(BaseModel):
    sku: Annotated[str, Field(pattern=f"^{SKU}$")]
    quantity: Annotated[int, Field(ge=1, le=99)]
    price: Annotated[Decimal, Field(ge=0, le=10000)]


class Order(BaseModel):
    customer: Annotated[str, Field(min_length=1, max_length=80)]
    status: Status
    note: str | None
    lines: Annotated[list[Line], Field(min_length=1, max_length=8)]
    total: Decimal

    @model_validator(mode="after")
    def adds_up(self) -> Self:
        if self.total != total_of(self.lines):
            raise ValueError("the lines do not add up")
        return self


def total_of(lines: list[Line]) -> Decimal:
    return sum((line.price * line.quantity for line in lines), Decimal(0))


def peer() -> int:
    """Hypothesis cannot meet the invariant by itself, so its strategy is written out."""
    prices = st.decimals(0, 10000, places=2)
    line = st.builds(Line, sku=st.from_regex(SKU, fullmatch=True), quantity=st.integers(1, 99), price=prices)
    tried = 0

    @settings(max_examples=CASES, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(
        st.text(min_size=1, max_size=80),
        st.sampled_from(Status),
        st.none() | st.text(),
        st.lists(line, min_size=1, max_size=8),
    )
    def round_trip(customer: str, status: Status, note: str | None, lines: list[Line]) -> None:
        nonlocal tried
        order = Order(customer=customer, status=status, note=note, lines=lines, total=total_of(lines))
        agree("round trip", order, Order.model_validate_json(order.model_dump_json()))
        tried += 1

    round_trip()
    return tried


def command(folder: Path, types: int, *flags: str) -> list[str | Path]:
    path = folder / f"orders{types}.sema"
    path.write_text(SHARED + "".join(ORDER.format(n=n) for n in range(types)), encoding="utf-8")
    return [SEMA, "assure", path, "--cases", str(CASES), "--json", *flags]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        one = command(Path(folder), 1, "--filter", "roundtrip")
        agree("cases", json.loads(output(one))["checks"][0]["cases"], peer())
        row("Round trip of one type, 1,000 cases", best(lambda: output(one)), "Hypothesis", best(peer, 2), 2)
        for types in (10, 100):
            every = command(Path(folder), types)
            wall = duration(best(partial(output, every), 2))
            print(f"| Every check of {types} types, 1,000 cases | {wall} ({duration(cpu_time(every))} CPU) | | | | |")


if __name__ == "__main__":
    main()

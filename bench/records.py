"""The documents that the decoding benchmarks read, and pydantic's models of them."""

import random
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

TYPES = Path(__file__).with_suffix(".sema")
WORDS = ["renewal", "asked", "about", "the", "invoice", "prefers", "email", "moved", "office", "in", "spring", "café"]
NAMES = ["Marit Oyelaran", "Teodor Quill", "Anouk Ferreby", "Dov Lindqvist", "Éloi Marchetti"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Customer(Strict):
    id: int
    name: Annotated[str, Field(min_length=1, max_length=80)]
    email: str
    age: Annotated[int, Field(ge=0, le=150)]
    plan: Literal["Free", "Team", "Enterprise"]
    active: bool
    score: float
    city: str
    country: str
    phone: str | None = None
    note: str


class Line(Strict):
    sku: str
    qty: Annotated[int, Field(gt=0)]
    unit_price: Decimal


class Invoice(Strict):
    invoice_id: str
    issued_on: date
    lines: Annotated[list[Line], Field(min_length=1)]
    total: Decimal
    paid: bool = False

    @model_validator(mode="after")
    def adds_up(self) -> Self:
        if self.total != sum(line.unit_price * line.qty for line in self.lines):
            raise ValueError("the lines do not add up")
        return self


def customer(rng: random.Random) -> dict[str, object]:
    name = rng.choice(NAMES)
    return {
        "id": rng.randrange(10**9),
        "name": name,
        "email": f"user{rng.randrange(10**5)}@example.com",
        "age": rng.randrange(18, 90),
        "plan": rng.choice(["Free", "Team", "Enterprise"]),
        "active": rng.random() < 0.5,
        "score": round(rng.random() * 100, 2),
        "city": rng.choice(["Lisbon", "Nairobi", "Montevideo"]),
        "country": rng.choice(["PT", "KE", "UY"]),
        "phone": f"+1 555 01{rng.randrange(100):02}",
        "note": " ".join(rng.choices(WORDS, k=17)),
    }


def invoice(rng: random.Random) -> dict[str, object]:
    lines = [(rng.randrange(1, 9), Decimal(rng.randrange(100, 20_000)).scaleb(-2)) for _ in range(5)]
    return {
        "invoice_id": f"INV-{rng.randrange(10**6)}",
        "issued_on": date(2026, rng.randrange(1, 13), rng.randrange(1, 29)).isoformat(),
        "lines": [{"sku": f"SKU-{rng.randrange(10**4)}", "qty": qty, "unit_price": str(price)} for qty, price in lines],
        "total": str(sum(qty * price for qty, price in lines)),
        "paid": rng.random() < 0.5,
    }

"""The 20-field record that every client extracts, declared for each of them."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

Value = str | int | bool

# Each field's right value and its description.
FIELDS: dict[str, tuple[Value, str]] = {
    "claim_number": ("CL-2026-004417", "The claim's number"),
    "policy_number": ("HP-88213-A", "The policy's number"),
    "holder": ("Marta Lindqvist", "The policy holder's full name"),
    "email": ("marta.lindqvist@example.org", "The holder's email address"),
    "phone": ("555-0142", "The holder's telephone number"),
    "street": ("14 Alder Row", "The street of the insured home"),
    "city": ("Leeds", "Its city"),
    "postcode": ("LS6 2QT", "Its postal code"),
    "incident_date": ("2026-03-09", "When the damage happened"),
    "reported_date": ("2026-03-11", "When it was reported"),
    "cause": ("burst pipe", "What caused the damage"),
    "summary": ("Water came through the kitchen ceiling overnight", "The damage in one sentence"),
    "rooms_damaged": (2, "How many rooms were damaged"),
    "estimate": (4350, "The estimated cost in pounds"),
    "excess": (250, "The excess in pounds"),
    "earlier_claims": (1, "How many claims came before"),
    "habitable": (True, "Whether the home can be lived in"),
    "police_involved": (False, "Whether the police were called"),
    "contractor": ("Holt & Sons Plumbing", "Who gave the estimate"),
    "adjuster": ("Devi Raman", "Who handles the claim"),
}
RIGHT = {name: value for name, (value, _) in FIELDS.items()}
# The one field with a rule, which the first answer breaks in the repair benchmark.
RULED, MOST = "rooms_damaged", 50
TASK = "Extract the claim from the note"
NOTE = (
    "Claim CL-2026-004417 on policy HP-88213-A. Marta Lindqvist (marta.lindqvist@example.org, 555-0142) of 14 Alder "
    "Row, Leeds LS6 2QT, rang on 2026-03-11. On 2026-03-09 a burst pipe let water through the kitchen ceiling "
    "overnight. Two rooms are damaged, but the home is habitable; no police. Holt & Sons Plumbing estimate 4350 "
    "pounds, excess 250. One earlier claim. Devi Raman is handling it."
)


def sema_source(url: str, patch: str) -> str:
    fields = "".join(
        f'    {name}: {type(value).__name__} sem "{about}"{f" where value <= {MOST}" if name == RULED else ""}\n'
        for name, (value, about) in FIELDS.items()
    )
    return f"""model m = openai("m", base_url="{url}")
struct Claim:
{fields}
simulate def extract(note: str) -> Claim by m:
    sem "{TASK}"
    repair patch={patch}
def main(calls: int) -> Result[Claim]:
    for _ in range(calls - 1):
        extract("{NOTE}")?
    return Ok(extract("{NOTE}")?)
"""


def baml_source(url: str) -> str:
    fields = "".join(
        f'  {name} {"string" if isinstance(value, str) else type(value).__name__} @description("{about}")'
        + (f" @assert({{{{ this <= {MOST} }}}})\n" if name == RULED else "\n")
        for name, (value, about) in FIELDS.items()
    )
    return f"""generator target {{
  output_type "python/pydantic"
  output_dir "../"
  version "0.226.3"
  default_client_mode sync
}}
client<llm> M {{
  provider "openai-generic"
  options {{
    base_url "{url}"
    model "m"
  }}
}}
class Claim {{
{fields}}}
function Extract(note: string) -> Claim {{
  client M
  prompt #"
    {TASK}
    {{{{ ctx.output_format }}}}
    {{{{ _.role("user") }}}} {{{{ note }}}}
  "#
}}
"""


def pydantic_model() -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: Annotated[type(value), Field(description=about, le=MOST if name == RULED else None)]
        for name, (value, about) in FIELDS.items()
    }
    return create_model("Claim", **fields)

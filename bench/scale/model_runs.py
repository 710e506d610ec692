"""Runs that ask a scripted model, and the commands that read what they leave behind."""

import json
from functools import partial

from harness import agree
from trial import Scenario, Trial, each

PROGRAM = """
const N = {n}
model m = scripted([ScriptEntry.Answer(text=text) for text in {answers}])

struct Visit:
    name: str
    age: int where 0 <= age <= 130

struct Ward:
    visits: list[Visit]

simulate def visit(note: str) -> Visit by m:
    sem "Read the visit"

simulate def ward(note: str) -> Ward by m:
    sem "Read all the visits"

def answer(age: int) -> str:
    return '{{"name": "Mia", "age": ' + str(age) + "}}"

def answers(wrong: int) -> str:
    return '{{"visits": [' + ", ".join([answer(200 if i < wrong else 1) for i in range(N)]) + "]}}"

def main() -> Result[None]:
    {body}
    return Ok(None)
"""
RIGHT = "[answer(1)] * N"
ONE_BY_ONE = "print(sum([visit(f'note {i}')?.age for i in range(N)]))"
AT_ONCE = "print(sum([it?.age for it in parallel_map(range(N), lambda i: visit(f'note {i}'), limit=N)]))"
TRACED = f"with trace() as t:\n        with budget(tokens=1_000_000_000):\n            {AT_ONCE}\n    assert len(t.calls) == N"
WARD = "print(sum([it.age for it in ward('a note ' * N)?.visits]))"
PATCH = "serialize({f'visits[{i}].age': 1 for i in range(50)})"


def journaled(answers: str, body: str, trial: Trial, n: int) -> None:
    trial.write({"main.sema": PROGRAM.format(n=n, answers=answers, body=body)})
    agree("the run", trial.sema("run"), f"{n}\n")
    agree("the replay", trial.sema("run --replay", trial.journal()), f"{n}\n")
    assert "Mia" in trial.sema("journal")
    assert "Read " in trial.sema("journal --full")
    trial.sema("journal --html", "run.html")
    assert "Mia" in trial.read("run.html")
    assert json.loads(trial.sema("doctor --json"))["sites"][0]["calls"] in (1, n)


def batched(trial: Trial, n: int) -> None:
    trial.write({"main.sema": PROGRAM.format(n=n, answers=RIGHT, body="pass"), "notes.csv": each(n, "note @\n")})
    trial.write({"notes.csv": "note\n" + trial.read("notes.csv")})
    trial.sema("batch", ".", "visit", "--input", "notes.csv", "--output", "out.jsonl")
    agree("rows", trial.read("out.jsonl").count("Mia"), n)
    assert "Mia" in trial.sema("journal --row", str(n))
    assert "Mia" in trial.sema("batch --replay", trial.journal(), ".", "visit", "--input", "notes.csv", "--row", str(n))


def many_journals(trial: Trial, n: int) -> None:
    trial.write({"main.sema": PROGRAM.format(n=1, answers=RIGHT, body=ONE_BY_ONE)})
    trial.sema("run")
    journal = trial.read(trial.journal())
    trial.write({f".sema/journal/{at}.jsonl": journal for at in range(1, n)})
    agree("calls", json.loads(trial.sema("doctor --json"))["sites"][0]["calls"], n)
    assert "Mia" in trial.sema("journal")
    trial.sema("clean")
    agree("journals left", list(trial.folder.glob(".sema/journal/*")), [])


def calibrated(trial: Trial, n: int) -> None:
    judge = f"model critic = scripted([ScriptEntry.Score(score=f64(i) / {n}.0) for i in range({n})])\n"
    reply = "simulate def reply(text: str) -> str:\n    sem 'Reply'\n    ensure semantics('Polite.', result, judge=critic)\n"
    examples = [{"result": f"Reply {at}", "holds": at >= n // 2} for at in range(n)]
    trial.write({"main.sema": judge + reply, "examples.json": json.dumps(examples)})
    assert f"of {n // 2}" in trial.sema("calibrate", ".", "reply", "--examples", "examples.json")
    agree("warnings", json.loads(trial.sema("check --json"))["warnings"], 0)


def searched(trial: Trial, n: int) -> None:
    script = f"[ScriptEntry.Answer(text=f'[1.0, {{i}}.0]') for i in range({n + 1})]"
    search = f"print(len(nearest('query', [f'text {{i}}' for i in range({n})], k={n}, by=m)?))"
    trial.write({"main.sema": f"model m = scripted({script})\n{search}\n"})
    agree("found", trial.sema("run"), f"{n}\n")
    agree("replayed", trial.sema("run --replay", trial.journal()), f"{n}\n")


SCENARIOS = [
    Scenario(1000, "calls, one by one", partial(journaled, RIGHT, ONE_BY_ONE)),
    Scenario(500, "calls with a repair", partial(journaled, "[answer(200), '{\"age\": 1}'] * N", ONE_BY_ONE)),
    Scenario(1000, "calls at once", partial(journaled, RIGHT, AT_ONCE)),
    Scenario(1000, "calls at once in a budget and a trace", partial(journaled, RIGHT, TRACED)),
    Scenario(3000, "records in one answer, 50 patched", partial(journaled, f"[answers(50), {PATCH}]", WARD)),
    Scenario(3000, "records in one answer, all wrong", partial(journaled, "[answers(N), answers(0)]", WARD)),
    Scenario(1000, "rows that ask a model", batched),
    Scenario(200, "journals", many_journals),
    Scenario(500, "labelled examples", calibrated),
    Scenario(2000, "embedded texts", searched),
]

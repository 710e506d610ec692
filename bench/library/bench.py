"""The builtins beside CPython's, at two sizes. Each case is a process of its own, which times it from inside.

An argument runs only the cases that hold it. The run fails if results differ, or a builtin that takes a text or a
collection has no case.
"""

import json
import re
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from textwrap import indent
from typing import NamedTuple

from harness import ROOT, SEMA, Command, Metered, agree, duration, megabytes, table

SUITE = tomllib.loads(Path(__file__).with_name("cases.toml").read_text(encoding="utf-8"))
SMALL, LARGE = 5_000, 50_000

# It is both Sema and Python. It prints its best time and, at the small size, its result.
PROGRAM = """{declarations}
def run(n: int):
{inputs}
    best = 1e9
    for attempt in range(7):
        start = monotonic()
{steps}
        result = {result}
        best = min(best, seconds(monotonic() - start))
        if attempt == 6:
            print(best, serialize(result) if n == {small} else "null")
        {release}

run({size})
"""


class Run(NamedTuple):
    seconds: float
    peak: int
    result: object


@dataclass
class Side:
    language: str
    command: Command

    def spelled(self, case: str) -> str:
        spellings = re.split(r"\s~\s", case.strip())
        if self.language == "sema":
            return spellings[0]
        return re.sub(r"\.unwrap\(\)|\.unwrap_or\(-1\)", "", spellings[-1])

    def program(self, case: str, size: int) -> str:
        code = self.spelled(case)
        inputs = ""
        for name, value in reversed(SUITE["inputs"].items()):
            if re.search(rf"\b{name}\b", code + " " + inputs):
                inputs = f"    {name} = {self.spelled(value)}\n{inputs}"
        steps, _, result = code.rpartition("\n")
        return PROGRAM.format(
            declarations=SUITE["declarations"][self.language],
            inputs=inputs,
            steps=indent(steps, " " * 8),
            result=result,
            release="del result" if self.language == "py" else "",
            small=SMALL,
            size=size,
        )

    def run(self, case: str, size: int) -> Run:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as printed:
            script = Path(folder, f"case.{self.language}")
            script.write_text(self.program(case, size), encoding="utf-8")
            metered = Metered([*self.command, script], script.parent, stdout=printed)
            peak = metered.finish().peak
            agree(f"the exit code of {case}", metered.process.returncode, 0)
            printed.seek(0)
            seconds, result = printed.read().splitlines()[-1].split(b" ", 1)
        return Run(float(seconds), peak, json.loads(result))


OURS, THEIRS = Side("sema", [SEMA, "run"]), Side("py", [sys.executable, "-S"])


class Outcome(NamedTuple):
    name: str
    ratio: float
    growth: float
    memory_growth: float
    memory_ratio: float


def compare(name: str, case: str) -> Outcome:
    small, large, peer = OURS.run(case, SMALL), OURS.run(case, LARGE), THEIRS.run(case, LARGE)
    agree(name, small.result, THEIRS.run(case, SMALL).result)
    found = Outcome(
        name.replace("|", "\\|"),
        peer.seconds / large.seconds,
        large.seconds / small.seconds,
        large.peak / small.peak,
        peer.peak / large.peak,
    )
    times = f"{duration(large.seconds)} | {found.growth:.0f}x | {duration(peer.seconds)} | {found.ratio:.2f}x"
    peaks = f"{megabytes(large.peak)} | {found.memory_growth:.1f}x | {megabytes(peer.peak)}"
    print(f"| {found.name} | {times} | {peaks} |", flush=True)
    return found


def named(cases: list[str] | dict[str, str]) -> dict[str, str]:
    return cases if isinstance(cases, dict) else {f"`{OURS.spelled(case)}`": case for case in cases}


def summarize(group: str, outcomes: list[Outcome]) -> None:
    means = [geometric_mean(it.ratio for it in outcomes), geometric_mean(it.memory_ratio for it in outcomes)]
    steepest = [max(it.growth for it in outcomes), max(it.memory_growth for it in outcomes)]
    behind = ", ".join(f"{it.name} {it.ratio:.2f}x" for it in sorted(outcomes, key=lambda it: it.ratio)[:2])
    print(f"| {group} | {len(outcomes)} | {means[0]:.2f}x | {means[1]:.2f}x |", end="")
    print(f" {steepest[0]:.0f}x | {steepest[1]:.1f}x | {behind} |")


def left_out() -> list[str]:
    sized = re.compile(r"(text|pattern): str|Iterable|list\[|dict\[|set\[|JsonValue")
    names = set()
    for path in (ROOT / "stdlib").glob("*/*.sema"):
        signatures = re.findall(r"def ([a-z]\w*)(.*)", path.read_text(encoding="utf-8"))
        names |= {name for name, rest in signatures if path.stem in ("text", "collections") or sized.search(rest)}
    cases = [OURS.spelled(case) for group in SUITE["cases"].values() for case in named(group).values()]
    return sorted(names - set(re.findall(r"(\w+)[(\[]", " ".join(cases))) - set(SUITE["untimed"]))


def main() -> None:
    agree("builtins with no case", left_out(), [])
    wanted = " ".join(sys.argv[1:])
    table(f"At {LARGE:,} items", "Sema", "Growth", "CPython", "Ratio", "Sema's memory", "Growth", "CPython's memory")
    outcomes = {
        group: [compare(name, case) for name, case in named(cases).items() if wanted in f"{group} {name}"]
        for group, cases in SUITE["cases"].items()
    }
    table("Group", "Cases", "Time", "Memory", "Steepest time", "Steepest memory", "Furthest behind")
    for group, found in outcomes.items():
        if found:
            summarize(group, found)


if __name__ == "__main__":
    main()

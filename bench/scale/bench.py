"""Every command at a usual size and at ten times that: CPU time, peak memory, and how each grows.

An argument runs only the scenarios whose name holds it. The run fails if an output is wrong or a command is left out.
"""

import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import code_shapes
import documents
import model_runs
import servers
import type_shapes
from harness import SEMA, Cost, agree, duration, megabytes, output, table
from trial import Scenario, Trial

SCENARIOS = [it for topic in (code_shapes, type_shapes, documents, model_runs, servers) for it in topic.SCENARIOS]
# Sorting and cache misses take ten times the input a little past ten times the cost.
TOO_STEEP = 16
COLUMNS = ["Command", "Time", "At 10x", "Growth", "Memory", "At 10x", "Growth"]


def play(scenario: Scenario, size: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder).resolve())
        trial.write({"sema.toml": ""})
        scenario.play(trial, size)
        return trial.costs


class Row(NamedTuple):
    what: str
    command: str
    small: Cost
    large: Cost

    def name(self) -> str:
        return re.split("[ ,]", self.command)[0]

    def growth(self) -> tuple[float, float]:
        return self.large.seconds / self.small.seconds, self.large.peak / self.small.peak

    def is_steep(self) -> bool:
        return max(self.growth()) > TOO_STEEP

    def show(self) -> None:
        time, memory = self.growth()
        times = f"{duration(self.small.seconds)} | {duration(self.large.seconds)} | {time:.1f}x"
        peaks = f"{megabytes(self.small.peak)} | {megabytes(self.large.peak)} | {memory:.1f}x"
        print(f"| {self.what} | {self.command} | {times} | {peaks} |", flush=True)


def compare(scenario: Scenario) -> list[Row]:
    small, large = play(scenario, scenario.size), play(scenario, 10 * scenario.size)
    what = f"{scenario.size:,} {scenario.what}" if scenario.size else scenario.what
    rows = [Row(what, command, small[command], large[command]) for command in small]
    for row in rows:
        row.show()
    return rows


def summarize(rows: list[Row]) -> None:
    """Each command without its steep cases, and then those."""
    table("Command", "Cases", "Steepest time", "Steepest memory", "Longest at 10x", "Largest at 10x")
    for name in sorted({row.name() for row in rows if not row.is_steep()}):
        own = [row for row in rows if row.name() == name and not row.is_steep()]
        time, memory = (max(row.growth()[side] for row in own) for side in (0, 1))
        longest, largest = max(row.large.seconds for row in own), max(row.large.peak for row in own)
        print(f"| `{name}` | {len(own)} | {time:.1f}x | {memory:.1f}x | {duration(longest)} | {megabytes(largest)} |")
    table(f"Steeper than {TOO_STEEP}x", *COLUMNS)
    for row in filter(Row.is_steep, rows):
        row.show()


def main() -> None:
    wanted = " ".join(sys.argv[1:])
    table("Input at 1x", *COLUMNS)
    rows = [row for scenario in SCENARIOS if wanted in scenario.what for row in compare(scenario)]
    summarize(rows)
    if not wanted:
        commands = set(re.findall(r"^  ([a-z]+) ", output([SEMA, "--help"]), re.MULTILINE)) - {"help"}
        agree("the commands", sorted({row.name() for row in rows}), sorted(commands))


if __name__ == "__main__":
    main()

"""Every command at a usual size and at ten times that: CPU time, peak memory, and how each grows.

An argument runs only the scenarios whose name holds it. The run fails if an output is wrong or a command is left out.
"""

import re
import sys
import tempfile
from pathlib import Path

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


def play(scenario: Scenario, size: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder).resolve())
        trial.write({"sema.toml": ""})
        scenario.play(trial, size)
        return trial.costs


def compare(scenario: Scenario) -> list[tuple[str, Cost, Cost]]:
    small, large = play(scenario, scenario.size), play(scenario, 10 * scenario.size)
    name = f"{scenario.size:,} {scenario.what}" if scenario.size else scenario.what
    for command in small:
        time, memory = large[command].seconds / small[command].seconds, large[command].peak / small[command].peak
        times = f"{duration(small[command].seconds)} | {duration(large[command].seconds)} | {time:.1f}x"
        peaks = f"{megabytes(small[command].peak)} | {megabytes(large[command].peak)} | {memory:.1f}x"
        print(f"| {name} | {command} | {times} | {peaks} | {'STEEP' * (max(time, memory) > TOO_STEEP)} |", flush=True)
    return [(command.split()[0].rstrip(","), small[command], large[command]) for command in small]


def summarize(rows: list[tuple[str, Cost, Cost]]) -> None:
    table("Command", "Cases", "Steepest time", "Steepest memory", "Longest at 10x", "Largest at 10x")
    for command in sorted({row[0] for row in rows}):
        pairs = [(small, large) for name, small, large in rows if name == command]
        time = max(large.seconds / small.seconds for small, large in pairs)
        memory = max(large.peak / small.peak for small, large in pairs)
        longest, largest = max(large.seconds for _, large in pairs), max(large.peak for _, large in pairs)
        print(
            f"| `{command}` | {len(pairs)} | {time:.1f}x | {memory:.1f}x | {duration(longest)} | {megabytes(largest)} |"
        )


def main() -> None:
    wanted = " ".join(sys.argv[1:])
    table("Input at 1x", "Command", "Time", "At 10x", "Growth", "Memory", "At 10x", "Growth", "")
    rows = [row for scenario in SCENARIOS if wanted in scenario.what for row in compare(scenario)]
    summarize(rows)
    if not wanted:
        commands = set(re.findall(r"^  ([a-z]+) ", output([SEMA, "--help"]), re.MULTILINE)) - {"help"}
        agree("the commands", sorted({row[0] for row in rows}), sorted(commands))


if __name__ == "__main__":
    main()

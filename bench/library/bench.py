"""The builtins beside CPython's, at two sizes. Each is timed inside its own process, and the results must agree."""

import json
import sys
import tempfile
import tomllib
from pathlib import Path
from statistics import geometric_mean

from harness import SEMA, Command, agree, output, row

HERE = Path(__file__).resolve().parent
SMALL, LARGE = 2_000, 20_000

# Each prints its best time and, at the small size, its result.
SEMA_CASE = """
    best = 1e9
    for attempt in range(20):
        start = monotonic()
        result{index} = {expression}
        best = min(best, (monotonic() - start).total_seconds())
        if attempt == 19:
            print(best, serialize(result{index}) if n == {small} else "null")
"""
PEER_CASE = """
    best = 1e9
    for attempt in range(20):
        result = None
        start = time.perf_counter()
        result = {expression}
        best = min(best, time.perf_counter() - start)
    print(best, json.dumps(result if n == {small} else None, default=str))
"""


def measure(command: Command, script: Path, inputs: str, case: str, expressions: list[str]) -> list[list[str]]:
    """For each expression: its time at the small size, its result there, and its time at the large size."""
    cases = "".join(case.format(index=index, expression=it, small=SMALL) for index, it in enumerate(expressions))
    script.write_text(f"{inputs}{cases}\nrun({SMALL})\nrun({LARGE})\n", encoding="utf-8")
    lines = [line.split(" ", 1) for line in output([*command, script.name], script.parent).splitlines()]
    return [[*small, large[0]] for small, large in zip(lines, lines[len(expressions) :], strict=False)]


def main() -> None:
    suite = tomllib.loads((HERE / "cases.toml").read_text(encoding="utf-8"))
    inputs = (HERE / "inputs.sema").read_text(encoding="utf-8")
    for group, cases in suite["cases"].items():
        ours, theirs = ([case.split(" ~ ")[side] for case in cases] for side in (0, -1))
        with tempfile.TemporaryDirectory() as folder:
            found = measure([SEMA, "run"], Path(folder, "cases.sema"), inputs, SEMA_CASE, ours)
            peer = measure([sys.executable], Path(folder, "cases.py"), suite["peer"]["inputs"], PEER_CASE, theirs)
        for name, (small, result, large), (_, wanted, peers) in zip(ours, found, peer, strict=True):
            agree(name, json.loads(result), json.loads(wanted))
            shown = name.replace("|", "\\|")
            row(f"`{shown}`, {float(large) / float(small):.0f}x at 10x", float(large), "CPython", float(peers))
        means = [geometric_mean(float(case[2]) for case in side) for side in (found, peer)]
        row(f"{group}: geometric mean", means[0], "CPython", means[1])


if __name__ == "__main__":
    main()

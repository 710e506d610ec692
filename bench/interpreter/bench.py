"""The interpreter beside Lua 5.4, and the start of a run beside CPython's. Lua is Debian's package lua5.4."""

import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import geometric_mean

from harness import SEMA, Command, agree, cpu_time, output, row

HERE = Path(__file__).resolve().parent
PROGRAMS = ["calls", "floats", "lists", "dicts", "strings", "structs"]
SETS = ["first", "second"]
SIZES = [50, 500]


def side_by_side(work: str, ours: Command, theirs: Command, folder: Path, repeats: int) -> tuple[float, float]:
    """The least CPU time of each whole process. They run in turns, so that a busy moment slows both."""
    agree(work, output(ours, folder), output(theirs, folder))
    times = [(cpu_time(ours, folder), cpu_time(theirs, folder)) for _ in range(repeats)]
    return min(pair[0] for pair in times), min(pair[1] for pair in times)


def compare_with_lua(lua: str, size: int, folder: Path) -> None:
    times = []
    for name in PROGRAMS:
        sema_command: Command = [SEMA, "run", f"{name}.sema", "--", str(size)]
        ours, theirs = side_by_side(name, sema_command, [lua, f"{name}.lua", str(size)], folder, repeats=5)
        row(f"{folder.name} set, {name}, size {size}", ours, "Lua 5.4", theirs)
        times.append((ours, theirs))
    ours, theirs = (geometric_mean(side) for side in zip(*times, strict=True))
    row(f"{folder.name} set, geometric mean, size {size}", ours, "Lua 5.4", theirs, target=1.2)


def main() -> None:
    lua = shutil.which("lua5.4") or sys.exit("lua5.4 is not installed: apt-get install lua5.4")
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(HERE, Path(scratch, "interpreter"))
        for programs, size in product(SETS, SIZES):
            compare_with_lua(lua, size, folder / programs)
        # Python starts without its site packages, which on some machines take most of its time.
        python: Command = [Path(sys.executable).resolve(), "-S", "-c", "print(1)"]
        ours, theirs = side_by_side("one line", [SEMA, "run", "one_line.sema"], python, folder, repeats=50)
        row("one line", ours, "`python3 -S -c 'print(1)'`", theirs, target=2)


if __name__ == "__main__":
    main()

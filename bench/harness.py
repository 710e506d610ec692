"""What the benchmarks share: the binary, timing, and the table of ratios."""

import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
# Downloads and builds of peers, kept between runs.
WORK = Path(os.environ.get("SEMA_BENCH_WORK", ROOT / "target" / "bench"))
SEMA = Path(os.environ.get("SEMA_BINARY", ROOT / "target" / "release" / "sema"))

Command = Sequence[str | Path]


def output(command: Command, cwd: Path | None = None) -> str:
    """The standard output of a command that has to succeed."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def best(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several wall times, in seconds. Noise only ever adds time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_time(command: Command, cwd: Path | None = None) -> float:
    """The user and system seconds that one run of a command takes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output(command, cwd)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def least_cpu(work: Callable[[], object], repeats: int = 5) -> float:
    """The least of several CPU times, in seconds, of this process and of those that the work waits for."""

    def spent() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(repeats):
        start = spent()
        work()
        times.append(spent() - start)
    return min(times)


class Cost(NamedTuple):
    seconds: float
    peak: int


class Metered:
    """A process whose CPU time and peak memory are measured. It runs under GNU time (Debian's package `time`),
    since Linux would count this script's memory in that of its direct child."""

    Stream = IO[bytes] | int | None

    def __init__(
        self, command: Command, cwd: Path, stdin: Stream = None, stdout: Stream = None, stderr: Stream = None
    ) -> None:
        self.report = cwd / ".peak"
        timed: Command = ["time", "--quiet", "--format=%M", f"--output={self.report}", *command]
        self.process = subprocess.Popen(timed, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr, process_group=0)

    def interrupt(self) -> None:
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self) -> Cost:
        try:
            _, status, usage = os.wait4(self.process.pid, 0)
        except KeyboardInterrupt:
            self.interrupt()
            raise
        self.process.returncode = os.waitstatus_to_exitcode(status)
        return Cost(usage.ru_utime + usage.ru_stime, 1024 * int(self.report.read_text()))


def agree(work: str, ours: object, theirs: object) -> None:
    """Stops the run unless both sides did the same work."""
    if ours != theirs:
        raise AssertionError(f"{work}: the outputs differ\nSema: {str(ours)[:400]}\npeer: {str(theirs)[:400]}")


def duration(seconds: float) -> str:
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> None:
    """Prints one line of the table. Times are in seconds; a ratio above 1 means that Sema is faster."""
    ratio = theirs / ours
    verdict = "" if target is None else f"{target:g}x, {'met' if ratio >= target else 'MISSED'}"
    print(f"| {work} | {duration(ours)} | {peer} | {duration(theirs)} | {ratio:.2f}x | {verdict} |", flush=True)

"""One scenario at one size: a scratch folder, and the cost of each command that is run in it."""

import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness import SEMA, Cost, Metered


@dataclass
class Trial:
    folder: Path
    costs: dict[str, Cost] = field(default_factory=dict)

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def sema(self, command: str, *more: str, code: int = 0, given: str = "") -> str:
        """What a command prints, on both streams if it is to fail. `command` names its row, and `more` follows it."""
        words, _, _ = command.partition(", ")
        self.write({".input": given})
        with (
            open(self.folder / ".input", "rb") as stdin,
            open(self.folder / ".output", "wb") as stdout,
            open(self.folder / ".errors", "wb") as stderr,
        ):
            run = Metered([SEMA, *words.split(), *more], self.folder, stdin, stdout, stderr)
            self.costs[command] = run.finish()
        if run.process.returncode != code:
            raise subprocess.SubprocessError(f"{command}: exit {run.process.returncode}\n{self.read('.errors')[:2000]}")
        return self.read(".output") + (self.read(".errors") if code else "")

    def journal(self) -> str:
        """The path of the latest one."""
        return str(max(self.folder.glob(".sema/journal/*.jsonl"), key=lambda path: path.stat().st_mtime_ns))


@dataclass
class Scenario:
    """`what` is counted by `size`, which is 0 where there is nothing to count."""

    size: int
    what: str
    play: Callable[[Trial, int], None]


def each(count: int, pattern: str, between: str = "") -> str:
    """The pattern for each number from 0, with that in place of `@`, and the next in place of `@+`."""
    return between.join(pattern.replace("@+", str(at + 1)).replace("@", str(at)) for at in range(count))

"""How soon diagnostics follow a one-line edit in a project of 50,000 lines, beside a cold check of it."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from harness import SEMA, best, output, row

FILES = 100
UNITS = 21
EDITS = 15
UNIT = """
struct Order{n}:
    sem "An order of kind {n}"
    code: str sem "Its code" where 1 <= len(code) <= 12
    count: int where count > 0
    notes: list[str] = []

simulate def read{n}(text: str) -> Order{n}:
    sem "Read the order"
    ensure result.code in text

def total{n}(orders: list[Order{n}]) -> int:
    total = 0
    for order in orders:
        if order.code.startswith("A") and len(order.notes) < 3:
            total += order.count
    return total + {base}

def report{n}(text: str) -> Result[str]:
    order = read{n}(text)?
    match order.notes.get(0):
        case Some(note): return Ok(f"{{note}}: {{total{n}([order])}}")
        case None: return Ok(serialize(order))
"""


def module(index: int) -> str:
    """Each module imports another, so that they form a tree."""
    below = f"m{(index - 1) // 2}"
    units = [UNIT.format(n=n, base=f"{below}.total{n}([])" if index else "0") for n in range(UNITS + 1)]
    return (f"import {below}\n" if index else "") + "".join(units)


class Editor:
    """Just enough of the protocol to edit one file and wait for its diagnostics."""

    def __init__(self, path: Path) -> None:
        self.server = subprocess.Popen([SEMA, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.uri, self.version = path.as_uri(), 0
        self.send("initialize", {"capabilities": {}}, id=0)
        self.send("initialized", {})
        self.send("textDocument/didOpen", {"textDocument": {"uri": self.uri, "version": 0, "text": path.read_text()}})
        self.settle()

    def send(self, method: str, params: object, **more: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split(b":")[1])
        self.server.stdout.readline()
        message: dict[str, Any] = json.loads(self.server.stdout.read(length))
        return message

    def settle(self) -> None:
        """The server answers this request only when it has checked the whole project."""
        self.send("textDocument/codeAction", {"textDocument": {"uri": self.uri}}, id=1)
        while self.receive().get("id") != 1:
            pass

    def edit(self, line: int, text: str, errors: int) -> tuple[float, float]:
        """The seconds until the file has its diagnostics, and until the whole project has."""
        self.version += 1
        whole_line = {"start": {"line": line, "character": 0}, "end": {"line": line, "character": 999}}
        document = {"uri": self.uri, "version": self.version}
        start = time.perf_counter()
        self.send(
            "textDocument/didChange",
            {"textDocument": document, "contentChanges": [{"range": whole_line, "text": text}]},
        )
        while (update := self.receive().get("params", {})).get("version") != self.version:
            pass
        own = time.perf_counter() - start
        assert len(update["diagnostics"]) == errors, update
        self.settle()
        return own, time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "sema.toml").write_text("")
        for index in range(FILES):
            (folder / f"m{index}.sema").write_text(module(index))
        lines = sum(module(index).count("\n") for index in range(FILES))
        # The first run writes the artifacts, which the editor never does.
        output([SEMA, "check"], folder)
        cold = best(lambda: output([SEMA, "check"], folder), 3)
        editor, line = Editor(folder / "m1.sema"), module(1).split("\n").index("    total = 0")
        broken, mended, valid = [], [], []
        for count in range(EDITS):
            broken.append(editor.edit(line, f"    total = missing{count}", errors=1))
            mended.append(editor.edit(line, "    total = 0", errors=0))
            valid.append(editor.edit(line, f"    total = {count + 1}", errors=0))
        line = module(1).split("\n").index("    count: int where count > 0")
        typed = [editor.edit(line, f"    count: int where count > {count + 1}", errors=0) for count in range(EDITS)]
        editor.server.kill()
        for work, times in [("adds an error", broken), ("mends it", mended), ("keeps the file right", valid)]:
            row(f"{lines:,} lines, an edit that {work}", median(own for own, _ in times), "cold check", cold, 10)
        for work, times in [("a function", valid), ("a struct", typed)]:
            whole = median(whole for _, whole in times)
            row(f"until all files are checked, after an edit of {work}", whole, "cold check", cold, 10)


if __name__ == "__main__":
    main()

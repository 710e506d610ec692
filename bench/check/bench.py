"""A cold `sema check`, artifacts included, beside `baml-cli check` on the same types and model functions."""

import json
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import SEMA, Command, agree, best, output, row

# How many types (and as many functions), in how many files, and the ratio to reach.
PROJECTS = [(10, 1, None), (1000, 1, 3), (1000, 50, 3), (5000, 50, None)]
REPEATS = 7

SEMA_MODELS = """model m = openai("gpt-6-luna")

enum Priority:
    Low
    High
"""

SEMA_PAIR = """
struct Record{n}:
    name: str sem "The name in record {n}" where len(name) > 0
    age: int sem "In years" where 0 <= age <= {limit}
    score: float
    priority: Priority
    tags: list[str]
    note: Option[str]

simulate def extract{n}(text: str) -> Record{n} by m:
    sem "Extract record {n}"
"""

BAML_MODELS = """client<llm> M {
  provider openai
  options {
    model "gpt-6-luna"
  }
}

enum Priority {
  Low
  High
}
"""

BAML_PAIR = """
class Record{n} {{
  name string @description("The name in record {n}") @assert({{{{ this|length > 0 }}}})
  age int @description("In years") @assert({{{{ this >= 0 and this <= {limit} }}}})
  score float
  priority Priority
  tags string[]
  note string?
}}

function Extract{n}(text: string) -> Record{n} {{
  client M
  prompt #"Extract record {n} {{{{ text }}}} {{{{ ctx.output_format }}}}"#
}}
"""


def write_project(folder: Path, types: int, files: int) -> None:
    baml = folder / "baml_src"
    baml.mkdir()
    (folder / "models.sema").write_text(SEMA_MODELS)
    (baml / "models.baml").write_text(BAML_MODELS)
    for part in range(files):
        numbers = range(part, types, files)
        pairs = "".join(SEMA_PAIR.format(n=n, limit=100 + n) for n in numbers)
        (folder / f"part{part}.sema").write_text("from models import Priority, m\n" + pairs)
        (baml / f"part{part}.baml").write_text("".join(BAML_PAIR.format(n=n, limit=100 + n) for n in numbers))


def finds_a_fault(command: Command, source: Path, folder: Path) -> bool:
    """Whether the command fails once a field of the file's last struct has a type that does not exist."""
    source.write_text("Urgency".join(source.read_text().rsplit("Priority", 1)))
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode != 0


def compare(folder: Path, types: int, files: int, target: float | None) -> None:
    work = f"{types:,} types and functions in {files} file{'s' * (files > 1)}"
    ours: Command = [SEMA, "check", "--deny-warnings"]
    theirs: Command = ["baml-cli", "check"]
    write_project(folder, types, files)
    times = []
    for _ in range(REPEATS):
        shutil.rmtree(folder / ".sema", ignore_errors=True)
        times.append([best(partial(output, command, folder), 1) for command in (ours, theirs)])
    meanings = [json.loads(path.read_text()) for path in folder.glob(".sema/artifacts/*.meaning.json")]
    agree(work, sum(len(meaning["functions"]) for meaning in meanings), types)
    found = finds_a_fault(ours, folder / "part0.sema", folder)
    agree(work, (found, finds_a_fault(theirs, folder / "baml_src/part0.baml", folder)), (True, True))
    row(work, min(pair[0] for pair in times), "`baml-cli check`", min(pair[1] for pair in times), target)


def main() -> None:
    for types, files, target in PROJECTS:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch), types, files, target)


if __name__ == "__main__":
    main()

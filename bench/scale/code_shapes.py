"""Source code that is wide, deep or long, through the commands that read code."""

import json
from collections.abc import Callable
from functools import partial

from harness import agree
from servers import edit_in_editor
from trial import Scenario, Trial, each

# Each gives the files of a program that prints its size.
Shape = Callable[[int], dict[str, str]]


def main_file(declarations: str, result: str) -> dict[str, str]:
    return {"main.sema": f"{declarations}\ndef main():\n    print({result})\n"}


def body(statements: str) -> dict[str, str]:
    """A function whose statements add up `total`."""
    return main_file(f"def work(one: int) -> int:\n    total = 0\n{statements}    return total\n", "work(1)")


def functions(n: int) -> dict[str, str]:
    function = "def f@(words: list[str]) -> int:\n    return len([word for word in words if word != 'w@'])\n\n"
    calls = each(n, "    total += f@(['a'])\n")
    return main_file(f"{each(n, function)}def work() -> int:\n    total = 0\n{calls}    return total\n", "work()")


def call_chain(n: int) -> dict[str, str]:
    chain = each(n, "def f@(path: str) -> int:\n    return f@+(path) + 1\n\n")
    return main_file(
        f"import std.fs\n\n{chain}def f{n}(path: str) -> int:\n    return int(fs.exists(path))\n", "f0('none')"
    )


def call_ring(n: int) -> dict[str, str]:
    ring = each(n, "def f@(path: str) -> int:\n    return f@+(path) + 1\n\n")
    last = f"def f{n}(path: str) -> int:\n    return f0(path) if fs.exists(path) else 0\n"
    return main_file(f"import std.fs\n\n{ring}{last}", "f0('none')")


def import_chain(n: int) -> dict[str, str]:
    files = {f"m{at}.sema": f"import m{at + 1}\n\ndef f() -> int:\n    return m{at + 1}.f() + 1\n" for at in range(n)}
    return {**files, f"m{n}.sema": "def f() -> int:\n    return 0\n", **main_file("import m0\n", "m0.f()")}


def import_fan(n: int) -> dict[str, str]:
    files = {f"m{at}.sema": "def f() -> int:\n    return 1\n" for at in range(n)}
    return {**files, **main_file(each(n, "import m@\n"), f"sum([{each(n, 'm@.f()', ', ')}])")}


def variables(n: int) -> dict[str, str]:
    return body(each(n, "    v@ = [one, @]\n") + each(n, "    total += v@[0]\n"))


def branches(n: int) -> dict[str, str]:
    return body(each(n, "    if one < @+ + 1:\n        word = f'{one}'\n        total += len(word)\n"))


def loops(n: int) -> dict[str, str]:
    return body(each(n, "    for item@ in [one]:\n        total += item@\n"))


def elif_chain(n: int) -> dict[str, str]:
    arms = each(n, "    elif one == -@+:\n        total = @\n")
    return body(f"    if one == 0:\n        total = 0\n{arms}    else:\n        total = {n}\n")


def nested_loops(n: int) -> dict[str, str]:
    levels = [f"for i{at} in [str(one)]:\n{'    ' * (at + 2)}total += len(i{at})\n" for at in range(n)]
    return body("".join("    " * (at + 1) + level for at, level in enumerate(levels)))


def nested_calls(n: int) -> dict[str, str]:
    return main_file("", "max(0, 1 + " * n + "0" + ")" * n)


def cases(n: int) -> dict[str, str]:
    arms = each(n, "        case ('w@', @): total = 0\n")
    return body(f"    match (str(one), one):\n{arms}        case _: total = {n}\n")


def table(n: int) -> dict[str, str]:
    rows = each(n, "    'key@': (@, 1.5, ['a', 'b']),  # row @\n")
    return main_file(f"const TABLE = {{\n{rows}}}\n", "len(TABLE)")


def constants(n: int) -> dict[str, str]:
    return main_file("const C0 = 0\n" + each(n, "const C@+ = C@ + 1\n"), f"C{n}")


def instances(n: int) -> dict[str, str]:
    generic = "def size[T](items: list[T]) -> int:\n    return len(items)\n\n"
    structs = each(n, "struct S@:\n    x: int\n\n")
    return main_file(generic + structs, f"sum([{each(n, 'size([S@(x=1)])', ', ')}])")


def methods(n: int) -> dict[str, str]:
    struct = "struct Big:\n    x: int\n" + each(n, "\n    def m@(self) -> int:\n        return self.x\n")
    return main_file(struct, f"sum([{each(n, 'Big(x=1).m@()', ', ')}])")


def handlers(n: int) -> dict[str, str]:
    event = "event E@:\n    x: int\n\non E@ as e:\n    assert e.x == 1\n\ndef f@() -> int:\n    emit E@(x=1)\n    return 1\n\n"
    return main_file(each(n, event), f"sum([{each(n, 'f@()', ', ')}])")


def sound(shape: Shape, trial: Trial, n: int) -> None:
    trial.write(shape(n))
    agree("errors", json.loads(trial.sema("check --json"))["errors"], 0)
    trial.sema("fmt")
    agree("the output", trial.sema("run"), f"{n}\n")
    agree("errors in the editor", edit_in_editor(trial, "main.sema"), 0)


def faulty(line: str, trial: Trial, n: int) -> None:
    trial.write({"main.sema": each(n, line)})
    assert json.loads(trial.sema("check --json", code=1))["errors"] >= min(n, 100)
    assert "main.sema" in trial.sema("check", code=1)
    assert edit_in_editor(trial, "main.sema") >= min(n, 100)


def untidy(trial: Trial, n: int) -> None:
    trial.write({"main.sema": each(n, "def f@( a:int,b :int )->int :\n  return a+b*@\n")})
    agree("changed lines", trial.sema("fmt --check", code=1).count("\n+def "), n)


def tests(trial: Trial, n: int) -> None:
    trial.write({"main.sema": each(n, "test 't@':\n    assert len('@') > 0\n\nlaw l@(x: u8): int(x) + @ >= @\n\n")})
    agree("passed", json.loads(trial.sema("assure --json"))["passed"], 2 * n)


def fixed(trial: Trial, _: int) -> None:
    trial.sema("init", "fresh")
    assert (trial.folder / "fresh" / "main.sema").exists()
    assert "unbudgeted-loop" in trial.sema("explain")
    assert "calibrate" in trial.sema("completions", "bash")


SOUND: list[tuple[int, str, Shape]] = [
    (300, "functions", functions),
    (300, "functions in a chain of calls", call_chain),
    (300, "functions in a ring of calls", call_ring),
    (100, "files in a chain of imports", import_chain),
    (100, "files that one imports", import_fan),
    (300, "variables of one function", variables),
    (300, "branches of one function", branches),
    (300, "loops of one function", loops),
    (300, "arms of one `if`", elif_chain),
    (300, "cases of one `match`", cases),
    (20, "nested loops", nested_loops),
    (20, "nested calls", nested_calls),
    (1000, "rows of a literal", table),
    (300, "constants in a chain", constants),
    (300, "instances of a generic", instances),
    (300, "methods of one struct", methods),
    (200, "events with handlers", handlers),
]
SCENARIOS = [
    *(Scenario(size, what, partial(sound, shape)) for size, what, shape in SOUND),
    Scenario(100, "misspelled names", partial(faulty, "def function@() -> int:\n    return functoin@()\n")),
    Scenario(200, "type errors", partial(faulty, "def f@() -> int:\n    return 'text'\n")),
    Scenario(200, "syntax errors", partial(faulty, "def f@() -> int:\n    return 1 +\n")),
    Scenario(500, "untidy functions", untidy),
    Scenario(100, "tests and laws", tests),
    Scenario(0, "no input", fixed),
]

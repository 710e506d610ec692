"""The exceptions, and the parts of a failure. They mirror stdlib/prelude/failures.sema."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self


class Stage(StrEnum):
    """A step of the ladder: syntax, shape, types and refinements, semantics."""

    R0 = "R0"
    R1 = "R1"
    R2 = "R2"
    R3 = "R3"


class FailureKind(StrEnum):
    Malformed = "Malformed"
    Oscillation = "Oscillation"
    Unfixable = "Unfixable"
    Refused = "Refused"
    CutOff = "CutOff"
    TimedOut = "TimedOut"
    OverBudget = "OverBudget"
    TooLong = "TooLong"
    Unavailable = "Unavailable"
    Denied = "Denied"


class Blame(StrEnum):
    Model = "Model"
    Input = "Input"
    Caller = "Caller"


class RoundKind(StrEnum):
    First = "First"
    Patch = "Patch"
    Full = "Full"


@dataclass(frozen=True)
class Defect:
    stage: Stage
    path: str
    message: str
    blame: Blame
    descriptor: str | None = None
    raw: Any = None
    normalized: Any = None

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        fields = {**fields, "stage": Stage(fields["stage"]), "blame": Blame(fields["blame"])}
        return cls(**fields)


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Round:
    """One answer of a model, with what was mended locally and what was still wrong."""

    kind: RoundKind
    answer: str
    fixes: list[str]
    defects: list[Defect]
    usage: Usage

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> Self:
        defects = [Defect._of(defect) for defect in fields["defects"]]
        return cls(RoundKind(fields["kind"]), fields["answer"], fields["fixes"], defects, Usage(**fields["usage"]))


class SemaError(Exception):
    """The base of every exception of this package."""

    def __str__(self) -> str:
        return str(self.args[0]).rstrip()

    def report(self) -> str:
        """The text to show to a person."""
        return str(self)


class CompileError(SemaError):
    """The program cannot be loaded. `diagnostics` are those of `sema check --json`."""

    def __init__(self, report: str, diagnostics: list[str]) -> None:
        super().__init__(report, diagnostics)
        self.diagnostics: list[dict[str, Any]] = [json.loads(diagnostic) for diagnostic in diagnostics]


class Fault(SemaError):
    """An overflow, a failed `require` or another fault ended the call. The message has Sema's stack trace."""


class ProgramError(SemaError):
    """A function gave `Err(value)`."""

    def __init__(self, report: str, value: object) -> None:
        super().__init__(report, value)
        self.value: Any = value


class Failure(SemaError):
    """The base of `DecodeError` and `SimulationFailed`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields["_report"])
        self._fields = fields
        self.kind = FailureKind(fields.get("kind", "Malformed"))
        self.stage = Stage(fields["stage"])
        self.defects = [Defect._of(defect) for defect in fields["defects"]]
        self.candidate: Any = fields.get("candidate")
        self.transcript = [Round._of(step) for step in fields.get("transcript", [])]
        self.usage = Usage(**fields.get("usage", {}))

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, Any]]]:
        return type(self), (self._fields,)


class DecodeError(Failure):
    """A text, or an argument, is no value of its type."""


class SimulationFailed(Failure):
    """A `simulate def` gave no value."""


for _class in (CompileError, Fault, ProgramError, DecodeError, SimulationFailed):
    _class.__module__ = "sema"

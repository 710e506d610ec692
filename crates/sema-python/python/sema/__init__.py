"""Sema programs from Python.

app = sema.load("intake.sema")
patient = app.extract(note)
"""

from ._errors import (
    Blame,
    CompileError,
    DecodeError,
    Defect,
    Failure,
    FailureKind,
    Fault,
    ProgramError,
    Round,
    RoundKind,
    SemaError,
    SimulationFailed,
    Stage,
    Usage,
)
from ._native import VERSION as __version__
from ._program import App, journal, load
from ._values import Alias, Enum, Extra, Fields, File, Format, Struct, Text, Variant

__all__ = [
    "Alias",
    "App",
    "Blame",
    "CompileError",
    "DecodeError",
    "Defect",
    "Enum",
    "Extra",
    "Failure",
    "FailureKind",
    "Fault",
    "Fields",
    "File",
    "Format",
    "ProgramError",
    "Round",
    "RoundKind",
    "SemaError",
    "SimulationFailed",
    "Stage",
    "Struct",
    "Text",
    "Usage",
    "Variant",
    "__version__",
    "journal",
    "load",
]

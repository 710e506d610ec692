"""Loading a program, and making Python's view of it."""

import copyreg
import hashlib
import os
import shutil
import tempfile
import threading
import uuid
import weakref
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from . import _native
from ._functions import AsyncFunction, Function
from ._values import Alias, Enum, Struct, Variant, _EnumType, find

# The programs of this process, so that a value that comes back from another one gets its own class again.
_LOADED: "weakref.WeakValueDictionary[str, Program]" = weakref.WeakValueDictionary()
_RESTORING = threading.Lock()


class App:
    """A loaded program. Its attributes are the entry file's types and public functions, and `aio`."""

    def __init__(self, program: "Program") -> None:
        self._program = program
        self.aio = SimpleNamespace()

    def __getattr__(self, name: str) -> Any:
        message = f"{self._program.entry} has no public function or type `{name}`"
        raise AttributeError(message, name=name, obj=self)

    def __repr__(self) -> str:
        return f"<sema.App {self._program.entry}>"

    def __reduce__(self) -> tuple[object, ...]:
        return getattr, (self._program, "app")


class _RecordType(type):
    """The type of the classes that are made for a program. They have no module, so they pickle by their program."""


def _reduce_class(cls: Any) -> Any:
    return (find, (cls._sema_type._program, cls.__qualname__)) if "_sema_type" in vars(cls) else cls.__qualname__


copyreg.pickle(_RecordType, _reduce_class)
copyreg.pickle(_EnumType, _reduce_class)


class Program:
    """What a loaded program's classes and functions share. It pickles as its files."""

    def __init__(self, path: str | os.PathLike[str], swaps: list[str], cache: bool, identity: str) -> None:
        self.native = _native.Program(path, swaps, cache)
        self.options = swaps, cache, identity
        self.root = self.native.root
        self.entry = self.native.files[0].relative_to(self.root).as_posix()
        paths = [*self.native.files, self.root / "sema.toml", *sorted(self.root.glob("calibration/*.json"))]
        self.files = {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths if path.is_file()}
        sources = b"\0".join(text for name, text in self.files.items() if name.endswith(".sema"))
        self.digest = hashlib.sha256(sources).hexdigest()

        description = self.native.describe()
        self.shapes: list[object] = [None] * description["types"]
        self.app = App(self)
        attributes = vars(self.app)
        for declared in description["classes"]:
            make = self._struct if "fields" in declared else self._enum
            attributes[declared["name"]] = make(Alias(self, declared["name"], declared["type"]), declared)
        for name, index in description["aliases"].items():
            attributes[name] = Alias(self, name, index)
        for declared in description["functions"]:
            attributes[declared["attribute"]] = Function(self, declared)
            setattr(self.app.aio, declared["attribute"], AsyncFunction(self, declared))
        weakref.finalize(self, self.native.close)
        _LOADED[identity] = self

    def _struct(self, own: Alias[Any], declared: dict[str, Any]) -> type:
        made = _record(Struct, own, own._name, declared["fields"], {"__doc__": declared["doc"]})
        self.shapes[own._index] = _native.Shape(made, declared["fields"])
        return made

    def _enum(self, own: Alias[Any], declared: dict[str, Any]) -> type:
        members = [(name, wire_name) for name, wire_name, fields in declared["variants"] if not fields]
        base: Any = Enum
        made: Any = base(own._name, members, module="sema")
        made._sema_type, made.__doc__ = own, declared["doc"]
        shapes: list[object] = []
        for name, wire_name, fields in declared["variants"]:
            if fields:
                setattr(
                    made, name, _record(Variant, own, f"{own._name}.{name}", fields, {"_sema_wire_name": wire_name})
                )
            shapes.append(_native.Shape(getattr(made, name), fields) if fields else made[name])
        self.shapes[own._index] = tuple(shapes)
        finished: type = made
        return finished

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (str(self.root), self.entry, self.files, *self.options)


def _record(base: type, own: Alias[Any], name: str, fields: list[str], more: dict[str, object]) -> type:
    namespace = {
        "__slots__": tuple(fields),
        "__match_args__": tuple(fields),
        "__qualname__": name,
        "__module__": "sema",
    }
    return _RecordType(name.rpartition(".")[2], (base,), {**namespace, "_sema_type": own, **more})


def _restore(root: str, entry: str, files: dict[str, bytes], swaps: list[str], cache: bool, identity: str) -> Program:
    """Loads a pickled program from its own folder if that still holds it, and otherwise from a temporary one."""
    with _RESTORING:
        if (program := _LOADED.get(identity)) is not None:
            return program
        if all(Path(root, name).is_file() and Path(root, name).read_bytes() == text for name, text in files.items()):
            return Program(Path(root, entry), swaps, cache, identity)
        folder = tempfile.mkdtemp(prefix="sema-")
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text)
        program = Program(Path(folder, entry), swaps, cache, identity)
        weakref.finalize(program, shutil.rmtree, folder, ignore_errors=True)
        return program


def load(path: str | os.PathLike[str] = ".", *, models: Mapping[str, str] | None = None, cache: bool = False) -> Any:
    """Checks and compiles a file or a project's folder, and gives an `App`. Raises `CompileError`.

    `models` swaps declared models, as `{"extractor": "openai:gpt-6-luna"}` does, and `cache` reuses stored answers.
    The result is typed as `Any`, so that it can be annotated with the stubs of `sema schema --python`.
    """
    swaps = [f"{name}={model}" for name, model in (models or {}).items()]
    return Program(path, swaps, cache, uuid.uuid4().hex).app


def journal(app: object) -> Path | None:
    """The journal of a loaded program's calls. There is one once a model has been asked."""
    if not isinstance(app, App):
        raise TypeError(f"expected what sema.load gives, not {type(app).__name__}")
    return app._program.native.journal()

"""A program's functions, blocking and as coroutines."""

import inspect
from typing import TYPE_CHECKING, Any

from ._values import find

if TYPE_CHECKING:
    from ._program import Program


class _Callable:
    _prefix = ""

    def __init__(self, program: "Program", declared: dict[str, Any]) -> None:
        self._program = program
        self._name: str = declared["name"]
        self._parameters: list[str] = declared["parameters"]
        self._required: list[str] = declared["required"]
        self.__name__ = self.__qualname__ = declared["attribute"]
        self.__doc__ = declared["doc"]

    def _bind(self, positional: tuple[object, ...], named: dict[str, object]) -> dict[str, object]:
        arguments = dict(zip(self._parameters, positional, strict=False))
        if len(positional) > len(self._parameters):
            raise TypeError(f"{self!r} takes at most {len(self._parameters)} arguments, not {len(positional)}")
        for name, value in named.items():
            if name in arguments or name not in self._parameters:
                raise TypeError(f"{self!r} got {'a second' if name in arguments else 'an unknown'} argument `{name}`")
            arguments[name] = value
        if missing := [name for name in self._required if name not in arguments]:
            raise TypeError(f"{self!r} is missing `{'`, `'.join(missing)}`")
        return arguments

    @property
    def __signature__(self) -> inspect.Signature:
        last = max((self._parameters.index(name) for name in self._required), default=-1)
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        numbered = enumerate(self._parameters)
        return inspect.Signature(
            [inspect.Parameter(name, kind, default=... if at > last else empty) for at, name in numbered]
        )

    def __repr__(self) -> str:
        return f"{self._prefix}{self.__name__}({', '.join(self._parameters)})"

    def __reduce__(self) -> tuple[object, ...]:
        return find, (self._program, self._prefix + self.__name__)


class Function(_Callable):
    def __call__(self, /, *positional: object, **named: object) -> Any:
        program = self._program
        return program.native.start(self._name, self._bind(positional, named), None).wait(program.shapes)


class AsyncFunction(_Callable):
    _prefix = "aio."

    async def __call__(self, /, *positional: object, **named: object) -> Any:
        # Whoever awaits this has imported it already, and the `sema` command starts sooner without it.
        import asyncio

        program, loop, ended = self._program, asyncio.get_running_loop(), asyncio.Event()
        arguments = self._bind(positional, named)
        call = program.native.start(self._name, arguments, lambda: loop.call_soon_threadsafe(ended.set))
        try:
            await ended.wait()
        finally:
            call.cancel()
        return call.wait(program.shapes)

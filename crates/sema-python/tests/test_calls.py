import asyncio
import dataclasses
import inspect
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pydantic
import pytest
import sema


def test_a_model_call_is_repaired_or_raises(app, mia):
    assert app.extract("Mia, 9") == mia
    with pytest.raises(sema.SimulationFailed) as caught:
        app.extract(note="again")
    assert caught.value.kind is sema.FailureKind.Refused
    assert '"age\\": 200' in sema.journal(app).read_text()


def test_arguments_may_be_dicts_dataclasses_or_pydantic_models(app):
    @dataclasses.dataclass
    class Plain:
        name: str
        age: int
        urgency: str
        sender: str

    class Model(pydantic.BaseModel):
        name: str
        age: int
        urgency: str
        sender: str

    fields = {"name": "Mia", "age": 9, "urgency": "Routine"}
    for patient in [fields | {"from": "GP"}, Plain(**fields, sender="GP"), Model(**fields, sender="GP")]:
        assert app.older(patient, years=2) == app.Patient(**fields | {"age": 11}, sender="GP")


def test_arguments_pass_the_ladder(app, mia):
    with pytest.raises(sema.DecodeError) as caught:
        app.older({"name": "Mia", "age": "9", "urgency": "Routine"}, True)
    assert [(it.path, it.blame) for it in caught.value.defects] == [("patient.age", "Caller"), ("years", "Caller")]
    for call in [lambda: app.older(), lambda: app.older(mia, 1, 2), lambda: app.older(mia, year=1)]:
        with pytest.raises(TypeError, match="older"):
            call()
    cycle = []
    cycle.append(cycle)
    for argument, error in [(object(), TypeError), (float("nan"), ValueError), (cycle, ValueError)]:
        with pytest.raises(error, match="cannot pass"):
            app.older(argument)
    assert (str(inspect.signature(app.older)), app.older.__doc__) == ("(patient, years=Ellipsis)", "Adds to the age.")


def test_an_image_is_a_path_or_bytes_and_never_a_string(app, tmp_path):
    png = b"\x89PNG\r\n\x1a\n" + bytes(16)
    (tmp_path / "scan.png").write_bytes(png)
    assert app.pages([png, tmp_path / "scan.png"]) == 2
    with pytest.raises(TypeError):
        app.pages([str(tmp_path / "scan.png")])
    with pytest.raises(ValueError, match="not a PNG"):
        app.pages([b"text"])


def test_an_err_and_a_fault_end_only_their_call(app, mia):
    with pytest.raises(sema.ProgramError) as caught:
        app.admit(mia.replace(age=40))
    assert caught.value.value == app.Trouble.TooOld(age=40)
    with pytest.raises(sema.Fault, match="older"):
        app.older(mia, 125)
    assert app.older(mia).age == 10


def test_output_goes_to_python(app, mia, capsys, caplog):
    assert app.admit(mia) == "Mia"
    assert capsys.readouterr().out == "welcome, Mia\n"
    assert caplog.record_tuples == [("sema", 30, "a child")]


def test_what_does_not_compile_or_demands_trust_is_refused(app, path):
    with pytest.raises(sema.CompileError, match="trusted"):
        app.read("clinic.sema")
    with pytest.raises(sema.CompileError, match="no model"):
        sema.load(path, models={"critik": "ollama:qwen3"})
    path.write_text("def f() -> int:\n    return 'a'\n")
    with pytest.raises(sema.CompileError) as caught:
        sema.load(path)
    assert len(caught.value.diagnostics) == 1 and "clinic.sema:2" in str(caught.value)


def test_many_threads_share_a_program(app, mia):
    def work(years):
        return app.Patient.parse(app.older(mia, years).serialize()).age

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(100))) == list(range(9, 109))


def is_idle():
    """Whether the process stops computing; a call that was given up does so within a few milliseconds."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.1)
        if time.process_time() - before < 0.005:
            return True
    return False


def test_ctrl_c_ends_a_call_while_other_threads_run(app, mia):
    # A shell starts a background job with SIGINT ignored, and then Python installs no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        app.spin()
    assert is_idle() and app.older(mia).age == 10


def test_coroutines_overlap_and_can_be_cancelled(app, mia):
    async def main():
        spinning = asyncio.create_task(app.aio.spin())
        patients = await asyncio.gather(*(app.aio.older(mia, years) for years in range(50)))
        spinning.cancel()
        with pytest.raises(asyncio.CancelledError):
            await spinning
        with pytest.raises(sema.Fault):
            await app.aio.older(mia, 125)
        return [patient.age for patient in patients]

    assert asyncio.run(main()) == list(range(9, 59))
    assert is_idle()


def test_a_forked_child_starts_a_thread_of_its_own(app, mia):
    app.older(mia)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(app.older, (mia,)).get(60) == mia.replace(age=10)

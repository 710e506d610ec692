import pickle
import shutil
import subprocess
import sys

import pytest
import sema


def test_everything_comes_back_as_itself(app, mia):
    same = [app, app.Patient, app.Urgency, app.Urgency.Referred, app.Urgency.Routine, app.older, app.aio.older]
    assert all(pickle.loads(pickle.dumps(thing)) is thing for thing in same)
    referred = mia.replace(urgency=app.Urgency.Referred(to="ENT"))
    assert pickle.loads(pickle.dumps(referred)) == referred
    with pytest.raises(sema.DecodeError) as caught:
        app.Patient.parse("{}")
    assert pickle.loads(pickle.dumps(caught.value)).defects == caught.value.defects


def test_a_pickle_needs_no_source_files(path):
    (path.parent / "lib").mkdir()
    (path.parent / "lib" / "units.sema").write_text("struct Length:\n    metres: int\n")
    path.write_text(
        "from lib.units import Length\ndef twice(x: Length) -> Length:\n    return Length(metres=2 * x.metres)\n"
    )
    app = sema.load(path)
    shutil.rmtree(path.parent)
    child = "import pickle, sys; f, x = pickle.load(sys.stdin.buffer); pickle.dump(f(x), sys.stdout.buffer)"
    job = pickle.dumps((app.twice, app.Length(metres=2)))
    done = subprocess.run([sys.executable, "-c", child], input=job, stdout=subprocess.PIPE, check=True)
    result = pickle.loads(done.stdout)
    assert type(result) is app.Length and result.metres == 4


def test_cloudpickle_takes_classes_too(app, mia):
    cloudpickle = pytest.importorskip("ray.cloudpickle")
    child = "import pickle, sys; P, U = pickle.load(sys.stdin.buffer); print(P(name='Mia', age=9, urgency=U.Routine))"
    job = cloudpickle.dumps((app.Patient, app.Urgency))
    done = subprocess.run([sys.executable, "-c", child], input=job, stdout=subprocess.PIPE, check=True)
    assert done.stdout.decode().strip() == repr(mia)

#!/usr/bin/env python3
"""Runs Sema beside its peers and prints the ratios: python3 bench/run.py [AREA...]

Each area is a folder with a bench.py, and a requirements.txt for the peers that it needs. They are installed into
a virtual environment under target/bench/. Set SEMA_BINARY to measure a binary that is already built.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

from harness import ROOT, WORK, table

BENCH = ROOT / "bench"
# A study of accuracy, which takes far longer than the timings.
ONLY_WHEN_NAMED = {"repair"}
WITH_OWN_TABLES = {"library", "scale"}


def python_with_peers(areas: list[str]) -> Path:
    python = WORK / "venv" / "bin" / "python"
    if not python.exists():
        venv.create(WORK / "venv", with_pip=True)
    for requirements in (BENCH / area / "requirements.txt" for area in areas):
        if requirements.exists():
            install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", str(requirements)]
            subprocess.run([python, *install], check=True)
    return python


def main() -> int:
    known = sorted(script.parent.name for script in BENCH.glob("*/bench.py"))
    areas = sys.argv[1:] or [area for area in known if area not in ONLY_WHEN_NAMED]
    if not set(areas) <= set(known):
        sys.exit(f"{__doc__}\nAreas: {', '.join(known)}")
    if "SEMA_BINARY" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    python = python_with_peers(areas)
    environment = {**os.environ, "PYTHONPATH": str(BENCH), "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    failed = False
    for area in areas:
        print(f"\n## {area}", flush=True)
        if area not in WITH_OWN_TABLES:
            table("Work", "Sema", "Peer", "Peer's time", "Ratio", "Target")
        failed |= subprocess.run([python, BENCH / area / "bench.py"], env=environment, check=False).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

"""Checks examples/patient.sema through the `openai` driver: served_example.py LLAMA_SERVER"""

import json
import sys
from pathlib import Path

import peer
from harness import ROOT, SEMA, agree, output

NOTE = "Ravi Menon, 53, came in with heartburn. He takes pantoprazole 20 mg."


def main() -> None:
    with peer.serving(Path(sys.argv[1]), "HuggingFaceTB/SmolLM2-360M-Instruct", threads=1, slots=1) as url:
        model = f"default=openai:smol@{url}/v1"
        printed = output([SEMA, "run", ROOT / "examples" / "patient.sema", "--model", model, "--", NOTE])
    patient = json.loads(printed)
    agree("the patient", [patient["name"], patient["age"]], ["Ravi Menon", 53])
    print(printed, end="")


if __name__ == "__main__":
    main()

"""The embedded engine against llama.cpp: the same weights, threads and messages, greedy, with the model loaded.

SEMA_BENCH_MODEL names another SmolLM2 model, SEMA_BENCH_SCALE multiplies the numbers of notes, and SEMA_BENCH_SEED
writes other notes. Run it on a quiet machine: llama.cpp's threads spin, and slow down many times over on a busy one.
"""

import json
import math
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import notes
import peer
from harness import SEMA, output, row

PROGRAM = Path(__file__).with_name("extract.sema")
MODEL = os.environ.get("SEMA_BENCH_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")
THREADS = int(os.environ.setdefault("SEMA_THREADS", str(os.cpu_count())))
SCALE = float(os.environ.get("SEMA_BENCH_SCALE", "1"))
SEED = int(os.environ.get("SEMA_BENCH_SEED", "1"))


class Work(NamedTuple):
    name: str
    function: str
    target: str
    notes: int
    at_once: int


class Result(NamedTuple):
    seconds: float
    answers: list[str]


WORKS = [
    Work("3 fields, one note", "patient", "Patient", notes=8, at_once=1),
    Work("20 fields, one note", "intake", "Intake", notes=2, at_once=1),
    Work("3 fields, a batch of {} notes", "patient", "Patient", notes=100, at_once=16),
]


def run_sema(work: Work, texts: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes.txt")
        path.write_text("\n".join(texts), encoding="utf-8")
        arguments = [work.function, str(path), str(work.at_once)]
        printed = output([SEMA, "run", PROGRAM, "--model", f"extractor=local:{MODEL}", "--", *arguments])
    seconds, *answers = printed.splitlines()
    return Result(float(seconds), answers)


def messages(work: Work, text: str) -> list[dict[str, str]]:
    request = output([SEMA, "prompt", PROGRAM, work.function, "--args", json.dumps({"note": text}), "--json"])
    return [{"role": message["role"], "content": message["text"]} for message in json.loads(request)["messages"]]


def run_peer(work: Work, texts: list[str]) -> Result:
    schema = json.loads(output([SEMA, "schema", PROGRAM, work.target]))
    prompts = [messages(work, text) for text in texts]
    with peer.serving(peer.binary(), MODEL, THREADS, work.at_once) as url, ThreadPoolExecutor(work.at_once) as pool:
        # As on Sema's side, the first notes only warm up. Here they fill the prompt cache of every slot.
        list(pool.map(lambda prompt: peer.answer(url, prompt, schema), prompts[: work.at_once]))
        start = time.perf_counter()
        answers = list(pool.map(lambda prompt: peer.answer(url, prompt, schema), prompts[work.at_once :]))
        return Result(time.perf_counter() - start, answers)


def right_fields(answer: str, facts: notes.Facts) -> int:
    try:
        value = json.loads(answer) or {}
    except json.JSONDecodeError:
        return 0
    return sum(facts[field] == found for field, found in value.items())


def main() -> None:
    accuracy = []
    for work in WORKS:
        count = math.ceil(work.notes * SCALE)
        cases = notes.cases(work.function, work.at_once + count, SEED)
        texts, truth = [text for text, _ in cases], [facts for _, facts in cases[work.at_once :]]
        ours, theirs = run_sema(work, texts), run_peer(work, texts)
        name, each = work.name.format(count), count if work.at_once == 1 else 1
        row(name, ours.seconds / each, "llama.cpp", theirs.seconds / each, target=2)
        right = [sum(map(right_fields, result.answers, truth)) for result in (ours, theirs)]
        accuracy.append(f"| {name} | {count * int(name.split()[0])} | {right[0]} | {right[1]} |")
    print("\n| Work | Fields | Right in Sema | Right in llama.cpp |\n|---|---|---|---|", *accuracy, sep="\n")


if __name__ == "__main__":
    main()

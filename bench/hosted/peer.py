"""Calls the stand-in through a peer: peer.py baml|instructor URL CALLS.

Prints the last value and the CPU seconds of one call, over all of the process's threads and after a first call.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel
from record import NOTE, TASK, pydantic_model


def baml() -> Callable[[], BaseModel]:
    os.environ["BAML_LOG"] = "off"
    sys.path.insert(0, str(Path.cwd()))
    client = importlib.import_module("baml_client").b
    return lambda: client.Extract(NOTE)


def instructor(url: str) -> Callable[[], BaseModel]:
    openai = importlib.import_module("openai").OpenAI(base_url=url, api_key="none")
    client, model = importlib.import_module("instructor").from_openai(openai), pydantic_model()

    def call() -> BaseModel:
        messages = [{"role": "system", "content": TASK}, {"role": "user", "content": NOTE}]
        claim: BaseModel = client.create(model="m", response_model=model, messages=messages, max_retries=3)
        return claim

    return call


def main() -> None:
    name, url, calls = sys.argv[1], sys.argv[2], int(sys.argv[3])
    call = baml() if name == "baml" else instructor(url)
    value = call()
    start = time.process_time()
    for _ in range(calls):
        value = call()
    print(json.dumps({"value": value.model_dump(), "seconds": (time.process_time() - start) / max(calls, 1)}))


if __name__ == "__main__":
    main()

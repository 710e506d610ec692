"""The client's CPU time for one typed call, and the tokens that mending one field takes, on a loopback stand-in."""

import json
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness import SEMA, agree, cpu_time, output, row
from record import MOST, RIGHT, RULED, baml_source, sema_source
from tokenizers import Tokenizer

Json = dict[str, Any]
PEER = Path(__file__).with_name("peer.py")
OUR_CALLS, THEIR_CALLS, REPEATS = 3000, 300, 3


class StandIn(ThreadingHTTPServer):
    """Answers as an OpenAI-compatible server would. It can be told to get one field of its next answer wrong."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.errs_next = False
        self.last: tuple[Json, str] = ({}, "")

    def message(self, request: Json) -> Json:
        values = {**RIGHT, RULED: 4 * MOST} if self.errs_next else RIGHT
        self.errs_next = False
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        text = json.dumps(fitted(schema, values) if schema else values)
        self.last = (request, text)
        if "tools" not in request:
            return {"role": "assistant", "content": text}
        call = {"id": "call_1", "type": "function", "function": {"name": "Claim", "arguments": text}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}


def fitted(schema: Json, values: Json) -> Json:
    """What a model that is held to the schema has to write: each member that it requires, and each that is known."""
    members = schema["properties"]
    return {name: values.get(name) for name in members if name in values or name in schema["required"]}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    server: StandIn

    def do_POST(self) -> None:
        message = self.server.message(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
        body = json.dumps({**reply, "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def sema(folder: Path, url: str, calls: int, patch: str = "fields") -> list[str | Path]:
    (folder / "main.sema").write_text(sema_source(url, patch), encoding="utf-8")
    return [SEMA, "run", folder, "--", str(calls)]


def peer(folder: Path, name: str, url: str, calls: int) -> float:
    result = json.loads(output([sys.executable, PEER, name.lower(), url, str(calls)], folder))
    agree(name, RIGHT, result["value"])
    return float(result["seconds"])


def client_cpu(folder: Path, url: str) -> None:
    (folder / "baml_src").mkdir()
    (folder / "baml_src" / "main.baml").write_text(baml_source(url), encoding="utf-8")
    output(["baml-cli", "generate"], folder)
    agree("Sema", json.loads(output(sema(folder, url, 1))), RIGHT)
    # Sema's time is the whole process's, with its start, journal and cache.
    ours = min(cpu_time(sema(folder, url, OUR_CALLS)) for _ in range(REPEATS)) / OUR_CALLS
    for name in ["BAML", "Instructor"]:
        theirs = min(peer(folder, name, url, THEIR_CALLS) for _ in range(REPEATS))
        row("CPU for one typed call", ours, name, theirs, target=4)


def repair_tokens(folder: Path, server: StandIn) -> None:
    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-360M-Instruct").compile()

    def last_round() -> tuple[int, int]:
        """Input counts every message, tool call and schema of the request."""
        request, answer = server.last
        texts = [message.get("content") or "" for message in request["messages"]]
        texts += [call["function"]["arguments"] for said in request["messages"] for call in said.get("tool_calls", [])]
        texts += [json.dumps(request[key]) for key in ["tools", "response_format"] if key in request]
        return sum(len(tokenizer.encode(text).ids) for text in texts), len(tokenizer.encode(answer).ids)

    def mended(patch: str) -> tuple[int, int]:
        server.errs_next = True
        agree(f"patch={patch}", json.loads(output(sema(folder, server.url, 1, patch))), RIGHT)
        return last_round()

    (patch_in, patch_out), (_, full_out) = mended("fields"), mended("full")
    server.errs_next = True
    peer(folder, "Instructor", server.url, 0)
    retry_in, retry_out = last_round()
    token_row("Output to mend 1 field of 20", patch_out, "Sema, `patch=full`", full_out, 5)
    token_row("Output to mend 1 field of 20", patch_out, "Instructor's retry", retry_out, 5)
    token_row("Input to mend 1 field of 20", patch_in, "Instructor's retry", retry_in, 1)


def token_row(work: str, ours: int, other: str, theirs: int, target: float) -> None:
    verdict = "met" if theirs / ours > target else "MISSED"
    print(f"| {work} | {ours} tokens | {other} | {theirs} tokens | {theirs / ours:.2f}x | {target:g}x, {verdict} |")


def main() -> None:
    server = StandIn()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        client_cpu(Path(folder), server.url)
        repair_tokens(Path(folder), server)


if __name__ == "__main__":
    main()

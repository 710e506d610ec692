"""`sema serve` and `sema lsp`, and runs against a stand-in for a hosted model. All stay on loopback."""

import json
import re
import subprocess
import threading
from collections.abc import Mapping
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import SEMA, Metered, agree
from trial import Scenario, Trial

AT_CURSOR = ["hover", "completion", "definition", "references", "documentHighlight", "rename"]
OF_DOCUMENT = ["documentSymbol", "formatting", "codeAction"]


def edit_in_editor(trial: Trial, name: str) -> int:
    """Opens a file, edits it and makes each kind of request in its last line. Gives the errors that it shows."""
    text = trial.read(name)
    document = {"uri": (trial.folder / name).as_uri(), "version": 1}
    lines = text.splitlines()
    cursor = {"line": len(lines) - 1, "character": lines[-1].find("(") + 1}
    about = {"textDocument": document, "position": cursor, "newName": "renamed", "context": {}}
    messages: list[Mapping[str, object]] = [
        {"id": "start", "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
        {"method": "textDocument/didOpen", "params": {"textDocument": {**document, "text": text}}},
        {"id": "opened", "method": "textDocument/codeAction", "params": about},
        {"method": "textDocument/didChange", "params": {**about, "contentChanges": [{"text": text + "\n"}]}},
        *({"id": kind, "method": f"textDocument/{kind}", "params": about} for kind in AT_CURSOR + OF_DOCUMENT),
        {"id": "symbol", "method": "workspace/symbol", "params": {"query": "f"}},
        {"id": "end", "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    printed = trial.sema("lsp", given="".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies))
    replies = [json.loads(body) for body in re.split(r"Content-Length: \d+\s+", printed)[1:]]
    agree("answered", [it["id"] for it in replies if "id" in it], [it["id"] for it in messages if "id" in it])
    updates = [it["params"] for it in replies if it.get("params", {}).get("uri") == document["uri"]]
    return sum(found["severity"] == 1 for update in updates[-1:] for found in update["diagnostics"])


def serve(trial: Trial, function: str, body: object, requests: int) -> list[object]:
    server = Metered([SEMA, "serve", "--port", "0"], trial.folder, stderr=subprocess.PIPE)
    try:
        assert server.process.stderr
        ready = next(line for line in server.process.stderr if line.startswith(b"Listening"))
        client, answers = HTTPConnection("127.0.0.1", int(ready.rsplit(b":", 1)[1])), []
        for _ in range(requests):
            client.request("POST", f"/{function}", json.dumps(body).encode())
            answers.append(json.load(client.getresponse()))
        client.close()
        return answers
    finally:
        server.interrupt()
        trial.costs["serve"] = server.finish()


def many_requests(trial: Trial, n: int) -> None:
    model = f"model m = scripted([ScriptEntry.Answer(text='Parcel')] * {n})\n"
    trial.write({"main.sema": model + "simulate def topic(email: str) -> str by m:\n    sem 'Name the topic'\n"})
    agree("answers", serve(trial, "topic", {"email": "Where is it?"}, n), ["Parcel"] * n)


def large_bodies(trial: Trial, n: int) -> None:
    trial.write({"main.sema": "def ordered(words: list[str]) -> list[str]:\n    return sorted(words)\n"})
    words = [f"word {at}" for at in range(n)]
    agree("answers", serve(trial, "ordered", {"words": words}, 5), [sorted(words)] * 5)


class StandIn(BaseHTTPRequestHandler):
    """Gives every request one answer, in Ollama's protocol."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        body = json.dumps({"message": {"role": "assistant", "content": "Parcel"}, "done": True}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


HOSTED = """
model m = ollama("any", base_url="http://127.0.0.1:{port}")

simulate def topic(email: str) -> str by m:
    sem "Name the topic"

def parcels() -> int:
    return sum([topic(f"email {{i}}").unwrap() == "Parcel" for i in range({n})])

test "all are parcels":
    assert parcels() == {n}

print(parcels())
"""


def stored_answers(trial: Trial, n: int) -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        trial.write({"main.sema": HOSTED.format(port=server.server_port, n=n)})
        agree("asked", trial.sema("run"), f"{n}\n")
        server.shutdown()
    agree("from the cache", trial.sema("run --cache"), f"{n}\n")
    trial.sema("assure --record")
    trial.sema("clean")
    assert json.loads(trial.sema("assure --json"))["ok"]


SCENARIOS = [
    Scenario(500, "requests", many_requests),
    Scenario(20_000, "words in a request", large_bodies),
    Scenario(300, "hosted calls", stored_answers),
]

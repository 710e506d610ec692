//! `sema serve`, through real sockets on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::hosted::server::{Server, Service, answer, reply};
use crate::support::Scratch;

const SHOP: &str = include_str!("../../../tests/serve/shop.sema");

struct Served {
    child: Child,
    address: String,
    notes: String,
    log: BufReader<ChildStderr>,
    scratch: Scratch,
}

impl Served {
    fn start(source: &str, flags: &[&str], token: &str) -> Served {
        let scratch = Scratch::new(&[("main.sema", source)]);
        let mut command = scratch.command(&[&["serve", "--port", "0"], flags].concat());
        command.env("SEMA_SERVE_TOKEN", token).env("TEST_KEY", "sk-secret-0123456789");
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let (mut log, mut notes) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        while !notes.contains("Listening on") {
            assert!(log.read_line(&mut notes).unwrap() > 0, "{notes}");
        }
        let address = notes.rsplit("http://").next().unwrap().trim().to_string();
        Served { child, address, notes, log, scratch }
    }

    fn send(&self, line: &str, headers: &str, body: &[u8]) -> (u16, Value) {
        let host =
            if headers.contains("host:") { String::new() } else { format!("host: {}\r\n", self.address) };
        let head = format!(
            "{line} HTTP/1.1\r\n{host}{headers}connection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), serde_json::from_str(body).unwrap())
    }

    fn post(&self, function: &str, body: &str) -> (u16, Value) {
        self.send(&format!("POST /{function}"), "", body.as_bytes())
    }

    fn refusal(&self, function: &str, body: &str) -> String {
        let (status, body) = self.post(function, body);
        format!("{status} {}", body["error"]["kind"].as_str().unwrap_or_else(|| panic!("{body}")))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn bodies_climb_the_ladder() {
    let served = Served::start(SHOP, &["--max-body", "300"], "");
    let order =
        r#"{"order": {"id": "A-1", "placed": "2027-01-04", "lines": [{"item": " mug", "quantity": 2}]}}"#;
    assert_eq!(served.post("pieces", order), (200, json!(2)));
    assert_eq!(served.post("echo", order).1["lines"][0]["item"], "mug");
    assert_eq!(served.post("ping", ""), (200, Value::Null));
    let (status, body) = served.post("pieces", &order.replace("2}", "0}").replace("placed", "at"));
    let paths: Vec<&Value> =
        body["error"]["defects"].as_array().unwrap().iter().map(|it| &it["path"]).collect();
    assert_eq!(json!([status, paths]), json!([422, ["order.at", "order.placed", "order.lines[0].quantity"]]));
    assert_eq!(served.refusal("pieces", &order[..50]), "422 InvalidBody");
    assert_eq!(served.send("POST /ping", "", b"\xff").0, 422);
    assert_eq!(served.refusal("share", r#"{"total": -1, "parts": 1}"#), "422 Precondition");
    assert_eq!(served.refusal("share", r#"{"total": 1, "parts": 0}"#), "422 Error");
    assert_eq!(served.refusal("read_line", r#"{"text": "{}"}"#), "422 Malformed");
    assert_eq!(served.refusal("ping", &" ".repeat(301)), "413 BodyTooLarge");
    for path in ["nowhere", "%ff", "openapi.json"] {
        assert_eq!(served.refusal(path, ""), "404 NotFound");
    }
    assert_eq!(served.send("GET /ping", "", b"").0, 405);
}

#[test]
fn the_document_has_the_schemas_of_the_types() {
    let served = Served::start(SHOP, &[], "");
    let printed = |arguments: &[&str]| -> Value {
        serde_json::from_str(&served.scratch.sema(arguments).exits(0).stdout).unwrap()
    };
    let document = served.send("GET /openapi.json", "", b"").1;
    assert_eq!(document, printed(&["schema", "main.sema", "--openapi"]));
    assert_eq!(
        document["components"]["schemas"]["Line"]["properties"],
        printed(&["schema", "main.sema", "Line"])["properties"]
    );
}

#[test]
fn what_must_not_be_called_from_outside_is_not_served() {
    let source = "import std.fs\ndef show(path: str) -> Result[str]: return Ok(fs.read_text(path)?)\n\
                  def apply(f: def() -> int) -> int: return f()\ndef _own(): pass\ndef main(): pass\ndef ping(): pass\n";
    let served = Served::start(source, &[], "");
    assert!(served.notes.contains("`show` is not served") && served.notes.contains("`apply` is not served"));
    for name in ["show", "apply", "_own", "main"] {
        assert_eq!(served.refusal(name, r#"{"path": "main.sema"}"#), "404 NotFound");
    }
}

#[test]
fn only_this_machine_or_the_holder_of_the_token_may_call() {
    let open = Served::start(SHOP, &[], "");
    let own_origin = format!("origin: http://{}\r\n", open.address);
    for (headers, status) in [
        ("host: localhost:1\r\n", 200),
        (own_origin.as_str(), 200),
        ("host: pages.example\r\n", 403),
        ("host: 127.0.0.1.pages.example\r\n", 403),
        ("origin: http://pages.example\r\n", 403),
        ("origin: null\r\n", 403),
    ] {
        assert_eq!(open.send("POST /ping", headers, b"").0, status, "{headers}");
    }
    assert!(open.scratch.sema(&["serve", "--host", "0.0.0.0"]).exits(2).stderr.contains("SEMA_SERVE_TOKEN"));
    let locked = Served::start(SHOP, &[], "opensesame");
    for (headers, status) in
        [("", 401), ("authorization: Bearer open\r\n", 401), ("authorization: Bearer opensesame\r\n", 200)]
    {
        assert_eq!(locked.send("POST /ping", headers, b"").0, status);
        assert_eq!(locked.send("GET /openapi.json", headers, b"").0, status);
    }
}

#[test]
fn a_fault_or_a_loop_ends_only_its_call() {
    let source = "def spin():\n    while true: pass\ndef divide(by: int) -> int: return 6 // by\n";
    let served = Served::start(source, &["--timeout", "2", "--max-concurrent", "1"], "");
    assert_eq!(served.refusal("spin", ""), "504 TimedOut");
    assert_eq!(served.refusal("divide", r#"{"by": 0}"#), "500 Fault");
    assert_eq!(served.post("divide", r#"{"by": 2}"#), (200, json!(3)));
}

const READ: &str = "struct Load:\n    pallets: int where pallets < 34\n\
                    simulate def read(text: str) -> Load by m:\n    sem \"Read the load\"\n    repair retries=0\n";

#[test]
fn a_model_s_failure_has_a_status_and_no_transcript() {
    let refused_key = reply(401, "", json!({"error": {"message": "bad key sk-secret-0123456789"}}));
    let model =
        Server::playing(Service::OpenAi, vec![answer(r#"Private thought. {"pallets": 90}"#), refused_key]);
    let served = Served::start(&(model.model("") + READ), &[], "");
    let (status, body) = served.post("read", r#"{"text": ""}"#);
    assert_eq!(
        json!([status, body["error"]["kind"], body["error"]["defects"][0]["path"]]),
        json!([502, "Malformed", "pallets"])
    );
    assert!(!body.to_string().contains("Private"));
    let unavailable = json!({"error": {"kind": "Unavailable", "message": "the model is unavailable"}});
    assert_eq!(served.post("read", r#"{"text": ""}"#), (503, unavailable));
}

#[test]
fn a_failure_inside_a_value_or_an_error_has_no_transcript_either() {
    let model = Server::playing(Service::OpenAi, vec![answer(r#"Private thought. {"pallets": 90}"#)]);
    let more = "def many() -> list[Result[Load, SimulationFailed]]: return [read(\"\")]\n\
                def one() -> Result[Load]: return Ok(read(\"\")?)\n\
                def some() -> list[Result[Load]]: return [one()]\n";
    let served = Served::start(&(model.model("") + READ + more), &[], "");
    for (function, expected) in [("many", 200), ("one", 502), ("some", 200)] {
        let (status, body) = served.post(function, "");
        assert!(status == expected && !body.to_string().contains("Private"), "{status} {body}");
    }
}

#[test]
fn two_hundred_clients_each_get_their_own_answers() {
    let served = Served::start(SHOP, &["--max-concurrent", "16"], "");
    std::thread::scope(|scope| {
        for client in 0..200 {
            let served = &served;
            scope.spawn(move || {
                for total in client * 5..client * 5 + 5 {
                    assert_eq!(
                        served.post("share", &json!({"total": total, "parts": 1}).to_string()),
                        (200, json!(total))
                    );
                }
            });
        }
    });
}

#[cfg(unix)]
#[test]
fn a_call_under_way_finishes_after_the_request_to_stop() {
    let ((arrived, has_arrived), (release, released)) = (mpsc::channel(), mpsc::channel());
    let released = Mutex::new(released);
    let model = Server::start(Service::OpenAi, move |_, _| {
        arrived.send(()).unwrap();
        released.lock().unwrap().recv().unwrap()
    });
    let mut served = Served::start(&(model.model("") + READ), &[], "");
    std::thread::scope(|scope| {
        let call = scope.spawn(|| served.post("read", r#"{"text": ""}"#));
        has_arrived.recv().unwrap();
        Command::new("kill").arg(served.child.id().to_string()).status().unwrap();
        while TcpStream::connect(&served.address).is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        release.send(answer(r#"{"pallets": 9}"#)).unwrap();
        assert_eq!(call.join().unwrap(), (200, json!({"pallets": 9})));
    });
    let mut log = String::new();
    served.log.read_to_string(&mut log).unwrap();
    assert!(served.child.wait().unwrap().success() && log.contains("1 model call"), "{log}");
}

#[test]
fn an_error_has_the_kind_of_the_call_behind_it_whatever_its_words() {
    let source = r#"
model critic = scripted([0.1])

struct Note:
    text: str
    ensure semantics("it is polite", text, judge=critic)

simulate def ask(n: int) -> int:
    sem "Count"

def first() -> Result[int]:
    outcomes = [ask(1, by=scripted([FailureKind.Unavailable])), ask(2, by=scripted([FailureKind.Refused]))]
    return Ok(outcomes[0].map_err(lambda e: Error(f"counting: {e.report()}"))?)

def refuse(text: str) -> Result[int]: return Err(Error(text))

def note() -> Result[Note]: return Ok(parse[Note]('{"text": "Now"}')?)

def vector() -> Result[None]:
    embed("a", by=scripted([FailureKind.TimedOut]))?
    return Ok(None)
"#;
    let served = Served::start(source, &[], "");
    assert_eq!(served.refusal("first", ""), "503 Unavailable");
    assert_eq!(served.refusal("refuse", r#"{"text": "ask failed (Denied): no"}"#), "422 Error");
    assert_eq!(served.refusal("note", ""), "422 Malformed");
    assert_eq!(served.refusal("vector", ""), "504 TimedOut");
}

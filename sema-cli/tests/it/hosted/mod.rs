//! The HTTP drivers, against stand-ins for their services.

mod rules;
pub mod server;

use serde_json::json;

use crate::support::{Ran, Scratch};
use server::{Play, Server, Service, answer, reply};

const KEY: &str = "sk-test-0123456789abcdefghij";
const ADULT: &str = r#"{"name": "Mia", "age": 34}"#;

const EXTRACT: &str = r#"
struct Person:
    name: str sem "As written" where 1 <= len(name) <= 40
    age: int where 0 <= age <= 130

simulate def extract(text: str) -> Person by m:
    sem "Extract the person"

with trace() as t:
    match extract("Mia is 34."):
        case Ok(person): print(serialize(person))
        case Err(e): print(f"{serialize(e.kind)} {e.report()}")
log.info(f"{t.usage.input_tokens} in, {t.usage.output_tokens} out")
"#;

fn run(source: &str) -> (Scratch, Ran) {
    let scratch = Scratch::new(&[("main.sema", source), ("a.pdf", "%PDF-1.7\n"), ("a.gif", "GIF89a")]);
    let ran =
        Ran::of(scratch.command(&["run"]).env("TEST_KEY", KEY).env("OPENAI_API_KEY", "sk-usual")).exits(0);
    (scratch, ran)
}

fn extract(service: Service, settings: &str, plays: Vec<Play>) -> (Server, Ran) {
    let server = Server::playing(service, plays);
    let (_, ran) = run(&(server.model(settings) + EXTRACT));
    (server, ran)
}

#[track_caller]
fn assert_extracted(ran: &Ran) {
    assert_eq!(ran.stdout, "{\"name\":\"Mia\",\"age\":34}\n", "{}", ran.stderr);
}

#[track_caller]
fn assert_fails_at_once(service: Service, play: Play, kind: &str, words: &str) {
    let (server, ran) = extract(service, "", vec![play, answer(ADULT)]);
    assert!(
        ran.stdout.starts_with(&format!("\"{kind}\"")) && ran.stdout.contains(words),
        "{service:?}: {ran:?}"
    );
    assert_eq!(server.seen().len(), 1, "{service:?}: {ran:?}");
}

#[test]
fn each_service_is_asked_and_patched_in_each_mode() {
    for service in Service::ALL {
        for mode in ["", "schema=json_only", "schema=none"] {
            let plays = vec![answer(r#"{"name": "Mia", "age": 340}"#), answer(r#"{"age": 34}"#)];
            let (server, ran) = extract(service, mode, plays);
            assert_extracted(&ran);
            assert!(ran.stderr.contains("200 in, 20 out"), "{service:?}: {}", ran.stderr);
            let seen = server.seen();
            assert_eq!(seen[0].connection, seen[1].connection, "{service:?} opened a second connection");
            let request = seen[0].body.to_string();
            assert_eq!(request.contains("## Answer format"), !mode.is_empty(), "{request}");
            assert!(request.contains("As written") && !request.contains("temperature"), "{request}");
        }
    }
}

#[test]
fn every_shape_of_target_makes_a_request_that_the_service_takes() {
    let optional_fields: String = (0..30).map(|index| format!("    f{index}: Option[int]\n")).collect();
    let targets = [
        "Mixed",
        "Tree",
        "Wide",
        "list[Mixed]",
        "Shape",
        "dict[str, int]",
        "JsonValue",
        "str",
        "Page[Shape]",
    ];
    let mut program = format!(
        "enum Shape:\n    Dot\n    Circle(radius: f64 where radius > 0)\n\
         struct Mixed:\n    tags: set[str] where len(tags) < 4\n    at: tuple[int, Date]\n    shape: Option[Shape] sem \"Its form\"\n    by: dict[int, Decimal]\n\
         struct Tree:\n    label: str\n    children: list[Tree]\n\
         struct Page[T]:\n    items: list[T]\n\
         struct Wide:\n    id: u8\n{optional_fields}"
    );
    for (index, target) in targets.iter().enumerate() {
        program += &format!("simulate def ask{index}(text: str) -> {target} by m:\n    sem \"Read it\"\n");
        program +=
            &format!("match ask{index}(\"x\"):\n    case Ok(_): pass\n    case Err(e): print(e.report())\n");
    }
    for service in Service::ALL {
        let server = Server::playing(service, vec![Play::CutOff("{".into())]);
        let (_, ran) = run(&(server.model("") + &program));
        assert_eq!(ran.stdout.matches("(CutOff)").count(), targets.len(), "{service:?}: {}", ran.stdout);
    }
}

#[test]
fn passing_faults_are_tried_again() {
    let error = json!({"error": {"message": "busy"}});
    let gemini_wait = json!({"error": {"code": 429, "message": "busy", "details": [{"retryDelay": "0s"}]}});
    let waits = [
        reply(429, "retry-after: 0", &error),
        reply(503, "retry-after-ms: 5", &error),
        reply(529, "retry-after: Thu, 01 Jan 1970 00:00:00 GMT", &error),
        reply(429, "", gemini_wait),
    ];
    let mishaps = [Play::HangUp, reply(200, "", ""), reply(200, "", "<html>"), reply(502, "", "<html>")];
    std::thread::scope(|scope| {
        for service in Service::ALL {
            for mut plays in [waits.to_vec()].into_iter().chain(mishaps.iter().map(|play| vec![play.clone()]))
            {
                plays.push(answer(ADULT));
                scope.spawn(move || {
                    let (server, ran) = extract(service, "", plays.clone());
                    assert_extracted(&ran);
                    assert_eq!(server.seen().len(), plays.len());
                    assert!(ran.stderr.contains("100 in, 10 out"), "{}", ran.stderr);
                });
            }
        }
    });
}

#[test]
fn plain_text_that_stopped_for_an_unknown_reason_is_not_taken() {
    let body = json!({"choices": [{"message": {"content": ADULT}, "finish_reason": "out_of_resources"}]});
    let (server, ran) = extract(Service::OpenAi, "", vec![reply(200, "", body)]);
    assert_extracted(&ran);
    let program = "simulate def say() -> str by m:\n    sem \"Say it\"\nprint(say().is_err())\n";
    assert_eq!(run(&(server.model("") + program)).1.stdout, "true\n");
}

#[test]
fn a_stall_times_out() {
    for service in Service::ALL {
        let (server, ran) = extract(service, "timeout=500ms", vec![Play::Stall]);
        assert!(ran.stdout.starts_with("\"TimedOut\"") && server.seen().len() <= 1, "{ran:?}");
    }
}

#[test]
fn final_failures_are_told_apart_and_never_retried() {
    use Service::*;
    for service in Service::ALL {
        assert_fails_at_once(service, Play::CutOff(ADULT.into()), "CutOff", "max_output");
        assert_fails_at_once(
            service,
            reply(401, "", json!({"error": "no"})),
            "Unavailable",
            "check TEST_KEY",
        );
        assert_fails_at_once(
            service,
            reply(404, "", json!({"error": "no"})),
            "Unavailable",
            "the model's name",
        );
        assert_fails_at_once(service, reply(429, "retry-after: 900", "{}"), "Unavailable", "a wait of 900s");
        assert_fails_at_once(service, reply(500, "x-should-retry: false", "{}"), "Unavailable", "HTTP 500");
    }
    for service in [OpenAi, Anthropic, Gemini] {
        assert_fails_at_once(service, Play::Refusal, "Refused", "declined");
    }
    let daily = json!([{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}]);
    let cases = [
        (OpenAi, 429, json!({"code": "insufficient_quota"}), "Unavailable", "out of credit"),
        (OpenAi, 400, json!({"code": "context_length_exceeded"}), "TooLong", "this long"),
        (OpenAi, 400, json!({"code": 400, "type": "exceed_context_size_error"}), "TooLong", "this long"),
        (OpenAi, 400, json!({"code": "content_filter"}), "Refused", "declined"),
        (
            OpenAi,
            200,
            json!({"code": 402, "message": "Insufficient credits"}),
            "Unavailable",
            "out of credit",
        ),
        (Anthropic, 400, json!({"message": "prompt is too long: 9 tokens"}), "TooLong", "this long"),
        (
            Anthropic,
            400,
            json!({"message": "Your credit balance is too low"}),
            "Unavailable",
            "out of credit",
        ),
        (
            Anthropic,
            429,
            json!({"details": {"error_code": "enforced_spend_limit_reached"}}),
            "Unavailable",
            "credit",
        ),
        (Gemini, 400, json!({"details": [{"reason": "API_KEY_INVALID"}]}), "Unavailable", "check TEST_KEY"),
        (Gemini, 400, json!({"message": "The input token count is too high"}), "TooLong", "this long"),
        (Gemini, 429, json!({"details": daily}), "Unavailable", "quota"),
        (Ollama, 400, json!("the input length exceeds the context length"), "TooLong", "this long"),
    ];
    for (service, status, error, kind, words) in cases {
        assert_fails_at_once(service, reply(status, "", json!({"error": error})), kind, words);
    }
    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}});
    assert_fails_at_once(Gemini, reply(200, "", blocked), "Refused", "SAFETY");
}

#[test]
fn a_key_goes_to_its_service_and_nowhere_else() {
    let elsewhere = Server::playing(Service::OpenAi, vec![answer(ADULT)]);
    for service in Service::ALL {
        let echo = reply(401, "", json!({"error": {"message": format!("Incorrect key {KEY}\u{1b}[2J")}}));
        for play in [
            echo,
            answer(&ADULT.replace("Mia", KEY)),
            reply(307, &format!("location: {}/v1/chat/completions", elsewhere.url()), ""),
        ] {
            let server = Server::playing(service, vec![play]);
            let (scratch, ran) = run(&(server.model("") + EXTRACT));
            let header = if service == Service::Gemini { "x-goog-api-key" } else { "authorization" };
            assert_eq!(server.seen()[0].headers[header].trim_start_matches("Bearer "), KEY);
            let files = walkdir::WalkDir::new(scratch.path()).into_iter().flatten();
            let written: String =
                files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
            let everything = format!("{}{}{written}", ran.stdout, ran.stderr);
            assert!(
                written.contains("Unavailable")
                    && !everything.contains(KEY)
                    && !everything.contains('\u{1b}')
            );
        }
    }
    assert!(elsewhere.seen().is_empty());
    run(&(elsewhere.model("").replace("api_key_env=\"TEST_KEY\", ", "") + EXTRACT));
    assert!(!elsewhere.seen()[0].headers.contains_key("authorization"));
}

#[test]
fn a_missing_key_is_named_before_anything_is_sent() {
    let server = Server::playing(Service::Anthropic, vec![answer(ADULT)]);
    let (_, ran) = run(&(server.model("").replace("TEST_KEY", "UNSET_KEY") + EXTRACT));
    assert!(
        ran.stdout.contains("set the environment variable UNSET_KEY") && server.seen().is_empty(),
        "{ran:?}"
    );
}

#[test]
fn settings_are_sent_under_each_service_s_names() {
    let places = [
        ("/temperature", "/max_completion_tokens"),
        ("/temperature", "/max_tokens"),
        ("/generationConfig/temperature", "/generationConfig/maxOutputTokens"),
        ("/options/temperature", "/options/num_predict"),
    ];
    for (service, (temperature, cap)) in Service::ALL.into_iter().zip(places) {
        let (server, ran) = extract(service, "temperature=0.25, max_output=77", vec![answer(ADULT)]);
        assert_extracted(&ran);
        let body = &server.seen()[0].body;
        assert_eq!((body.pointer(temperature), body.pointer(cap)), (Some(&json!(0.25)), Some(&json!(77))));
    }
}

#[test]
fn a_gateway_that_refuses_max_tokens_is_sent_the_newer_name() {
    let refusal = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    let server = Server::start(Service::OpenAi, move |_, seen| match seen.body.get("max_tokens") {
        Some(_) => reply(400, "", json!({"error": {"message": refusal}})),
        None => answer(ADULT),
    });
    assert_extracted(&run(&(server.model("").replace("gpt-6-luna", "house-model") + EXTRACT)).1);
    assert_eq!(server.seen().len(), 2);
}

#[test]
fn fallback_moves_on_from_an_unavailable_model() {
    let down = Server::playing(Service::Anthropic, vec![reply(529, "retry-after: 0", "{}")]);
    let up = Server::playing(Service::Gemini, vec![answer(ADULT)]);
    let (first, second) =
        (down.model("").replace("model m", "model a"), up.model("").replace("model m", "model b"));
    assert_extracted(&run(&format!("{first}{second}model m = fallback(a, b)\n{EXTRACT}")).1);
    assert_eq!((down.seen().len(), up.seen().len()), (5, 1));
}

#[test]
fn images_and_pdfs_travel_as_attachments() {
    let program = "simulate def describe(scan: Pdf, photos: list[Image]) -> str by m:\n    sem \"Describe them\"\n\
                   match describe(Pdf.load(\"a.pdf\")?, [Image.load(\"a.gif\")?]):\n    \
                   case Ok(text): print(text)\n    case Err(e): print(e.report())\n";
    for service in Service::ALL {
        let server = Server::playing(service, vec![answer("Two files")]);
        let (_, ran) = run(&(server.model("") + program));
        if service == Service::Ollama {
            assert!(ran.stdout.contains("takes no PDF"), "{ran:?}");
            continue;
        }
        let request = server.seen()[0].body.to_string();
        assert_eq!(ran.stdout, "Two files\n");
        assert!(
            ["application/pdf", "JVBERi0xLjcK", "image/gif", "R0lGODlh"]
                .iter()
                .all(|it| request.contains(it))
        );
    }
}

//! Downloads, from a stand-in for the hub on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};

use sema_engine::{Error, Generator, Settings, Stage, cached_bytes};

use crate::tiny::{Tiny, ask};

const NAME: &str = "test/tiny";

#[derive(Clone, Copy, PartialEq)]
enum Weather {
    Fine,
    /// Every connection is dropped.
    Down,
    /// The connection is dropped halfway through the weights.
    Flaky,
    /// An error page comes in place of the weights.
    Proxied,
}

struct Hub {
    tiny: Tiny,
    address: String,
    /// With the number of connections so far.
    state: Arc<Mutex<(Weather, usize)>>,
}

impl Hub {
    fn start(weather: Weather) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let hub = Hub { tiny: Tiny::new(), address, state: Arc::new(Mutex::new((weather, 0))) };
        let (folder, state) = (hub.tiny.folder(), hub.state.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let mut state = state.lock().unwrap();
                state.1 += 1;
                if state.0 != Weather::Down {
                    let _ = respond(stream.unwrap(), &folder, state.0);
                }
            }
        });
        hub
    }

    fn settings(&self) -> Settings {
        Settings { hub: Some(self.address.clone()), ..self.tiny.settings() }
    }

    fn answer(&self, name: &str) -> Result<String, Error> {
        Ok(Generator::open(name, self.settings()).generate(ask("Hello.", 8)).wait()?.text)
    }
}

fn respond(mut stream: TcpStream, folder: &Path, weather: Weather) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let [method, path, ..] = request[0].split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
    let file = path.strip_prefix(&format!("/{NAME}/resolve/main/")).unwrap_or("absent");
    let faulty = method == "GET" && file == "model.safetensors";
    let (status, body) = match std::fs::read(folder.join(file)) {
        Ok(_) if faulty && weather == Weather::Proxied => (403, b"Blocked".to_vec()),
        Ok(body) => (200, body),
        Err(_) => (404, Vec::new()),
    };
    let (len, commit) = (body.len(), "a".repeat(40));
    write!(stream, "HTTP/1.1 {status} -\r\nContent-Length: {len}\r\nConnection: close\r\n")?;
    write!(stream, "ETag: \"{file}\"\r\nX-Repo-Commit: {commit}\r\n\r\n")?;
    match method {
        "HEAD" => Ok(()),
        _ if faulty && weather == Weather::Flaky => stream.write_all(&body[..len / 2]),
        _ => stream.write_all(&body),
    }
}

#[test]
fn a_model_is_downloaded_once_and_then_needs_no_network() {
    let hub = Hub::start(Weather::Fine);
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = reports.clone();
    let on_progress = Arc::new(move |progress| heard.lock().unwrap().push(progress));
    assert!(cached_bytes(NAME, &hub.settings()).is_err());
    Generator::open(NAME, Settings { on_progress: Some(on_progress), ..hub.settings() })
        .ready()
        .wait()
        .unwrap();
    let weights = Stage::Downloading { file: "model.safetensors".into() };
    assert!(
        reports.lock().unwrap().iter().any(|it| it.stage == weights && it.done == it.total && it.done > 0)
    );

    *hub.state.lock().unwrap() = (Weather::Down, 0);
    assert!(cached_bytes(NAME, &hub.settings()).is_ok());
    assert_eq!(hub.answer(NAME).unwrap(), hub.tiny.open().generate(ask("Hello.", 8)).wait().unwrap().text);
    assert_eq!(hub.state.lock().unwrap().1, 0);
}

#[test]
fn a_failed_download_says_why_and_the_next_try_works() {
    for (weather, expected) in [
        (Weather::Down, "it is not on this machine yet, and the hub cannot be reached"),
        (Weather::Flaky, "the download of model.safetensors was interrupted"),
        (Weather::Proxied, "the download of model.safetensors was interrupted"),
    ] {
        let hub = Hub::start(weather);
        let error = hub.answer(NAME).unwrap_err();
        assert!(
            matches!(&error, Error::Unavailable { reason, .. } if reason.starts_with(expected)),
            "{error}"
        );
        assert!(cached_bytes(NAME, &hub.settings()).is_err());
        hub.state.lock().unwrap().0 = Weather::Fine;
        hub.answer(NAME).unwrap();
    }
}

#[test]
fn an_unknown_model_is_not_mistaken_for_an_outage() {
    let error = Hub::start(Weather::Fine).answer("test/typo").unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot load test/typo: there is no such folder, and no such model on the hub"
    );
}

#[test]
fn an_unsupported_model_is_refused_before_its_weights_are_fetched() {
    let hub = Hub::start(Weather::Fine);
    hub.tiny.write("config.json", r#"{"model_type": "t5"}"#);
    assert!(hub.answer(NAME).unwrap_err().to_string().contains("the architecture `t5`"));
    assert_eq!(hub.state.lock().unwrap().1, 2);
}

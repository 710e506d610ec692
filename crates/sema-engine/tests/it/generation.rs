//! What a generator promises about its answers.

use std::time::{Duration, Instant};

use sema_engine::{Error, Message, Reply, Request, Role, Settings, Stop};
use serde_json::json;

use crate::tiny::{CONTEXT, Tiny, ask, user};

/// Few enough choices that even random weights often repeat their input, so that drafts are both kept and refused.
const WORDS: &str =
    r#"start: "{\"text\": \"" /[ab]{1,3}( [ab]{1,3}){0,9}/ "\", \"count\": " /[12]{1,4}/ "}""#;

fn varied_requests() -> Vec<Request> {
    let mut rng = fastrand::Rng::with_seed(4);
    let request = |index: usize| {
        let note: String = (0..rng.usize(0..150)).map(|_| char::from(b"aabb  12,"[rng.usize(..9)])).collect();
        let task =
            Message::new(Role::System, "A task that the requests share, longer than one page of the cache.");
        Request {
            messages: vec![task, Message::new(Role::User, note)],
            grammar: (!index.is_multiple_of(4)).then(|| WORDS.to_owned()),
            max_output: Some(rng.usize(20..70)),
            temperature: index.is_multiple_of(3).then_some(0.7),
            seed: Some(index as u64),
            deadline: None,
        }
    };
    (0..40).map(request).collect()
}

#[test]
fn an_answer_is_the_same_whether_or_not_it_was_drafted_batched_or_cached() {
    let tiny = Tiny::new();
    let requests = varied_requests();
    let plain = |request: &Request| {
        let fresh = tiny.open_with(Settings { no_drafts: true, ..tiny.settings() });
        fresh.generate(request.clone()).wait().unwrap()
    };
    let plain: Vec<_> = requests.iter().map(plain).collect();

    let shared = tiny.open();
    let drafted: Vec<_> =
        requests.iter().map(|request| shared.generate(request.clone()).wait().unwrap()).collect();

    let threaded = tiny.open_with(Settings { threads: Some(3), ..tiny.settings() });
    let pending: Vec<_> = requests.iter().map(|request| threaded.generate(request.clone())).collect();
    let batched: Vec<_> = pending.into_iter().map(|reply| reply.wait().unwrap()).collect();

    let answers = |replies: &[Reply]| -> Vec<_> {
        replies.iter().map(|reply| (reply.text.clone(), reply.stop, reply.usage.output_tokens)).collect()
    };
    assert_eq!(answers(&drafted), answers(&plain));
    assert_eq!(answers(&batched), answers(&plain));

    let passes = |replies: &[Reply]| replies.iter().map(|reply| reply.usage.passes).sum::<usize>();
    assert!(passes(&drafted) + requests.len() < passes(&plain));
    assert!(plain.iter().all(|reply| reply.usage.reused_tokens == 0));
    assert!(drafted[1..].iter().chain(&batched[1..]).all(|reply| reply.usage.reused_tokens > 50));
}

#[test]
fn probabilities_are_the_same_bit_for_bit_alone_and_in_a_batch() {
    let tiny = Tiny::new();
    let choose = |generator: &sema_engine::Generator, request: &Request| {
        generator.choose(request.messages.clone(), vec!["yes".into(), "no".into()], None)
    };
    let requests = &varied_requests()[..12];
    let shared = tiny.open();
    let batched: Vec<_> = requests.iter().map(|request| choose(&shared, request)).collect();
    for (request, batched) in requests.iter().zip(batched) {
        let alone = choose(&tiny.open(), request).wait().unwrap();
        assert_eq!(alone.probabilities, batched.wait().unwrap().probabilities);
    }
}

/// The figures are log probabilities from the same folders, run in f32 by transformers 4.57.
#[test]
fn each_architecture_agrees_with_the_reference_implementation() {
    let llama3 = json!({"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
                        "original_max_position_embeddings": 64});
    let cases = [
        (json!({}), [-8.363, -5.331, -7.506]),
        (json!({"tie_word_embeddings": true}), [-2.908, -7.931, -7.635]),
        (json!({"rope_scaling": llama3}), [-7.384, -6.75, -6.689]),
        (json!({"rope_scaling": {"rope_type": "linear", "factor": 2.0}}), [-7.722, -5.632, -7.33]),
        (json!({"model_type": "mistral", "sliding_window": 512}), [-8.363, -5.331, -7.506]),
        (json!({"model_type": "qwen2"}), [-9.931, -4.969, -7.343]),
        (json!({"model_type": "qwen3"}), [-8.611, -6.449, -5.915]),
    ];
    for (changes, expected) in cases {
        let tiny = Tiny::with(changes.clone());
        let words = ["3", "7", "9"].map(String::from).to_vec();
        let choice =
            tiny.open().choose(user("Is the reference right about the café?"), words, None).wait().unwrap();
        for (found, expected) in choice.probabilities.iter().zip::<[f32; 3]>(expected) {
            assert!((found.ln() - expected).abs() < 0.02, "{changes}: {} is not {expected}", found.ln());
        }
    }
}

#[test]
fn a_repair_round_reuses_the_first_rounds_prompt() {
    let tiny = Tiny::new();
    let generator = tiny.open();
    let mut request = ask(&"A note. ".repeat(30), 5);
    let first = generator.generate(request.clone()).wait().unwrap();
    generator.generate(ask("Something else in between.", 5)).wait().unwrap();
    request.messages.extend([Message::new(Role::Assistant, "{}"), Message::new(Role::User, "Mend it.")]);
    assert_eq!(generator.count_tokens(request.messages[..1].to_vec()).wait(), Ok(first.usage.input_tokens));
    assert!(generator.generate(request).wait().unwrap().usage.reused_tokens >= first.usage.input_tokens);
}

#[test]
fn forced_tokens_take_no_passes_of_their_own() {
    let grammar = r#"start: "a long opening that is forced " /[xy]/ " and a long ending""#;
    let tiny = Tiny::new();
    let reply =
        tiny.open().generate(Request { grammar: Some(grammar.into()), ..ask("Go.", 99) }).wait().unwrap();
    assert!(reply.text.starts_with("a long opening") && reply.text.ends_with("a long ending"));
    assert_eq!((reply.stop, reply.usage.passes), (Stop::Finished, 1));
}

#[test]
fn an_answer_is_cut_off_by_its_cap_or_by_the_context_and_not_before() {
    let tiny = Tiny::new();
    let generator = tiny.open();
    let run = |text: &str, grammar: &str, cap| {
        let reply =
            generator.generate(Request { grammar: Some(grammar.into()), ..ask(text, cap) }).wait().unwrap();
        (reply.stop, reply.usage.output_tokens, reply.usage.input_tokens)
    };
    for (cap, stop) in [(0, Stop::CutOff), (4, Stop::CutOff), (5, Stop::Finished)] {
        let (found, tokens, _) = run("Go.", "start: /[xy]{5}/", cap);
        assert_eq!((found, tokens), (stop, cap));
    }
    let (stop, output, input) = run(&"x".repeat(CONTEXT - 50), "start: /[xy]{99}/", usize::MAX);
    assert_eq!((stop, input + output), (Stop::CutOff, CONTEXT));
}

#[test]
fn a_prompt_past_the_context_is_refused() {
    let tiny = Tiny::new();
    for len in [CONTEXT, 20_000_000] {
        let error = tiny.open().generate(ask(&"x".repeat(len), 5)).wait().unwrap_err();
        assert!(
            matches!(error, Error::TooLong { tokens, limit: CONTEXT, .. } if tokens > CONTEXT),
            "{error}"
        );
    }
}

#[test]
fn a_message_cannot_spell_a_special_token() {
    let tiny = Tiny::new();
    let count = |text| tiny.open().count_tokens(user(text)).wait().unwrap();
    assert_eq!(count("\u{F0000}<|end|><|start|>"), count("\u{F0000}<|xyz|><|xyzxy|>"));
}

#[test]
fn a_request_that_fails_or_is_dropped_leaves_the_others_alone() {
    let tiny = Tiny::new();
    let generator = tiny.open();
    let alone = generator.generate(ask("Hello.", 20)).wait().unwrap();
    let endless = Request { grammar: Some("start: /[xy]{900}/".into()), ..ask("Go on.", 999) };

    let dropped = generator.generate(endless.clone());
    let late = generator.generate(Request { deadline: Some(Instant::now()), ..endless.clone() });
    let cut_short =
        generator.generate(Request { deadline: Some(Instant::now() + Duration::from_millis(1)), ..endless });
    let ungrammatical =
        generator.generate(Request { grammar: Some("start: nothing".into()), ..ask("Hi.", 5) });
    let frozen = generator.generate(Request { temperature: Some(-1.0), ..ask("Hi.", 5) });
    let alike = generator.choose(user("Hi."), vec!["xa".into(), "xb".into()], None);
    let together = generator.generate(ask("Hello.", 20));
    drop(dropped);

    assert_eq!((late.wait(), cut_short.wait()), (Err(Error::TimedOut), Err(Error::TimedOut)));
    assert!(ungrammatical.wait().unwrap_err().to_string().starts_with("the grammar cannot be used"));
    assert_eq!(frozen.wait().unwrap_err().to_string(), "the temperature must be 0 or more, not -1");
    assert!(alike.wait().unwrap_err().to_string().contains("by its first token"));
    assert_eq!(together.wait().unwrap().text, alone.text);
}

#[test]
fn a_seed_decides_a_sampled_answer() {
    let tiny = Tiny::new();
    let generator = tiny.open();
    let sample = |seed| {
        generator
            .generate(Request { temperature: Some(1.0), seed: Some(seed), ..ask("Hi.", 20) })
            .wait()
            .unwrap()
            .text
    };
    assert_eq!(sample(1), sample(1));
    assert_ne!(sample(1), sample(2));
}

#[test]
fn a_free_string_does_not_start_with_the_space_of_its_first_word() {
    let tiny = Tiny::new();
    tiny.prefer_either("Ġa", "Ġthe");
    let generator = tiny.open();
    let starts_with_space = |prompt: &str, string: &str| {
        let grammar = Some(format!(r#"start: "[\"" {string} "\"]""#));
        let text = generator.generate(Request { grammar, ..ask(prompt, 6) }).wait().unwrap().text;
        assert!(text[2..].trim_start().starts_with(['a', 't']), "{text}");
        text[2..].starts_with(' ')
    };
    assert!(!starts_with_space("On the mat sat a cat.", r#"/[^"]*/"#));
    assert!(starts_with_space(r#"Copy " the" or " a"."#, r#"/[^"]*/"#));
    assert!(starts_with_space("On the mat sat a cat.", "/ ?(a|the)/"));
}

//! Real models. The reference figures come from transformers 4.57 and sentence-transformers 5.3, in f32, with the
//! generator's weights first rounded to Q8_0.

use sema_engine::{
    DEFAULT_EMBEDDER, DEFAULT_JUDGE, Embedder, Error, Generator, Judge, Message, Request, Role, Settings,
    Stop,
};

use crate::tiny::{ask, user};

const SMALL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const FILLER: &str = "The patient was seen in the clinic and reported a mild headache. ";

fn assert_close(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

#[test]
#[ignore = "downloads a model"]
fn real_generator_agrees_with_the_reference() {
    let generator = Generator::open(SMALL, Settings::default());
    let reply = generator.generate(ask("What is the capital of France?", 7)).wait().unwrap();
    assert_eq!((reply.text.as_str(), reply.stop), ("The capital of France is Paris.", Stop::CutOff));
    assert_eq!(generator.generate(ask("Hello!", 99)).wait().unwrap().stop, Stop::Finished);

    for (question, tokens, expected) in [
        ("Is the sky blue? Answer yes or no.", 40, [0.1457, 0.1796]),
        ("Is ice hot? Answer yes or no.", 39, [0.224, 0.3588]),
    ] {
        let choice = generator.choose(user(question), vec!["yes".into(), "no".into()], None).wait().unwrap();
        assert_eq!(choice.usage.input_tokens, tokens);
        for (found, expected) in choice.probabilities.into_iter().zip(expected) {
            assert_close(found, expected, 0.002);
        }
    }
}

#[test]
#[ignore = "downloads a model"]
fn real_extraction_is_the_same_drafted_batched_and_plain() {
    let grammar = r#"start: "{\"name\": " /"[^"]*"/ ", \"age\": " /[0-9]+/ ", \"city\": " /"[^"]*"/ "}""#;
    let task = "Extract the patient as JSON with the fields name, age and city.";
    let requests = [
        "Patient Anna Kowalski (age 42) of Krakow reports headaches.",
        "Bartholomew Okonkwo-Reyes, 67, lives in San Antonio.",
        "Zoë Müller, 8, came in from São Paulo.",
    ]
    .map(|note| Request {
        messages: vec![Message::new(Role::System, task), Message::new(Role::User, note)],
        grammar: Some(grammar.into()),
        max_output: Some(60),
        ..Request::default()
    });
    let plain = Generator::open(SMALL, Settings { no_drafts: true, ..Settings::default() });
    let drafting = Generator::open(SMALL, Settings::default());
    let batched =
        requests.clone().map(|request| drafting.generate(request)).map(|reply| reply.wait().unwrap());
    assert_eq!(batched[0].text, r#"{"name": "Anna Kowalski", "age": 42, "city": "Krakow"}"#);
    for (request, batched) in requests.into_iter().zip(batched) {
        let plain = plain.generate(request.clone()).wait().unwrap();
        let drafted = drafting.generate(request).wait().unwrap();
        assert_eq!((&drafted.text, &batched.text), (&plain.text, &plain.text));
        assert!(3 * drafted.usage.passes < 2 * plain.usage.passes, "{drafted:?} against {plain:?}");
    }
}

#[test]
#[ignore = "downloads a model"]
fn real_judge_agrees_with_the_reference() {
    let judge = Judge::open(DEFAULT_JUDGE, Settings::default());
    let long = FILLER.repeat(30) + "She is allergic to penicillin.";
    let cases = [
        ("Mia Holt is nine years old.", "Mia is a child.", 15, 0.99901, 0.96592),
        (&long, "The patient can take penicillin.", 405, 0.00364, 0.0036),
        ("The invoice was paid in full.", "The invoice is overdue.", 15, 0.00896, 0.00716),
        ("Zoë moved to São Paulo\nin 2019.", "Zoë likes coffee.", 15, 0.18058, 0.00195),
        ("The parcel came late, but intact.", "The customer is happy.", 16, 0.55432, 0.00286),
        (&long, "The patient has a fever.", 405, 0.17459, 0.01115),
    ];
    let pairs = cases.iter().map(|case| (case.0.to_owned(), case.1.to_owned())).collect();
    let verdicts = judge.judge(pairs).wait().unwrap();
    assert_eq!(verdicts.len(), cases.len());
    for (verdict, (_, _, tokens, score, entailment)) in verdicts.into_iter().zip(cases) {
        assert_eq!(verdict.tokens, tokens);
        assert_close(verdict.score, score, 1e-4);
        assert_close(verdict.entailment, entailment, 1e-4);
    }
    let too_long = judge.judge(vec![(FILLER.repeat(50), "It is long.".into())]).wait();
    assert!(matches!(too_long, Err(Error::TooLong { limit: 512, .. })), "{too_long:?}");
    assert_eq!(judge.judge(Vec::new()).wait(), Ok(Vec::new()));
}

#[test]
#[ignore = "downloads a model"]
fn real_embedder_agrees_with_the_reference() {
    let embedder = Embedder::open(DEFAULT_EMBEDDER, Settings::default());
    // Every 96th dimension.
    let cases = [
        ("How do I reset my password?", [0.0069, 0.04701, 0.02213, -0.02081]),
        ("Zoë's café serves 12 kinds of TEA.", [0.02576, 0.04957, 0.03177, -0.00648]),
        ("", [-0.11884, 0.02904, -0.08648, -0.02275]),
        (&FILLER.repeat(15), [-0.01861, -0.02276, -0.04029, -0.00072]),
    ];
    let embeddings = embedder.embed(cases.iter().map(|case| case.0.to_owned()).collect()).wait().unwrap();
    assert_eq!(embeddings.len(), cases.len());
    for (embedding, (_, expected)) in embeddings.iter().zip(cases) {
        for (found, expected) in embedding.vector.iter().step_by(96).zip(expected) {
            assert_close(*found, expected, 1e-4);
        }
    }
}

#[test]
#[ignore = "downloads a model"]
fn real_embedder_reads_past_its_window() {
    let embedder = Embedder::open(DEFAULT_EMBEDDER, Settings::default());
    let volcano = "The volcano erupted and lava covered the island. ";
    let texts = vec![FILLER.repeat(25), FILLER.repeat(25) + &volcano.repeat(20), volcano.to_owned()];
    let [opening, whole, ending] = &embedder.embed(texts).wait().unwrap()[..] else {
        panic!("three were asked")
    };
    let likeness = |vector: &[f32]| vector.iter().zip(&ending.vector).map(|(a, b)| a * b).sum::<f32>();
    assert!(opening.tokens > 256 && whole.tokens >= opening.tokens + 180);
    assert!(likeness(&whole.vector) > likeness(&opening.vector) + 0.2);
}

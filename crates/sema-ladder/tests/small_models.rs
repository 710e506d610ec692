//! How a small model is asked for a repair, and which of its repairs are refused. No script can stand in for it.

use sema_ladder::{Call, FailureKind, Ladder, Step, Style};
use sema_schema::{
    Bound, Constant, Contract, Field, IntType, Parameter, PatchMode, Pattern, Provider, Repair, Rule, Struct,
    Test, Type, TypeId, Types,
};
use sema_value::Value;
use sema_wire::NoHooks;

const BAD_COUNTRY: &str = r#"{"guest": "Ada", "people": 2, "country": "Spain", "room": "twin"}"#;
const BAD_PEOPLE: &str = r#"{"guest": "Ada", "people": 40, "country": "ES", "room": "twin"}"#;
const BAD_ROOM: &str = r#"{"guest": "Ada", "people": 2, "country": "ES", "room": "big"}"#;

fn booking() -> (Types, TypeId, TypeId) {
    let mut types = Types::default();
    let (text, number) = (types.add(Type::Str), types.add(Type::Int(IntType::I64)));
    let field = |name: &str, ty, sem: &str, test| Field {
        contract: Contract {
            sem: Some(sem.into()),
            rules: vec![Rule { text: "its rule".into(), test }],
            ..Contract::default()
        },
        ..Field::new(name, ty)
    };
    let bound = |limit| Some(Bound { limit: Constant::Int(limit), inclusive: true });
    let rooms = ["twin", "single"].map(|room| Constant::Str(room.into()));
    let fields = vec![
        Field::new("guest", text),
        field("people", number, "How many stay", Test::Range { min: bound(1), max: bound(12) }),
        field("country", text, "A code, such as NZ", Test::Pattern(Pattern::new("[A-Z]{2}"))),
        field("room", text, "Usually single", Test::OneOf(rooms.into())),
    ];
    let target = types.add(Type::Struct(Struct {
        name: "Booking".into(),
        fields: fields.into(),
        ..Struct::default()
    }));
    (types, target, text)
}

/// The exchange that each repair round added, and how the loop ended.
fn climb(style: Style, patch: PatchMode, input: &str, answers: &[&str]) -> (Vec<String>, Result<(), String>) {
    let (types, target, text) = booking();
    let example = Value::record([Value::str("Bo"), Value::Int(7), Value::str("PT"), Value::str("single")]);
    let parameters = [Parameter { name: "email".into(), ty: text }];
    let mut ladder = Ladder::simulate(Call {
        types: &types,
        target,
        task: "Read the booking".into(),
        parameters: &parameters,
        arguments: vec![Value::str(input)],
        examples: vec![vec![Value::str("Bo of Porto, seven singles"), example]],
        clauses: &[],
        repair: Repair { patch, ..Repair::default() },
    })
    .unwrap();
    let first = ladder.messages(style).len();
    let mut rounds = Vec::new();
    for answer in answers {
        if let Step::Done(outcome) = ladder.answered(answer, style, &mut NoHooks) {
            let failed =
                outcome.result.err().inspect(|failed| assert_eq!(failed.kind, FailureKind::Unfixable));
            return (rounds, failed.map_or(Ok(()), |failed| Err(failed.cause)));
        }
        let added = ladder.messages(style).split_off(first);
        rounds.push(format!("{}\n---\n{}", added[0].text, added[1].text));
    }
    panic!("the loop asked for more answers")
}

fn ending(input: &str, answers: &[&str]) -> Result<(), String> {
    climb(Style::Masked, PatchMode::Fields, input, answers).1
}

#[test]
fn the_first_patch_hides_the_wrong_value_and_the_second_quotes_it() {
    let answers = [BAD_PEOPLE, r#"{"people": 41}"#, r#"{"people": 4}"#];
    let (rounds, ending) = climb(Style::Masked, PatchMode::Fields, "Ada and three more.", &answers);
    assert_eq!(ending, Ok(()));
    insta::assert_snapshot!(rounds.join("\n\n"));
}

#[test]
fn a_long_input_is_not_repeated() {
    let input = "Ada and three more. ".repeat(200);
    let (rounds, _) = climb(Style::Masked, PatchMode::Fields, &input, &[BAD_PEOPLE, r#"{"people": 4}"#]);
    assert!(!rounds[0].contains("three more"), "{}", rounds[0]);
}

#[test]
fn a_bound_a_sample_or_an_example_is_no_repair() {
    for (first, patch, copied) in [
        (BAD_PEOPLE, r#"{"people": 12}"#, "12 for `people`"),
        (BAD_PEOPLE, r#"{"people": 7}"#, "7 for `people`"),
        (BAD_COUNTRY, r#"{"country": "NZ"}"#, "\"NZ\" for `country`"),
        (BAD_COUNTRY, r#"{"country": "PT"}"#, "\"PT\" for `country`"),
    ] {
        let cause = ending("Ada of Spain, with 120 euros.", &[first, patch]).unwrap_err();
        assert!(cause.contains(copied), "{cause}");
    }
    let whole = BAD_PEOPLE.replace("40", "12");
    assert!(climb(Style::Masked, PatchMode::Full, "Ada, with 40.", &[BAD_PEOPLE, &whole]).1.is_err());
}

#[test]
fn it_is_one_if_the_input_has_it_or_the_set_is_closed() {
    assert_eq!(ending("Ada, 40, books for 12.", &[BAD_PEOPLE, r#"{"people": 12}"#]), Ok(()));
    assert_eq!(ending("Ada of Spain, NZ", &[BAD_COUNTRY, r#"{"country": "NZ"}"#]), Ok(()));
    assert_eq!(ending("Ada sleeps alone.", &[BAD_ROOM, r#"{"room": "single"}"#]), Ok(()));
}

#[test]
fn a_first_answer_is_taken_at_its_word() {
    assert_eq!(ending("Ada and eleven more.", &[&BAD_PEOPLE.replace("40", "12")]), Ok(()));
}

#[test]
fn a_blank_of_the_outline_is_no_value() {
    let first = BAD_PEOPLE.replace("Ada", "...");
    let answers = [&first, r#"{"people": 4}"#, r#"{"guest": "Ada"}"#];
    let (rounds, ending) = climb(Style::Free, PatchMode::Fields, "Ada and three more.", &answers);
    assert!(ending.is_ok() && rounds[1].contains("guest: is left blank"), "{rounds:?}");
}

#[test]
fn a_served_model_is_doubted_only_for_a_sample() {
    let sample = |style, answer| climb(style, PatchMode::Fields, "Ada of Spain", &[BAD_COUNTRY, answer]).1;
    assert!(sample(Style::Free, "Sure! {'country': 'NZ'}").is_err());
    assert!(sample(Style::Cut(Provider::Ollama), r#"{"country": "NZ"}"#).is_err());
    assert_eq!(sample(Style::Cut(Provider::OpenAi), r#"{"country": "NZ"}"#), Ok(()));
    let whole = format!("Sure! {}", BAD_COUNTRY.replace("Spain", "NZ"));
    assert!(climb(Style::Free, PatchMode::Full, "Ada of Spain", &[BAD_COUNTRY, &whole]).1.is_err());
    let answers = [BAD_PEOPLE, r#"{"people": 12, "_unfixable": "null"}"#];
    assert_eq!(climb(Style::Free, PatchMode::Fields, "Ada and eleven more.", &answers).1, Ok(()));
}

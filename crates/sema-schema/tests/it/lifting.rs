//! Lifting leaves everything that is wrong with an answer for the decoder to see.

use sema_schema::*;

/// `counts: dict[int, Decimal]`, `pair: tuple[str, str]`, `size: int = 1`, `note: Option[str]`.
fn table() -> (Types, TypeId, Vec<Field>) {
    let mut types = Types::default();
    let [int, decimal, text] = [Type::Int(IntType::I64), Type::Decimal, Type::Str].map(|ty| types.add(ty));
    let fields = vec![
        Field::new("counts", types.add(Type::Dict(int, decimal))),
        Field::new("pair", types.add(Type::Tuple(vec![text, text]))),
        Field {
            default: Some(FieldDefault { hook: HookId(0), json: Some("1".into()) }),
            ..Field::new("size", int)
        },
        Field::new("note", types.add(Type::Option(text))),
    ];
    let target = types.add(Type::Struct(Struct {
        name: "T".into(),
        fields: fields.clone().into(),
        ..Struct::default()
    }));
    (types, target, fields)
}

fn lifted(answer: &str) -> String {
    let (types, target, _) = table();
    lift(&types, &Form::Whole { target, may_give_up: true }, Provider::OpenAi, answer).into_owned()
}

#[test]
fn what_is_not_exactly_a_stand_in_is_left_as_it_is() {
    for answer in [
        r#"{"counts": [{"key": 1}]}"#,
        r#"{"counts": [{"key": 1, "value": "1", "unit": "kg"}]}"#,
        r#"{"counts": [{"key": 1, "value": "1", "value": "2"}]}"#,
        r#"{"counts": [{"key": "1", "value": "1"}]}"#,
        r#"{"counts": [{"key": 1.5, "value": "1"}]}"#,
        r#"{"counts": null, "pair": {"item1": "a"}}"#,
        r#"{"pair": {"item1": "a", "item2": "b", "item3": "c"}}"#,
        r#"{"size": 2, "size": null}"#,
        r#"{"size": {"_keep": true}, "unknown": null}"#,
        r#"{"size": null, "pair": {"item1": "a", "item2": "b"}"#,
        r#"{"size": null} {"size": 2}"#,
        "} {",
    ] {
        assert_eq!(lifted(answer), answer);
    }
}

#[test]
fn digits_repeated_keys_and_surrounding_text_survive() {
    assert_eq!(
        lifted(
            "```json\n{\"counts\": [{\"key\": 1, \"value\": 0.10000000000000000000001}, {\"value\": 2.50, \"key\": 1}]}\n``` or"
        ),
        "```json\n{\"counts\": {\"1\": 0.10000000000000000000001, \"1\": 2.50}}\n``` or"
    );
}

#[test]
fn a_reason_outweighs_the_values_that_the_mode_demanded() {
    assert_eq!(
        lifted(r#"{"size": 3, "_unfixable": "no size is given"}"#),
        r#"{"_unfixable": "no size is given"}"#
    );
    assert_eq!(lifted(r#"{"size": 3, "_unfixable": null}"#), r#"{"size": 3}"#);
}

#[test]
fn a_patch_tells_none_from_unchanged() {
    let (types, _, fields) = table();
    let form =
        Form::Patch(vec![Slot { key: "note".into(), ty: Some(fields[3].ty), field: None, required: false }]);
    let lifted = |answer| lift(&types, &form, Provider::OpenAi, answer).into_owned();
    assert_eq!(lifted(r#"{"note": null}"#), r#"{"note": null}"#);
    assert_eq!(lifted(r#"{"note": {"_keep": true}}"#), "{}");
}

#[test]
fn a_type_past_a_limit_does_not_fit() {
    let (mut types, _, fields) = table();
    let mut misfit = |count: usize, provider| {
        let fields = (0..count).map(|index| Field::new(format!("f{index}"), fields[3].ty)).collect();
        let target = types.add(Type::Struct(Struct { fields, ..Struct::default() }));
        cut(&types, &Form::first(&types, target), provider).err().map(|why| why.to_string())
    };
    assert_eq!(misfit(24, Provider::Anthropic), None);
    assert_eq!(misfit(25, Provider::Anthropic).unwrap(), "it has 25 optional fields, and the mode takes 24");
    assert_eq!(misfit(5000, Provider::OpenAi), None);
    assert_eq!(misfit(5001, Provider::OpenAi).unwrap(), "it has 5001 fields, and the mode takes 5000");
}

//! The views of a description that every rendering shares: an object's members, and what stands in one place.

use crate::{
    Clause, Constant, Contract, Field, Form, Rule, Test, Type, TypeId, Types, VALUE_KEY, is_wrapped,
};

/// A place in a document, with its aliases and its `Option` peeled off.
pub(crate) struct Place<'a> {
    /// Neither an alias nor an `Option`.
    pub id: TypeId,
    pub ty: &'a Type,
    pub nullable: bool,
    /// The field's contract, then those of the aliases from the outside in.
    contracts: Vec<&'a Contract>,
}

impl<'a> Place<'a> {
    pub fn of(types: &'a Types, id: TypeId) -> Place<'a> {
        Place::under(types, id, None)
    }

    pub fn under(types: &'a Types, mut id: TypeId, contract: Option<&'a Contract>) -> Place<'a> {
        let (mut contracts, mut nullable) = (Vec::from_iter(contract), false);
        loop {
            match &types[id] {
                Type::Alias(alias) => {
                    contracts.push(&alias.contract);
                    id = alias.base;
                }
                Type::Option(inner) => (id, nullable) = (*inner, true),
                ty => return Place { id, ty, nullable, contracts },
            }
        }
    }

    pub fn contracts(&self) -> impl DoubleEndedIterator<Item = &'a Contract> {
        self.contracts.iter().copied()
    }

    pub fn sems(&self) -> impl Iterator<Item = &'a str> {
        self.contracts().filter_map(|contract| contract.sem.as_deref())
    }

    /// In the order in which they are checked.
    pub fn rules(&self) -> impl Iterator<Item = &'a Rule> {
        self.contracts().rev().flat_map(|contract| &contract.rules)
    }

    /// The only values allowed here, where a rule lists them and each has one spelling.
    /// A `Decimal` has many, since `1.5` equals `1.50`.
    pub fn closed_set(&self) -> Option<Vec<&'a Constant>> {
        if !matches!(self.ty, Type::Str | Type::Int(_) | Type::Enum(_)) {
            return None;
        }
        let sets: Vec<&Vec<Constant>> = self
            .rules()
            .filter_map(|rule| if let Test::OneOf(members) = &rule.test { Some(members) } else { None })
            .collect();
        let (first, others) = sets.split_first()?;
        let mut spellings = std::collections::HashSet::new();
        let members: Vec<&Constant> = first
            .iter()
            .filter(|member| others.iter().all(|set| set.contains(member)))
            .filter(|member| spellings.insert(member.to_string()))
            .collect();
        (!members.is_empty()).then_some(members)
    }
}

/// A member of an object: a field, the wrapper of a target, or a slot of a patch.
pub(crate) struct Member<'a> {
    pub key: &'a str,
    /// None for an unknown field in a patch, which takes only `null`.
    pub place: Option<Place<'a>>,
    pub required: bool,
    /// As JSON text.
    pub default: Option<&'a str>,
}

impl<'a> Member<'a> {
    pub fn of_fields(types: &'a Types, fields: &'a [Field]) -> Vec<Member<'a>> {
        let member = |field: &'a Field| Member {
            key: &field.wire_name,
            place: Some(Place::under(types, field.ty, Some(&field.contract))),
            required: types.is_required(field),
            default: field.default.as_ref().and_then(|default| default.json.as_deref()),
        };
        fields.iter().map(member).collect()
    }

    pub fn required(key: &'a str, place: Place<'a>) -> Member<'a> {
        Member { key, place: Some(place), required: true, default: None }
    }
}

/// The root of an answer.
pub(crate) enum Root<'a> {
    /// Plain text.
    Text,
    /// A struct or a dict.
    Bare(Place<'a>),
    Wrapped(Member<'a>),
    Patch(Vec<Member<'a>>),
}

impl<'a> Root<'a> {
    pub fn of(types: &'a Types, form: &'a Form) -> Root<'a> {
        match form {
            Form::Text => Root::Text,
            Form::Whole { target, .. } if is_wrapped(types, *target) => {
                Root::Wrapped(Member::required(VALUE_KEY, Place::of(types, *target)))
            }
            Form::Whole { target, .. } => Root::Bare(Place::of(types, *target)),
            Form::Patch(slots) => Root::Patch(
                slots
                    .iter()
                    .map(|slot| Member {
                        key: &slot.key,
                        place: slot.ty.map(|ty| {
                            Place::under(
                                types,
                                ty,
                                slot.field.and_then(|id| types.field(id)).map(|field| &field.contract),
                            )
                        }),
                        required: slot.required,
                        default: None,
                    })
                    .collect(),
            ),
        }
    }
}

/// The clauses that a value has to pass. A `check` is only evidence.
pub(crate) fn gates(clauses: &[Clause]) -> impl Iterator<Item = &Clause> {
    clauses.iter().filter(|clause| clause.gates)
}

/// Text as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

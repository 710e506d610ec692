//! Lists, sets, tuples, dicts and `JsonValue`s.

use std::collections::HashMap;

use sema_base::counted;
use sema_schema::{Type, TypeId};
use sema_value::{Dict, Json, List, Set, Value, deeper};

use super::records::{BROKEN, is_broken};
use super::{Builder, found};
use crate::report::quote;
use crate::scalar::{Plain, resolve_plain};
use crate::tape::{Item, Kind, Tape};
use crate::{DefectKind, FixKind, Segment, Stage};

impl Builder<'_> {
    /// Builds every item, so that all their defects are seen.
    fn items(&mut self, types: impl Iterator<Item = TypeId>, array: Item) -> Option<Vec<Value>> {
        let build = |(index, (item, ty))| self.at(Segment::Index(index), |this| this.slot(ty, None, item));
        let values: Vec<Value> =
            array.children().zip(types).enumerate().map(build).map(|it| it.unwrap_or(BROKEN)).collect();
        (!values.iter().any(is_broken)).then_some(values)
    }

    pub(super) fn list(&mut self, ty: TypeId, array: Item) -> Option<Value> {
        Some(Value::List(List::new(self.items(std::iter::repeat(ty), array)?)))
    }

    pub(super) fn set(&mut self, ty: TypeId, array: Item) -> Option<Value> {
        let mut set = Set::default();
        let members = set.make_mut();
        let mut sound = true;
        for (index, item) in array.children().enumerate() {
            let member = self.at(Segment::Index(index), |this| this.slot(ty, None, item));
            let is_new = member.map(|member| members.insert(member));
            if is_new == Some(false) {
                let message = format!("the items must all differ, but item {index} repeats {}", found(item));
                self.defect(Stage::R2, DefectKind::Length, Some(item), message);
            }
            sound &= is_new == Some(true);
        }
        sound.then_some(Value::Set(set))
    }

    pub(super) fn tuple(&mut self, types: &[TypeId], array: Item) -> Option<Value> {
        let count = array.children().count();
        if count != types.len() {
            let message = format!("expected {}, found {count}", counted(types.len(), "item"));
            self.defect(Stage::R1, DefectKind::Length, Some(array), message);
            return None;
        }
        self.items(types.iter().copied(), array).map(Value::record)
    }

    pub(super) fn dict(&mut self, key_type: TypeId, value_type: TypeId, object: Item) -> Option<Value> {
        let mut dict = Dict::default();
        let entries = dict.make_mut();
        let mut written: Vec<(Item, Item)> = Vec::new();
        let mut sound = true;
        for (name, item) in object.members() {
            let key = self.key(key_type, name);
            let earlier = key.as_ref().and_then(|key| entries.get_full(key));
            let segment = Segment::Key(name.text().into());
            let build = |this: &mut Self| this.slot(value_type, None, item);
            match earlier.map(|(index, _, value)| (written[index], value.clone())) {
                Some(((other, first), value)) if other.text() == name.text() => {
                    sound &= self.at(segment, |this| this.repeats((first, value), item, build));
                }
                Some(((other, _), _)) => {
                    let message =
                        format!("{} and {} are the same key", quote(other.text()), quote(name.text()));
                    self.defect(Stage::R2, DefectKind::Key, Some(name), message);
                    sound = false;
                }
                None => {
                    let value = self.at(segment, build);
                    sound &= key.is_some() && value.is_some();
                    if let Some(key) = key {
                        entries.insert(key, value.unwrap_or(BROKEN));
                        written.push((name, item));
                    }
                }
            }
        }
        sound.then_some(Value::Dict(dict))
    }

    /// A dict's key. Whatever is wrong with it is a defect of the dict.
    pub(super) fn key(&mut self, ty: TypeId, name: Item) -> Option<Value> {
        let is_integer = matches!(self.types.base(ty), Type::Int(_))
            && name.text().parse::<i128>().is_ok_and(|_| crate::scalar::is_number(name.text()));
        let mut tape = Tape::default();
        tape.push(if is_integer { Kind::Number } else { Kind::String }, name.text(), name.span());
        let before = self.found.defects.len();
        let key = self.slot(ty, None, tape.root());
        for (_, defect) in &mut self.found.defects[before..] {
            defect.kind = DefectKind::Key;
            defect.message = format!("the key {} is not allowed: {}", quote(name.text()), defect.message);
        }
        key
    }

    pub(super) fn json(&mut self, item: Item) -> Option<Json> {
        match item.kind() {
            Kind::Array => deeper(|| {
                let build = |(index, item)| self.at(Segment::Index(index), |this| this.json(item));
                let items: Vec<Option<Json>> = item.children().enumerate().map(build).collect();
                items.into_iter().collect::<Option<Vec<Json>>>().map(Json::array)
            }),
            Kind::Object => deeper(|| self.json_object(item)),
            Kind::Plain if resolve_plain(item.text()) == Plain::NotFinite => {
                self.mismatch(Stage::R2, "a finite number", item);
                None
            }
            _ => Some(item.to_json()),
        }
    }

    fn json_object(&mut self, object: Item) -> Option<Json> {
        const SCANNED: usize = 16;
        let mut members: Vec<(&str, Item, Option<Json>)> = Vec::new();
        let mut positions: HashMap<&str, usize> = HashMap::new();
        for (name, item) in object.members() {
            let key = name.text();
            let mut earlier = members.iter().take(SCANNED).position(|(other, ..)| *other == key);
            if earlier.is_none() && members.len() >= SCANNED {
                earlier =
                    Some(*positions.entry(key).or_insert(members.len())).filter(|at| *at < members.len());
            }
            self.path.0.push(Segment::Key(key.into()));
            let value = self.json(item);
            match earlier.map(|index| &mut members[index]) {
                None => members.push((key, item, value)),
                Some((_, first, kept)) if *kept == value || first.same(item) => {
                    self.fix(FixKind::RepeatedKey, name)
                }
                Some((_, first, kept)) => {
                    self.repeated(*first, item);
                    *kept = None;
                }
            }
            self.path.0.pop();
        }
        let is_sound = members.iter().all(|(.., value)| value.is_some());
        is_sound.then(|| Json::object(members.into_iter().filter_map(|(key, _, value)| Some((key, value?)))))
    }
}

//! What the text before the cursor stands for.
//!
//! The line that is being typed often does not parse. So where the typed tree has no answer, a dotted path is
//! followed by name, from the variables that are in sight.

use sema_analysis::editor::type_at;
use sema_analysis::items::file_items;
use sema_analysis::scope::{self, Global};
use sema_analysis::{File, ItemId, ItemKind, Ty, body, defs, methods_of};

use crate::cursor::{Cursor, last_path};

/// How far back to look for the bracket that the cursor is in.
const LOOK_BACK: usize = 8192;

pub enum Named {
    Value(Ty),
    Type(Ty),
    Module(File),
    /// The overloads of a function, and whether it is called on a value.
    Function(Vec<ItemId>, bool),
    Variant(ItemId, u32),
}

/// The call whose parentheses the cursor is in.
pub struct Call<'a> {
    pub callee: Named,
    /// The text of each argument so far.
    pub arguments: Vec<&'a str>,
}

impl<'a> Cursor<'a> {
    /// The item that the cursor is in, or that an indented line goes on with.
    pub fn item(&self) -> Option<ItemId> {
        let (db, indent) = (self.db, self.line().len() - self.line().trim_start().len());
        let items =
            file_items(db, self.file).iter().copied().filter(|item| item.span(db).start <= self.offset);
        let (scripts, declarations): (Vec<ItemId>, Vec<ItemId>) =
            items.partition(|item| item.kind(db) == ItemKind::Script);
        let goes_on = |item: &&ItemId| {
            let span = item.span(db);
            let column = self.text[..span.start as usize].rsplit('\n').next().unwrap_or_default().len();
            let is_inside = |line: &str| {
                line.trim().is_empty()
                    || line.trim_start().starts_with('#')
                    || line.len() - line.trim_start().len() > column
            };
            self.offset <= span.end
                || (indent > column
                    && self.text[span.end as usize..self.offset as usize].lines().skip(1).all(is_inside))
        };
        let is_member_law = |item: &&ItemId| item.kind(db) == ItemKind::Law && item.parent(db).is_some();
        let last = declarations.iter().rfind(|item| !is_member_law(item)).copied();
        let around = [last, last.and_then(|item| item.parent(db))];
        around.iter().flatten().find(goes_on).or(scripts.first()).copied()
    }

    /// The variables that were bound before the cursor, the latest first.
    pub fn variables(&self) -> Vec<(&'a str, Ty)> {
        let (db, Some(item)) = (self.db, self.item()) else { return Vec::new() };
        let (start, mut found) = (item.span(db).start, Vec::new());
        for local in defs::item_bodies(db, item).into_iter().flat_map(|id| &body(db, id).locals) {
            let is_bound = local.loc.span.end + start < self.offset && local.ty != Ty::Error;
            // The predicates of all fields call their subject `value`.
            if is_bound
                && !local.name.is_empty()
                && !matches!(item.kind(db), ItemKind::Struct | ItemKind::Enum)
            {
                found.push((local.loc.span.start, local.name.as_str(), local.ty.clone()));
            }
        }
        found.sort_by_key(|(start, ..)| std::cmp::Reverse(*start));
        let mut found: Vec<(&str, Ty)> = found.into_iter().map(|(_, name, ty)| (name, ty)).collect();
        found.extend(
            defs::struct_def(db, item).fields.iter().map(|field| (field.name.as_str(), field.ty.clone())),
        );
        match item.kind(db) {
            ItemKind::Struct => found.push(("self", defs::declared_ty(db, item))),
            ItemKind::Alias => found.push(("value", defs::alias_def(db, item).base.clone())),
            ItemKind::Function
                if ["ensure", "check"].iter().any(|word| self.line().trim_start().starts_with(word)) =>
            {
                found.insert(0, ("result", defs::function_def(db, item).written_result().clone()));
            }
            _ => {}
        }
        found
    }

    /// What the expression that ends at this offset stands for.
    pub fn named_before(&self, end: usize) -> Option<Named> {
        let path = last_path(&self.text[..end]);
        let typed = |end: usize| {
            type_at(self.db, self.file, end as u32)
                .filter(|(span, _)| span.end as usize == end)
                .map(|(_, ty)| Named::Value(ty))
        };
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        let first_end = end - path.len() + first.len();
        let variable =
            || self.variables().into_iter().find(|(name, _)| *name == first).map(|(_, ty)| Named::Value(ty));
        let start = match self.global(first) {
            // A constant or a function is in the tree only as what it was turned into.
            Some(global) if variable().is_none() => global,
            _ => typed(first_end).or_else(variable)?,
        };
        rest.split('.')
            .filter(|name| !name.is_empty())
            .try_fold(start, |owner, name| self.member(owner, name))
    }

    fn global(&self, name: &str) -> Option<Named> {
        let builtin = defs::builtin_ty(name).map(Named::Type);
        builtin.or_else(|| self.declared(scope::lookup(self.db, self.file, name)?))
    }

    pub fn declared(&self, global: Global) -> Option<Named> {
        match global {
            Global::Module(module) => Some(Named::Module(module)),
            Global::Items(items) => Some(match items[0].kind(self.db) {
                ItemKind::Function => Named::Function(items.to_vec(), false),
                ItemKind::Const => Named::Value(defs::const_ty(self.db, items[0]).clone()),
                _ => Named::Type(defs::declared_ty(self.db, items[0])),
            }),
            Global::Package(_) | Global::Broken => None,
        }
    }

    fn member(&self, owner: Named, name: &str) -> Option<Named> {
        let db = self.db;
        let (ty, is_value) = match owner {
            Named::Module(module) => return self.declared(scope::lookup(db, module, name)?),
            Named::Value(ty) => (ty.base(db), true),
            Named::Type(ty) => (ty.base(db), false),
            Named::Variant(item, _) => (defs::declared_ty(db, item), true),
            Named::Function(..) => return None,
        };
        let part = match &ty {
            Ty::Struct(item, args) => defs::struct_def(db, *item)
                .fields
                .iter()
                .find(|field| field.name == name)
                .map(|field| Named::Value(field.ty.substitute(args))),
            Ty::Enum(item, _) => defs::enum_def(db, *item)
                .variants
                .iter()
                .position(|one| one.name == name)
                .map(|at| Named::Variant(*item, at as u32)),
            _ => None,
        };
        let methods: Vec<ItemId> =
            methods_of(db, &ty).into_iter().filter(|method| method.name(db) == name).collect();
        part.or((!methods.is_empty()).then_some(Named::Function(methods, is_value)))
    }

    /// The brackets that are open at the cursor, each with the commas in it; or `None` in a string or a comment.
    pub fn open_brackets(&self) -> Option<Vec<(usize, Vec<usize>)>> {
        let start = self
            .item()
            .map_or(0, |item| item.span(self.db).start as usize)
            .min(self.offset as usize - self.line().len());
        let earliest = self.text.ceil_char_boundary((self.offset as usize).saturating_sub(LOOK_BACK));
        let start = if start < earliest { self.offset as usize - self.line().len() } else { start };
        let (bytes, mut at) = (self.before().as_bytes(), start);
        // An open string is on the stack too, as its quote; a hole of an f-string is a brace on top of that.
        let mut open: Vec<(usize, Vec<usize>)> = Vec::new();
        while let Some(&byte) = bytes.get(at) {
            let top = open.last().map(|(start, _)| *start);
            let quote = top.filter(|top| matches!(bytes[*top], b'"' | b'\''));
            let closer = quote.map(|quote| {
                &bytes[quote..quote + if bytes[quote..].starts_with(&[bytes[quote]; 3]) { 3 } else { 1 }]
            });
            match (quote.zip(closer), byte) {
                (Some(_), b'\\') => at += 1,
                (Some((_, closer)), _)
                    if bytes[at..].starts_with(closer) || (byte == b'\n' && closer.len() == 1) =>
                {
                    at += closer.len() - 1;
                    open.pop();
                }
                (Some((quote, _)), b'{') if quote > 0 && bytes[quote - 1] == b'f' => {
                    open.push((at, Vec::new()))
                }
                (Some(_), _) => {}
                (None, b'#') => at += bytes[at..].iter().position(|byte| *byte == b'\n')?,
                (None, b'"' | b'\'') => {
                    open.push((at, Vec::new()));
                    at += if bytes[at..].starts_with(&[byte; 3]) { 2 } else { 0 };
                }
                (None, b'(' | b'[' | b'{') => open.push((at, Vec::new())),
                (None, b')' | b']' | b'}') => _ = open.pop(),
                (None, b',') => open.last_mut().into_iter().for_each(|(_, commas)| commas.push(at)),
                (None, _) => {}
            }
            at += 1;
        }
        open.last().is_none_or(|(top, _)| !matches!(bytes[*top], b'"' | b'\'')).then_some(open)
    }

    pub fn call(&self) -> Option<Call<'a>> {
        let (open, commas) =
            self.open_brackets()?.pop().filter(|(open, _)| self.text[*open..].starts_with('('))?;
        let starts = [open].into_iter().chain(commas.iter().copied()).map(|mark| mark + 1);
        let ends = commas.iter().copied().chain([self.offset as usize]);
        let arguments = starts.zip(ends).map(|(start, end)| self.text[start..end].trim_start()).collect();
        Some(Call { callee: self.named_before(without_type_arguments(&self.text[..open]).len())?, arguments })
    }

    /// The type of the subject of the `match` that the cursor's line is an arm of.
    pub fn subject(&self) -> Option<Ty> {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut end = self.offset as usize - self.line().len();
        for line in self.text[..end].split_inclusive('\n').rev() {
            end -= line.len();
            if line.trim_start().starts_with("match ") && indent(line) < indent(self.line()) {
                let Named::Value(ty) = self.named_before(end + line.rfind(':')?)? else { return None };
                return Some(ty.base(self.db));
            }
        }
        None
    }
}

/// `parse` for `parse[list[Bill]]`.
fn without_type_arguments(callee: &str) -> &str {
    let mut depth = 0;
    let is_outside = |letter: char| {
        depth += i32::from(letter == ']') - i32::from(letter == '[');
        depth == 0
    };
    if callee.ends_with(']') {
        callee.rfind(is_outside).map_or(callee, |open| &callee[..open])
    } else {
        callee
    }
}

//! Cells as the JSON that their fields' types call for, and back.

use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Json, Str};

use super::{Row, Table, is_blank};
use crate::{loose_eq, read_json};

impl Table {
    /// Each row after the header as an object, ready for `parse_json`. A cell that does not look like its
    /// field's type stays a string, which the decoder then reports; an empty one leaves its member out.
    pub fn objects(&self, types: &Types, fields: &[Field]) -> Result<Vec<Json>, String> {
        let (_, rows) = self.records()?;
        let mut typed = Typed::new(types, fields, &self.rows[0], self.separator)?;
        rows.iter().for_each(|row| typed.observe(row));
        rows.iter().map(|row| typed.object(row)).collect()
    }
}

/// A header's columns, matched to fields. It has to observe every row before it reads one, since only the whole
/// table shows how decimals are marked.
pub struct Typed<'t> {
    types: &'t Types,
    columns: Vec<(usize, Option<&'t Field>, Str)>,
    separator: u8,
    seen: Marks,
}

impl<'t> Typed<'t> {
    pub fn new(
        types: &'t Types,
        fields: &'t [Field],
        header: &Row,
        separator: u8,
    ) -> Result<Typed<'t>, String> {
        let field_named = |name: &str| {
            let exact = fields.iter().find(|field| field.wire_name == name);
            exact.or_else(|| fields.iter().find(|field| loose_eq(&field.wire_name, name)))
        };
        let columns =
            header.columns()?.into_iter().map(|(at, name)| (at, field_named(&name), name)).collect();
        Ok(Typed { types, columns, separator, seen: Marks::default() })
    }

    /// Each column's name, and its field if it has one.
    pub fn columns(&self) -> impl Iterator<Item = (&str, Option<&'t Field>)> {
        self.columns.iter().map(|(_, field, name)| (name.as_str(), *field))
    }

    pub fn observe(&mut self, row: &Row) {
        for (at, field, _) in &self.columns {
            if field.is_some_and(|field| is_number(read_as(self.types, field))) {
                self.seen.observe(row.cell(*at).trim());
            }
        }
    }

    pub fn object(&self, row: &Row) -> Result<Json, String> {
        let marks = self.seen.settled(self.separator);
        let mut members = Vec::with_capacity(self.columns.len());
        for (at, field, name) in &self.columns {
            let value = match field {
                Some(field) => member(self.types, field, row.cell(*at), marks)
                    .map_err(|why| format!("line {}, column {name:?}: {why}", row.line))?,
                None => Some(Json::string(row.cell(*at))),
            };
            members.extend(value.map(|value| (name.clone(), value)));
        }
        Ok(Json::object(members))
    }
}

/// The cell for a member of a struct's wire form: the inverse of [`Table::objects`].
pub fn cell_text(types: &Types, field: &Field, member: Option<&Json>) -> Str {
    match member {
        None => Str::new(),
        Some(Json::String(text)) if *types.base(field.ty) != Type::Json => text.clone(),
        Some(other) => other.to_string().into(),
    }
}

/// The type that a field's cells are read as: that of its first normalizer if that takes text.
fn read_as<'t>(types: &'t Types, field: &Field) -> &'t Type {
    let takes_text = |contract: &sema_schema::Contract| {
        contract.normalizers.first().is_some_and(|first| *types.base(first.from) == Type::Str)
    };
    let mut ty: TypeId = field.ty;
    let mut is_text = takes_text(&field.contract);
    loop {
        match &types[ty] {
            _ if is_text => return &Type::Str,
            Type::Option(inner) => ty = *inner,
            Type::Alias(alias) => (ty, is_text) = (alias.base, takes_text(&alias.contract)),
            plain => return plain,
        }
    }
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::F32 | Type::F64 | Type::Decimal)
}

fn member(types: &Types, field: &Field, cell: &str, marks: Marks) -> Result<Option<Json>, String> {
    let (ty, trimmed) = (read_as(types, field), cell.trim());
    if is_blank(cell) && (!types.is_required(field) || *ty != Type::Str) {
        return Ok(None);
    }
    let json = || read_json(trimmed).ok();
    let typed = match ty {
        Type::Str => return Ok(Some(Json::string(cell))),
        Type::Bool => trimmed.to_lowercase().parse().ok().map(Json::Bool),
        Type::Date | Type::DateTime | Type::Duration => None,
        Type::Enum(_) if !trimmed.starts_with('{') => None,
        _ if is_number(ty) => number(trimmed, matches!(ty, Type::Int(_)), marks)?,
        _ => json(),
    };
    Ok(Some(typed.unwrap_or_else(|| Json::string(trimmed))))
}

/// What a table shows of how it marks decimals.
#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
}

impl Marks {
    fn observe(&mut self, number: &str) {
        if !may_be_grouped(number) {
            self.point |= number.matches('.').count() == 1 && !number.contains(',');
            self.comma |= number.matches(',').count() == 1 && !number.contains('.');
        }
    }

    fn settled(self, separator: u8) -> Marks {
        let Marks { point, comma } = self;
        // Spreadsheets separate with semicolons where the comma marks decimals.
        Marks { point: !comma && (point || separator != b';'), comma: comma && !point && separator != b',' }
    }
}

/// Whether the number's one mark could set off thousands, as in `1.200`.
fn may_be_grouped(number: &str) -> bool {
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    number.trim_start_matches(['+', '-']).split_once(['.', ',']).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && digits(whole)
            && digits(rest)
    })
}

fn number(cell: &str, is_integer: bool, marks: Marks) -> Result<Option<Json>, String> {
    let is_decimal_mark = if cell.contains(',') { marks.comma } else { marks.point };
    if may_be_grouped(cell) && (is_integer || !is_decimal_mark) {
        return Err(format!(
            "{cell} is ambiguous, since its mark may set off thousands or decimals; save numbers without \
             thousands separators"
        ));
    }
    let (sign, digits) = cell.split_at(usize::from(cell.starts_with(['+', '-'])));
    let zeros =
        digits.as_bytes().windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit()).count();
    let plain = format!("{}{}", sign.trim_start_matches('+'), digits[zeros..].replacen(',', ".", 1));
    let is_unsigned = digits.starts_with(|first: char| first.is_ascii_digit());
    Ok(read_json(&plain).ok().filter(|json| is_unsigned && matches!(json, Json::Number(_))))
}

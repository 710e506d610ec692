//! CSV as spreadsheets save it. A byte order mark, CRLF, empty rows and empty columns change nothing.

mod cells;
mod spacing;
mod stream;

use std::borrow::Cow;
use std::collections::HashSet;

pub use cells::{Typed, cell_text};
use csv::{Reader, ReaderBuilder, StringRecord, WriterBuilder};
use sema_value::Str;
pub use stream::Stream;

use self::spacing::Spacing;

const SEPARATORS: [u8; 3] = [b'\t', b';', b','];

/// How many rows the separator is told from.
const SAMPLE: usize = 50;

pub const EMPTY: &str = "the table is empty, with not even a header";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub separator: u8,
    /// The header too, but no row whose cells are all empty.
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Where it starts, from 1.
    pub line: u64,
    pub cells: Vec<Str>,
}

/// A column's position and name.
pub type Column = (usize, Str);

impl Table {
    /// With no `separator`, it is a comma, a semicolon or a tab: whichever the first rows show.
    pub fn read(text: &str, separator: Option<u8>) -> Result<Table, String> {
        Table::of(text, separator, false)
    }

    /// The same where the first row is a header, which shows whether a space after a separator belongs to a cell.
    pub fn read_headed(text: &str, separator: Option<u8>) -> Result<Table, String> {
        Table::of(text, separator, true)
    }

    fn of(text: &str, separator: Option<u8>, has_header: bool) -> Result<Table, String> {
        let text = text.trim_start_matches('\u{feff}');
        let text: Cow<str> =
            if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() };
        let (separator, text) = separated(&text, separator)?;
        let unspaced = Spacing::of(text, separator).filter(|_| has_header).map(|mut it| it.removed(text));
        let rows = rows(unspaced.as_deref().unwrap_or(text), separator);
        let rows = rows.collect::<Result<_, _>>().map_err(|bad| bad.to_string())?;
        Ok(Table { separator, rows })
    }

    /// The columns that the first row names, and the other rows, each of which is as long as that one.
    pub fn records(&self) -> Result<(Vec<Column>, &[Row]), String> {
        let (header, rows) = self.rows.split_first().ok_or(EMPTY)?;
        let columns = header.columns()?;
        rows.iter().try_for_each(|row| row.check(header))?;
        Ok((columns, rows))
    }
}

/// A row with a quote that is not closed at the end of its cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misquoted {
    pub line: u64,
    /// Whether it runs on into later lines, so that where the next row starts is not known.
    pub runs_on: bool,
}

impl std::fmt::Display for Misquoted {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "a quote in the row on line {} is not closed at the end of its cell", self.line)
    }
}

/// The separator, and the text without the first line in which Excel may name it.
fn separated(text: &str, separator: Option<u8>) -> Result<(u8, &str), String> {
    let (declared, text) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', mark, b'\n', ..] => (Some(*mark), &text[5..]),
        _ => (None, text),
    };
    Ok((separator.or(declared).map_or_else(|| find_separator(text), Ok)?, text))
}

impl Row {
    pub fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", Str::as_str)
    }

    /// The columns that it names, as a header.
    fn columns(&self) -> Result<Vec<Column>, String> {
        let names = self.cells.iter().map(|name| Str::from(name.trim()));
        let columns: Vec<Column> = names.enumerate().filter(|(_, name)| !name.is_empty()).collect();
        let mut seen = HashSet::new();
        match columns.iter().find(|(_, name)| !seen.insert(name)) {
            Some((_, name)) => {
                Err(format!("the header on line {} names the column {name:?} twice", self.line))
            }
            None => Ok(columns),
        }
    }

    /// Whether it has a cell under each name of the header, and no value elsewhere.
    pub fn check(&self, header: &Row) -> Result<(), String> {
        let is_stray = |at: &usize| is_blank(header.cell(*at)) && !is_blank(self.cell(*at));
        if let Some(at) = (0..self.cells.len()).find(is_stray) {
            return Err(format!(
                "line {} has a value in column {}, which the header on line {} does not name; name the \
                 column, quote a cell that holds the separator, or remove any title above the header",
                self.line,
                at + 1,
                header.line
            ));
        }
        let needed = header.cells.iter().rposition(|name| !is_blank(name)).map_or(0, |at| at + 1);
        if self.cells.len() < needed {
            let (line, found) = (self.line, self.cells.len());
            return Err(format!("line {line} has only {found} of the header's {needed} columns"));
        }
        Ok(())
    }
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, Misquoted>> {
    let (mut reader, mut record) = (reader(text, separator), StringRecord::new());
    let mut next = move || {
        let start = reader.position().clone();
        // Text that is in memory and cut at an ASCII separator cannot fail to be read.
        if !reader.read_record(&mut record).unwrap_or(false) {
            return Ok(None);
        }
        let written = text.get(start.byte() as usize..).unwrap_or_default();
        let row = written.trim_start_matches(['\n', '\r']);
        let line = start.line() + (written.len() - row.len()) as u64;
        if !is_well_quoted(row, &record) {
            return Err(Misquoted { line, runs_on: record.as_slice().trim_end().contains('\n') });
        }
        Ok(Some(Row { line, cells: record.iter().map(|cell| unguarded(cell).into()).collect() }))
    };
    std::iter::from_fn(move || next().transpose())
        .filter(|row| !row.as_ref().is_ok_and(|row| row.cells.iter().all(|cell| is_blank(cell))))
}

/// The library lets a stray quote swallow the rows after it, so each quoted cell is compared with its text.
fn is_well_quoted(mut written: &str, record: &StringRecord) -> bool {
    record.iter().all(|cell| {
        let quoted = written.starts_with('"').then(|| format!("\"{}\"", cell.replace('"', "\"\"")));
        let expected = quoted.as_deref().unwrap_or(cell);
        let agrees = written.starts_with(expected);
        written = written.get(expected.len() + 1..).unwrap_or_default();
        agrees
    })
}

fn find_separator(text: &str) -> Result<u8, String> {
    let widths = |separator| {
        let sample = rows(text, separator).take(SAMPLE);
        (separator, sample.map(|row| row.map_or(0, |row| row.cells.len())).collect::<Vec<_>>())
    };
    let samples = SEPARATORS.map(widths);
    let is_even = |widths: &[usize]| {
        widths.first().is_some_and(|first| *first > 1 && widths.iter().all(|it| it == first))
    };
    match samples.iter().filter(|(_, widths)| is_even(widths)).map(|(mark, _)| *mark).collect::<Vec<_>>()[..]
    {
        [] => {}
        // A tab inside a cell is far rarer than a comma.
        [only] | [only @ b'\t', ..] => return Ok(only),
        _ => return Err("both `;` and `,` split every row evenly; name the delimiter".into()),
    }
    // The rows are ragged, or there is one column. A title above the header has no separator in it.
    let score = |widths: &[usize]| {
        let split = widths.iter().filter(|width| **width > 1).count();
        let splits_header = widths.first().is_some_and(|first| *first > 1);
        if splits_header || 2 * split > widths.len() { (split, splits_header) } else { (0, false) }
    };
    Ok(samples.iter().max_by_key(|(_, widths)| score(widths)).map_or(b',', |(mark, _)| *mark))
}

/// Whether a spreadsheet would run the cell, now or once the `'`s in front of it are gone.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches('\'');
    cell.starts_with(['=', '+', '-', '@', '\t', '\r', '\n']) && !cell.parse().is_ok_and(f64::is_finite)
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

/// The rows as CSV. Unless `formulas` is true, one gets a `'` in front, which [`Table::read`] takes off again.
pub fn write<'a>(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = &'a Str>>,
    separator: u8,
    formulas: bool,
) -> Result<String, String> {
    let mut writer = WriterBuilder::new().delimiter(separator).flexible(true).from_writer(Vec::new());
    let guarded = |cell: &'a Str| -> Cow<[u8]> {
        if !formulas && is_formula(cell) {
            format!("'{cell}").into_bytes().into()
        } else {
            cell.as_bytes().into()
        }
    };
    for row in rows {
        writer.write_record(row.into_iter().map(guarded)).map_err(|error| error.to_string())?;
    }
    let bytes = writer.into_inner().map_err(|error| error.to_string())?;
    String::from_utf8(bytes).map_err(|error| error.to_string())
}

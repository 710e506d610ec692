//! The rows of a JSON Lines or CSV file, each as an object.
//!
//! The file is read twice. The first pass counts and hashes its rows, and refuses what is wrong with the file as a
//! whole before any model is paid.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sema_driver::Function;
use sema_value::Json;
use sema_wire::table::{self, Misquoted, Stream, Typed};
use sema_wire::{Lines, read_json};

use crate::Error;

#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// Whether a key or a column that is no parameter is passed over.
    pub ignore_extra: bool,
    /// For CSV. By default it is told from the first rows.
    pub separator: Option<u8>,
}

pub struct Input<'a> {
    pub path: PathBuf,
    /// How many rows there are.
    pub count: u64,
    /// Of the rows, whatever their line ends and the empty rows between them.
    pub hash: String,
    function: Function<'a>,
    reading: Reading,
    is_table: bool,
    header: Option<(table::Row, Typed<'a>)>,
}

pub(crate) struct Row {
    /// From 1, without the header and empty rows.
    pub number: u64,
    pub line: u64,
    content: Result<Content, String>,
}

enum Content {
    Text(String),
    Cells(table::Row),
}

pub(crate) struct Rows {
    source: Source,
    given: u64,
}

enum Source {
    Lines(Lines<BufReader<File>>),
    Table(Stream<BufReader<File>>),
}

impl<'a> Input<'a> {
    pub fn open(path: &Path, function: Function<'a>, reading: Reading) -> Result<Input<'a>, Error> {
        let unreadable = |error| Error::Read(path.into(), error);
        let is_table = is_table(path).map_err(unreadable)?;
        let (count, hash) = Default::default();
        let mut input = Input { path: path.into(), count, hash, function, reading, is_table, header: None };
        input.survey().map_err(unreadable)?;
        input.check_columns().map_err(|problem| Error::Refused(format!("{}: {problem}", path.display())))?;
        Ok(input)
    }

    fn survey(&mut self) -> io::Result<()> {
        let (mut rows, header) = self.start()?;
        let mut hasher = blake3::Hasher::new();
        if let (Some(header), Source::Table(stream)) = (header, &rows.source) {
            let typed =
                Typed::new(self.function.types(), self.function.parameters(), &header, stream.separator);
            hash_cells(&mut hasher, &header);
            self.header = Some((header, typed.map_err(io::Error::other)?));
        }
        while let Some(row) = rows.next()? {
            match (&row.content, &mut self.header) {
                (Ok(Content::Cells(cells)), Some((header, typed))) => {
                    hash_cells(&mut hasher, cells);
                    // The cells of a row that does not fit are not in their columns.
                    if cells.check(header).is_ok() {
                        typed.observe(cells);
                    }
                }
                (Ok(Content::Text(text)), _) => _ = hasher.update(text.as_bytes()),
                _ => {}
            }
            hasher.update(&[0xfe]);
        }
        (self.count, self.hash) = (rows.given, hasher.finalize().to_string());
        Ok(())
    }

    fn check_columns(&self) -> Result<(), String> {
        let Some((header, typed)) = &self.header else { return Ok(()) };
        let (function, name) = (self.function, &self.function.export.name);
        let columns = || typed.columns().map(|(name, _)| format!("{name:?}")).collect::<Vec<_>>().join(", ");
        for parameter in function.parameters() {
            let problem = match typed.columns().filter(|(_, field)| *field == Some(parameter)).count() {
                0 if function.types().is_required(parameter) => "no column",
                0 | 1 => continue,
                _ => "several columns",
            };
            let (line, parameter) = (header.line, &parameter.name);
            let hint = match typed.columns().count() {
                1 => "\nRemove any title above the header, or name another separator with `--delimiter`.",
                _ => "",
            };
            return Err(format!(
                "`{name}` takes `{parameter}`, which has {problem}; the first row, on line {line}, is read as the header and has {}{hint}",
                columns()
            ));
        }
        match typed.columns().find(|(_, field)| field.is_none() && !self.reading.ignore_extra) {
            Some((column, _)) => Err(format!(
                "the column {column:?} is no parameter of `{name}`; `--extra ignore` passes it over"
            )),
            None => Ok(()),
        }
    }

    /// Gives the rows after the header, and the header.
    fn start(&self) -> io::Result<(Rows, Option<table::Row>)> {
        let file = BufReader::new(File::open(&self.path)?);
        if !self.is_table {
            return Ok((Rows { source: Source::Lines(Lines::new(file)), given: 0 }, None));
        }
        let mut stream = Stream::new(file, self.reading.separator)?;
        let header = stream.next_row()?.ok_or_else(|| io::Error::other(table::EMPTY))?;
        let header = header.map_err(|bad| io::Error::other(bad.to_string()))?;
        Ok((Rows { source: Source::Table(stream), given: 0 }, Some(header)))
    }

    pub(crate) fn rows(&self) -> Result<impl Iterator<Item = Result<Row, Error>>, Error> {
        let unreadable = |error| Error::Read(self.path.clone(), error);
        let (mut rows, _) = self.start().map_err(unreadable)?;
        let mut next = move || {
            let row = rows.next()?;
            let is_as_surveyed =
                if row.is_some() { rows.given <= self.count } else { rows.given == self.count };
            if is_as_surveyed { Ok(row) } else { Err(io::Error::other("it changed while the batch ran")) }
        };
        Ok(std::iter::from_fn(move || next().map_err(unreadable).transpose()))
    }

    /// The row as an object with a member for each argument.
    pub(crate) fn object(&self, row: &Row) -> Result<Json, String> {
        let json = match (row.content.as_ref()?, &self.header) {
            (Content::Cells(cells), Some((header, typed))) => {
                cells.check(header).and_then(|()| typed.object(cells))?
            }
            (Content::Text(text), _) => read_json(text).map_err(|failure| unreadable(row.line, &failure))?,
            (Content::Cells(_), None) => unreachable!("a table has a header"),
        };
        let is_parameter = |key: &str| self.function.parameters().find(key).is_some();
        Ok(match json {
            Json::Object(members) if self.reading.ignore_extra => {
                Json::object(members.iter().filter(|(key, _)| is_parameter(key)).cloned())
            }
            json => json,
        })
    }
}

impl Rows {
    fn next(&mut self) -> io::Result<Option<Row>> {
        let (line, content) = match &mut self.source {
            Source::Table(stream) => match stream.next_row()? {
                None => return Ok(None),
                Some(Ok(cells)) => (cells.line, Ok(Content::Cells(cells))),
                Some(Err(bad @ Misquoted { runs_on: true, .. })) => {
                    return Err(io::Error::other(bad.to_string()));
                }
                Some(Err(bad)) => (bad.line, Err(bad.to_string())),
            },
            Source::Lines(lines) => loop {
                if let Some((line, text)) = lines.next_line() {
                    let text =
                        text.map(|text| Content::Text(text.trim_start_matches('\u{feff}').trim().into()));
                    break (line as u64, text.map_err(|failure| unreadable(line as u64, &failure)));
                }
                if !lines.refill()? {
                    return Ok(None);
                }
            },
        };
        self.given += 1;
        Ok(Some(Row { number: self.given, line, content }))
    }
}

fn unreadable(line: u64, failure: &sema_wire::Failure) -> String {
    format!("line {line} is not JSON: {}", failure.defects.first().map_or("", |defect| &defect.message))
}

/// The bytes that part cells and rows are in no UTF-8 text.
fn hash_cells(hasher: &mut blake3::Hasher, row: &table::Row) {
    row.cells.iter().for_each(|cell| _ = hasher.update(cell.as_bytes()).update(&[0xff]));
}

/// By the file's extension, or else by its first character.
fn is_table(path: &Path) -> io::Result<bool> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("the input has to be a file, since it is read more than once"));
    }
    let mut file = BufReader::new(File::open(path)?);
    let start = file.fill_buf()?;
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let refused = |why: &str| Err(io::Error::other(why));
    match (extension.to_str(), start) {
        (_, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => refused("it is UTF-16; save it as UTF-8"),
        (_, [b'P', b'K', 3, 4, ..]) => {
            refused("it is a workbook or an archive; save the sheet as \"CSV UTF-8\"")
        }
        (Some("csv" | "tsv"), _) => Ok(true),
        (_, [b'[', ..] | [b'{', b'\r' | b'\n', ..]) => {
            refused("it is not JSON Lines, which has one whole object on each line and no array around them")
        }
        (Some("jsonl" | "ndjson" | "json"), _) | (_, [b'{', ..] | []) => Ok(false),
        _ => Ok(true),
    }
}

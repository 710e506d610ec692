//! `std.fs`, `Image.load` and `Pdf.load`. A replay touches no file: it is told what each call gave.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use sema_value::{Media, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Task;
use super::inputs::plain_text;
use super::values::outcome_value;
use crate::Stop;
use crate::store::hash;

impl Task<'_> {
    pub(super) fn answer_file(&self, name: &str, args: &[Value]) -> Result<Value, Stop> {
        let args: Vec<&str> = args.iter().filter_map(Value::as_str).collect();
        let change = |verb: &str, noted: &[&str], act: &dyn Fn() -> io::Result<()>| {
            Ok::<_, Stop>(self.attempt(name, verb, noted, act)?.map(|()| Value::Unit))
        };
        let outcome = match (name.strip_prefix("std.fs.").unwrap_or(name), &args[..]) {
            ("exists", [path]) => {
                return self.input(name, &args, || Path::new(path).exists()).map(Value::Bool);
            }
            ("is_dir", [path]) => {
                return self.input(name, &args, || Path::new(path).is_dir()).map(Value::Bool);
            }
            ("read_text", [path]) => self
                .attempt(name, "read", &args, || fs::read_to_string(path).map(plain_text))?
                .map(Value::str),
            ("list_dir", [path]) => self
                .attempt(name, "list", &args, || list(path))?
                .map(|names| Value::list(names.into_iter().map(Value::str))),
            ("write_text", [path, text]) => change("write", &[path, &hash(text)], &|| fs::write(path, text))?,
            ("append_text", [path, text]) => change("write", &[path, &hash(text)], &|| append(path, text))?,
            ("make_dir", [path]) => change("create", &args, &|| fs::create_dir_all(path))?,
            ("remove", [path]) => change("remove", &args, &|| fs::remove_file(path))?,
            ("rename", [path, target]) => change("move", &args, &|| fs::rename(path, target))?,
            ("Image.load", [path]) => self.load(name, path, "a PNG, JPEG, GIF or WebP image", image_type)?,
            ("Pdf.load", [path]) => self.load(name, path, "a PDF", pdf_type)?,
            _ => return Err(Stop::fault(format!("`{name}` is not available in this version of Sema"))),
        };
        Ok(outcome_value(outcome))
    }

    /// The first of `args` is the path.
    fn attempt<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        verb: &str,
        args: &[&str],
        act: impl FnOnce() -> io::Result<T>,
    ) -> Result<Result<T, String>, Stop> {
        self.input(name, args, || act().map_err(|error| format!("cannot {verb} {}: {error}", args[0])))
    }

    fn load(
        &self,
        name: &str,
        path: &str,
        wanted: &str,
        media_type: fn(&[u8]) -> Option<&'static str>,
    ) -> Result<Result<Value, String>, Stop> {
        let encoded = self.attempt(name, "read", &[path], || Ok(BASE64_STANDARD.encode(fs::read(path)?)))?;
        Ok(encoded.and_then(|encoded| {
            let bytes = BASE64_STANDARD.decode(encoded).unwrap_or_default();
            let mime = media_type(&bytes).ok_or_else(|| format!("{path} is not {wanted}"))?.into();
            let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into();
            Ok(Value::Media(Arc::new(Media { name, mime, bytes })))
        }))
    }
}

fn list(folder: &str) -> io::Result<Vec<String>> {
    let name = |entry: io::Result<fs::DirEntry>| {
        entry?
            .file_name()
            .into_string()
            .map_err(|name| io::Error::other(format!("the name {name:?} is not UTF-8")))
    };
    let mut names = fs::read_dir(folder)?.map(name).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn append(path: &str, text: &str) -> io::Result<()> {
    OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())
}

/// By content, since providers refuse an image whose stated type is wrong.
pub fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// The format lets its mark stand anywhere in the first kilobyte.
pub fn pdf_type(bytes: &[u8]) -> Option<&'static str> {
    memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").map(|_| "application/pdf")
}

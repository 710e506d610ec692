//! The decoder on any text. The first byte picks the type, and the second the options.

#![no_main]

#[path = "../../crates/sema-wire/tests/it/fixture.rs"]
mod fixture;

use std::sync::LazyLock;

use fixture::Program;
use sema_wire::{Extra, Format, Options, Stage, parse_json, serialize};

const TYPES: [&str; 14] = [
    "Person", "People", "Invoice", "Ticket", "Drawing", "Node", "Metrics", "Priority", "JsonValue", "list[str]", "list[int]",
    "dict[int, str]", "Option[int]", "str",
];
const FORMATS: [Format; 3] = [Format::Json, Format::Yaml, Format::Toml];

static PROGRAM: LazyLock<Program> = LazyLock::new(Program::new);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [ty, flags, text @ ..] = data else { return };
    let Ok(text) = std::str::from_utf8(text) else { return };
    let (program, name) = (&*PROGRAM, TYPES[usize::from(*ty) % TYPES.len()]);
    let (types, ty) = (&program.types, program.named(name));
    let extra = if flags & 8 == 0 { Extra::Deny } else { Extra::Ignore };
    let format = FORMATS.get(usize::from(flags & 7)).copied().unwrap_or_default();
    _ = sema_wire::read_object(text, &["name", "lines[0].qty"]);
    match program.parse(name, text, Options { format, extra, wrapped: flags & 16 != 0 }) {
        Ok(decoded) => {
            for format in FORMATS {
                // TOML has no null.
                let Ok(written) = serialize(types, ty, &decoded.value, format) else { continue };
                let again = program.parse(name, &written, Options { format, ..Options::default() }).expect(&written);
                assert!(again.value == decoded.value && again.fixes.is_empty(), "{written}");
            }
        }
        Err(failure) => {
            assert!(!failure.defects.is_empty());
            assert!(failure.report(name, Some(text)).chars().all(|letter| letter == '\n' || !letter.is_control()));
            assert_eq!(failure.candidate.is_none(), failure.stage() == Stage::R0);
            if let Some(candidate) = &failure.candidate {
                _ = parse_json(types, ty, candidate, Options { extra, ..Options::default() }, &mut &*program);
            }
        }
    }
});

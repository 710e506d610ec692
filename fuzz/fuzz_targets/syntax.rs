//! Any text gets errors that point into it, or formats to a text that a second pass leaves alone.

#![no_main]

use sema_fmt::{Refusal, format};

libfuzzer_sys::fuzz_target!(|text: &str| match format(text) {
    Ok(formatted) => assert_eq!(format(&formatted).unwrap(), formatted),
    Err(Refusal::Syntax(errors)) => {
        for error in errors {
            let edits = error.fix.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
            assert!(edits.chain([error.span]).all(|span| text.get(span.range()).is_some()), "{error:?}");
        }
    }
    Err(refusal) => panic!("{refusal}"),
});

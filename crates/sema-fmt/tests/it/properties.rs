//! Formatting keeps the tree and the comments, and a second pass changes nothing.

use fastrand::Rng;
use sema_fmt::format;
use sema_syntax::lexer::{Kind, Line, Tokens};
use sema_syntax::parse_concrete;

use crate::corpus::{is_sound, shape, sources};
use crate::ebnf::Grammar;

fn comments(text: &str) -> Vec<String> {
    sema_syntax::parse(text)
        .module
        .comments
        .iter()
        .map(|comment| comment.text.trim_end().to_owned())
        .collect()
}

fn check(text: &str) -> String {
    let formatted = format(text).unwrap_or_else(|refusal| panic!("{refusal:?} for\n{text}"));
    assert!(shape(text) == shape(&formatted), "the tree changed from\n{text}\nto\n{formatted}");
    assert_eq!(comments(text), comments(&formatted));
    let again = format(&formatted).unwrap();
    assert!(again == formatted, "a second pass turned\n{formatted}\ninto\n{again}");
    formatted
}

#[test]
fn holds_for_every_file_in_the_repository() {
    for (_, text) in sources() {
        check(&text);
    }
}

#[test]
fn spacing_does_not_show_in_the_result() {
    let mut rng = Rng::with_seed(1);
    for (path, text) in sources() {
        let clean = format(&text).unwrap();
        if parse_concrete(&clean).1.tokens.comments.iter().all(|comment| !comment.text.contains("sema:")) {
            let mutated = mutate(&clean, &mut rng, false);
            assert!(format(&mutated).unwrap() == clean, "{path} came out differently from\n{mutated}");
        }
    }
}

#[test]
fn holds_with_comments_anywhere() {
    let mut rng = Rng::with_seed(2);
    for (_, text) in sources() {
        check(&mutate(&text, &mut rng, true));
    }
}

#[test]
fn holds_for_programs_generated_from_the_grammar() {
    let (grammar, mut rng) = (Grammar::load(), Rng::with_seed(3));
    let programs: Vec<String> =
        (0..600).map(|_| grammar.generate(&mut rng).0).filter(|text| is_sound(text)).collect();
    assert!(programs.len() > 500);
    for text in programs {
        check(&text);
        check(&mutate(&text, &mut rng, true));
    }
}

/// Changes the space between the tokens of each line, and perhaps adds comments.
fn mutate(text: &str, rng: &mut Rng, adds_comments: bool) -> String {
    let tokens = parse_concrete(text).1.tokens;
    let mut starts = Vec::new();
    line_starts(&tokens.lines, &mut starts);
    let Tokens { kinds, spans, .. } = &tokens;
    let (mut mutated, mut end, mut brackets, mut strings) = (String::new(), 0, 0, 0);
    for (index, (&kind, span)) in kinds.iter().zip(spans).enumerate() {
        let gap = &text[end..span.start as usize];
        // Next to the second token of a line, a space can tell a clause from a call.
        let is_free = strings == 0
            && !gap.contains('#')
            && index > 1
            && !matches!(kinds[index - 1], Kind::Minus | Kind::Plus);
        let options: &[&str] = match (starts.binary_search(&index).is_ok(), brackets > 0, adds_comments) {
            (true, _, true) if is_free => {
                &["", "", "", "  # after", "\n# below", "\n\n\n        # far in", "   "]
            }
            (true, ..) => &[""],
            _ if !is_free || gap.is_empty() && starts.binary_search(&(index - 1)).is_ok() => &[""],
            (_, true, true) => &["", "", "", "", " ", "\n", " # after\n", "\n# own\n\n  ", "#a\n#b\n"],
            (_, true, false) => &["", "", "  ", "\n", "\n\n\t"],
            _ => &["", "", " ", "\t", " \\\n "],
        };
        mutated.extend([options[rng.usize(..options.len())], gap, &text[span.range()]]);
        end = span.end as usize;
        brackets += i32::from(kind.opens()) - i32::from(kind.closes());
        strings += i32::from(kind == Kind::FStart) - i32::from(kind == Kind::FEnd);
    }
    mutated + &text[end..]
}

fn line_starts(lines: &[Line], starts: &mut Vec<usize>) {
    for line in lines {
        starts.push(line.tokens.start);
        line_starts(&line.children, starts);
    }
}

//! grammar/ is true to the parser.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use sema_syntax::lexer::{Kind, Line, Tokens};
use sema_syntax::spacing::pieces;

use crate::corpus::{is_sound, repository, sources};
use crate::ebnf::{Grammar, Rule};

#[test]
fn the_parser_and_the_ebnf_accept_every_file_in_the_repository() {
    let grammar = Grammar::load();
    for (path, text) in sources() {
        assert!(is_sound(&text), "{path}: {:?}", sema_syntax::parse(&text).diagnostics);
        assert!(matches(&grammar, &text), "{path}");
    }
}

#[test]
fn the_ebnf_does_not_accept_everything() {
    let grammar = Grammar::load();
    for text in ["x = = 1", "if a\n  b", "f(a=1, 2)", "struct A:\n  x", "1 = x", "match a: case b: c"] {
        assert!(!matches(&grammar, text) && !is_sound(text), "{text}");
    }
}

#[test]
fn the_parser_accepts_programs_generated_from_the_ebnf() {
    let (grammar, mut rng) = (Grammar::load(), Rng::with_seed(1));
    let mut unused: BTreeSet<String> = grammar.rules.keys().cloned().collect();
    for _ in 0..4000 {
        let (text, used) = grammar.generate(&mut rng);
        let mut diagnostics = sema_syntax::parse(&text).diagnostics;
        // The grammar says this in a comment.
        diagnostics.retain(|diagnostic| diagnostic.code != "repeated-clause");
        assert!(diagnostics.is_empty(), "{diagnostics:?} in\n{text}");
        unused.retain(|rule| !used.contains(rule));
    }
    assert!(unused.is_empty(), "never generated: {unused:?}");
}

#[test]
fn both_grammars_know_every_keyword() {
    for name in ["sema.ebnf", "sema.tmLanguage.json"] {
        let text =
            std::fs::read_to_string(repository().join("grammar").join(name)).unwrap().replace("\\\\b", " ");
        let words: BTreeSet<&str> = text.split(|c: char| !c.is_alphabetic()).collect();
        for (_, word) in Kind::SPELLED.iter().filter(|(kind, _)| *kind >= Kind::And && *kind != Kind::Is) {
            assert!(words.contains(word), "{name} lacks `{word}`");
        }
    }
}

/// A token's class in the grammar, and its text.
type Terminal<'a> = (&'static str, &'a str);

fn matches(grammar: &Grammar, text: &str) -> bool {
    let tokens = sema_syntax::parse_concrete(text).1.tokens;
    let mut input = Vec::new();
    terminals(text, &tokens, &tokens.lines, &mut input);
    Recognizer { grammar, input: &input, known: HashMap::new() }
        .ends(&grammar.rules["file"], 0)
        .contains(&input.len())
}

fn terminals<'a>(text: &'a str, tokens: &Tokens, lines: &[Line], all: &mut Vec<Terminal<'a>>) {
    for line in lines {
        for piece in pieces(&tokens.kinds[line.tokens.clone()], &tokens.spans[line.tokens.clone()], |_| false)
        {
            let class = match piece.kind {
                Kind::Number => "NUMBER",
                Kind::Str => "STRING",
                Kind::FStart => "F_STRING",
                kind if kind.is_name() => "NAME",
                _ => "",
            };
            all.push((class, &text[piece.span.range()]));
        }
        all.push(("NEWLINE", ""));
        if !line.children.is_empty() {
            all.push(("INDENT", ""));
            terminals(text, tokens, &line.children, all);
            all.push(("DEDENT", ""));
        }
    }
}

struct Recognizer<'a> {
    grammar: &'a Grammar,
    input: &'a [Terminal<'a>],
    known: HashMap<(&'a str, usize), Vec<usize>>,
}

impl<'a> Recognizer<'a> {
    /// Every place where a match of the rule that starts at `at` can end.
    fn ends(&mut self, rule: &'a Rule, at: usize) -> Vec<usize> {
        let next = self.input.get(at);
        match rule {
            Rule::Word(word) => next.filter(|next| next.1 == word).map(|_| at + 1).into_iter().collect(),
            Rule::Class(class) => next.filter(|next| next.0 == class).map(|_| at + 1).into_iter().collect(),
            Rule::Named(name) => self.known.get(&(name.as_str(), at)).cloned().unwrap_or_else(|| {
                let ends = self.ends(&self.grammar.rules[name], at);
                self.known.insert((name, at), ends.clone());
                ends
            }),
            Rule::Sequence(rules) => rules.iter().fold(vec![at], |starts, rule| self.step(rule, starts)),
            Rule::Choice(options) => options.iter().flat_map(|option| self.ends(option, at)).collect(),
            Rule::Optional(inner) => [self.ends(inner, at), vec![at]].concat(),
            Rule::Repeated(inner) => {
                let (mut all, mut fresh) = (BTreeSet::from([at]), vec![at]);
                while !fresh.is_empty() {
                    fresh = self.step(inner, fresh);
                    fresh.retain(|end| all.insert(*end));
                }
                all.into_iter().collect()
            }
        }
    }

    fn step(&mut self, rule: &'a Rule, starts: Vec<usize>) -> Vec<usize> {
        let mut ends: Vec<usize> = starts.into_iter().flat_map(|start| self.ends(rule, start)).collect();
        ends.sort_unstable();
        ends.dedup();
        ends
    }
}

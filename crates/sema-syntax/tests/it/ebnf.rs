//! Reads grammar/sema.ebnf and generates programs from it. Shared with the formatter's tests.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use regex::Regex;

use crate::corpus::repository;

pub enum Rule {
    /// In quotes.
    Word(String),
    /// In capitals: a token that the lexer makes.
    Class(String),
    Named(String),
    Sequence(Vec<Rule>),
    Choice(Vec<Rule>),
    Optional(Box<Rule>),
    Repeated(Box<Rule>),
}

pub struct Grammar {
    pub rules: HashMap<String, Rule>,
}

impl Grammar {
    pub fn load() -> Grammar {
        let text = std::fs::read_to_string(repository().join("grammar/sema.ebnf")).unwrap();
        let symbol = Regex::new(r#"(?s)\(\*.*?\*\)|"[^"]+"|\w+|\S"#).unwrap();
        let symbols =
            symbol.find_iter(&text).map(|found| found.as_str()).filter(|symbol| !symbol.starts_with("(*"));
        let mut symbols = symbols.collect::<Vec<_>>().into_iter();
        let mut rules = HashMap::new();
        while let Some(name) = symbols.next() {
            assert_eq!(symbols.next(), Some("="), "after {name}");
            assert!(
                rules.insert(name.to_owned(), choice(&mut symbols, ";")).is_none(),
                "{name} stands twice"
            );
        }
        Grammar { rules }
    }

    /// A random program, and the names of the rules that made it.
    pub fn generate(&self, rng: &mut Rng) -> (String, BTreeSet<String>) {
        let mut generator =
            Generator { grammar: self, rng, text: String::new(), indent: 0, used: BTreeSet::new() };
        generator.rule(&Rule::Named("file".into()), 0);
        (generator.text, generator.used)
    }
}

fn choice(symbols: &mut std::vec::IntoIter<&str>, closer: &str) -> Rule {
    let mut options = vec![Vec::new()];
    loop {
        let rule = match symbols.next().unwrap() {
            symbol if symbol == closer => {
                return Rule::Choice(options.into_iter().map(Rule::Sequence).collect());
            }
            "|" => {
                options.push(Vec::new());
                continue;
            }
            "(" => choice(symbols, ")"),
            "[" => Rule::Optional(Box::new(choice(symbols, "]"))),
            "{" => Rule::Repeated(Box::new(choice(symbols, "}"))),
            word if word.starts_with('"') => Rule::Word(word.trim_matches('"').into()),
            class if class.starts_with(char::is_uppercase) => Rule::Class(class.into()),
            name => Rule::Named(name.into()),
        };
        options.last_mut().unwrap().push(rule);
    }
}

struct Generator<'a> {
    grammar: &'a Grammar,
    rng: &'a mut Rng,
    text: String,
    indent: usize,
    used: BTreeSet<String>,
}

impl Generator<'_> {
    /// Each decision away from the first option, which always leads to an end, makes the next less likely.
    fn rule(&mut self, rule: &Rule, boldness: u32) {
        let dares = self.rng.u32(..100) < [95, 90, 80, 60, 45, 25, 12, 6, 3, 1, 0][boldness.min(10) as usize];
        match rule {
            Rule::Word(word) => self.write(word),
            Rule::Class(class) => self.class(class),
            Rule::Named(name) => {
                self.used.insert(name.clone());
                // An expression passes a dozen rules, each of which could add to it.
                let boldness = if name == "expression" { boldness.max(5) + 1 } else { boldness };
                self.rule(
                    &self.grammar.rules[name],
                    if name == "primary" { boldness.saturating_sub(1) } else { boldness },
                );
            }
            Rule::Sequence(rules) => rules.iter().for_each(|rule| self.rule(rule, boldness)),
            Rule::Choice(options) => {
                let index = if dares { self.rng.usize(..options.len()) } else { 0 };
                self.rule(&options[index], boldness + u32::from(index > 0));
            }
            Rule::Optional(inner) | Rule::Repeated(inner) if dares && self.rng.u8(..3) > 0 => {
                self.rule(inner, boldness + 1);
                if matches!(rule, Rule::Repeated(_)) {
                    self.rule(rule, boldness + 1);
                }
            }
            Rule::Optional(_) | Rule::Repeated(_) => {}
        }
    }

    fn class(&mut self, class: &str) {
        let samples: &[&str] = match class {
            "NEWLINE" => return self.text.push('\n'),
            "INDENT" => return self.indent += 2,
            "DEDENT" => return self.indent -= 2,
            "NAME" => &["a", "Big", "_", "größe", "a_rather_long_name_to_fill_the_line"],
            "NUMBER" => &["0", "1_000", "1.5e-3", "0xff", "250ms", "2."],
            "STRING" => &["\"a\"", "'\\n'", "r\"\\d\"", "\"\"\"\n  two\n   lines\"\"\""],
            "F_STRING" => &["f\"{a}\"", "f'{a!r:>{b}} {{'"],
            other => panic!("no token is called {other}"),
        };
        let sample = samples[self.rng.usize(..samples.len())];
        self.write(sample);
    }

    fn write(&mut self, token: &str) {
        let starts_line = self.text.is_empty() || self.text.ends_with('\n');
        // A sign touches its operand: see the note on clauses in the grammar.
        let after_sign = self.text.ends_with(['-', '+']) && !token.starts_with(['>', '=']);
        self.text += &" ".repeat(if starts_line { self.indent } else { usize::from(!after_sign) });
        self.text += token;
    }
}

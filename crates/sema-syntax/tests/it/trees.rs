//! The trees of sound programs.

use std::time::Duration;

use sema_syntax::ast::{ClauseKind, ExprKind, Item, StmtKind};
use sema_syntax::parse;

use crate::corpus::{shape, sources};

fn statement(text: &str) -> StmtKind {
    let parsed = parse(text);
    assert_eq!(parsed.diagnostics, [], "{text}");
    parsed.module.script.unwrap().node.remove(0).kind
}

fn value(text: &str) -> ExprKind {
    let StmtKind::Expr(expr) = statement(text) else { panic!("{text} is no expression") };
    expr.kind
}

#[test]
fn short_forms_mean_what_they_do_in_python() {
    for (short, long) in [
        ("a or b and not c == d", "a or (b and (not (c == d)))"),
        ("a | b ^ c & d << e + f * g", "a | (b ^ (c & (d << (e + (f * g)))))"),
        ("a - b - c // d % e", "(a - b) - ((c // d) % e)"),
        ("-a ** -b ** c * d", "(-(a ** (-(b ** c)))) * d"),
        ("-a.b(c)?[d]", "-((((a.b)(c))?)[d])"),
        ("lambda: a if b else c if d else e", "lambda: (a if b else (c if d else e))"),
        ("a ~= b and c", "(a ~= b) and c"),
        ("sum(x for x in xs if x)", "sum([x for x in xs if x])"),
        ("a, b = b, a,", "(a, b) = (b, a)"),
        ("a = b = 0", "b = 0\na = b"),
        ("if a: b; c", "if a:\n  b\n  c"),
        ("a + \\\n  b", "a + b"),
        ("'a' f'{b}' \"c\"", "f'a{b}c'"),
        ("f'{a = }'", "f'a = {a!r}'"),
        ("f\"{d[\"k\"]:{w}}\"", "f'{d[\"k\"]:{w}}'"),
        ("f'''\n  a {b}\n   {c}\n  '''", "f'a {b}\\n {c}\\n'"),
        ("with policy P, trace() as t: pass", "with policy P:\n  with trace() as t: pass"),
        ("struct P:\n  a: int\n    where a>0\n    = 1", "struct P:\n  a: int = 1 where a > 0"),
    ] {
        assert_eq!(shape(short), shape(long), "{short}");
    }
    assert_ne!(shape("a < b < c"), shape("(a < b) < c"));
    assert_ne!(shape("(a,)"), shape("(a)"));
}

#[test]
fn literals_have_their_values() {
    for (text, expected) in [
        ("1_000", ExprKind::Int(1000)),
        ("0xFF", ExprKind::Int(255)),
        ("1_0.50e-3", ExprKind::Float("10.50e-3".into())),
        (".5", ExprKind::Float("0.5".into())),
        ("1.e3", ExprKind::Float("1.0e3".into())),
        ("1.5m", ExprKind::Duration(Duration::from_secs(90))),
        ("250ms", ExprKind::Duration(Duration::from_millis(250))),
        (r"'\x41\u00e9\U0001f600\101\t\'{{'", ExprKind::Str("Aé😀A\t'{{".into())),
        (r"r'\d\''", ExprKind::Str(r"\d\'".into())),
        ("'''\n    a\n\n      b\\\n    c\n    '''", ExprKind::Str("a\n\n  bc\n".into())),
        ("'''a\r\n\t\tb\r\n\t\t\tc'''", ExprKind::Str("a\nb\n\tc".into())),
        ("größe", ExprKind::Name("größe".into())),
    ] {
        assert_eq!(value(text), expected, "{text}");
    }
}

#[test]
fn words_that_open_a_clause_are_names_too() {
    for word in
        ["type", "model", "sem", "check", "event", "budget", "policy", "test", "match", "case", "on", "emit"]
    {
        let program = "struct P:\n  W: int where W > 0\nW = 1\nW += W\nW: int = f(W=W)\nW[0] = 1\nW.W(W)\nW(1)\nfor W in W: W";
        assert_eq!(shape(&program.replace('W', word)), shape(program).replace("\"W", &format!("\"{word}")));
    }
    assert!(matches!(statement("check (a or b) and c"), StmtKind::Clause(_)));
}

#[test]
fn a_predicate_keeps_its_text_on_one_line() {
    let StmtKind::Clause(clause) = statement("require a>-1 and b in [ # why\n  (1,),\n  f(x = 2,),\n], 'r'")
    else {
        panic!()
    };
    let ClauseKind::Require(contract) = clause.kind else { panic!() };
    assert_eq!(contract.predicate.text, "a > -1 and b in [(1,), f(x=2)]");
}

#[test]
fn documentation_goes_to_what_follows_it() {
    let module =
        parse("## File.\n\n## One.\n## Two.\nstruct P:\n  ## Field.\n  a: int\n## Nothing.\n\nconst N = 1")
            .module;
    let Item::Struct(declared) = &module.items[0].node else { panic!() };
    let docs = [&module.doc, &module.items[0].doc, &declared.fields[0].doc, &module.items[1].doc];
    assert_eq!(docs.map(|doc| doc.as_deref()), [Some("File."), Some("One.\nTwo."), Some("Field."), None]);
}

#[test]
fn spans_count_from_their_declaration() {
    let text = "struct P:\n  a: int\n  def größe(self): pass\n";
    let moved = format!("\u{feff}# é\r\nx = 1\r\n{text}");
    let item = parse(&moved).module.items.remove(0);
    assert_eq!(item.node, parse(text).module.items[0].node);
    let Item::Struct(declared) = item.node else { panic!() };
    let method = &declared.members.methods[0];
    assert_eq!(&moved[method.node.name.span.shifted(item.span.start + method.span.start).range()], "größe");
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for (path, text) in sources().into_iter().filter(|(path, _)| path.starts_with("stdlib")) {
        let clean = shape(&text);
        let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        assert!(
            shape(&saved) == clean && shape(&text.replace("    ", "\t")) == clean.replace("    ", "\\t"),
            "{path}"
        );
    }
}

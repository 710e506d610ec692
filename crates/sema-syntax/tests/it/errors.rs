//! What the parser says about mistakes, and what it keeps of the code around them.

use std::fmt::Write;

use sema_syntax::ast::{ExprKind, Item, StmtKind};
use sema_syntax::parse;

use crate::corpus::shape;

#[test]
fn each_mistake_gets_one_error() {
    let mut report = String::new();
    for text in include_str!("mistakes.txt").split("----\n") {
        writeln!(report, "----\n{text}").unwrap();
        for diagnostic in parse(text).diagnostics {
            let line = text[..diagnostic.span.start as usize].matches('\n').count() + 1;
            let (code, message, marked) =
                (diagnostic.code, diagnostic.message, &text[diagnostic.span.range()]);
            writeln!(report, "{line}: «{marked}» {code}: {message}\n   {}", diagnostic.remedy.unwrap())
                .unwrap();
        }
    }
    insta::assert_snapshot!(report);
}

#[test]
fn fixes_give_the_sema_spelling() {
    for (wrong, right) in [
        ("x = True and not False", "x = true and not false"),
        ("x = a is None or b is not None", "x = a == None or b != None"),
        ("x = a && !b || c", "x = a and not b or c"),
        ("class P(BaseModel):\n  a: int", "struct P:\n  a: int"),
        ("class C(Enum):\n  A", "enum C:\n  A"),
        ("enum C:\n  A = 'a'", "enum C:\n  A as 'a'"),
        (
            "struct P:\n  'Doc'\n  a: int | None\n  b: (int, str)",
            "struct P:\n  sem 'Doc'\n  a: Option[int]\n  b: tuple[int, str]",
        ),
        ("if a = 1:\n  pass\nelse if b:\n  ...", "if a == 1:\n  pass\nelif b:\n  pass"),
        ("while a\n  print 'x'", "while a:\n  print('x')"),
        ("x = [1 2]", "x = [1, 2]"),
        ("x =\u{a0}“a”", "x = \"a\""),
        ("retrun x", "return x"),
    ] {
        let mut fixed = wrong.to_owned();
        let edits = parse(wrong).diagnostics.into_iter().flat_map(|diagnostic| diagnostic.fix.unwrap().edits);
        edits.rev().for_each(|edit| fixed.replace_range(edit.span.range(), &edit.replacement));
        assert_eq!(shape(&fixed), shape(right), "{wrong}");
    }
}

#[test]
fn half_typed_code_keeps_its_tree() {
    for line in ["y = p.", "y = f(p.", "y = f(p.)", "y = f\"{p.}\"", "y = [p. for p in ps]"] {
        let parsed = parse(&format!("def f(p: P):\n    {line}\n    return y\nstruct P:\n    a: int\n"));
        assert_eq!((parsed.diagnostics.len(), parsed.module.items.len()), (1, 2), "{line}");
        let Item::Function(function) = &parsed.module.items[0].node else { panic!("{line}") };
        assert_eq!(function.body.len(), 2, "{line}");
        assert!(format!("{:?}", function.body[0]).contains("name: Name { text: \"\""), "{line}");
    }
}

#[test]
fn unreadable_code_still_declares_its_names() {
    let module =
        parse("def f(a: int) ->:\n    pass\nx = 1 +\ntry:\n    y = 1\nexcept E as e:\n    pass\n").module;
    assert!(matches!(&module.items[0].node, Item::Error(Some(name)) if name.text == "f"));
    let script = module.script.unwrap().node;
    assert!(matches!(&script[0].kind, StmtKind::Assign { value, .. } if value.kind == ExprKind::Error));
    assert!(matches!(&script[1].kind, StmtKind::Error(names) if names.iter().any(|name| name.text == "y")));
}

use sema_fmt::{Refusal, format};

#[test]
fn an_untidy_file() {
    insta::assert_snapshot!(format(include_str!("untidy.sema")).unwrap());
}

#[test]
fn a_file_with_a_syntax_error_is_refused() {
    let Err(Refusal::Syntax(errors)) = format("x=1\nif x\n  pass\n") else { panic!("it was formatted") };
    assert_eq!(errors[0].code, "missing-colon");
}

#[test]
fn line_endings_and_the_byte_order_mark_stay() {
    let formatted = format("\u{feff}if a :\r\n\tb=\"\"\"\r\n x\"\"\" # c\r\n\r\n\r\n\tpass").unwrap();
    assert_eq!(formatted, "\u{feff}if a:\r\n    b = \"\"\"\r\n x\"\"\"  # c\r\n\r\n    pass\r\n");
}

#[test]
fn a_file_without_code() {
    assert_eq!(format(" \n\n").unwrap(), "");
    assert_eq!(format("\n  # only this").unwrap(), "# only this\n");
}

#[test]
fn the_deepest_and_longest_code() {
    let deep = format!("x = {}1{}\n", "f(a, ".repeat(256), ")".repeat(256));
    let long = format!("x = [{}]\n", "1,".repeat(50_000));
    assert!(format(&deep).unwrap().lines().count() > 256);
    assert_eq!(format(&long).unwrap().lines().count(), 50_002);
}

//! `sema fmt`. The style itself is tested in sema-fmt.

use crate::support::{Ran, Scratch};

#[test]
fn check_shows_what_formatting_then_changes() {
    let scratch = Scratch::new(&[("main.sema", "print( 1+2 )"), ("lib/tidy.sema", "const N = 1\n")]);
    let ran = scratch.sema(&["fmt", "--check"]).exits(1);
    assert!(ran.stdout.contains("-print( 1+2 )\n") && ran.stdout.contains("+print(1 + 2)\n"), "{ran:?}");
    assert_eq!(scratch.read("main.sema"), "print( 1+2 )");
    assert_eq!(scratch.sema(&["fmt"]).exits(0).stderr, "1 of 2 files changed.\n");
    assert_eq!(scratch.read("main.sema"), "print(1 + 2)\n");
    scratch.sema(&["fmt", "--check"]).exits(0);
}

#[test]
fn a_file_with_a_syntax_error_stays_and_the_others_are_formatted() {
    let scratch = Scratch::new(&[("a.sema", "x=1\nif x\n  pass\n"), ("b.sema", "\u{feff}x=1\r\n")]);
    assert!(scratch.sema(&["fmt"]).exits(1).stderr.contains("error[missing-colon]"));
    assert_eq!(scratch.read("a.sema"), "x=1\nif x\n  pass\n");
    assert_eq!(scratch.read("b.sema"), "\u{feff}x = 1\r\n");
}

#[test]
fn standard_input_goes_to_standard_output() {
    let scratch = Scratch::new(&[]);
    assert_eq!(
        Ran::with_input(&mut scratch.command(&["fmt", "-"]), "x=[1,2]").exits(0).stdout,
        "x = [1, 2]\n"
    );
    assert_eq!(Ran::with_input(&mut scratch.command(&["fmt", "-"]), "x=[1,2").exits(1).stdout, "");
}

//! What a host can do with a compiled program.

use std::sync::atomic::{AtomicBool, Ordering};

use sema_vm::Step;

use super::*;

const SHOP: &str = r#"
struct Item:
    price: int where price > 0
    law has_a_price: self.price > 0

struct Page[T]:
    items: list[T]

## The price of several.
def total(item: Item, count: int = 2 + 1) -> int:
    return item.price * count

def _hidden() -> int:
    return 1

def first[T](page: Page[T]) -> T:
    return page.items[0]

simulate def read(text: str) -> Item:
    sem "Read the item"

test "three by default":
    assert total(Item(price=2)) == 7

law doubling(n: int): n * 2 == n + n

def main():
    print("hello")
"#;

#[test]
fn exports_have_names_types_and_defaults() {
    let vm = load(SHOP);
    let program = vm.program();
    let names: Vec<&str> = program.exports.iter().map(|export| export.name.as_str()).collect();
    assert_eq!(names, ["total", "read", "main"]);
    let total = program.export("total").unwrap();
    assert_eq!(total.doc.as_deref(), Some("The price of several."));
    let named = |name: &str| program.named_types.iter().find(|named| named.0 == name).map(|named| named.1);
    assert_eq!(Some(total.parameters[0].ty), named("Item"));
    assert_eq!(named("Page"), None);
    let count = vm.call(total.parameters[1].default.unwrap(), Vec::new()).unwrap();
    assert_eq!(call(&vm, "total", vec![Value::record([Value::Int(5)]), count]), Ok(Value::Int(15)));
}

#[test]
fn a_simulate_def_asks_its_own_model() {
    let vm = load(SHOP);
    let read = vm.program().export("read").unwrap();
    assert_eq!(read.parameters.len(), 1);
    let Step::Request(request) = vm.start(read.function, vec![Value::str("a pen")]).run(&vm) else {
        panic!()
    };
    assert_eq!(request.native.name, "_simulate");
    assert_eq!(request.args[0], Value::Int(read.site.unwrap() as i64));
    assert_eq!(request.args[2], Value::record([Value::str("a pen")]));
}

#[test]
fn tests_fail_by_a_fault_and_laws_give_a_verdict() {
    let vm = load(SHOP);
    let program = vm.program();
    insta::assert_snapshot!(vm.call(program.tests[0].function, Vec::new()).unwrap_err());
    let names: Vec<&str> = program.laws.iter().map(|law| law.name.as_str()).collect();
    assert_eq!(names, ["Item.has_a_price", "doubling"]);
    assert_eq!(vm.call(program.laws[1].function, vec![Value::Int(4)]), Ok(Value::Bool(true)));
}

#[test]
fn only_what_the_roots_reach_is_compiled() {
    let program = try_compile(SHOP, &Roots { entry: true, ..Roots::default() }).unwrap();
    let names: Vec<&str> = program.code.functions().iter().map(|function| function.name.as_str()).collect();
    assert_eq!(names, ["main"]);
    assert!(program.sites.is_empty() && program.exports.is_empty() && program.tests.is_empty());
}

#[test]
fn fibers_wait_for_their_answers_apart() {
    let vm =
        load("import std.env\ndef look(name: str) -> str:\n    return name + env.get(name).unwrap_or('?')");
    let start = |name| vm.start(vm.program().export("look").unwrap().function, vec![Value::str(name)]);
    let (mut a, mut b) = (start("a"), start("b"));
    assert!(matches!((a.run(&vm), b.run(&vm)), (Step::Request(_), Step::Request(_))));
    b.resume(Value::NONE);
    a.resume(Value::str("!"));
    assert!(matches!(b.run(&vm), Step::Done(text) if text == Value::str("b?")));
    assert!(matches!(a.run(&vm), Step::Done(text) if text == Value::str("a!")));
}

#[test]
fn a_loop_pauses_and_can_be_stopped() {
    let program = try_compile("def spin():\n    while true:\n        pass", &everything()).unwrap();
    let stop = Arc::new(AtomicBool::new(false));
    let vm = Vm::new(Arc::new(program), Settings { stop: stop.clone(), ..Settings::default() });
    let mut fiber = vm.start(vm.program().exports[0].function, Vec::new());
    assert!(matches!(fiber.run(&vm), Step::Paused));
    stop.store(true, Ordering::Relaxed);
    assert!(matches!(fiber.run(&vm), Step::Fault(fault) if fault.message == "the run was stopped"));
}

#[test]
fn a_call_with_wrong_arguments_is_a_fault() {
    let vm = load(SHOP);
    assert!(call(&vm, "total", Vec::new()).is_err());
    assert!(call(&vm, "total", vec![Value::Int(1), Value::Int(1)]).is_err());
}

#[test]
fn a_function_with_too_many_operands_is_refused() {
    let source = format!("n = 1\nprint(f'{}')", "{n}".repeat(70_000));
    assert_eq!(try_compile(&source, &everything()).err(), Some(vec!["function-too-large"]));
}

#[test]
fn changes_in_a_loop_move_and_never_copy() {
    let source = "
struct Tally:
    counts: dict[str, int]
    order: list[str]

def count(words: list[str]) -> Tally:
    tally = Tally(counts={}, order=[])
    for i, word in enumerate(words):
        if word in tally.counts:
            tally.counts[word] += i
        else:
            tally.counts[word] = 0
            tally.order.append(word)
    return tally
";
    insta::assert_snapshot!(load(source).program().listing());
}

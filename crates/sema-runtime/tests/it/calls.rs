use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, join_all};
use sema_runtime::journal::{Entry, Reader};
use sema_runtime::{CallOptions, Captured, Runtime, Stop, block_on};
use sema_value::Value;

use crate::Fixture;

const FUNCTIONS: &str = r#"
model narrow = openai("m", base_url="URL", max_concurrent=3)

def spin(n: int) -> int:
    while n > 0:
        pass
    return n

def spin_in_parallel(n: int) -> int:
    return parallel_map([n, n], spin)[0]

def watch_the_clock(n: int) -> int:
    while n > 0:
        time.monotonic()
    return n

def wait(n: int) -> int:
    return count("stall").unwrap().n

def share(n: int) -> int:
    print(n)
    return 60 // count(str(n), by=narrow).unwrap().n
"#;

#[test]
fn a_time_limit_ends_a_call_that_loops_or_waits_and_others_go_on() {
    let fixture = Fixture::new();
    let app = fixture.compile(FUNCTIONS);
    let runtime = Runtime::new(fixture.world(&app, |_| {}).0);
    let call = |name: &str, time_limit| {
        let options = CallOptions { time_limit, ..CallOptions::default() };
        runtime.call(app.program.export(name).unwrap().function, vec![Value::Int(2)], options)
    };
    for name in ["spin", "spin_in_parallel", "watch_the_clock", "wait"] {
        let (endless, other) =
            block_on(join(call(name, Some(Duration::from_millis(50))), call("share", None)));
        assert!(matches!(endless, Err(Stop::TimedOut(_))), "{name}: {endless:?}");
        assert_eq!(other.unwrap(), Value::Int(30));
    }
}

#[test]
fn threads_share_limits_and_a_journal_and_a_fault_fails_only_its_call() {
    let fixture = Fixture::new();
    let app = fixture.compile(FUNCTIONS);
    let (world, shared_console) = fixture.world(&app, |_| {});
    let share = app.program.export("share").unwrap().function;
    let work = || {
        let runtime = Runtime::new(world.clone());
        let call = async |n: i64| {
            let console = Arc::new(Captured::default());
            let options = CallOptions { console: Some(console.clone()), ..CallOptions::default() };
            let result = runtime.call(share, vec![Value::Int(n)], options).await;
            assert_eq!(
                (result.ok(), console.take()),
                (60i64.checked_div(n).map(Value::Int), format!("{n}\n"))
            );
        };
        block_on(join_all((0..10).map(call)));
    };
    std::thread::scope(|scope| [work; 3].map(|work| scope.spawn(work)).len());
    assert!(fixture.server.seen().peak <= 3);
    assert_eq!((world.totals().asked.model_calls, shared_console.take()), (30, String::new()));
    let lines = Reader::open(&world.journal_path().unwrap()).unwrap().map(Result::unwrap);
    assert_eq!(lines.filter(|line| matches!(line.entry, Entry::Outcome(_))).count(), 30);
}

#[test]
fn strict_mode_ends_a_run_that_would_handle_the_failure() {
    let (output, _) = Fixture::new().run("print(count(\"-4\").is_err())", |settings| settings.strict = true);
    assert!(output.starts_with("count failed (Oscillation)"), "{output}");
    assert!(output.contains("round 2, a patch:\n  > {\"n\":-4}"), "{output}");
}

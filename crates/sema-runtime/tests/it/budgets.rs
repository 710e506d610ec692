use crate::Fixture;

fn rush(fixture: &Fixture, limits: &str) -> String {
    let code = format!(
        "with budget({limits}):
    outcomes = parallel_map([str(i) for i in range(64)], count, limit=64)
    print(len([o for o in outcomes if o.is_err_and(lambda e: e.kind == FailureKind.OverBudget)]))"
    );
    fixture.run(&code, |_| {}).0
}

#[test]
fn sixty_four_parallel_calls_never_pass_a_budget() {
    let fixture = Fixture::new();
    assert_eq!(rush(&fixture, "model_calls=10"), "54\n");
    assert_eq!(fixture.server.seen().requests, 10);
    let refused: u64 = rush(&fixture, "tokens=5000, max_output=100").trim().parse().unwrap();
    let seen = fixture.server.seen();
    assert!((4500..=5000).contains(&seen.tokens), "{seen:?}");
    assert_eq!(seen.requests + refused, 64);
}

#[test]
fn a_stalled_model_times_out_and_its_fallback_answers() {
    let code = r#"
model slow = openai("m", base_url="URL", timeout=30ms)
with budget(time=200ms):
    print(serialize(count("stall").unwrap_err().kind))
print(count("stall", by=fallback(slow, scripted(['{"n": 3}'])))?.n)"#;
    assert_eq!(Fixture::new().run(code, |_| {}).0, "\"TimedOut\"\n3\n");
}

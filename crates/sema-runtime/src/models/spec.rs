//! The prelude's `Model`, read out of its value.

use std::time::Duration;

use sema_value::Value;

use crate::Stop;

#[derive(Clone, Debug, Default)]
pub(super) struct Spec {
    pub provider: String,
    pub id: String,
    /// The `model` declarations that it went through, the innermost first.
    pub names: Vec<String>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    /// A position in the prelude's `SchemaMode`.
    pub schema: u32,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub seed: Option<i64>,
    pub reasoning_effort: Option<String>,
    pub context: Option<u64>,
    pub limits: Limits,
}

/// What the runtime enforces, whatever the provider.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    pub max_output: Option<u64>,
    pub timeout: Option<Duration>,
    pub max_concurrent: Option<u64>,
    pub requests_per_minute: Option<u64>,
}

/// Gives the settings, the script and a fallback's members.
pub(super) fn read(model: &Value) -> Result<(Spec, &[Value], &[Value]), Stop> {
    let Some(
        [
            Value::Str(provider),
            Value::Str(id),
            Value::List(names),
            base_url,
            api_key_env,
            Value::Tag(schema),
            temperature,
            top_p,
            seed,
            reasoning_effort,
            context,
            max_output,
            timeout,
            max_concurrent,
            requests_per_minute,
            Value::List(script),
            Value::List(members),
        ],
    ) = model.as_record()
    else {
        return Err(Stop::wrong_arguments());
    };
    let text = |value: &Value| value.as_str().map(String::from);
    let timeout =
        timeout.as_duration().map(|time| time.is_positive().then(|| time.unsigned_abs()).ok_or("timeout"));
    let limits = Limits {
        max_output: positive("max_output", max_output)?,
        timeout: timeout.transpose().map_err(not_positive)?,
        max_concurrent: positive("max_concurrent", max_concurrent)?,
        requests_per_minute: positive("requests_per_minute", requests_per_minute)?,
    };
    let spec = Spec {
        provider: provider.to_string(),
        id: id.to_string(),
        names: names.iter().filter_map(text).collect(),
        base_url: text(base_url),
        api_key_env: text(api_key_env),
        schema: *schema,
        temperature: temperature.as_float(),
        top_p: top_p.as_float(),
        seed: seed.as_int(),
        reasoning_effort: text(reasoning_effort),
        context: positive("context", context)?,
        limits,
    };
    Ok((spec, script, members))
}

fn positive(setting: &str, value: &Value) -> Result<Option<u64>, Stop> {
    match value.as_int() {
        Some(..=0) => Err(not_positive(setting)),
        number => Ok(number.map(i64::unsigned_abs)),
    }
}

fn not_positive(setting: &str) -> Stop {
    Stop::fault(format!("a model's `{setting}` must be more than 0"))
}

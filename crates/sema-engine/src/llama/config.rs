//! The shape of a network, from its `config.json`.

use std::f32::consts::TAU;

use serde::Deserialize;
use serde_json::Value;

use crate::Result;
use crate::files::Files;
use crate::kernels::{BLOCK, LANES};

const ARCHITECTURES: &[&str] = &["llama", "mistral", "qwen2", "qwen3"];

#[derive(Debug, Clone)]
pub struct Config {
    pub layers: usize,
    pub hidden: usize,
    pub intermediate: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_width: usize,
    pub vocabulary: usize,
    /// The most tokens that a prompt and its answer may have together.
    pub context: usize,
    pub epsilon: f32,
    /// Whether the embedding is also the output matrix.
    pub tied: bool,
    pub qkv_bias: bool,
    pub qk_norm: bool,
    /// The angle that each pair of a head's dimensions turns by from one token to the next.
    pub frequencies: Vec<f32>,
    pub end_tokens: Vec<u32>,
}

#[derive(Deserialize)]
struct Written {
    model_type: String,
    num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    vocab_size: usize,
    max_position_embeddings: usize,
    sliding_window: Option<usize>,
    use_sliding_window: Option<bool>,
    rms_norm_eps: f32,
    hidden_act: Option<String>,
    #[serde(default)]
    tie_word_embeddings: bool,
    #[serde(default)]
    attention_bias: bool,
    #[serde(default)]
    mlp_bias: bool,
    rope_theta: Option<f32>,
    rope_scaling: Option<Value>,
    rope_parameters: Option<Value>,
    quantization_config: Option<Value>,
    #[serde(default)]
    eos_token_id: Value,
}

impl Config {
    pub fn load(files: &Files) -> Result<Self> {
        let written: Written = files.config(ARCHITECTURES)?;
        written.check_features(files)?;
        let heads = written.num_attention_heads;
        let head_width = written.head_dim.unwrap_or(written.hidden_size / heads.max(1));
        // Within its sliding window a model attends to everything, so the window serves as its context.
        let window = written.sliding_window.filter(|_| written.use_sliding_window != Some(false));
        let ends =
            written.eos_token_id.as_array().map_or(std::slice::from_ref(&written.eos_token_id), |ids| ids);
        let config = Self {
            layers: written.num_hidden_layers,
            hidden: written.hidden_size,
            intermediate: written.intermediate_size,
            heads,
            kv_heads: written.num_key_value_heads.unwrap_or(heads),
            head_width,
            vocabulary: written.vocab_size,
            context: written.max_position_embeddings.min(window.unwrap_or(usize::MAX)),
            epsilon: written.rms_norm_eps,
            tied: written.tie_word_embeddings,
            qkv_bias: written.model_type == "qwen2",
            qk_norm: written.model_type == "qwen3",
            frequencies: written.frequencies(head_width.min(MAX_SIZE), files)?,
            end_tokens: ends.iter().filter_map(|id| id.as_u64()?.try_into().ok()).collect(),
        };
        config.check_sizes(files)?;
        Ok(config)
    }

    pub fn query_width(&self) -> usize {
        self.heads * self.head_width
    }

    pub fn kv_width(&self) -> usize {
        self.kv_heads * self.head_width
    }

    fn check_sizes(&self, files: &Files) -> Result<()> {
        let sizes = [self.layers, self.hidden, self.intermediate, self.heads, self.kv_heads, self.head_width];
        let plausible = sizes.iter().chain([&self.vocabulary]).all(|size| (1..=MAX_SIZE).contains(size));
        if !plausible || !self.heads.is_multiple_of(self.kv_heads) {
            return Err(files.invalid("the sizes in config.json do not describe a network"));
        }
        let widths = [self.hidden, self.intermediate, self.query_width()];
        if !widths.iter().all(|width| width.is_multiple_of(BLOCK)) || !self.head_width.is_multiple_of(LANES) {
            let what = format!("layers {widths:?} wide with heads of {}", self.head_width);
            return Err(files.unsupported(what, "layers in multiples of 32 with heads in multiples of 16"));
        }
        Ok(())
    }
}

/// Far above any real size, and low enough that no product of sizes overflows.
const MAX_SIZE: usize = 1 << 20;

impl Written {
    fn check_features(&self, files: &Files) -> Result<()> {
        if let Some(activation) = self.hidden_act.as_ref().filter(|name| *name != "silu") {
            return Err(files.unsupported(format!("the activation `{activation}`"), "silu"));
        }
        if self.attention_bias || self.mlp_bias {
            return Err(files.unsupported("`attention_bias` or `mlp_bias`", "models without them"));
        }
        if self.quantization_config.is_some() {
            return Err(files.unsupported("weights that are already quantized", "f32, f16 and bf16 weights"));
        }
        Ok(())
    }

    fn frequencies(&self, head_width: usize, files: &Files) -> Result<Vec<f32>> {
        let rope = self.rope_parameters.as_ref().or(self.rope_scaling.as_ref()).unwrap_or(&Value::Null);
        let number = |key: &str| {
            let missing = || files.invalid(format!("the position scaling in config.json lacks `{key}`"));
            rope[key].as_f64().map(|number| number as f32).ok_or_else(missing)
        };
        let theta = number("rope_theta").ok().or(self.rope_theta).unwrap_or(10_000.0);
        let plain = (0..head_width / 2).map(|pair| theta.powf((2 * pair) as f32 / head_width as f32).recip());
        match rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default") {
            "default" => Ok(plain.collect()),
            "linear" => number("factor").map(|factor| plain.map(|frequency| frequency / factor).collect()),
            "llama3" => {
                let (low, high) = (number("low_freq_factor")?, number("high_freq_factor")?);
                let (factor, trained) = (number("factor")?, number("original_max_position_embeddings")?);
                let stretch = |frequency: f32| {
                    let kept = ((trained * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                    frequency * (kept + (1.0 - kept) / factor)
                };
                Ok(plain.map(stretch).collect())
            }
            other => Err(files.unsupported(format!("the position scaling `{other}`"), "linear and llama3")),
        }
    }
}

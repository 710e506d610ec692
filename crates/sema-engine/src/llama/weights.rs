//! Which tensors a network has, and where each lies in its quantized file.

use std::ops::Range;

use memmap2::Mmap;

use super::Config;
use super::quantized::{self, Layout};
use crate::Result;
use crate::files::Files;
use crate::kernels::Matrix;

pub struct Weights {
    bytes: Mmap,
    pub embedding: Place,
    pub layers: Vec<Layer>,
    pub norm: Vec<f32>,
    pub head: Place,
}

/// A vector is first a range of bytes, and then its numbers.
pub struct Layer<V = Vec<f32>> {
    pub attention_norm: V,
    pub qkv: Place,
    pub qkv_bias: Option<V>,
    pub qk_norms: Option<[V; 2]>,
    pub output: Place,
    pub mlp_norm: V,
    pub gate_up: Place,
    pub down: Place,
}

#[derive(Clone)]
pub struct Place {
    bytes: Range<usize>,
    inputs: usize,
}

impl Weights {
    pub fn load(files: &Files, config: &Config) -> Result<Self> {
        let mut layout = Layout::default();
        let words =
            |layout: &mut Layout, name: &str| place(layout, "", &[(name, config.vocabulary)], config.hidden);
        let embedding = words(&mut layout, "model.embed_tokens");
        let layers: Vec<_> = (0..config.layers).map(|index| lay_out(&mut layout, index, config)).collect();
        let norm = layout.vector("model.norm.weight".into(), config.hidden);
        let head = if config.tied { embedding.clone() } else { words(&mut layout, "lm_head") };

        let bytes = quantized::open(files, &layout)?;
        let read = |range: Range<usize>| -> Vec<f32> {
            bytes[range].as_chunks().0.iter().map(|number| f32::from_le_bytes(*number)).collect()
        };
        let layers = layers.into_iter().map(|layer| Layer {
            attention_norm: read(layer.attention_norm),
            qkv: layer.qkv,
            qkv_bias: layer.qkv_bias.map(read),
            qk_norms: layer.qk_norms.map(|norms| norms.map(read)),
            output: layer.output,
            mlp_norm: read(layer.mlp_norm),
            gate_up: layer.gate_up,
            down: layer.down,
        });
        Ok(Self { embedding, layers: layers.collect(), norm: read(norm), head, bytes })
    }

    pub fn matrix(&self, place: &Place) -> Matrix<'_> {
        Matrix::new(&self.bytes[place.bytes.clone()], place.inputs)
    }
}

fn lay_out(layout: &mut Layout, index: usize, config: &Config) -> Layer<Range<usize>> {
    let Config { hidden, intermediate, .. } = *config;
    let prefix = format!("model.layers.{index}.");
    let vector = |layout: &mut Layout, name: &str, len| layout.vector(format!("{prefix}{name}"), len);
    let qkv = [
        ("self_attn.q_proj", config.query_width()),
        ("self_attn.k_proj", config.kv_width()),
        ("self_attn.v_proj", config.kv_width()),
    ];
    let gate_up = [("mlp.gate_proj", intermediate), ("mlp.up_proj", intermediate)];
    Layer {
        attention_norm: vector(layout, "input_layernorm.weight", hidden),
        mlp_norm: vector(layout, "post_attention_layernorm.weight", hidden),
        qkv_bias: config.qkv_bias.then(|| {
            let [first, _, last] = qkv.map(|(name, len)| vector(layout, &format!("{name}.bias"), len));
            first.start..last.end
        }),
        qk_norms: config.qk_norm.then(|| {
            ["q", "k"].map(|name| vector(layout, &format!("self_attn.{name}_norm.weight"), config.head_width))
        }),
        qkv: place(layout, &prefix, &qkv, hidden),
        output: place(layout, &prefix, &[("self_attn.o_proj", hidden)], config.query_width()),
        gate_up: place(layout, &prefix, &gate_up, hidden),
        down: place(layout, &prefix, &[("mlp.down_proj", hidden)], intermediate),
    }
}

/// Matrices with the same inputs, one after another, are one matrix with all their outputs.
fn place(layout: &mut Layout, prefix: &str, matrices: &[(&str, usize)], inputs: usize) -> Place {
    let start = layout.end();
    for (name, outputs) in matrices {
        layout.matrix(format!("{prefix}{name}.weight"), *outputs, inputs);
    }
    Place { bytes: start..layout.end(), inputs }
}

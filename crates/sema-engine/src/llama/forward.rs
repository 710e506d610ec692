//! One forward pass over the new tokens of several sequences.

use rayon::prelude::*;

use super::weights::{Layer, Weights};
use super::{Cache, Config};
use crate::Result;
use crate::files::Files;
use crate::kernels::{self, LANES, Product, QUERIES, Rows, vectorized};

pub struct Llama {
    pub config: Config,
    weights: Weights,
    rows: Rows,
    product: Product,
}

/// One sequence's share of a pass.
pub struct Part<'a> {
    pub cache: &'a mut Cache,
    /// The tokens that follow those in the cache.
    pub tokens: &'a [u32],
    /// The positions in the sequence, rising, after which logits are wanted.
    pub outputs: Vec<usize>,
}

/// A token on its way through the layers.
struct Token {
    part: usize,
    position: usize,
    /// The residual stream.
    state: Vec<f32>,
    turns: Vec<(f32, f32)>,
    /// Its queries, keys and values in the current layer.
    qkv: Vec<f32>,
}

impl Llama {
    pub fn load(files: &Files, config: Config) -> Result<Self> {
        let weights = Weights::load(files, &config)?;
        Ok(Self { config, weights, rows: Rows::default(), product: Product::default() })
    }

    /// Adds the parts' tokens to their caches, and gives a row of logits for each output, in order. Only the
    /// `wanted` panels of 16 logits are computed.
    pub fn forward(&mut self, parts: &mut [Part], wanted: &(dyn Fn(usize) -> bool + Sync)) -> &Product {
        let mut tokens = self.embed(parts);
        let Self { config, weights, rows, product } = self;
        for (index, layer) in weights.layers.iter().enumerate() {
            normalize(rows, &mut tokens, (index > 0).then_some(product), &layer.attention_norm, config);
            product.multiply(rows, weights.matrix(&layer.qkv));
            split_heads(&mut tokens, product, layer, config);
            store(parts, &tokens, index, config);
            if index + 1 == config.layers {
                // Nothing reads what the last layer makes of the other tokens.
                tokens.retain(|token| parts[token.part].outputs.contains(&token.position));
            }
            attend(rows, &tokens, parts, index, config);
            product.multiply(rows, weights.matrix(&layer.output));
            normalize(rows, &mut tokens, Some(product), &layer.mlp_norm, config);
            product.multiply(rows, weights.matrix(&layer.gate_up));
            gate(rows, tokens.len(), product, config);
            product.multiply(rows, weights.matrix(&layer.down));
        }
        normalize(rows, &mut tokens, Some(product), &weights.norm, config);
        product.multiply_where(rows, weights.matrix(&weights.head), wanted);
        product
    }

    fn embed(&self, parts: &mut [Part]) -> Vec<Token> {
        let config = &self.config;
        let mut tokens = Vec::new();
        for (index, part) in parts.iter_mut().enumerate() {
            for (position, id) in (part.cache.tokens().len()..).zip(part.tokens) {
                let mut state = vec![0.0; config.hidden];
                self.weights.matrix(&self.weights.embedding).row(*id as usize, &mut state);
                let turns =
                    config.frequencies.iter().map(|step| (position as f32 * step).sin_cos()).collect();
                let qkv = vec![0.0; config.query_width() + 2 * config.kv_width()];
                tokens.push(Token { part: index, position, state, turns, qkv });
            }
            part.cache.extend(part.tokens, config);
        }
        tokens
    }
}

/// Adds the last product to each token's state, and makes the normalized states the next rows.
fn normalize(rows: &mut Rows, tokens: &mut [Token], update: Option<&Product>, norm: &[f32], config: &Config) {
    rows.fill(
        tokens.par_iter_mut().enumerate(),
        config.hidden,
        #[inline(always)]
        |(index, token), row| {
            if let Some(update) = update {
                update.copy_row(index, 0, row);
                kernels::add(&mut token.state, row);
            }
            row.copy_from_slice(&token.state);
            kernels::rms_norm(row, norm, config.epsilon);
        },
    );
}

fn split_heads(tokens: &mut [Token], product: &Product, layer: &Layer, config: &Config) {
    tokens.par_iter_mut().enumerate().with_min_len(4).for_each(|(index, token)| {
        vectorized(
            #[inline(always)]
            || {
                product.copy_row(index, 0, &mut token.qkv);
                if let Some(bias) = &layer.qkv_bias {
                    kernels::add(&mut token.qkv, bias);
                }
                let heads = token.qkv.chunks_mut(config.head_width).take(config.heads + config.kv_heads);
                for (number, head) in heads.enumerate() {
                    if let Some([query, key]) = &layer.qk_norms {
                        kernels::rms_norm(
                            head,
                            if number < config.heads { query } else { key },
                            config.epsilon,
                        );
                    }
                    kernels::rotate(head, &token.turns);
                }
            },
        )
    });
}

fn by_part(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.chunk_by(|a, b| a.part == b.part)
}

fn store(parts: &mut [Part], tokens: &[Token], layer: usize, config: &Config) {
    let runs: Vec<_> = by_part(tokens).collect();
    parts.par_iter_mut().zip(runs).for_each(|(part, tokens)| {
        for token in tokens {
            let (keys, values) = token.qkv[config.query_width()..].split_at(config.kv_width());
            part.cache.store(layer, token.position, keys, values, config);
        }
    });
}

/// Makes each token's attention the next rows.
fn attend(rows: &mut Rows, tokens: &[Token], parts: &[Part], layer: usize, config: &Config) {
    let width = config.head_width;
    // The queries of one token that share a head of keys and values.
    let group = config.query_width() / config.kv_heads;
    // By head, then by token, so that neighbouring tiles read the same pages.
    let mut attended = vec![0.0; tokens.len() * config.query_width()];
    let mut rest = attended.as_mut_slice();
    let mut tasks = Vec::new();
    for head in 0..config.kv_heads {
        for run in by_part(tokens) {
            let output;
            (output, rest) = rest.split_at_mut(run.len() * group);
            tasks.push((head, run, output));
        }
    }
    tasks.into_par_iter().with_max_len(1).for_each(|(head, run, output)| {
        let pages = parts[run[0].part].cache.pages(layer, head, config);
        let mut queries = Vec::new();
        for token in run {
            let shared = token.qkv[head * group..][..group].chunks(width);
            queries.extend(shared.map(|query| (query, token.position + 1)));
        }
        let tiles = queries.par_chunks(QUERIES).zip(output.par_chunks_mut(QUERIES * width));
        tiles.for_each_init(Vec::new, |scores, (queries, output)| {
            kernels::attend(queries, &pages, scores, output)
        });
    });
    rows.fill((0..tokens.len()).into_par_iter(), config.query_width(), |index, row| {
        for (head, row) in row.chunks_mut(group).enumerate() {
            row.copy_from_slice(&attended[(head * tokens.len() + index) * group..][..group]);
        }
    });
}

fn gate(rows: &mut Rows, count: usize, gate_up: &Product, config: &Config) {
    rows.fill(
        (0..count).into_par_iter(),
        config.intermediate,
        #[inline(always)]
        |index, row| {
            gate_up.copy_row(index, config.intermediate, row);
            for (panel, up) in row.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                kernels::gate(up, gate_up.tile(index, panel));
            }
        },
    );
}

//! A model folder with random weights.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use sema_engine::{Generator, Message, Request, Role, Settings};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const CONTEXT: usize = 1024;

/// Tokens that straddle JSON's own, as a real vocabulary's do.
const MERGES: &[&str] = &[
    "\" ,", "\" :", "Ġ \"", "\" }", "{ \"", "\" ]", "[ \"", "] ,", "} ,", "} }", "] }", ", Ġ", "\\ u",
    "\\ \"", "\\ n", "1 2", "0 0", "Ġ -", ". 5", "Ġ [", "Ġ {", "[ ]", "{ }", "n u", "nu l", "nul l", "t r",
    "tr u", "tru e", "Ġ a", "t h", "th e", "Ġ the", ". \"", "\" \"", "Ã ©", "Ġ\" \"", "\"} ,", "\"] ,",
    "\", Ġ", "d 8", "\\u d8",
];

pub struct Tiny(TempDir);

impl Tiny {
    pub fn new() -> Tiny {
        Tiny::with(json!({}))
    }

    /// `changes` replace entries of config.json.
    pub fn with(changes: Value) -> Tiny {
        let tiny = Tiny(tempfile::tempdir().unwrap());
        std::fs::create_dir(tiny.folder()).unwrap();
        let (tokenizer, words) = tokenizer();
        let mut config = json!({
            "model_type": "llama", "num_hidden_layers": 2, "hidden_size": 64, "intermediate_size": 96,
            "num_attention_heads": 6, "num_key_value_heads": 2, "head_dim": 16, "vocab_size": words + 3,
            "max_position_embeddings": CONTEXT, "rms_norm_eps": 1e-5, "rope_theta": 10000.0, "eos_token_id": 1,
            "tie_word_embeddings": false,
        });
        config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let template = "{% for message in messages %}<|start|>{{ message.role }}\n{{ message['content'] }}<|end|>\n\
                        {% endfor %}{% if add_generation_prompt %}<|start|>assistant\n{% endif %}";
        tiny.write("config.json", config.to_string());
        tiny.write("tokenizer.json", tokenizer.to_string());
        tiny.write(
            "tokenizer_config.json",
            json!({"chat_template": template, "eos_token": "<|end|>"}).to_string(),
        );
        tiny.save("model.safetensors", &weights(words + 3, 1));
        tiny
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn folder(&self) -> PathBuf {
        self.root().join("model")
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder().join(file), content).unwrap();
    }

    pub fn save(&self, file: &str, tensors: &HashMap<String, Tensor>) {
        candle_core::safetensors::save(tensors, self.folder().join(file)).unwrap();
    }

    pub fn tensors(&self) -> HashMap<String, Tensor> {
        candle_core::safetensors::load(self.folder().join("model.safetensors"), &Device::Cpu).unwrap()
    }

    /// Gives two merged tokens opposite logits and all others zero, so that one of the two is always the likeliest.
    pub fn prefer_either(&self, first: &str, second: &str) {
        let mut tensors = self.tensors();
        let shape = tensors["lm_head.weight"].shape().clone();
        let mut head = vec![0_f32; shape.elem_count()];
        for (token, sign) in [(first, 1.0), (second, -1.0)] {
            head[64 * tokenizer().0["model"]["vocab"][token].as_u64().unwrap() as usize] = sign;
        }
        tensors.insert("lm_head.weight".into(), Tensor::from_vec(head, shape, &Device::Cpu).unwrap());
        self.save("model.safetensors", &tensors);
    }

    pub fn settings(&self) -> Settings {
        Settings { cache: Some(self.root().join("cache")), threads: Some(1), ..Settings::default() }
    }

    pub fn open(&self) -> Generator {
        self.open_with(self.settings())
    }

    pub fn open_with(&self, settings: Settings) -> Generator {
        Generator::open(self.folder().to_str().unwrap(), settings)
    }
}

pub fn user(text: &str) -> Vec<Message> {
    vec![Message::new(Role::User, text)]
}

pub fn ask(text: &str, max_output: usize) -> Request {
    Request { messages: user(text), max_output: Some(max_output), ..Request::default() }
}

fn tokenizer() -> (Value, usize) {
    let mut unprintable = (0x100..).filter_map(char::from_u32);
    let bytes = (0..=255).map(|byte| match char::from(byte) {
        letter @ ('!'..='~' | '¡'..='¬' | '®'..='ÿ') => letter.to_string(),
        _ => unprintable.next().unwrap().to_string(),
    });
    let specials = ["<|start|>", "<|end|>"];
    let merged = MERGES.iter().map(|pair| pair.replace(' ', ""));
    let words = specials.map(String::from).into_iter().chain(bytes).chain(merged);
    let vocab: serde_json::Map<_, _> = words.zip(0..).map(|(word, id)| (word, json!(id))).collect();
    let added = specials.map(|content| {
        json!({"id": vocab[content], "content": content, "special": true, "single_word": false,
               "lstrip": false, "rstrip": false, "normalized": false})
    });
    let level =
        json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false});
    let tokenizer = json!({"added_tokens": added, "pre_tokenizer": level, "decoder": level,
                           "model": {"type": "BPE", "vocab": vocab, "merges": MERGES}});
    (tokenizer, vocab.len())
}

/// The tensors of every architecture. Each weight is 0 or plus or minus one step, which quantizing keeps.
pub fn weights(vocabulary: usize, seed: u64) -> HashMap<String, Tensor> {
    let mut state = seed;
    let mut tensors = HashMap::new();
    let mut add = |name: String, shape: &[usize], middle: f32, step: f32| {
        let numbers = (0..shape.iter().product()).map(|_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            middle + ((state >> 33) % 3) as f32 * step - step
        });
        let tensor = Tensor::from_vec(numbers.collect(), shape, &Device::Cpu).unwrap();
        tensors.insert(name, tensor.to_dtype(DType::BF16).unwrap());
    };
    add("model.embed_tokens.weight".into(), &[vocabulary, 64], 0.0, 0.25);
    add("lm_head.weight".into(), &[vocabulary, 64], 0.0, 0.25);
    add("model.norm.weight".into(), &[64], 1.0, 0.25);
    for layer in 0..2 {
        let name = |part: &str| format!("model.layers.{layer}.{part}");
        for (part, outputs) in [("q", 96), ("k", 32), ("v", 32)] {
            add(name(&format!("self_attn.{part}_proj.weight")), &[outputs, 64], 0.0, 0.25);
            add(name(&format!("self_attn.{part}_proj.bias")), &[outputs], 0.0, 0.5);
        }
        add(name("self_attn.o_proj.weight"), &[64, 96], 0.0, 0.0625);
        add(name("mlp.gate_proj.weight"), &[96, 64], 0.0, 0.125);
        add(name("mlp.up_proj.weight"), &[96, 64], 0.0, 0.125);
        add(name("mlp.down_proj.weight"), &[64, 96], 0.0, 0.125);
        let norms = [
            ("input_layernorm", 64),
            ("post_attention_layernorm", 64),
            ("self_attn.q_norm", 16),
            ("self_attn.k_norm", 16),
        ];
        for (part, len) in norms {
            add(name(&format!("{part}.weight")), &[len], 1.0, 0.25);
        }
    }
    tensors
}

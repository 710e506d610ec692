//! Models in folders: sound, unusual and damaged.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sema_engine::{Embedder, Generator, Judge, Message, Role, Settings};
use serde_json::json;

use crate::tiny::{Tiny, ask, weights};

fn answer(tiny: &Tiny) -> String {
    tiny.open().generate(ask("Hello.", 12)).wait().unwrap().text
}

fn reason(tiny: &Tiny) -> String {
    let message = tiny.open().ready().wait().unwrap_err().to_string();
    message.strip_prefix(&format!("cannot load {}: ", tiny.folder().display())).unwrap().to_owned()
}

fn quantizes(tiny: &Tiny) -> bool {
    let heard = Arc::new(AtomicBool::new(false));
    let hear = heard.clone();
    let on_progress = Arc::new(move |_| hear.store(true, Ordering::Relaxed));
    tiny.open_with(Settings { on_progress: Some(on_progress), ..tiny.settings() }).ready().wait().unwrap();
    heard.load(Ordering::Relaxed)
}

#[test]
fn weights_are_quantized_again_only_if_they_changed_or_the_copy_is_damaged() {
    let tiny = Tiny::new();
    assert!(quantizes(&tiny));
    assert!(!quantizes(&tiny));
    let before = answer(&tiny);

    for copy in std::fs::read_dir(tiny.root().join("cache/weights")).unwrap() {
        std::fs::write(copy.unwrap().path(), "torn").unwrap();
    }
    assert!(quantizes(&tiny));
    assert_eq!(answer(&tiny), before);

    let vocabulary = tiny.tensors()["lm_head.weight"].dims()[0];
    tiny.save("model.safetensors", &weights(vocabulary, 2));
    assert_ne!(answer(&tiny), before);
}

#[test]
fn shards_a_template_file_and_windows_text_read_as_the_plain_folder_does() {
    let tiny = Tiny::new();
    let before = answer(&tiny);
    let (first, second): (HashMap<_, _>, _) =
        tiny.tensors().into_iter().partition(|(name, _)| name.contains(".0."));
    tiny.save("one.safetensors", &first);
    tiny.save("two.safetensors", &second);
    std::fs::remove_file(tiny.folder().join("model.safetensors")).unwrap();
    let index = json!({"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}});
    tiny.write("model.safetensors.index.json", format!("\u{feff}{index}\r\n"));

    let config = std::fs::read(tiny.folder().join("tokenizer_config.json")).unwrap();
    let config: serde_json::Value = serde_json::from_slice(&config).unwrap();
    let template = config["chat_template"].as_str().unwrap().replace('\n', "\r\n");
    tiny.write("chat_template.jinja", format!("\u{feff}{template}"));
    tiny.write("tokenizer_config.json", r#"{"eos_token": {"content": "<|end|>"}}"#);
    assert_eq!(answer(&tiny), before);
}

#[test]
fn a_template_that_refuses_a_system_message_gets_its_text_from_the_user() {
    let tiny = Tiny::new();
    let template = "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('No system') }}{% endif %}\
                    {{ m.content.strip() }}{% endfor %}";
    tiny.write("tokenizer_config.json", json!({"chat_template": template}).to_string());
    let messages = vec![Message::new(Role::System, " x"), Message::new(Role::User, "y ")];
    assert_eq!(tiny.open().count_tokens(messages).wait(), Ok("x\n\ny".len()));
}

#[test]
fn what_the_engine_lacks_is_named() {
    let unsupported = |what: &str| format!("the embedded engine does not support {what}");
    assert_eq!(
        reason(&Tiny::with(json!({"model_type": "gpt2"}))),
        unsupported("the architecture `gpt2` (it runs llama, mistral, qwen2, qwen3)")
    );
    for (changes, what) in [
        (json!({"rope_scaling": {"type": "yarn"}}), "the position scaling `yarn`"),
        (json!({"hidden_act": "gelu"}), "the activation `gelu`"),
        (json!({"quantization_config": {}}), "weights that are already quantized"),
        (json!({"hidden_size": 50}), "layers [50, 96, 96] wide"),
    ] {
        assert!(reason(&Tiny::with(changes)).starts_with(&unsupported(what)), "{what}");
    }
    let tiny = Tiny::new();
    let folder = tiny.folder().display().to_string();
    let judge = Judge::open(&folder, tiny.settings()).ready().wait().unwrap_err();
    assert!(judge.to_string().ends_with("the architecture `llama` (it runs deberta-v2)"));
    let embedder = Embedder::open(&folder, tiny.settings()).ready().wait().unwrap_err();
    assert!(embedder.to_string().ends_with("the architecture `llama` (it runs bert)"));
}

#[test]
fn a_damaged_folder_gets_one_line_that_names_the_fault() {
    for (file, content, expected) in [
        ("config.json", "{", "cannot read config.json: EOF"),
        ("config.json", r#"{"model_type": "llama"}"#, "cannot read config.json: missing field"),
        ("tokenizer.json", "[]", "cannot read tokenizer.json"),
        ("tokenizer_config.json", "{}", "it has no chat template"),
        ("tokenizer_config.json", r#"{"chat_template": "{% if"}"#, "cannot read its chat template"),
        ("model.safetensors", "version https://git-lfs", "cannot read its weights"),
        (
            "model.safetensors.index.json",
            r#"{"weight_map": {"a": "../x"}}"#,
            "model.safetensors.index.json names",
        ),
    ] {
        let tiny = Tiny::new();
        tiny.write(file, content);
        let reason = reason(&tiny);
        assert!(reason.starts_with(expected) && !reason.contains('\n'), "{reason}");
    }
    for (changes, expected) in [
        (json!({"num_hidden_layers": 3}), "cannot read its weights: cannot find tensor model.layers.2."),
        (
            json!({"intermediate_size": 32}),
            "`model.layers.0.mlp.gate_proj.weight` has the shape [96, 64], but",
        ),
        (json!({"num_attention_heads": 0}), "the sizes in config.json do not describe a network"),
        (json!({"vocab_size": 100}), "tokenizer.json has more tokens than config.json allows for"),
    ] {
        let reason = reason(&Tiny::with(changes));
        assert!(reason.starts_with(expected), "{reason}");
    }
}

#[test]
fn a_load_that_failed_is_tried_again() {
    let tiny = Tiny::new();
    let (file, aside) = (tiny.folder().join("tokenizer.json"), tiny.root().join("aside"));
    std::fs::rename(&file, &aside).unwrap();
    let generator = tiny.open();
    assert!(generator.ready().wait().unwrap_err().to_string().ends_with("it has no tokenizer.json"));
    std::fs::rename(&aside, &file).unwrap();
    assert!(generator.ready().wait().is_ok());
}

#[test]
fn a_name_that_is_no_folder_and_no_hub_name_is_refused() {
    let tiny = Tiny::new();
    let refusal = |name: &str| {
        let settings = Settings { offline: true, ..tiny.settings() };
        Generator::open(name, settings).ready().wait().unwrap_err().to_string()
    };
    for name in ["", "smol", "./models/smol", "../a", "a/b/c", "a/b?c"] {
        assert!(refusal(name).contains("there is no such folder"), "{name}");
    }
    assert!(refusal(tiny.folder().join("config.json").to_str().unwrap()).contains("it is a file"));
}

//! Text as tokens, and tokens as bytes.

use llguidance::toktrie::{SimpleVob, TokRxInfo, TokTrie, TokenizerEnv};
use tokenizers::Tokenizer;

use super::Message;
use super::chat::Chat;
use crate::files::Files;
use crate::llama::Config;
use crate::{Error, Result};

pub struct Vocabulary {
    tokenizer: Tokenizer,
    chat: Chat,
    pub trie: TokTrie,
    /// How the special tokens are spelled.
    specials: Vec<String>,
    /// What an answer with no grammar may hold: text, and the end.
    pub free: SimpleVob,
}

impl Vocabulary {
    pub fn load(files: &Files, config: &Config) -> Result<Self> {
        let chat = Chat::load(files)?;
        let written = files.json("tokenizer.json");
        let (tokenizer, words) = rayon::join(
            || files.tokenizer(),
            || {
                let words = llguidance::token_bytes_from_tokenizer_json(&written?);
                words.map_err(|cause| files.unreadable("tokenizer.json", cause))
            },
        );
        let (mut words, tokenizer) = (words?, tokenizer?);
        if words.len() > config.vocabulary {
            return Err(files.invalid("tokenizer.json has more tokens than config.json allows for"));
        }
        words.resize(config.vocabulary, Vec::new());

        let named_end = chat.end.as_ref().and_then(|end| tokenizer.token_to_id(end));
        let mut ends: Vec<u32> = named_end.into_iter().chain(config.end_tokens.iter().copied()).collect();
        ends.retain(|end| (*end as usize) < words.len());
        ends.dedup();
        let first_end =
            *ends.first().ok_or_else(|| files.invalid("it names no token that ends an answer"))?;
        let trie =
            TokTrie::from(&TokRxInfo::new(words.len() as u32, first_end), &words).with_eos_tokens(&ends);

        let mut free = trie.alloc_token_set();
        for (id, word) in (0..).zip(&words) {
            free.set(id as usize, ends.contains(&id) || !(word.is_empty() || trie.is_special_token(id)));
        }
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let specials = added.filter(|token| token.special).map(|token| token.content).collect();
        Ok(Self { tokenizer, chat, trie, specials, free })
    }

    /// The tokens of a conversation. Special tokens come from the template alone: where a message spells one,
    /// the spelling is tokenized in two pieces, so that a document cannot open a turn of its own.
    pub fn prompt(&self, messages: &[Message]) -> Result<Vec<u32>> {
        let is_unused = |seam: &char| messages.iter().all(|message| !message.content.contains(*seam));
        let seam = ('\u{F0000}'..='\u{FFFFD}').find(is_unused);
        let seam = seam.ok_or_else(|| Error::BadRequest("the messages are not text".to_owned()))?;
        let mut messages = messages.to_vec();
        for message in &mut messages {
            for special in &self.specials {
                if message.content.contains(special.as_str()) {
                    let (head, tail) = special.split_at(special.ceil_char_boundary(1));
                    message.content = message.content.replace(special, &format!("{head}{seam}{tail}"));
                }
            }
        }
        let mut tokens = Vec::new();
        for piece in self.chat.render(&messages)?.split(seam) {
            tokens.extend(self.tokenizer.encode_fast(piece, false).map_err(Error::failed)?.get_ids());
        }
        Ok(tokens)
    }

    pub fn is_end(&self, token: u32) -> bool {
        self.trie.eos_tokens().contains(&token)
    }

    /// The first tokens of a word's spellings.
    pub fn openings(&self, word: &str) -> Vec<u32> {
        let (head, tail) = word.split_at(word.ceil_char_boundary(1));
        let cases = [word.to_owned(), word.to_lowercase(), word.to_uppercase(), head.to_uppercase() + tail];
        let spellings = cases.iter().flat_map(|case| [case.clone(), format!(" {case}")]);
        let spellings: Vec<_> = spellings.map(|spelling| self.tokenize(&spelling)).collect();
        // A word that has tokens of its own is not credited with fragments, which start other words too.
        let shortest = spellings.iter().map(Vec::len).min().unwrap_or(0);
        let whole = spellings.iter().filter(|tokens| tokens.len() == shortest);
        let mut openings: Vec<u32> = whole.filter_map(|tokens| tokens.first().copied()).collect();
        openings.retain(|token| !self.trie.token(*token).trim_ascii().is_empty());
        openings.sort_unstable();
        openings.dedup();
        openings
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    /// Tokens for exactly these bytes, in the middle of an answer.
    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.trie.tokenize_with_greedy_fallback(bytes, |text| {
            let encoded = self.tokenizer.encode_fast(text, false).map(|encoding| encoding.get_ids().to_vec());
            // A tokenizer may add a leading space, normalize, or see a special token.
            let exact = encoded.ok().filter(|tokens| self.trie.decode_raw(tokens) == text.as_bytes());
            exact.unwrap_or_else(|| self.trie.greedy_tokenize(text.as_bytes()))
        })
    }
}

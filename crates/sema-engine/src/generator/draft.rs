//! Guesses at an answer's next tokens.
//!
//! A pass over a few tokens takes about as long as a pass over one, because both wait for the weights to come
//! from memory. Extraction mostly copies, so the guess is whatever followed the answer's last bytes where they
//! stood before. Bytes are matched and not tokens, since a copied word usually loses its leading space.

use llguidance::toktrie::{SimpleVob, TokenizerEnv};

use super::guide::Guide;
use super::vocabulary::Vocabulary;
use crate::Result;

/// A longer match says no more about what follows.
const LONGEST_MATCH: usize = 32;
const BYTES_A_TOKEN: usize = 12;

/// A place where the model chooses.
pub struct Decision {
    /// How many tokens the sequence has before the choice.
    pub after: usize,
    pub mask: SimpleVob,
}

pub struct Drafter {
    /// The prompt, then the answer so far.
    text: Vec<u8>,
    /// How many tokens `text` covers.
    tokens: usize,
    answer_start: usize,
    /// Where the last copy was taken from. Fields tend to come in the order of their source.
    cursor: usize,
}

impl Drafter {
    /// `source_len` is the length of the last message, which is searched first.
    pub fn new(prompt: &[u32], source_len: usize, vocabulary: &Vocabulary) -> Self {
        let text = vocabulary.trie.decode_ext(prompt, false);
        let cursor = text.len().saturating_sub(source_len + LONGEST_MATCH);
        Self { answer_start: text.len(), text, tokens: prompt.len(), cursor }
    }

    /// Appends up to `guesses` tokens, and those that they force, to `tokens`, and the choice after each to
    /// `decisions`, which holds the choice at the end of `tokens`.
    pub fn extend(
        &mut self,
        mut guide: Guide,
        guesses: usize,
        tokens: &mut Vec<u32>,
        decisions: &mut Vec<Decision>,
    ) -> Result<()> {
        let vocabulary = guide.vocabulary.clone();
        self.text.extend(vocabulary.trie.decode_ext(&tokens[self.tokens..], false));
        self.tokens = tokens.len();
        let continuation = self.continuation(guesses * BYTES_A_TOKEN);
        let mut copy = &vocabulary.tokenize_bytes(&continuation)[..];
        while let Some(Decision { after, mask }) = decisions.last() {
            let certain = vocabulary.tokenize_bytes(&guide.certain_bytes());
            let guess = match (certain.first(), copy) {
                (Some(token), _) => Some(*token),
                (None, [token, rest @ ..]) if decisions.len() <= guesses => {
                    let goes_on =
                        mask.is_allowed(*token) && (guide.is_free() || !ends_value(copy, &vocabulary));
                    copy = if goes_on { rest } else { &[] };
                    if goes_on { Some(*token) } else { closer(mask, &vocabulary) }
                }
                (None, _) => None,
            };
            let Some(guess) = guess.filter(|token| mask.is_allowed(*token)) else { break };
            let before = *after;
            guide.accept(guess, tokens)?;
            if guide.is_finished() {
                // The choice of the last token needs no pass over that token.
                tokens.truncate(before);
                break;
            }
            if !certain.is_empty() || tokens.len() > before + 1 {
                copy = &[];
            }
            decisions.push(Decision { after: tokens.len(), mask: guide.mask()? });
        }
        Ok(())
    }

    /// What follows the best earlier match of the answer's end.
    fn continuation(&mut self, len: usize) -> Vec<u8> {
        let text = &self.text;
        let answer = &text[self.answer_start..];
        let Some(last) = answer.last() else { return Vec::new() };
        let rank = |end: usize| {
            let pairs = text[..end].iter().rev().zip(answer.iter().rev()).take(LONGEST_MATCH);
            let matched = pairs.take_while(|(a, b)| a == b).count();
            let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
            let word_len =
                |bytes: &[u8]| bytes.iter().rev().take_while(|byte| is_word(Some(byte))).take(32).count();
            // A match that starts within a word is a coincidence, and so is one of punctuation alone.
            let words = word_len(answer);
            let whole = word_len(&text[..end]) == words && matched >= words;
            let telling = whole
                && answer[answer.len() - matched..]
                    .iter()
                    .any(|byte| !byte.is_ascii_punctuation() && *byte != b' ');
            let in_source = (self.cursor..self.answer_start).contains(&end);
            // The space or quote before a value is the answer's own, so it does not make a match better.
            let length = if matched <= words + 2 { words } else { matched };
            telling.then_some((length, in_source, if in_source { usize::MAX - end } else { end }))
        };
        let ends = (1..text.len()).filter(|end| text[end - 1] == *last);
        let Some((_, end)) = ends.filter_map(|end| Some((rank(end)?, end))).max() else { return Vec::new() };
        if end < self.answer_start {
            self.cursor = self.cursor.max(end);
        }
        text[end..text.len().min(end + len)].to_vec()
    }
}

/// Whether a phrase of the source ends here, as a copied value is then likely to.
fn ends_value(copy: &[u32], vocabulary: &Vocabulary) -> bool {
    match vocabulary.trie.decode_ext(&copy[..copy.len().min(2)], false)[..] {
        [b'\n' | b'\r' | b';' | b')', ..] | [b' ', b'(', ..] => true,
        [b',' | b'.', next, ..] => next.is_ascii_whitespace(),
        _ => false,
    }
}

/// The token that would close the current JSON string or number and go on to the next member.
fn closer(mask: &SimpleVob, vocabulary: &Vocabulary) -> Option<u32> {
    let allowed = |text: &[u8]| vocabulary.trie.token_id(text).filter(|token| mask.is_allowed(*token));
    let in_string = allowed(b"~").is_some();
    if in_string { allowed(b"\",") } else { allowed(b",") }
}

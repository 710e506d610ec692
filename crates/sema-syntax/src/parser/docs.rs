//! Finds the `##` comments that document a declaration or a file.

use ecow::EcoString;

use super::Parser;
use crate::ast::Comment;

impl Parser<'_, '_> {
    /// The `##` lines right above the line whose first token is at `start`.
    pub(super) fn doc_above(&self, start: u32) -> Option<EcoString> {
        let comments = &self.tokens.comments;
        let before = &comments[..comments.partition_point(|comment| comment.span.start < start)];
        let mut below = start;
        let attached = before.iter().rev().take_while(|comment| {
            is_doc(comment) && self.is_next_line(comment, std::mem::replace(&mut below, comment.span.start))
        });
        let count = attached.count();
        join(&before[before.len() - count..])
    }

    pub(super) fn module_doc(&self) -> Option<EcoString> {
        let comments = &self.tokens.comments;
        let code = self.tokens.spans.first().map_or(self.text.len() as u32, |span| span.start);
        let starts = comments.iter().skip(1).map(|comment| comment.span.start.min(code)).chain([code]);
        let opening = comments
            .iter()
            .zip(starts)
            .take_while(|(comment, _)| is_doc(comment) && comment.span.end <= code);
        let (last, _) =
            opening.enumerate().find(|(_, (comment, next))| !self.is_next_line(comment, *next))?;
        join(&comments[..=last])
    }

    /// Whether `offset` is where the line after the comment starts, but for indentation.
    fn is_next_line(&self, comment: &Comment, offset: u32) -> bool {
        let between = &self.text[comment.span.end as usize..offset as usize];
        matches!(between.trim_end_matches([' ', '\t']), "\n" | "\r\n" | "\r")
    }
}

fn is_doc(comment: &Comment) -> bool {
    comment.own_line && comment.text.starts_with("##") && !comment.text.starts_with("###")
}

fn join(comments: &[Comment]) -> Option<EcoString> {
    let lines = comments
        .iter()
        .map(|comment| comment.text[2..].strip_prefix(' ').unwrap_or(&comment.text[2..]).trim_end());
    (!comments.is_empty()).then(|| lines.collect::<Vec<_>>().join("\n").into())
}

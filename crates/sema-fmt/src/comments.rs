//! Hands out a file's comments in order, so that each is written exactly once.

use sema_syntax::Span;
use sema_syntax::ast::Comment;

pub(crate) struct Comments<'a> {
    pub pending: &'a [Comment],
}

impl<'a> Comments<'a> {
    /// Takes the comments that start before `offset`.
    pub fn before(&mut self, offset: u32) -> &'a [Comment] {
        let count = self.pending.iter().take_while(|comment| comment.span.start < offset).count();
        self.pending.split_off(..count).unwrap_or_default()
    }

    pub fn next_if(&mut self, wanted: impl Fn(&Comment) -> bool) -> Option<&'a Comment> {
        self.pending.first().filter(|comment| wanted(comment))?;
        self.pending.split_off_first()
    }

    /// The first comment that is not yet taken and starts inside `span`.
    pub fn within(&self, span: Span) -> Option<&'a Comment> {
        let skipped = self.pending.partition_point(|comment| comment.span.start < span.start);
        self.pending.get(skipped).filter(|comment| comment.span.start < span.end)
    }
}

//! Indentation, blank lines, and the comments that stand between lines.

use sema_syntax::ast::Comment;
use sema_syntax::lexer::{Kind, Line};
use sema_syntax::{Concrete, Span};

use crate::comments::Comments;
use crate::{INDENT, WIDTH, line};

pub(crate) fn write(text: &str, concrete: &Concrete) -> String {
    let comments = Comments { pending: &concrete.tokens.comments };
    let mut writer = Writer { text, concrete, comments, out: String::new(), end: 0, gap: Gap::None };
    writer.block(&concrete.tokens.lines, 0);
    for comment in writer.comments.before(u32::MAX) {
        writer.comment(comment, 0);
    }
    writer.out
}

struct Writer<'a> {
    text: &'a str,
    concrete: &'a Concrete,
    comments: Comments<'a>,
    out: String,
    /// Where in the source the last thing written ends.
    end: u32,
    gap: Gap,
}

/// Whether a blank line comes before the next thing written.
#[derive(Clone, Copy, PartialEq)]
enum Gap {
    None,
    AsWritten,
    Blank,
}

impl Writer<'_> {
    fn block(&mut self, lines: &[Line], depth: usize) {
        for line in lines {
            let stands_apart = self.stands_apart(line, depth);
            if stands_apart && self.gap != Gap::None {
                self.gap = Gap::Blank;
            }
            self.line(line, depth);
            if let Some(first) = line.children.first() {
                self.gap = Gap::None;
                self.block(&line.children, depth + 1);
                self.closing_comments(self.start(first), line, depth + 1);
            }
            if stands_apart {
                self.gap = Gap::Blank;
            }
        }
    }

    /// A declaration that has a body gets a blank line on either side.
    fn stands_apart(&self, line: &Line, depth: usize) -> bool {
        self.is_declaration(line, depth)
            && (!line.children.is_empty() || self.concrete.roles.inline_body(&line.tokens).is_some())
    }

    fn is_declaration(&self, line: &Line, depth: usize) -> bool {
        use Kind::{Def, Enum, Event, Extend, Law, On, Policy, Simulate, Struct, Test};
        match &self.concrete.tokens.kinds[line.tokens.clone()] {
            [Def, ..] | [Simulate, Def, ..] => true,
            [Struct | Enum | Event | Extend | Law | On | Policy | Test, ..] => depth == 0,
            _ => false,
        }
    }

    fn start(&self, line: &Line) -> u32 {
        self.concrete.tokens.spans[line.tokens.start].start
    }

    /// Where the token after this one starts.
    fn next_start(&self, token: usize) -> u32 {
        self.concrete.tokens.spans.get(token + 1).map_or(u32::MAX, |span| span.start)
    }

    fn line(&mut self, line: &Line, depth: usize) {
        for comment in self.comments.before(self.start(line)) {
            self.comment(comment, depth);
        }
        let last = line.tokens.end - 1;
        let (span, next) = (self.concrete.tokens.spans[last], self.next_start(last));
        let trailing = self.comments.within(Span::new(span.end, next)).filter(|comment| !comment.own_line);
        // A directive speaks of its own line, which therefore stays whole.
        let width =
            if trailing.is_some_and(|comment| comment.text.contains("sema:")) { usize::MAX } else { WIDTH };
        self.begin(Span::new(self.start(line), span.end));
        self.out += &line::lay_out(self.text, self.concrete, &mut self.comments, line, depth * INDENT, width);
        if let Some(comment) = trailing.and_then(|_| self.comments.next_if(|_| true)) {
            self.out.extend(["  ", comment.text.trim_end()]);
        }
        self.out.push('\n');
    }

    /// The comments after a block that are indented as far as its `first` line. A `##` documents what follows.
    fn closing_comments(&mut self, first: u32, header: &Line, depth: usize) {
        let (text, next) = (self.text, self.next_start(header.last_token()));
        let column = |offset: u32| {
            text[..offset as usize].bytes().rev().take_while(|b| matches!(b, b' ' | b'\t')).count()
        };
        let belongs = |comment: &Comment| {
            comment.span.start < next
                && column(comment.span.start) >= column(first)
                && !comment.text.starts_with("##")
        };
        while let Some(comment) = self.comments.next_if(belongs) {
            self.comment(comment, depth);
        }
    }

    fn comment(&mut self, comment: &Comment, depth: usize) {
        self.begin(comment.span);
        self.out.extend(std::iter::repeat_n(" ", depth * INDENT).chain([comment.text.trim_end(), "\n"]));
    }

    /// Writes the blank line, if any, that comes before what stands at `span` in the source.
    fn begin(&mut self, span: Span) {
        let between = &self.text[self.end as usize..span.start as usize];
        let was_blank = between.matches('\n').nth(1).is_some() || between.matches('\r').nth(1).is_some();
        if self.gap == Gap::Blank || self.gap == Gap::AsWritten && was_blank {
            self.out.push('\n');
        }
        (self.end, self.gap) = (span.end, Gap::AsWritten);
    }
}

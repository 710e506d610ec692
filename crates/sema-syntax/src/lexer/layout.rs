//! Cuts tokens into logical lines and nests those by indentation.

use super::brackets::{Pairing, starts_statement};
use super::{Kind, Line, Token, Tokens};
use crate::{Diagnostic, MAX_NESTING, Span, limits};

pub(super) fn lay_out(text: &str, tokens: &[Token], diagnostics: &mut Vec<Diagnostic>) -> Tokens {
    let mut layout = Layout {
        text,
        kinds: Vec::with_capacity(tokens.len()),
        spans: Vec::with_capacity(tokens.len()),
        blocks: vec![Block { width: 0, stray_width: None, lines: Vec::new() }],
        unit: None,
        is_mixed: false,
        is_too_deep: false,
        diagnostics,
    };
    let mut rest = tokens;
    while let Some(first) = rest.first() {
        let mut width = layout.width(first);
        if !layout.check_style(first) && layout.kinds.last() != Some(&Kind::Colon) {
            // Its width is a guess, so it opens no block that the line above does not ask for.
            width = layout.blocks.last().map_or(width, |block| block.width.min(width));
        }
        let (line, taken) = layout.line(rest, width);
        if !line.tokens.is_empty() {
            layout.place(line, width, first.span);
        }
        rest = &rest[taken..];
    }
    while layout.blocks.len() > 1 {
        layout.close_block();
    }
    let lines = layout.blocks.swap_remove(0).lines;
    Tokens { kinds: layout.kinds, spans: layout.spans, lines, comments: Vec::new() }
}

struct Layout<'a> {
    text: &'a str,
    kinds: Vec<Kind>,
    spans: Vec<Span>,
    /// The blocks that are open, the file itself first.
    blocks: Vec<Block>,
    /// The file's first indentation, which sets its style.
    unit: Option<&'a str>,
    is_mixed: bool,
    is_too_deep: bool,
    diagnostics: &'a mut Vec<Diagnostic>,
}

struct Block {
    width: usize,
    /// A wrong width that has been reported, and now counts as this block's too.
    stray_width: Option<usize>,
    lines: Vec<Line>,
}

impl<'a> Layout<'a> {
    fn indentation(&self, token: &Token) -> &'a str {
        let before =
            &self.text[token.line_start.unwrap_or(token.span.start) as usize..token.span.start as usize];
        before.split(['\\']).next().unwrap_or(before).trim_start_matches('\x0c')
    }

    /// A tab counts as one level of the file's spaces, so that mixing them is the only error.
    fn width(&self, token: &Token) -> usize {
        let tab = self.unit.filter(|unit| !unit.contains('\t')).map_or(4, str::len);
        self.indentation(token).chars().map(|c| if c == '\t' { tab } else { 1 }).sum()
    }

    /// Whether the line is indented as the file is. Only the first one that is not gets an error.
    fn check_style(&mut self, token: &Token) -> bool {
        let indentation = self.indentation(token);
        if indentation.is_empty() {
            return true;
        }
        let uses_tabs = self.unit.get_or_insert(indentation).starts_with('\t');
        let is_odd = indentation.contains(if uses_tabs { ' ' } else { '\t' });
        if is_odd && !std::mem::replace(&mut self.is_mixed, true) {
            let span = Span::new(token.line_start.unwrap_or(token.span.start), token.span.start);
            let (style, other) = if uses_tabs { ("tabs", "spaces") } else { ("spaces", "a tab") };
            let message = format!("this line is indented with {other}, but the file began with {style}");
            let error = Diagnostic::error("mixed-indentation", span, message);
            self.diagnostics.push(error.with_remedy(format!("indent the whole file with {style}")));
        }
        !is_odd
    }

    /// Reads one logical line, and tells how many tokens it took.
    fn line(&mut self, tokens: &[Token], width: usize) -> (Line, usize) {
        let start = self.kinds.len();
        let mut open: Vec<Token> = Vec::new();
        let mut error = None;
        let mut taken = 0;
        while let Some(token) = tokens.get(taken) {
            if taken > 0
                && token.line_start.is_some()
                && self.ends_before(&tokens[taken..], open.last(), width)
            {
                break;
            }
            let found = self.take(token, &mut open);
            error = error.or(found);
            taken += 1;
        }
        let left_open = self.close_all(&open);
        let mut damaged = self.kinds[start..].contains(&Kind::Invalid);
        error = error.or(left_open);
        if let Some(refusal) = limits::check_line(&self.kinds[start..], &self.spans[start..]) {
            // The parser must not go in there.
            self.kinds[start..].fill(Kind::Invalid);
            error = Some(refusal);
        }
        if let Some(error) = error.filter(|_| !damaged) {
            self.diagnostics.push(error);
            damaged = true;
        }
        (Line { tokens: start..self.kinds.len(), children: Vec::new(), damaged }, taken)
    }

    /// Whether the logical line ends before the line of text that `next` starts.
    fn ends_before(&self, next: &[Token], innermost: Option<&Token>, width: usize) -> bool {
        let Some(opener) = innermost else { return true };
        opener.pairing == Pairing::Unclosed
            && (self.width(&next[0]) <= width
                || self.kinds.last() == Some(&Kind::Colon) && opener.kind != Kind::LBrace
                || starts_statement(next[0].kind, next.get(1).map(|token| token.kind)))
    }

    fn take(&mut self, token: &Token, open: &mut Vec<Token>) -> Option<Diagnostic> {
        if !token.kind.closes() {
            open.extend(token.kind.opens().then_some(token));
            self.push(token.kind, token.span);
            return None;
        }
        let written = &self.text[token.span.range()];
        let Some(opener) = open.pop() else {
            let error = Diagnostic::error(
                "unmatched-bracket",
                token.span,
                format!("this `{written}` closes nothing"),
            );
            return Some(error.with_remedy("remove it, or add the bracket that it should close"));
        };
        let closer = closer_of(&opener);
        if token.pairing == Pairing::Early {
            self.push(closer, Span::at(token.span.start));
            self.take(&Token { pairing: Pairing::Sound, ..*token }, open);
            return Some(self.unclosed(&opener).with_label(token.span, "it is still open here"));
        }
        self.push(closer, token.span);
        (closer != token.kind).then(|| {
            let (opened, wanted) = (&self.text[opener.span.range()], closer.spelling().unwrap_or("}"));
            Diagnostic::error(
                "unmatched-bracket",
                token.span,
                format!("`{written}` does not close `{opened}`"),
            )
            .with_label(opener.span, "opened here")
            .with_remedy(format!("write `{wanted}`"))
            .with_fix(token.span, wanted)
        })
    }

    /// Supplies the missing brackets, ahead of a `:` that opens a block.
    fn close_all(&mut self, open: &[Token]) -> Option<Diagnostic> {
        let innermost = open.last()?;
        let colon = self.kinds.pop_if(|kind| *kind == Kind::Colon).and_then(|_| self.spans.pop());
        let end = Span::at(self.spans.last()?.end);
        open.iter().rev().for_each(|opener| self.push(closer_of(opener), end));
        colon.into_iter().for_each(|span| self.push(Kind::Colon, span));
        Some(self.unclosed(innermost))
    }

    fn unclosed(&self, opener: &Token) -> Diagnostic {
        let message = format!("this `{}` is never closed", &self.text[opener.span.range()]);
        let remedy = format!("add the missing `{}`", closer_of(opener).spelling().unwrap_or("}"));
        Diagnostic::error("unclosed-bracket", opener.span, message).with_remedy(remedy)
    }

    fn push(&mut self, kind: Kind, span: Span) {
        self.kinds.push(kind);
        self.spans.push(span);
    }

    /// Puts a line in the block that its indentation names.
    fn place(&mut self, line: Line, width: usize, first: Span) {
        // A width that no block has goes to the nearest one.
        while let [.., outer, inner] = &self.blocks[..]
            && width < inner.width
            && inner.stray_width != Some(width)
            && (width.saturating_sub(outer.width) < inner.width - width || outer.stray_width == Some(width))
        {
            self.close_block();
        }
        let depth = self.blocks.len() - 1;
        let block = &mut self.blocks[depth];
        if width == block.width || block.stray_width == Some(width) {
            return block.lines.push(line);
        }
        let has_room = block.lines.last().is_some_and(|above| above.children.is_empty());
        if width < block.width || !has_room {
            let error = match block.lines.is_empty() {
                true => {
                    Diagnostic::error("unexpected-indent", first, "the first line of a file is not indented")
                }
                false => Diagnostic::error(
                    "misaligned-line",
                    first,
                    "this line is not level with any block above it",
                ),
            };
            if !self.is_mixed {
                self.diagnostics.push(error.with_remedy("line it up with the other lines of its block"));
            }
            block.stray_width = Some(width);
            block.lines.push(line);
        } else if depth < MAX_NESTING {
            self.blocks.push(Block { width, stray_width: None, lines: vec![line] });
        } else {
            block.lines.last_mut().into_iter().for_each(|above| above.damaged = true);
            if !std::mem::replace(&mut self.is_too_deep, true) {
                self.diagnostics.push(limits::too_deep(first, "blocks"));
            }
        }
    }

    fn close_block(&mut self) {
        if let Some(block) = self.blocks.pop()
            && let Some(header) = self.blocks.last_mut().and_then(|outer| outer.lines.last_mut())
        {
            header.children = block.lines;
        }
    }
}

fn closer_of(opener: &Token) -> Kind {
    opener.kind.closer().unwrap_or(Kind::RParen)
}

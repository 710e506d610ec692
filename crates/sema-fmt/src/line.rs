//! Lays out one logical line: where it breaks, and the comments inside its brackets.

use std::ops::Range;

use pretty::{Arena, Doc, DocAllocator, DocBuilder};
use sema_syntax::lexer::{Kind, Line, outside_brackets};
use sema_syntax::spacing::{Piece, pieces};
use sema_syntax::{Concrete, Span};

use crate::INDENT;
use crate::comments::Comments;

/// Brackets that hold no comma and at most this many characters are not worth breaking.
const SHORT: usize = 24;

type Layout<'a> = DocBuilder<'a, Arena<'a>>;

/// The line's text, indented and without its last line break.
pub(crate) fn lay_out(
    text: &str,
    concrete: &Concrete,
    comments: &mut Comments<'_>,
    line: &Line,
    indent: usize,
    width: usize,
) -> String {
    let arena = Arena::new();
    let mut printer = Printer { text, concrete, comments, arena: &arena };
    let layout = printer.line(line).nest(indent as isize);
    arena.text(" ".repeat(indent)).append(layout).pretty(width).to_string()
}

/// A token, or a pair of brackets with what they hold.
struct Node {
    first: Piece,
    inside: Vec<Node>,
    close: Option<Piece>,
}

impl Node {
    fn is_string(&self) -> bool {
        matches!(self.first.kind, Kind::Str | Kind::FStart)
    }

    /// The length of its tokens, or `None` if there is a comma among them.
    fn length(&self) -> Option<usize> {
        let inside = self.inside.iter().map(Node::length).sum::<Option<usize>>()?;
        (self.first.kind != Kind::Comma).then(|| inside + self.first.span.range().len())
    }
}

/// Reads up to a closing bracket, and returns that too.
fn nest(pieces: &mut impl Iterator<Item = Piece>) -> (Vec<Node>, Option<Piece>) {
    let mut nodes = Vec::new();
    while let Some(first) = pieces.next() {
        if first.kind.closes() {
            return (nodes, Some(first));
        }
        let (inside, close) = if first.kind.opens() { nest(pieces) } else { (Vec::new(), None) };
        nodes.push(Node { first, inside, close });
    }
    (nodes, None)
}

/// Cuts at the commas that separate items, leaving those of `lambda a, b:` and of a comprehension.
fn items(nodes: &[Node]) -> Vec<&[Node]> {
    let (mut in_lambda, mut in_loop) = (false, false);
    let parts = nodes.split(|node| {
        in_lambda = node.first.kind == Kind::Lambda || in_lambda && node.first.kind != Kind::Colon;
        in_loop |= node.first.kind == Kind::For;
        node.first.kind == Kind::Comma && !in_lambda && !in_loop
    });
    parts.filter(|item| !item.is_empty()).collect()
}

/// Whether a long expression may break before `node`, for each kind of place from the loosest to the tightest.
const BREAKS: [fn(&Node, &Node) -> bool; 7] = [
    |_, node| matches!(node.first.kind, Kind::For | Kind::If | Kind::Else),
    |_, node| node.first.kind == Kind::Or,
    |_, node| node.first.kind == Kind::And,
    |_, node| node.first.kind == Kind::Pipe,
    |_, node| matches!(node.first.kind, Kind::Plus | Kind::Minus) && node.first.follows_operand,
    |_, node| matches!(node.first.kind, Kind::Star | Kind::Slash) && node.first.follows_operand,
    |before, node| before.is_string() && node.is_string(),
];

struct Printer<'a, 'm, 'c> {
    text: &'a str,
    concrete: &'a Concrete,
    comments: &'m mut Comments<'c>,
    arena: &'a Arena<'a>,
}

impl<'a, 'c: 'a> Printer<'a, '_, 'c> {
    fn line(&mut self, line: &Line) -> Layout<'a> {
        let Some(body) = self.concrete.roles.inline_body(&line.tokens) else {
            return self.statements(line.tokens.clone());
        };
        let header = self.statements(line.tokens.start..body);
        if !line.children.is_empty() {
            // The lines below go on with the body, and only reach it here.
            let nodes = self.nodes(body..line.tokens.end);
            return header.append(" ").append(self.sequence(&nodes));
        }
        let body = self.arena.line().append(self.statements(body..line.tokens.end));
        header.append(body.nest(INDENT as isize).group())
    }

    /// Gives each statement between semicolons a line of its own.
    fn statements(&mut self, tokens: Range<usize>) -> Layout<'a> {
        let kinds = &self.concrete.tokens.kinds[tokens.clone()];
        let ends = outside_brackets(kinds)
            .filter(|(_, kind)| *kind == Kind::Semicolon)
            .map(|(at, _)| tokens.start + at);
        let (mut start, mut layouts) = (tokens.start, Vec::new());
        for end in ends.chain([tokens.end]) {
            if start < end {
                let nodes = self.nodes(start..end);
                layouts.push(self.statement(&nodes));
            }
            start = end + 1;
        }
        self.arena.intersperse(layouts, self.arena.hardline())
    }

    fn nodes(&self, range: Range<usize>) -> Vec<Node> {
        let Concrete { tokens, roles } = self.concrete;
        let pieces =
            pieces(&tokens.kinds[range.clone()], &tokens.spans[range], |span| roles.is_keyword(span));
        nest(&mut pieces.into_iter()).0
    }

    /// The clauses of a field, a variant or a `type` that is too long go on lines of their own.
    fn statement(&mut self, nodes: &[Node]) -> Layout<'a> {
        let roles = &self.concrete.roles;
        let is_clause = |node: &Node| {
            matches!(node.first.kind, Kind::Sem | Kind::Where | Kind::Coerce)
                && roles.is_keyword(node.first.span)
        };
        let is_one_declaration = match nodes {
            [first, ..] if is_clause(first) || !first.first.kind.is_name() => false,
            [first, second, ..] if first.first.kind == Kind::Type || second.first.kind == Kind::Colon => true,
            _ => items(nodes).len() == 1,
        };
        let mut parts = nodes.chunk_by(|_, node| !(is_one_declaration && is_clause(node)));
        let head = self.sequence(parts.next().unwrap_or_default());
        let arena = self.arena;
        let clauses = arena.concat(parts.map(|clause| arena.line().append(self.sequence(clause))));
        head.append(clauses.nest(INDENT as isize).group())
    }

    /// Nodes side by side.
    fn sequence(&mut self, nodes: &[Node]) -> Layout<'a> {
        let mut layout = self.arena.nil();
        for (index, node) in nodes.iter().enumerate() {
            let before = index.checked_sub(1).map(|index| nodes[index].first);
            if let Some(before) = before {
                // `1. .abs()` needs its space.
                let is_spaced = node.first.space_before
                    || node.first.kind == Kind::Dot
                        && before.kind == Kind::Number
                        && self.source(before).ends_with('.');
                layout += self.gap(node.first, if is_spaced { self.arena.space() } else { self.arena.nil() });
            }
            layout += match node.close {
                Some(close) => {
                    self.brackets(node, close, before.is_some_and(|before| before.kind == Kind::Bang))
                }
                None => self.token(node.first),
            };
        }
        layout
    }

    /// An expression inside brackets, which may break at the places from `BREAKS[level]` on.
    fn expression(&mut self, nodes: &[Node], level: usize) -> Layout<'a> {
        let applies = |&level: &usize| nodes.windows(2).any(|pair| BREAKS[level](&pair[0], &pair[1]));
        let Some(level) = (level..BREAKS.len()).find(applies) else { return self.sequence(nodes) };
        let mut layout = self.arena.nil();
        for (index, part) in nodes.chunk_by(|before, node| !BREAKS[level](before, node)).enumerate() {
            if index > 0 {
                layout += self.gap(part[0].first, self.arena.line());
            }
            layout += self.expression(part, level + 1);
        }
        layout.group()
    }

    fn brackets(&mut self, node: &Node, close: Piece, is_effect_row: bool) -> Layout<'a> {
        let (arena, open, items) = (self.arena, node.first, items(&node.inside));
        let is_subscript = open.kind == Kind::LBracket && open.follows_operand;
        let ends_in_comma = node.inside.last().is_some_and(|last| last.first.kind == Kind::Comma);
        // Here a comma at the end is the difference between a value and a tuple of one.
        let comma_counts =
            items.len() == 1 && (is_subscript || open.kind == Kind::LParen && !open.follows_operand);
        let stays_open = ends_in_comma && !comma_counts;
        if !stays_open && self.stays_tight(node, close, is_subscript || is_effect_row) {
            return self.token(open).append(self.sequence(&node.inside)).append(self.token(close));
        }
        let line =
            |flat: Layout<'a>| if stays_open { arena.hardline() } else { arena.hardline().flat_alt(flat) };
        let mut inside = arena.nil();
        for (index, item) in items.iter().enumerate() {
            inside += self.gap(item[0].first, line(if index > 0 { arena.space() } else { arena.nil() }));
            inside += self.expression(item, 0);
            if index + 1 < items.len() || ends_in_comma {
                inside += arena.text(",");
            } else if !comma_counts && !is_subscript && item.iter().all(|node| node.first.kind != Kind::For) {
                inside += arena.text(",").flat_alt(arena.nil());
            }
        }
        let (inside, end) = match self.comments_before(close) {
            Some(comments) => (inside.append(comments), arena.hardline()),
            None => (inside, line(arena.nil())),
        };
        self.token(open).append(inside.nest(INDENT as isize).append(end).group()).append(self.token(close))
    }

    /// Whether no line breaks directly inside these brackets.
    fn stays_tight(&self, node: &Node, close: Piece, is_part_of_type: bool) -> bool {
        let is_clear =
            |from: Piece, to: Piece| self.comments.within(Span::new(from.span.end, to.span.start)).is_none();
        match &node.inside[..] {
            // The brackets of `f([…])` open and close together.
            [Node { first, close: Some(last), .. }] => is_clear(node.first, *first) && is_clear(*last, close),
            _ if !is_clear(node.first, close) => false,
            [only] if self.source(only.first).contains(['\n', '\r']) => true,
            _ => is_part_of_type || node.length().is_some_and(|length| length <= SHORT),
        }
    }

    /// What stands before `piece`: its comments and a line break, or else `usual`.
    fn gap(&mut self, piece: Piece, usual: Layout<'a>) -> Layout<'a> {
        self.comments_before(piece).map_or(usual, |comments| comments.append(self.arena.hardline()))
    }

    fn comments_before(&mut self, piece: Piece) -> Option<Layout<'a>> {
        let comments = self.comments.before(piece.span.start);
        let layouts = comments.iter().enumerate().map(|(index, comment)| {
            let lead =
                if comment.own_line || index > 0 { self.arena.hardline() } else { self.measured("  ", 0) };
            lead.append(self.measured(comment.text.trim_end(), 0))
        });
        (!comments.is_empty()).then(|| self.arena.concat(layouts))
    }

    fn source(&self, piece: Piece) -> &'a str {
        &self.text[piece.span.range()]
    }

    /// A string of several lines is written as it is, and counts as long as its first line.
    fn token(&self, piece: Piece) -> Layout<'a> {
        let text = self.source(piece);
        match text.split_once(['\n', '\r']) {
            Some((first, _)) => self.measured(text, first.chars().count()),
            None => self.arena.text(text),
        }
    }

    /// Text that counts as `columns` wide.
    fn measured(&self, text: &'a str, columns: usize) -> Layout<'a> {
        DocBuilder(self.arena, Doc::RenderLen(columns, self.arena.alloc(Doc::BorrowedText(text))).into())
    }
}

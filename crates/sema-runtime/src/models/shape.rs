//! How a model is held to a form in each schema mode. It is worked out once for each form.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use sema_ladder::Style;
use sema_models::{Format, SchemaMode};
use sema_schema::{Form, TypeId, Types};

use crate::journal::raw;
use crate::store::hash;

/// Each set of failing paths is a form of its own.
const REMEMBERED_SHAPES: usize = 1024;

pub(crate) struct Shape {
    pub style: Style,
    pub format: Format,
    /// That of the schema or the grammar.
    pub hash: Option<String>,
}

#[derive(Default)]
pub(crate) struct Shapes(RefCell<HashMap<(Form, SchemaMode), Rc<Shape>>>);

impl Shapes {
    /// A target that does not fit a provider's mode falls to `json_only` in all rounds, so that they start alike.
    pub fn of(&self, types: &Types, target: TypeId, form: &Form, mode: SchemaMode) -> Rc<Shape> {
        let first = Form::first(types, target);
        let shape = self.remembered(types, &first, mode);
        match shape.format {
            _ if *form == first => shape,
            Format::Json => shape,
            _ => self.remembered(types, form, mode),
        }
    }

    fn remembered(&self, types: &Types, form: &Form, mode: SchemaMode) -> Rc<Shape> {
        let mut shapes = self.0.borrow_mut();
        if shapes.len() == REMEMBERED_SHAPES {
            shapes.clear();
        }
        shapes.entry((form.clone(), mode)).or_insert_with(|| Rc::new(Shape::new(types, form, mode))).clone()
    }
}

impl Shape {
    pub const TEXT: Shape = Shape { style: Style::Free, format: Format::Text, hash: None };

    fn new(types: &Types, form: &Form, mode: SchemaMode) -> Shape {
        let json_only = (Style::Free, Format::Json);
        let (style, format) = match mode {
            _ if *form == Form::Text => return Shape::TEXT,
            SchemaMode::None => return Shape::TEXT,
            SchemaMode::JsonOnly => json_only,
            SchemaMode::Grammar | SchemaMode::Script => {
                let style = if mode == SchemaMode::Script { Style::Scripted } else { Style::Masked };
                let grammar = sema_schema::form_grammar(types, form);
                (style, grammar.map_or(Format::Text, |grammar| Format::Grammar(grammar.into())))
            }
            SchemaMode::StrictSubset(provider) => {
                sema_schema::cut(types, form, provider).map_or(json_only, |cut| {
                    (
                        Style::Cut(provider),
                        Format::Schema { name: cut.name, schema: Arc::from(raw(&cut.schema)) },
                    )
                })
            }
        };
        let shape = Shape { style, format, hash: None };
        Shape { hash: shape.text().map(hash), ..shape }
    }

    /// The schema or the grammar.
    pub fn text(&self) -> Option<&str> {
        match &self.format {
            Format::Text | Format::Json => None,
            Format::Schema { schema, .. } => Some(schema.get()),
            Format::Grammar(grammar) => Some(grammar),
        }
    }

    /// An answer in ordinary wire JSON.
    pub fn lift<'t>(&self, types: &Types, form: &Form, answer: &'t str) -> Cow<'t, str> {
        match self.style {
            Style::Cut(provider) => sema_schema::lift(types, form, provider, answer),
            Style::Masked | Style::Scripted | Style::Free => answer.into(),
        }
    }
}

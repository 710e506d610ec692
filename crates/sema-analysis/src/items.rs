//! Declarations, with identities that outlive edits, and the way from each to its own syntax.

use std::sync::Arc;

use ecow::{EcoString, EcoVec};
use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use sema_base::with_stack;
use sema_syntax::{Parsed, Span, ast};

use crate::{Db, File, Loc, Origin, stdlib};

/// Text that is parsed on its own: a whole file, or one declaration of the prelude.
#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub struct Unit {
    #[returns(copy)]
    pub file: File,
    #[returns(copy)]
    pub part: Option<Span>,
}

/// A declaration: one at the top of a file, a method, a struct's law, or a file's top-level statements.
#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub struct ItemId {
    #[returns(copy)]
    pub unit: Unit,
    /// The struct, enum or `extend` block of a method or law.
    #[returns(copy)]
    pub parent: Option<ItemId>,
    #[returns(copy)]
    pub kind: ItemKind,
    /// A test's name is its text, and an `extend` block's is its type's. Imports, handlers and scripts have none.
    pub name: EcoString,
    /// How many earlier siblings have this kind and name.
    #[returns(copy)]
    pub ordinal: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    Import,
    /// Plain, native or `simulate`; free or a method.
    Function,
    /// A `struct` or an `event`.
    Struct,
    Enum,
    Alias,
    /// A `const` or a `model`.
    Const,
    Policy,
    Handler,
    Test,
    Law,
    Extend,
    /// All the top-level statements of a file.
    Script,
    /// A declaration with a syntax error in its first line.
    Broken,
}

/// An item's syntax. Its spans count from the item's start, as those of a [`Loc`] do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax<'a> {
    Import(&'a ast::Import),
    Function(&'a ast::Function),
    Struct(&'a ast::Struct),
    Enum(&'a ast::Enum),
    Alias(&'a ast::Alias),
    Const(&'a ast::Const),
    Policy(&'a ast::Policy),
    Handler(&'a ast::Handler),
    Test(&'a ast::Test),
    Law(&'a ast::Law),
    Extend(&'a ast::Extend),
    Script(&'a ast::Block),
    Broken(Option<&'a ast::Name>),
}

impl ItemId {
    pub fn file(self, db: &dyn Db) -> File {
        self.unit(db).file(db)
    }

    pub fn syntax(self, db: &dyn Db) -> Syntax<'_> {
        item_syntax(db, self).read().node
    }

    /// The `##` lines above the item.
    pub fn doc(self, db: &dyn Db) -> Option<&EcoString> {
        item_syntax(db, self).read().doc.as_ref()
    }

    /// Where the item's name stands, or else its start.
    pub fn loc(self, db: &dyn Db) -> Loc {
        self.at(self.syntax(db).name_span())
    }

    /// A place within the item.
    pub fn at(self, span: Span) -> Loc {
        Loc { item: self, span }
    }

    /// The item's bytes in its file. A query that asks for this runs again after every edit of the file.
    pub fn span(self, db: &dyn Db) -> Span {
        locate(db, self).read().span.shifted(self.unit(db).part(db).map_or(0, |part| part.start))
    }

    /// `len`, `list.append`, `std.fs.read_text`, `Patient.label`. It is the name that a native is known by.
    pub fn qualified_name(self, db: &dyn Db) -> String {
        let (name, file) = (self.name(db), self.file(db));
        match self.parent(db) {
            Some(parent) => format!("{}.{name}", parent.qualified_name(db)),
            None if file.origin(db) == Origin::Std => format!("{}.{name}", file.module(db)),
            None => name.to_string(),
        }
    }

    /// Whether this is the prelude's own declaration of `name`.
    pub fn is_prelude(self, db: &dyn Db, name: &str) -> bool {
        self.name(db) == name && self.parent(db).is_none() && self.file(db).origin(db) == Origin::Prelude
    }
}

impl<'a> Syntax<'a> {
    fn of(item: &'a ast::Item) -> Syntax<'a> {
        match item {
            ast::Item::Import(node) => Syntax::Import(node),
            ast::Item::Function(node) => Syntax::Function(node),
            ast::Item::Struct(node) => Syntax::Struct(node),
            ast::Item::Enum(node) => Syntax::Enum(node),
            ast::Item::Alias(node) => Syntax::Alias(node),
            ast::Item::Const(node) => Syntax::Const(node),
            ast::Item::Policy(node) => Syntax::Policy(node),
            ast::Item::Handler(node) => Syntax::Handler(node),
            ast::Item::Test(node) => Syntax::Test(node),
            ast::Item::Law(node) => Syntax::Law(node),
            ast::Item::Extend(node) => Syntax::Extend(node),
            ast::Item::Error(name) => Syntax::Broken(name.as_ref()),
        }
    }

    /// The kind, the name and the span that stands for the item in messages.
    fn header(self) -> (ItemKind, EcoString, Span) {
        let named = |kind, name: &ast::Name| (kind, name.text.clone(), name.span);
        match self {
            Syntax::Function(node) => named(ItemKind::Function, &node.name),
            Syntax::Struct(node) => named(ItemKind::Struct, &node.name),
            Syntax::Enum(node) => named(ItemKind::Enum, &node.name),
            Syntax::Alias(node) => named(ItemKind::Alias, &node.name),
            Syntax::Const(node) => named(ItemKind::Const, &node.name),
            Syntax::Policy(node) => named(ItemKind::Policy, &node.name),
            Syntax::Law(node) => named(ItemKind::Law, &node.name),
            Syntax::Extend(node) => named(ItemKind::Extend, &node.name),
            Syntax::Broken(Some(name)) => named(ItemKind::Broken, name),
            Syntax::Broken(None) => (ItemKind::Broken, EcoString::new(), Span::default()),
            Syntax::Test(node) => (ItemKind::Test, node.name.value.clone(), node.name.span),
            Syntax::Import(node) => (ItemKind::Import, EcoString::new(), node.module.span()),
            Syntax::Handler(node) => (ItemKind::Handler, EcoString::new(), node.event.span),
            Syntax::Script(block) => (
                ItemKind::Script,
                EcoString::new(),
                block.first().map(|first| first.span).unwrap_or_default(),
            ),
        }
    }

    fn name_span(self) -> Span {
        self.header().2
    }

    pub(crate) fn members(self) -> Option<&'a ast::Members> {
        match self {
            Syntax::Struct(node) => Some(&node.members),
            Syntax::Enum(node) => Some(&node.members),
            _ => None,
        }
    }

    fn methods(self) -> &'a [ast::Anchored<ast::Function>] {
        match self {
            Syntax::Extend(node) => &node.methods,
            _ => self.members().map_or(&[], |members| &members.methods),
        }
    }

    fn laws(self) -> &'a [ast::Law] {
        self.members().map_or(&[], |members| &members.laws)
    }
}

#[salsa::tracked(no_eq)]
pub(crate) fn parsed(db: &dyn Db, unit: Unit) -> Arc<Parsed> {
    let text = unit.file(db).text(db);
    Arc::new(sema_syntax::parse(unit.part(db).map_or(text, |part| &text[part.range()])))
}

/// The syntax tree of a whole file, with its comments and syntax errors.
pub fn file_syntax(db: &dyn Db, file: File) -> &Parsed {
    parsed(db, Unit::new(db, file, None))
}

/// Items in source order.
#[derive(Debug, Default)]
pub(crate) struct Outline(IndexSet<ItemId, foldhash::fast::RandomState>);

impl Outline {
    fn new<'a>(
        db: &dyn Db,
        unit: Unit,
        parent: Option<ItemId>,
        nodes: impl Iterator<Item = Syntax<'a>>,
    ) -> Self {
        let mut seen: HashMap<(ItemKind, EcoString), u32> = HashMap::default();
        let ids = nodes.map(|node| {
            let (kind, name, _) = node.header();
            let count = seen.entry((kind, name.clone())).or_default();
            *count += 1;
            ItemId::new(db, unit, parent, kind, name, *count - 1)
        });
        Outline(ids.collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &ItemId> {
        self.0.iter()
    }
}

impl PartialEq for Outline {
    fn eq(&self, other: &Outline) -> bool {
        self.0.as_slice() == other.0.as_slice()
    }
}

#[salsa::tracked]
pub(crate) fn outline(db: &dyn Db, unit: Unit) -> Outline {
    let module = &parsed(db, unit).module;
    let script = module.script.iter().map(|script| Syntax::Script(&script.node));
    Outline::new(db, unit, None, module.items.iter().map(|item| Syntax::of(&item.node)).chain(script))
}

/// The methods and then the laws of a struct, an enum or an `extend` block.
#[derive(Debug, PartialEq)]
pub(crate) struct Members {
    pub all: Outline,
    pub methods: IndexMap<EcoString, EcoVec<ItemId>, foldhash::fast::RandomState>,
}

#[salsa::tracked]
pub(crate) fn members(db: &dyn Db, item: ItemId) -> Members {
    let syntax = item.syntax(db);
    let functions = syntax.methods().iter().map(|method| Syntax::Function(&method.node));
    let all =
        Outline::new(db, item.unit(db), Some(item), functions.chain(syntax.laws().iter().map(Syntax::Law)));
    let mut methods: IndexMap<_, EcoVec<_>, _> = IndexMap::default();
    for &method in all.iter().take(syntax.methods().len()) {
        methods.entry(method.name(db).clone()).or_default().push(method);
    }
    Members { all, methods }
}

/// Every item of a file in source order, each followed by its methods and laws. The script comes last.
#[salsa::tracked(returns(deref))]
pub fn file_items(db: &dyn Db, file: File) -> Vec<ItemId> {
    let units = match file.origin(db) {
        Origin::Prelude => stdlib::prelude_units(db, file),
        Origin::Std | Origin::User => vec![Unit::new(db, file, None)],
    };
    let mut items = Vec::new();
    for &item in units.into_iter().flat_map(|unit| outline(db, unit).iter()) {
        items.push(item);
        let syntax = item.syntax(db);
        if !syntax.methods().is_empty() || !syntax.laws().is_empty() {
            items.extend(members(db, item).all.iter());
        }
    }
    items
}

/// A way into a parsed file. Two are equal if their items read the same, wherever those stand.
pub(crate) struct Located {
    parsed: Arc<Parsed>,
    index: Option<usize>,
    member: Option<usize>,
}

struct Reading<'a> {
    node: Syntax<'a>,
    doc: &'a Option<EcoString>,
    span: Span,
}

impl Located {
    fn read(&self) -> Reading<'_> {
        let module = &self.parsed.module;
        let item = match (self.index.map(|index| module.items.get(index)), &module.script) {
            (Some(Some(item)), _) => {
                Reading { node: Syntax::of(&item.node), doc: &item.doc, span: item.span }
            }
            (Some(None), Some(script)) => {
                Reading { node: Syntax::Script(&script.node), doc: &None, span: script.span }
            }
            // The item was deleted by an edit.
            _ => Reading { node: Syntax::Broken(None), doc: &None, span: Span::default() },
        };
        let Some(member) = self.member else { return item };
        let methods = item.node.methods();
        match methods.get(member) {
            Some(method) => Reading {
                node: Syntax::Function(&method.node),
                doc: &method.doc,
                span: method.span.shifted(item.span.start),
            },
            None => {
                Reading { node: Syntax::Law(&item.node.laws()[member - methods.len()]), doc: &None, ..item }
            }
        }
    }
}

impl PartialEq for Located {
    fn eq(&self, other: &Located) -> bool {
        let (this, other) = (self.read(), other.read());
        with_stack(|| this.node == other.node && this.doc == other.doc)
    }
}

fn locate(db: &dyn Db, item: ItemId) -> Located {
    let (unit, parent) = (item.unit(db), item.parent(db));
    let index = outline(db, unit).0.get_index_of(&parent.unwrap_or(item));
    let member = parent.and_then(|parent| members(db, parent).all.0.get_index_of(&item));
    let exists = parent.is_none() || member.is_some();
    Located { parsed: parsed(db, unit).clone(), index: index.filter(|_| exists), member }
}

/// The wall between a file and its items: after an edit, only what changed gets through.
#[salsa::tracked]
fn item_syntax(db: &dyn Db, item: ItemId) -> Located {
    locate(db, item)
}

#[salsa::tracked(returns(deref))]
pub(crate) fn item_text(db: &dyn Db, item: ItemId) -> String {
    item.file(db).text(db).get(item.span(db).range()).unwrap_or_default().to_owned()
}

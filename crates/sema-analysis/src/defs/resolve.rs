//! From types as they are written to [`Ty`].

use ecow::{EcoString, EcoVec};
use sema_base::{counted, with_stack};
use sema_syntax::{Span, ast};

use super::{Bound, Generic, alias_def};
use crate::items::Syntax;
use crate::scope::{self, Global};
use crate::tree::Mention;
use crate::{Db, Effect, EffectSet, FnTy, IntType, ItemId, ItemKind, Loc, Problem, Ty, habits, stdlib};

/// The names of the types that need no declaration.
pub const BUILTIN_TYPES: &[&str] = &[
    "bool",
    "int",
    "float",
    "str",
    "i8",
    "i16",
    "i32",
    "i64",
    "u8",
    "u16",
    "u32",
    "u64",
    "f32",
    "f64",
    "Decimal",
    "Date",
    "DateTime",
    "Duration",
    "JsonValue",
    "Image",
    "Pdf",
    "list",
    "set",
    "dict",
    "tuple",
    "Option",
    "Result",
];

/// A built-in type, with type parameters where its arguments go.
pub fn builtin(name: &str) -> Option<Ty> {
    let param = |index: u32, name: &str| Ty::Param(index, name.into());
    Some(match name {
        "bool" => Ty::Bool,
        "int" | "i64" => Ty::INT,
        "i8" => Ty::Int(IntType::I8),
        "i16" => Ty::Int(IntType::I16),
        "i32" => Ty::Int(IntType::I32),
        "u8" => Ty::Int(IntType::U8),
        "u16" => Ty::Int(IntType::U16),
        "u32" => Ty::Int(IntType::U32),
        "u64" => Ty::Int(IntType::U64),
        "f32" => Ty::F32,
        "float" | "f64" => Ty::F64,
        "str" => Ty::Str,
        "Decimal" => Ty::Decimal,
        "Date" => Ty::Date,
        "DateTime" => Ty::DateTime,
        "Duration" => Ty::Duration,
        "JsonValue" => Ty::Json,
        "Image" => Ty::Image,
        "Pdf" => Ty::Pdf,
        "list" => Ty::list(param(0, "T")),
        "set" => Ty::Set(param(0, "T").into()),
        "dict" => Ty::Dict(param(0, "K").into(), param(1, "V").into()),
        "tuple" => Ty::Tuple([param(0, "A"), param(1, "B")].into()),
        "Option" => Ty::option(param(0, "T")),
        "Result" => Ty::result(param(0, "T"), param(1, "E")),
        _ => return None,
    })
}

fn written_generics(syntax: Syntax<'_>) -> &[ast::Generic] {
    match syntax {
        Syntax::Function(node) => &node.generics,
        Syntax::Struct(node) => &node.generics,
        Syntax::Enum(node) => &node.generics,
        Syntax::Alias(node) => &node.generics,
        Syntax::Extend(node) => &node.generics,
        _ => &[],
    }
}

/// The type parameters of an item. Those of a method start with its type's.
#[salsa::tracked(returns(deref))]
pub fn generics(db: &dyn Db, item: ItemId) -> Vec<Generic> {
    let bound = |name: &ast::Name| match name.text.as_str() {
        "Number" => Some(Bound::Number),
        "Addable" => Some(Bound::Addable),
        "Ordered" => Some(Bound::Ordered),
        "Hashable" => Some(Bound::Hashable),
        "Wire" => Some(Bound::Wire),
        _ => None,
    };
    let own = written_generics(item.syntax(db)).iter().map(|generic| Generic {
        name: generic.name.text.clone(),
        bounds: generic.bounds.iter().filter_map(bound).collect(),
    });
    item.parent(db).into_iter().flat_map(|parent| generics(db, parent)).cloned().chain(own).collect()
}

/// The type parameters of an item, as types.
pub fn own_type_args(db: &dyn Db, item: ItemId) -> EcoVec<Ty> {
    generics(db, item)
        .iter()
        .zip(0..)
        .map(|(generic, index)| Ty::Param(index, generic.name.clone()))
        .collect()
}

/// The type that a struct, an enum, an alias or an `extend` block is about, with its own type parameters.
pub fn declared_ty(db: &dyn Db, item: ItemId) -> Ty {
    let args = own_type_args(db, item);
    match item.kind(db) {
        ItemKind::Struct => Ty::Struct(item, args),
        ItemKind::Enum => Ty::Enum(item, args),
        ItemKind::Alias => match with_stack(|| alias_def(db, item)) {
            def if def.contract.is_empty() || def.base == Ty::Error => def.base.clone(),
            _ => Ty::Alias(item, args),
        },
        ItemKind::Extend => builtin(item.name(db)).map_or(Ty::Error, |ty| ty.substitute(&args)),
        _ => Ty::Error,
    }
}

/// A type that the prelude declares, such as `Error` or `Model`.
pub fn prelude_ty(db: &dyn Db, name: &str) -> Ty {
    stdlib::prelude_item(db, name).map_or(Ty::Error, |item| declared_ty(db, item))
}

pub(crate) fn stdlib_only(loc: Loc, what: &str) -> Problem {
    Problem::error("stdlib-only", loc, format!("{what} is only for the standard library"))
        .with_remedy("write a plain `def`: it needs no bounds, and can take a list for any number of values")
}

/// What a kind of item is called in messages.
pub(crate) fn noun(kind: ItemKind) -> &'static str {
    match kind {
        ItemKind::Function => "a function",
        ItemKind::Struct | ItemKind::Enum | ItemKind::Alias => "a type",
        ItemKind::Const => "a constant",
        ItemKind::Policy => "a policy",
        _ => "a declaration",
    }
}

/// A type's name, before it has its arguments.
#[derive(Clone)]
pub(crate) struct TypeHead {
    /// With a type parameter for each argument.
    pub ty: Ty,
    pub arity: usize,
    pub item: Option<ItemId>,
}

impl TypeHead {
    pub fn builtin(name: &str) -> Option<TypeHead> {
        let ty = builtin(name)?;
        Some(TypeHead { arity: ty.parts().count(), ty, item: None })
    }

    pub fn of_item(db: &dyn Db, item: ItemId) -> Option<TypeHead> {
        let is_type = matches!(item.kind(db), ItemKind::Struct | ItemKind::Enum | ItemKind::Alias);
        is_type.then(|| TypeHead {
            ty: declared_ty(db, item),
            arity: generics(db, item).len(),
            item: Some(item),
        })
    }
}

/// Resolves the names that are written in one item, and gathers what is wrong with them.
pub(crate) struct Resolver<'a> {
    pub db: &'a dyn Db,
    pub item: ItemId,
    pub problems: Vec<Problem>,
    pub mentions: Vec<(Loc, Mention)>,
}

impl<'a> Resolver<'a> {
    pub fn new(db: &'a dyn Db, item: ItemId) -> Resolver<'a> {
        Resolver { db, item, problems: Vec::new(), mentions: Vec::new() }
    }

    pub fn error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.problems.push(Problem::error(code, self.item.at(span), message).with_remedy(remedy));
    }

    /// Reports each name that an earlier one already has.
    pub fn distinct<'n>(&mut self, names: impl IntoIterator<Item = (&'n EcoString, Loc)>) {
        let mut seen = foldhash::HashMap::default();
        for (name, loc) in names.into_iter().filter(|(name, _)| !name.is_empty() && *name != "_") {
            if let Some(first) = seen.insert(name, loc) {
                self.problems.push(scope::duplicate(name, loc, first));
            }
        }
    }

    pub fn check_generics(&mut self, written: &[ast::Generic]) {
        let item = self.item;
        self.distinct(written.iter().map(|generic| (&generic.name.text, item.at(generic.name.span))));
        if let Some(bound) = written.iter().flat_map(|generic| &generic.bounds).next()
            && !item.file(self.db).is_stdlib(self.db)
        {
            self.problems.push(stdlib_only(item.at(bound.span), "a bound on a type parameter"));
        }
    }

    pub fn type_param(&self, name: &str) -> Option<Ty> {
        let index = generics(self.db, self.item).iter().rposition(|generic| generic.name == name)?;
        Some(Ty::Param(index as u32, name.into()))
    }

    pub fn ty(&mut self, written: &ast::TypeExpr) -> Ty {
        with_stack(|| match &written.kind {
            ast::TypeKind::Unit => Ty::Unit,
            ast::TypeKind::Error => Ty::Error,
            ast::TypeKind::Function { params, result, effects } => {
                let params = params.iter().map(|param| self.ty(param)).collect();
                let result = result.as_ref().map_or(Ty::Unit, |result| self.ty(result));
                let effects = effects.as_ref().map(|row| self.effects(&row.effects));
                Ty::Function(FnTy { params, result, effects }.into())
            }
            ast::TypeKind::Named { path, args } => {
                let Some(head) = self.head(path) else { return Ty::Error };
                let args = args.iter().map(|arg| self.ty(arg)).collect();
                self.apply(&head, args, written.span)
            }
        })
    }

    /// Gives a type its arguments.
    pub fn apply(&mut self, head: &TypeHead, mut args: Vec<Ty>, span: Span) -> Ty {
        match (&head.ty, head.item, args.len()) {
            (Ty::Tuple(_), None, 1..) => return Ty::Tuple(args.into()),
            (Ty::Result(..), None, 1) => args.push(prelude_ty(self.db, "Error")),
            _ => {}
        }
        if args.len() != head.arity {
            let name = head.item.map_or(head.ty.name(self.db), |item| item.name(self.db));
            let message =
                format!("`{name}` takes {}, not {}", counted(head.arity, "type argument"), args.len());
            let spelled = if head.arity == 0 { name.to_owned() } else { head.ty.show(self.db) };
            self.error("wrong-type-arguments", span, message, format!("write it as `{spelled}`"));
            return Ty::Error;
        }
        let ty = head.ty.substitute(&args);
        if ty.is_huge() {
            self.problems.push(too_large(self.item.at(span)));
            return Ty::Error;
        }
        ty
    }

    fn head(&mut self, path: &ast::Path) -> Option<TypeHead> {
        let (db, name) = (self.db, path.last());
        if path.segments.len() == 1 {
            if let Some(ty) = self.type_param(&name.text) {
                return Some(TypeHead { ty, arity: 0, item: None });
            }
            // A function named `list` or `set` does not hide the type.
            if let Some(builtin) = TypeHead::builtin(&name.text)
                && !matches!(scope::lookup_own(db, self.item.file(db), &name.text),
                    Some(Global::Items(items)) if items[0].kind(db) != ItemKind::Function)
            {
                return Some(builtin);
            }
        }
        let item = self.item_at(path, "type")?;
        let head = TypeHead::of_item(db, item);
        if head.is_none() {
            self.wrong_kind(path, item, "a type");
        }
        head
    }

    pub fn wrong_kind(&mut self, path: &ast::Path, item: ItemId, wanted: &str) {
        let message = format!("`{}` is {}, not {wanted}", path.dotted(), noun(item.kind(self.db)));
        self.error("wrong-kind-of-name", path.span(), message, format!("name {wanted} here"));
    }

    /// The item that a path names. `wanted` says in a message what it should have been.
    pub fn item_at(&mut self, path: &ast::Path, wanted: &str) -> Option<ItemId> {
        let (db, first) = (self.db, &path.segments[0]);
        let Some(mut found) = scope::lookup(db, self.item.file(db), &first.text) else {
            self.unknown(first, wanted);
            return None;
        };
        for name in &path.segments[1..] {
            if let Global::Items(items) = &found {
                let message = format!("`{}` is not a {wanted}", path.dotted());
                self.error(
                    "wrong-kind-of-name",
                    path.span(),
                    message,
                    format!("write `{}`", items[0].name(db)),
                );
                return None;
            }
            found = scope::member(db, self.item, &found, name)
                .map_err(|problem| self.problems.push(problem))
                .ok()?;
        }
        match found {
            Global::Items(items) => {
                self.mentions.push((self.item.at(path.last().span), Mention::Item(items[0])));
                return Some(items[0]);
            }
            Global::Broken => {}
            Global::Module(_) | Global::Package(_) => {
                let message = format!("`{}` is a module, not a {wanted}", path.dotted());
                self.error("wrong-kind-of-name", path.span(), message, "name something in it, after a dot");
            }
        }
        None
    }

    fn unknown(&mut self, name: &ast::Name, wanted: &str) {
        let (db, text) = (self.db, name.text.as_str());
        if text.is_empty() {
            return;
        }
        let code = if wanted == "type" { "unknown-type" } else { "unknown-name" };
        let problem = Problem::error(code, self.item.at(name.span), format!("there is no {wanted} `{text}`"));
        let declared = scope::suggestible_names(db, self.item.file(db), text);
        let others =
            BUILTIN_TYPES.iter().copied().chain(stdlib::prelude_names()).map(|name| -> &str { name });
        let others = others.filter(|other| builtin(other).is_some() || other.starts_with(char::is_uppercase));
        let otherwise = match text.len() {
            1 if wanted == "type" => {
                format!("declare the type parameter after the name, as in `first[{text}]`")
            }
            _ => "declare it or import it".to_owned(),
        };
        self.problems.push(explain_unknown(db, problem, name, declared.chain(others), otherwise));
    }

    pub fn effects(&mut self, written: &[ast::Path]) -> EffectSet {
        let mut effects = EffectSet::PURE;
        for path in written.iter().filter(|path| !path.last().text.is_empty()) {
            let (name, names) = (path.dotted(), Effect::ALL.map(Effect::name));
            if let Some(&effect) = Effect::ALL.iter().find(|effect| effect.name() == name) {
                effects = effects.union(effect.into());
                continue;
            }
            let problem = Problem::error(
                "unknown-effect",
                self.item.at(path.span()),
                format!("there is no effect `{name}`"),
            );
            self.problems.push(problem.suggesting(
                (&name, path.span()),
                names,
                format!("the effects are {}", names.join(", ")),
            ));
        }
        effects
    }
}

/// Adds the likeliest remedy for an unknown name: its Sema spelling, a missing import, or a near name.
pub(crate) fn explain_unknown<'a>(
    db: &dyn Db,
    problem: Problem,
    name: &ast::Name,
    candidates: impl Iterator<Item = &'a str>,
    otherwise: String,
) -> Problem {
    let text = name.text.as_str();
    if let Some(spelling) = habits::spelling(text) {
        return problem.with_remedy(format!("in Sema this is `{spelling}`")).with_fix(name.span, spelling);
    }
    let import = || scope::std_import(db, text).map(|import| format!("add `{import}`"));
    match habits::name(text).map(str::to_owned).or_else(import) {
        Some(remedy) => problem.with_remedy(remedy),
        None => problem.suggesting((text, name.span), candidates, otherwise),
    }
}

pub(crate) fn too_large(loc: Loc) -> Problem {
    Problem::error("type-too-large", loc, format!("this type has more than {} parts", Ty::MAX_SIZE))
        .with_remedy("declare a struct for a part of it")
}

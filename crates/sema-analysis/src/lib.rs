//! Names, types, effects, trust and lints, as incremental queries.
//!
//! The driver puts source text into a [`Database`] and calls [`check_project`]. The layers are:
//!
//! 1. [`items`]: each declaration gets an [`ItemId`] that outlives edits.
//! 2. [`scope`]: what the names of a module stand for.
//! 3. [`defs`]: each item's signature and contracts, in terms of [`Ty`].
//! 4. [`tree`]: each piece of code, a [`BodyId`], checked into a typed tree by [`body`].
//!
//! A body depends on its own syntax and on signatures, never on another body (but for the inferred type of
//! a constant), and every [`Loc`] counts from the start of its item. So an edit re-checks only the item that
//! it touched. Problems are returned as values, beside each query's result.

mod bounds;
mod check;
mod db;
pub mod defs;
pub mod describe;
pub mod editor;
mod effect;
pub mod effects;
mod habits;
mod instances;
pub mod items;
pub mod lints;
mod parallel;
mod problem;
mod project;
mod recursion;
pub mod scope;
mod stdlib;
pub mod tree;
pub mod trust;
mod ty;
mod walk;

pub use check::{body, methods_of};
pub use db::{Database, Db, File, Origin};
pub use effect::{Effect, EffectSet};
pub use instances::{WireUse, wire_uses};
pub use items::{ItemId, ItemKind};
pub use problem::{Loc, Problem, Report};
pub use project::{check_file, check_project, imports, parse_ahead, project_files};
pub use sema_schema::IntType;
pub use stdlib::{prelude_item, stdlib_files};
pub use tree::BodyId;
pub use ty::{FnTy, Ty};
pub use walk::Node;

//! What the names of a module stand for.
use crate::{Db, File, Loc, Problem};
pub(crate) struct ImportedModule {
    pub module: ecow::EcoString,
    pub loc: Loc,
}
pub(crate) struct Scope {
    pub problems: Vec<Problem>,
}
pub(crate) fn imported_modules(_: &dyn Db, _: File) -> &[ImportedModule] {
    unimplemented!()
}
pub(crate) fn module_scope(_: &dyn Db, _: File) -> &Scope {
    unimplemented!()
}
/// The item that `name` stands for at the top of `file`: its own, an imported one, or the prelude's.
pub fn lookup_item(_: &dyn Db, _: File, _name: &str) -> Option<crate::ItemId> {
    unimplemented!()
}
/// Reads a type as if it were written in `file`, for a command such as `sema parse`.
pub fn type_named(_: &dyn Db, _: File, _text: &str) -> Result<crate::Ty, String> {
    unimplemented!()
}

//! What generic code comes to once its type arguments are known.
use crate::{BodyId, Db, File, ItemId, Loc, Problem, Ty};
/// A type that is read from or written to the wire.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WireUse {
    /// It may mention the type parameters of the body's item; callers then have the concrete use.
    pub ty: Ty,
    /// The library function that does it: `parse`, `decode`, `serialize`, `_simulate` and the like.
    pub function: ItemId,
    /// The call in the body itself.
    pub loc: Loc,
}
/// The wire uses of a body, also those that it makes through generic functions.
pub fn wire_uses(_: &dyn Db, _: BodyId) -> &[WireUse] {
    unimplemented!()
}
pub(crate) fn problems(_: &dyn Db, _: &[File]) -> Vec<Problem> {
    unimplemented!()
}

//! Checks a body into its typed tree.
pub fn body(_: &dyn crate::Db, _: crate::BodyId) -> &crate::tree::Body {
    unimplemented!()
}

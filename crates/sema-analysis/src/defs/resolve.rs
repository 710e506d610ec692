pub fn declared_ty(_: &dyn crate::Db, _: crate::ItemId) -> crate::Ty {
    unimplemented!()
}
pub fn generics(_: &dyn crate::Db, _: crate::ItemId) -> &[super::Generic] {
    unimplemented!()
}

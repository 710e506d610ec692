pub fn const_ty(_: &dyn crate::Db, _: crate::ItemId) -> &crate::Ty {
    unimplemented!()
}
pub fn handler_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::HandlerDef {
    unimplemented!()
}
pub fn law_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::LawDef {
    unimplemented!()
}
pub fn policy_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::PolicyDef {
    unimplemented!()
}

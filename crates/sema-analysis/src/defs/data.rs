pub fn alias_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::AliasDef {
    unimplemented!()
}
pub fn enum_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::EnumDef {
    unimplemented!()
}
pub fn struct_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::StructDef {
    unimplemented!()
}

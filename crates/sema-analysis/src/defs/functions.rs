pub fn function_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::FunctionDef {
    unimplemented!()
}

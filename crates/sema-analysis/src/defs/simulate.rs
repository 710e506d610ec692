pub fn simulate_def(_: &dyn crate::Db, _: crate::ItemId) -> &super::SimulateDef {
    unimplemented!()
}

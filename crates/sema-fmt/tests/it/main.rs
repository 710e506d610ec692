#[path = "../../../sema-syntax/tests/it/corpus.rs"]
mod corpus;
#[path = "../../../sema-syntax/tests/it/ebnf.rs"]
mod ebnf;
mod properties;
mod style;

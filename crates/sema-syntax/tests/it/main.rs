mod corpus;
mod ebnf;
mod errors;
mod grammar;
mod robustness;
mod trees;

//! Lexer, parser and syntax tree.

//! The checker, through its queries. What it says of whole programs is tested under tests/ at the root.

mod editor;
mod incremental;
mod robustness;

//! Embedded generation, embedding and judging.

//! Text to typed value, and back.

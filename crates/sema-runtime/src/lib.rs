//! Runs programs against the world.

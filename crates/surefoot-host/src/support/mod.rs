//! Small functions that every layer uses.

pub mod clock;
pub mod digest;
pub mod disk;
pub mod ids;

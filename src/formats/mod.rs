//! The readers. Each takes the bytes of one format and says what they hold.

pub mod container;
pub mod host;
pub mod image;
pub mod side;

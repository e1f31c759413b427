//! Pipe tests of the four guards, on real git repositories.

mod drift;
mod shrink;

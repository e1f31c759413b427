//! Fills the package cache, so that the tests can then run without a network.

fn main() {
    unclobber_e2e::npm::install_all();
}

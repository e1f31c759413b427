fn main() {
    unclobber_engine::main(&unclobber_engine::BoundaryGuard)
}

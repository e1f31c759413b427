fn main() {
    unclobber_engine::copy_in_background_if_asked();
    unclobber_engine::watch_if_asked();
    unclobber_engine::main(&unclobber_engine::DriftGuard)
}

fn main() {
    unclobber_guards::main(&unclobber_guards::ShrinkGuard)
}

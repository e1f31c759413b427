fn main() -> std::process::ExitCode {
    unclobber_cli::main()
}

fn main() -> std::process::ExitCode {
    kcheck::run()
}

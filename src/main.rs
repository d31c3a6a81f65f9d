fn main() {
    std::process::exit(rang::cli::main());
}

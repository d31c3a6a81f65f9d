fn main() {
    std::process::exit(rang::main());
}

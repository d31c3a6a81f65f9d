//! The build script. It lays the release binary out so that less of it becomes resident.

use std::env::var;
use std::process::Command;

const SCRIPT: &str = "src/link/rarely-run.ld";

fn main() {
    println!("cargo::rerun-if-changed={SCRIPT}");
    let setting = |name| var(name).unwrap_or_default();
    // gold and mold cannot read the script, so a linker that the user chose gets none.
    let has_own_linker = var("RUSTC_LINKER").is_ok()
        || setting("CARGO_ENCODED_RUSTFLAGS").contains("link")
        || setting("LD_PRELOAD").contains("mold");
    let is_native_gnu = setting("TARGET") == setting("HOST") && setting("TARGET").ends_with("linux-gnu");
    if setting("PROFILE") != "release" || !is_native_gnu || has_own_linker {
        return;
    }
    println!(
        "cargo::rustc-link-arg-bins=-T{}/{SCRIPT}",
        setting("CARGO_MANIFEST_DIR")
    );
    // The loader reads every relocation, and knows the packed form since glibc 2.36.
    if glibc_minor_version().is_some_and(|minor| minor >= 36) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_minor_version() -> Option<u32> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    String::from_utf8_lossy(&output.stdout)
        .trim()
        .strip_prefix("glibc 2.")?
        .parse()
        .ok()
}

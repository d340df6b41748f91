//! The same program as `fingerpost`. Cargo builds only a package's own binaries for its tests.

fn main() -> std::process::ExitCode {
    fingerpost::main()
}

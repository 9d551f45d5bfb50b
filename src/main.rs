//! The `overfly` command.

fn main() -> std::process::ExitCode {
    overfly::cli::main(std::env::args_os()).into()
}

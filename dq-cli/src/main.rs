//! The `dq` command.

use std::process::ExitCode;

/// A scan allocates and frees a page's worth of memory at a time, which the system's allocator
/// would fetch from the kernel again and again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    dq_cli::command(std::env::args_os(), None).into()
}

//! surefoot's front ends: the command line, the MCP server, and the daemon that they share.

mod cli;
mod config;
mod console;
mod daemon;
mod demo;
mod home;
mod link;
mod loopback;
mod mcp;
mod platform;
mod setup;
mod wire;

use std::process::ExitCode;

fn main() -> ExitCode {
    // One thread: the work is waiting, and each further thread costs memory and a hand-over per message.
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let exit = runtime.block_on(cli::run());
            // A thread that is blocked on standard input would hold up an orderly shutdown for ever.
            runtime.shutdown_background();
            ExitCode::from(exit as u8)
        }
        Err(error) => {
            eprintln!("surefoot: cannot start: {error}");
            ExitCode::FAILURE
        }
    }
}

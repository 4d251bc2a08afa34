//! The `ocellus` command. Each of its commands is a module with `Arguments` that can `run`.

mod cc;
mod cells;
mod compile;
mod files;
mod rules;
mod run;
mod test;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A compiler back end whose rewrites are data
#[derive(Parser)]
#[command(name = "ocellus", version)]
enum Cli {
    /// Compile LLVM IR (.ll) or native IR (.oir) to an ELF object
    Compile(compile::Arguments),
    /// Compile, link with the system's cc, and run
    Run(run::Arguments),
    /// Stand in for a C compiler: clang makes the IR, and Ocellus the code
    Cc(cc::Arguments),
    /// The same for C++
    #[command(name = "c++")]
    Cxx(cc::Arguments),
    /// Show the repeated loads of cells, what is done with them, and what that saves
    Cells(cells::Arguments),
    /// Check, prove, list, format, explain and measure rules
    #[command(subcommand)]
    Rules(rules::Command),
    /// Compare what golden files give with what is saved beside them
    Test(test::Arguments),
}

/// The error is the whole message.
type Outcome<T> = Result<T, String>;

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        Cli::Compile(arguments) => arguments.run(),
        Cli::Run(arguments) => arguments.run(),
        Cli::Cc(arguments) => arguments.run("gcc"),
        Cli::Cxx(arguments) => arguments.run("g++"),
        Cli::Cells(arguments) => arguments.run(),
        Cli::Rules(command) => command.run(),
        Cli::Test(arguments) => arguments.run(),
    };
    outcome.unwrap_or_else(|message| {
        eprintln!("{message}");
        ExitCode::FAILURE
    })
}

fn usage_error(message: &str) -> ! {
    Cli::command().error(ErrorKind::ArgumentConflict, message).exit()
}

/// The message of a fault. Wrong usage ends the process.
fn failure(error: ocellus::Error) -> String {
    match error {
        ocellus::Error::Fault(message) => message,
        ocellus::Error::Usage(message) => usage_error(&message),
    }
}

//! The `ocellus` command. Each of its commands is a module with `Arguments` that can `run`.

mod cc;
mod cells;
mod compile;
mod completions;
mod files;
mod messages;
mod programs;
mod rules;
mod run;
mod test;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use messages::{Failure, Outcome};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A compiler back end whose rewrites are data
#[derive(Parser)]
#[command(name = "ocellus", version, after_help = examples!(
    "ocellus run primes.ll",
    "ocellus compile program.ll -o program.o",
    "ocellus rules prove mine.rules",
    "make CC='ocellus cc'"
))]
enum Cli {
    /// Compile LLVM IR (.ll) or native IR (.oir) to an ELF object
    #[command(after_help = examples!(
        "ocellus compile program.ll -o program.o",
        "ocellus compile program.ll -o - --emit asm --target aarch64",
        "ocellus compile program.ll -o program.o --rules mine.rules --stats"
    ))]
    Compile(compile::Arguments),
    /// Compile a program and run it: in memory where that is possible, and else linked with the system's cc
    #[command(after_help = examples!("ocellus run primes.ll", "ocellus run program.ll -Os -- first second"))]
    Run(run::Arguments),
    /// Stand in for a C compiler: clang makes the IR, and Ocellus the code
    #[command(after_help = examples!(
        "ocellus cc -O2 hello.c -o hello",
        "make CC='ocellus cc'",
        "OCELLUS_FLAGS='--rules mine.rules' ocellus cc -O2 -c hello.c"
    ))]
    Cc(cc::Arguments),
    /// Stand in for a C++ compiler
    #[command(name = "c++", after_help = examples!("ocellus c++ -O2 hello.cpp -o hello", "make CXX='ocellus c++'"))]
    Cxx(cc::Arguments),
    /// Show the repeated loads of cells, what is done with them, and what that saves
    #[command(after_help = examples!("ocellus cells client.ll --target aarch64", "ocellus cells *.ll --json"))]
    Cells(cells::Arguments),
    /// Check, prove, list, format, explain and measure rules
    #[command(subcommand, after_help = examples!("ocellus rules prove mine.rules", "ocellus rules list --only 'bits.*'"))]
    Rules(rules::Command),
    /// Compare what golden files give with what is saved beside them
    #[command(after_help = examples!("ocellus test golden/", "ocellus test golden/merge.ll --bless"))]
    Test(test::Arguments),
    /// Write a script that completes these commands in a shell
    #[command(after_help = examples!(
        "ocellus completions bash > ~/.local/share/bash-completion/completions/ocellus",
        "ocellus completions fish > ~/.config/fish/completions/ocellus.fish"
    ))]
    Completions(completions::Arguments),
}

/// The end of a command's help.
macro_rules! examples {
    ($($line:literal),+) => { concat!("Examples:" $(, "\n  ", $line)+) };
}
use examples;

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        Cli::Compile(arguments) => arguments.run(),
        Cli::Run(arguments) => arguments.run(),
        Cli::Cc(arguments) => arguments.run("cc", "gcc"),
        Cli::Cxx(arguments) => arguments.run("c++", "g++"),
        Cli::Cells(arguments) => arguments.run(),
        Cli::Rules(command) => command.run(),
        Cli::Test(arguments) => arguments.run(),
        Cli::Completions(arguments) => arguments.run(),
    };
    outcome.unwrap_or_else(|Failure(message)| {
        messages::report(&message);
        ExitCode::FAILURE
    })
}

/// The exit code of a check.
fn verdict(has_passed: bool) -> ExitCode {
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn usage_error(message: &str) -> ! {
    Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit()
}

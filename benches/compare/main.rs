//! Compares the `ocellus` command with llc on real programs, and measures how its time and memory grow.
//!
//! `cargo bench --bench compare` does both; `-- programs` or `-- growth` picks one. It prints Markdown tables, and
//! leaves its files and the chart in `target/tmp/compare`.

mod chart;
mod growth;
#[path = "../../tests/suite/support/large/mod.rs"]
mod large;
mod programs;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/tools.rs"]
mod tools;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tools::{output_of, tool};

fn main() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare");
    std::fs::create_dir_all(&folder).unwrap();
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let parts = [("programs", programs::report as fn(&Path)), ("growth", growth::report)];
    for name in &chosen {
        assert!(parts.iter().any(|part| part.0 == name), "`{name}` is neither `programs` nor `growth`");
    }
    for (name, report) in parts {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            report(&folder);
        }
    }
}

fn ocellus(options: &[&str], input: &Path, output: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
    command.arg("compile").args(options).arg(input).arg("-o").arg(output);
    command
}

/// The least seconds of each command. They take turns, so that a noisy moment hits all alike.
fn fastest<const COUNT: usize>(runs: usize, mut commands: [Command; COUNT]) -> [f64; COUNT] {
    let mut best = [f64::INFINITY; COUNT];
    for _ in 0..runs {
        for (best, command) in best.iter_mut().zip(&mut commands) {
            let start = Instant::now();
            output_of(command);
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

/// The most mebibytes that a command has resident. Measured from here, a child would inherit this process's peak.
fn peak_memory(command: &Command, folder: &Path) -> f64 {
    let record = folder.join("memory.txt");
    output_of(tool("time").args(["-f", "%M", "-o"]).arg(&record).arg(command.get_program()).args(command.get_args()));
    std::fs::read_to_string(record).unwrap().trim().parse::<f64>().unwrap() / 1024.0
}

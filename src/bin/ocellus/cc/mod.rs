//! `ocellus cc` and `ocellus c++`: clang's steps, with Ocellus wherever LLVM would make machine code.

mod plan;

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use clap::{CommandFactory, Parser};
use ocellus::{Emit, Format};
use plan::{Plan, Step};

use crate::compile::Job;
use crate::files::{fault_in, write};
use crate::messages::report;
use crate::programs::{cannot_start, status};
use crate::{Cli, Failure, Outcome, usage_error, verdict};

/// Options that only LLVM's code generator would see: how clang's front end spells each, and how users do.
const IGNORED: [(&str, &str); 8] = [
    ("-split-dwarf-file", "-gsplit-dwarf"),
    ("--compress-debug-sections=z", "-gz"),
    ("-stack-usage-file", "-fstack-usage"),
    ("-fstack-size-section", "-fstack-size-section"),
    ("-fbasic-block-sections=", "-fbasic-block-sections"),
    ("-fsplit-machine-functions", "-fsplit-machine-functions"),
    ("-falign-loops=", "-falign-loops"),
    ("-x86-branches-within-32B-boundaries", "-mbranches-within-32B-boundaries"),
];
/// The same, where the program would not be the one that was asked for.
const REFUSED: [(&str, &str); 5] = [
    ("-femulated-tls", "-femulated-tls"),
    ("-fno-use-init-array", "-fno-use-init-array"),
    ("-fno-zero-initialized-in-bss", "-fno-zero-initialized-in-bss"),
    ("-exception-model=sjlj", "-fsjlj-exceptions"),
    ("-fembed-bitcode=", "-fembed-bitcode"),
];

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// The arguments of clang; `clang --help` lists them. OCELLUS_FLAGS may hold options of `ocellus compile`
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// The words of `OCELLUS_FLAGS`, behind those that stand for clang's.
#[derive(Parser)]
#[command(name = "OCELLUS_FLAGS", no_binary_name = true, args_override_self = true, disable_help_flag = true)]
#[command(override_usage = "OCELLUS_FLAGS='[OPTIONS of `ocellus compile`] [--save-ir DIR]' ocellus cc ARGS")]
struct Flags {
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    format: Format,
    /// Keep the IR of each module in this folder
    #[arg(long, value_name = "DIR")]
    save_ir: Option<PathBuf>,
}

impl Arguments {
    /// `name` is the command's, and `mode` is clang's name for the driver: `gcc` or `g++`.
    pub fn run(self, name: &str, mode: &str) -> Outcome<ExitCode> {
        if self.arguments == ["--help"] || self.arguments == ["-h"] {
            let help = Cli::command().try_get_matches_from(["ocellus", "help", name]);
            help.expect_err("clap gives help as an error").exit();
        }
        let folder = tempfile::tempdir().map_err(fault_in(&env::temp_dir()))?;
        let clang = |extra: &[&str]| {
            let mut command = Command::new(clang_path());
            command.arg(format!("--driver-mode={mode}")).args(&self.arguments).args(extra);
            command
        };
        let mut plan = Plan::of(clang(&["-###"]), folder.path())?;
        if plan.steps.iter().any(|step| step.is_front_end() && step.starting("-flto=").is_some()) {
            report("warning: `-flto` is ignored, since Ocellus compiles each file by itself");
            plan = Plan::of(clang(&["-fno-lto", "-###"]), folder.path())?;
        } else if plan.is_valid && !plan.steps.iter().any(Step::makes_code) {
            drop(folder);
            let mut command = clang(&[]);
            let fault = command.exec();
            return Err(cannot_start(&command, "clang")(fault));
        }
        let is_dry = self.arguments.iter().any(|word| word == "-###");
        let is_verbose = is_dry || plan.steps.iter().any(|step| step.is_front_end() && step.has("-v"));
        let is_message =
            |line: &&String| is_verbose || [" warning: ", " error: ", " note: "].iter().any(|it| line.contains(it));
        plan.lines.iter().filter(is_message).for_each(|line| report(line));
        let mut succeeds = plan.is_valid;
        for step in plan.steps.iter().filter(|_| plan.is_valid) {
            if is_verbose {
                report(&step.to_string());
            }
            // After a fault the other files are still compiled, for their messages, but nothing is linked.
            if step.makes_code() && !is_dry {
                succeeds &= compile(step, folder.path()).inspect_err(|fault| report(&fault.0)).unwrap_or(false);
            } else if succeeds && !is_dry {
                succeeds = status(&mut step.command(), "binutils")?.success();
            }
        }
        Ok(verdict(succeeds))
    }
}

fn clang_path() -> OsString {
    let has = |name: &str| env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(name).is_file());
    env::var_os("OCELLUS_CLANG").unwrap_or_else(|| if has("clang-22") { "clang-22" } else { "clang" }.into())
}

/// Returns whether clang found the source in order. If not, it has said why.
fn compile(step: &Step, folder: &Path) -> Outcome<bool> {
    let is_given = |option: &&(&str, &str)| step.starting(option.0).is_some();
    if let Some((_, option)) = REFUSED.iter().find(is_given) {
        return Err(Failure(format!("error: the option `{option}` is not supported")));
    }
    IGNORED.iter().filter(is_given).for_each(|(_, option)| report(&format!("warning: `{option}` is ignored")));
    let source = Path::new(step.0.last().expect("a step has a program"));
    let name = source.file_stem().filter(|&stem| stem != "-").unwrap_or("input".as_ref());
    let ir = folder.join(name).with_added_extension("ll");
    let mut flags = flags(step, &ir);
    if !status(&mut step.until_ir(&ir), "clang")?.success() {
        return Ok(false);
    }
    if let Some(saved) = &flags.save_ir {
        // One file may be compiled in several ways, and several files may have one name.
        let text = fs::read(&ir).map_err(fault_in(&ir))?;
        let path =
            saved.join(name).with_added_extension(format!("{:016x}.ll", rustc_hash::FxBuildHasher.hash_one(&text)));
        fs::create_dir_all(saved).and_then(|()| write(&path, &text)).map_err(fault_in(&path))?;
        flags.job.input = path;
    }
    let hint = if flags.save_ir.is_some() { "" } else { "; OCELLUS_FLAGS='--save-ir DIR' keeps it" };
    let explain = |Failure(fault)| {
        Failure(format!("{fault}\nnote: this is in the IR that clang made of {}{hint}", source.display()))
    };
    let output = Path::new(step.value_of("-o").unwrap_or("-".as_ref()));
    write(output, &flags.job.emit(flags.format).map_err(explain)?).map_err(fault_in(output))?;
    Ok(true)
}

fn flags(step: &Step, input: &Path) -> Flags {
    // The IR itself says which functions are to be small.
    let level = if step.starting("-O").is_none_or(|level| level == "-O0") { "-O0" } else { "-O2" };
    let mut words = vec![input.as_os_str().to_owned(), level.into()];
    for (theirs, ours) in [("-ffunction-sections", "--function-sections"), ("-fdata-sections", "--data-sections")] {
        words.extend(step.has(theirs).then(|| ours.into()));
    }
    let given = env::var_os("OCELLUS_FLAGS").unwrap_or_default();
    let Some(given) = given.to_str().and_then(shlex::split) else {
        usage_error("OCELLUS_FLAGS has a quote that is not closed, or is not UTF-8");
    };
    let mut flags = Flags::parse_from(words.into_iter().chain(given.into_iter().map(OsString::from)));
    let format = &mut flags.format;
    if step.has("-S") {
        format.emit.get_or_insert(if format.stop_after.is_some() { Emit::Ir } else { Emit::Assembler });
    } else if format.emit.is_some() || format.stop_after.is_some() {
        usage_error("--emit and --stop-after in OCELLUS_FLAGS go only with -S");
    }
    flags
}

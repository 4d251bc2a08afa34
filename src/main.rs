//! The `ocellus` command.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::{fmt, fs};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use ocellus::{Emit, Options, Output, Source};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A compiler back end whose rewrites are data
#[derive(Parser)]
#[command(name = "ocellus", version)]
enum Cli {
    /// Compile LLVM IR (.ll) or native IR (.oir) to an ELF object
    Compile {
        #[command(flatten)]
        job: Job,
        /// The file to write, or - for standard output
        #[arg(short = 'o', value_name = "OUT")]
        output: PathBuf,
    },
    /// Compile, link with the system's cc, and run
    Run {
        #[command(flatten)]
        job: Job,
        /// The program's arguments
        #[arg(last = true, value_name = "ARGS")]
        arguments: Vec<OsString>,
    },
}

#[derive(clap::Args)]
struct Job {
    /// The file to read, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    options: Options,
    /// Print the time of each stage and how often each rule fired, on standard error
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    stats: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// The error is the whole message.
type Outcome<T> = Result<T, String>;

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        Cli::Compile { job, output } => {
            if job.options.stop_after.is_some() && job.options.emit.is_some_and(|emit| emit != Emit::Ir) {
                usage_error("--stop-after writes IR, so it goes only with --emit ir");
            }
            job.compile()
                .and_then(|compiled| write(&output, &compiled.bytes).map_err(fault_in(&output)))
                .map(|()| ExitCode::SUCCESS)
        }
        Cli::Run { job, arguments } => {
            if job.options.stop_after.is_some() || job.options.emit.is_some() {
                usage_error("`run` needs an object, so it takes neither --emit nor --stop-after");
            }
            job.compile().and_then(|object| run(&object, &arguments))
        }
    };
    outcome.unwrap_or_else(|message| {
        eprintln!("{message}");
        ExitCode::FAILURE
    })
}

fn usage_error(message: &str) -> ! {
    Cli::command().error(ErrorKind::ArgumentConflict, message).exit()
}

fn fault_in<E: fmt::Display>(path: &(impl AsRef<Path> + ?Sized)) -> impl Fn(E) -> String {
    move |fault| format!("error: {}: {fault}", path.as_ref().display())
}

impl Job {
    fn compile(&self) -> Outcome<Output> {
        let bytes = read(&self.input).map_err(fault_in(&self.input))?;
        if bytes.starts_with(b"BC\xc0\xde") {
            return Err(fault_in(&self.input)("this is LLVM bitcode; turn it into text with `llvm-dis`"));
        }
        let text = str::from_utf8(&bytes)
            .map_err(|fault| fault_in(&self.input)(format!("this is not UTF-8 text: {fault}")))?;
        let source = Source { path: &self.input.to_string_lossy(), text };
        let output = ocellus::compile(source, &self.options).map_err(|fault| fault.to_string())?;
        match self.stats {
            Some(Format::Text) => eprint!("{}", output.statistics.report()),
            Some(Format::Json) => {
                eprintln!("{}", serde_json::to_string_pretty(&output.statistics.report()).map_err(fault_in("--stats"))?)
            }
            None => {}
        }
        Ok(output)
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path == Path::new("-") { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) }
}

/// A regular file is replaced whole or not at all.
fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path == Path::new("-") {
        return io::stdout()
            .write_all(bytes)
            .or_else(|fault| if fault.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(fault) });
    }
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(&path).map(drop).map_err(|fault| fault.error)
}

/// Ends as the program does; a signal gives 128 plus its number, as in a shell.
fn run(object: &Output, arguments: &[OsString]) -> Outcome<ExitCode> {
    let folder = tempfile::tempdir().map_err(fault_in(&std::env::temp_dir()))?;
    let (object_path, program) = (folder.path().join("program.o"), folder.path().join("program"));
    fs::write(&object_path, &object.bytes).map_err(fault_in(&object_path))?;
    let (is_native, arch) = (Some(object.arch) == ocellus::host(), object.arch.name());
    let mut linker = Command::new(if is_native { "cc".to_owned() } else { format!("{arch}-linux-gnu-gcc") });
    let package = if is_native { "gcc".to_owned() } else { format!("gcc-{}-linux-gnu", arch.replace('_', "-")) };
    let linked = status(linker.arg(&object_path).arg("-o").arg(&program).arg("-lm"), &package)?;
    if !linked.success() {
        return Err("error: the program does not link".into());
    }
    let mut emulator = Command::new(format!("qemu-{arch}"));
    emulator.arg("-L").arg(format!("/usr/{arch}-linux-gnu")).arg(&program);
    let status = status(if is_native { Command::new(&program) } else { emulator }.args(arguments), "qemu-user")?;
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

/// `package` is the one that has the command on Debian and Ubuntu.
fn status(command: &mut Command, package: &str) -> Outcome<ExitStatus> {
    command.status().map_err(|fault| match fault.kind() {
        io::ErrorKind::NotFound => fault_in(command.get_program())(format!("not found; install the package {package}")),
        _ => fault_in(command.get_program())(fault),
    })
}

//! Compile time, run time and code size against llc, on C programs from published crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSection};

use crate::tools::{files_in, output_of, repository, tool};
use crate::{chart, fastest, ocellus, peak_memory};

const TARGETS: [&str; 2] = ["x86_64", "aarch64"];
const RUNS: usize = 5;

struct Program {
    name: &'static str,
    /// The crate that holds the sources, and its version.
    package: (&'static str, &'static str),
    headers: &'static str,
    /// Folders below that of the headers.
    sources: &'static [&'static str],
    /// The starts of the names of files to leave out.
    without: &'static [&'static str],
    flags: &'static str,
}

const PROGRAMS: [Program; 6] = [
    Program {
        name: "Lua",
        package: ("lua-src", "551.1.1"),
        headers: "lua-5.4.9",
        sources: &[""],
        without: &[],
        flags: "-DLUA_USE_POSIX",
    },
    Program {
        name: "SQLite",
        package: ("libsqlite3-sys", "0.41.0"),
        headers: "sqlite3",
        sources: &[""],
        without: &["wasm32"],
        flags: "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION",
    },
    Program {
        name: "zlib",
        package: ("libz-sys", "1.1.33"),
        headers: "src/zlib",
        sources: &[""],
        without: &["gz"],
        flags: "",
    },
    Program {
        name: "bzip2",
        package: ("bzip2-sys", "0.1.13"),
        headers: "bzip2-1.0.8",
        sources: &[""],
        without: &["bzip2", "dlltest", "mk251", "spewG", "unzcrash"],
        flags: "-DBZ_NO_STDIO",
    },
    Program {
        name: "LZ4",
        package: ("lz4-sys", "1.11.1"),
        headers: "liblz4/lib",
        sources: &[""],
        without: &["lz4f", "xxhash"],
        flags: "",
    },
    Program {
        name: "zstd",
        package: ("zstd-sys", "2.2.1"),
        headers: "zstd/lib",
        sources: &["common", "compress", "decompress"],
        without: &[],
        flags: "-DZSTD_DISABLE_ASM -DZSTD_NO_INTRINSICS -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0 -DXXH_NO_XXH3 -fgnuc-version=0",
    },
];

/// Each is llc's time over ours, or our figure over llc's.
const COLUMNS: [&str; 4] = ["Compile", "Compile at -O0", "Run", "Text"];

pub fn report(folder: &Path) {
    let roots = fetch(folder);
    let mut speeds = Vec::new();
    for target in TARGETS {
        println!("\n| {target} | {} |\n|---|{}", COLUMNS.join(" | "), "---|".repeat(COLUMNS.len()));
        let measure = |(program, root): (&Program, &PathBuf)| {
            let figures = compare(&program.module(root, target, folder), target);
            print_row(program.name, figures);
            figures
        };
        let rows: Vec<_> = PROGRAMS.iter().zip(&roots).map(measure).collect();
        let mean = |column: usize| rows.iter().map(|row| row[column]).product::<f64>().powf(1.0 / rows.len() as f64);
        print_row("Geometric mean", std::array::from_fn(mean));
        speeds.push((target, rows.iter().map(|row| row[0]).collect()));
    }
    let path = folder.join("compile-speed.svg");
    let title = "How many times as fast as llc -O2 Ocellus compiles";
    fs::write(&path, chart::bars(title, &PROGRAMS.map(|program| program.name), &speeds)).unwrap();

    let (sqlite, object) = (PROGRAMS[1].module(&roots[1], TARGETS[0], folder), folder.join("scratch.o"));
    let [one, two] = fastest(RUNS, ["-j1", "-j2"].map(|threads| ocellus(&[threads], &sqlite, &object)));
    let memory = [ocellus(&["-j1"], &sqlite, &object), llc("-O2", &sqlite, &object)].map(|it| peak_memory(&it, folder));
    println!("\nSQLite: {one:.3} s on one thread, {two:.3} s on two; {:.0} MiB, llc {:.0} MiB.", memory[0], memory[1]);
    let [small] = fastest(50, [ocellus(&[], &repository("examples/primes.ll"), &object)]);
    println!("examples/primes.ll: {:.1} ms. The chart is {}.", 1000.0 * small, path.display());
}

fn print_row(name: &str, [compile, unoptimised, run, text]: [f64; COLUMNS.len()]) {
    println!("| {name} | {compile:.1} | {unoptimised:.1} | {run:.2} | {text:.3} |");
}

/// Has cargo download the crates, and gives the folder of each.
fn fetch(folder: &Path) -> Vec<PathBuf> {
    let (manifest, mut text) = (folder.join("Cargo.toml"), String::from("[workspace]\n"));
    text += "[package]\nname = 'sources'\nedition = '2024'\n[lib]\npath = 'none.rs'\n[dependencies]\n";
    for (name, version) in PROGRAMS.map(|program| program.package) {
        text += &format!("{name} = {{ version = '={version}', default-features = false }}\n");
    }
    fs::write(&manifest, text).unwrap();
    let arguments = ["metadata", "--format-version=1", "--manifest-path"];
    let metadata = output_of(Command::new(env!("CARGO")).args(arguments).arg(manifest));
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    let root = |program: &Program| {
        let package = metadata["packages"].as_array()?.iter().find(|it| it["name"] == program.package.0)?;
        Some(Path::new(package["manifest_path"].as_str()?).parent()?.to_owned())
    };
    PROGRAMS.iter().map(|program| root(program).expect("cargo lists each crate")).collect()
}

impl Program {
    /// The program and its workload as one module from `clang -O2`. It is made only once.
    fn module(&self, root: &Path, target: &str, folder: &Path) -> PathBuf {
        let (name, headers) = (self.name.to_lowercase(), root.join(self.headers));
        let module = folder.join(format!("{name}-{target}.ll"));
        if module.exists() {
            return module;
        }
        let is_left_out =
            |path: &PathBuf| self.without.iter().any(|it| path.file_name().unwrap().to_string_lossy().starts_with(it));
        let sources = self.sources.iter().flat_map(|it| files_in(&headers.join(it), &["c"]));
        let workload = repository(&format!("benches/compare/workloads/{name}.c"));
        let (parts, mut linker) = (tempfile::tempdir().unwrap(), tool("llvm-link"));
        for (index, source) in sources.filter(|it| !is_left_out(it)).chain([workload]).enumerate() {
            let (part, mut clang) = (parts.path().join(format!("{index}.bc")), tool("clang"));
            clang.args(["-c", "-w", "-O2", "-emit-llvm", &format!("--target={target}-unknown-linux-gnu")]);
            output_of(
                clang.args(self.flags.split_whitespace()).arg("-I").arg(&headers).arg(source).arg("-o").arg(&part),
            );
            linker.arg(part);
        }
        fs::write(&module, output_of(linker.arg("-S"))).unwrap();
        module
    }
}

fn llc(level: &str, input: &Path, output: &Path) -> Command {
    let mut command = tool("llc");
    command.args([level, "-filetype=obj", "-relocation-model=pic"]).arg(input).arg("-o").arg(output);
    command
}

fn compare(module: &Path, target: &str) -> [f64; COLUMNS.len()] {
    let [ours, theirs, scratch] = ["ours.o", "llc.o", "scratch.o"].map(|extension| module.with_extension(extension));
    let compilers = [
        ocellus(&["-j1", "-O2"], module, &ours),
        llc("-O2", module, &theirs),
        ocellus(&["-j1", "-O0"], module, &scratch),
        llc("-O0", module, &scratch),
    ];
    let compiling = fastest(3, compilers);
    let mut programs = [&ours, &theirs].map(|object| link(object, target));
    let [our_output, their_output] = programs.each_mut().map(output_of);
    assert_eq!(our_output, their_output, "{} prints something else than llc's build", module.display());
    let running = fastest(RUNS, programs);
    [compiling[1] / compiling[0], compiling[3] / compiling[2], running[0] / running[1], text(&ours) / text(&theirs)]
}

/// Gives the command that runs the program: natively, or under QEMU with a tenth of the work.
fn link(object: &Path, target: &str) -> Command {
    let (program, is_native) = (object.with_extension("run"), target == std::env::consts::ARCH);
    output_of(tool(&format!("{target}-linux-gnu-gcc")).arg(object).arg("-o").arg(&program).arg("-lm"));
    let mut command = if is_native { Command::new(&program) } else { tool(&format!("qemu-{target}")) };
    if !is_native {
        command.arg("-L").arg(format!("/usr/{target}-linux-gnu")).arg(&program);
    }
    command.arg(if is_native { "10" } else { "1" });
    command
}

fn text(object: &Path) -> f64 {
    let bytes = fs::read(object).unwrap();
    let file = object::File::parse(&bytes[..]).unwrap();
    file.sections().filter(|it| it.name().unwrap().starts_with(".text")).map(|it| it.size() as f64).sum()
}

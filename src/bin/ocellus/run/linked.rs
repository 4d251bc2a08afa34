//! Links a program with the system's C compiler and runs it, under QEMU if it is for another machine.

use std::ffi::OsString;
use std::fs;
use std::process::{Command, ExitStatus};

use ocellus::Arch;

use crate::files::fault_in;
use crate::programs::status;
use crate::{Failure, Outcome};

pub fn run(object: &[u8], arch: Arch, arguments: &[OsString]) -> Outcome<ExitStatus> {
    let folder = tempfile::tempdir().map_err(fault_in(&std::env::temp_dir()))?;
    let (object_path, program) = (folder.path().join("program.o"), folder.path().join("program"));
    fs::write(&object_path, object).map_err(fault_in(&object_path))?;
    let (is_native, arch) = (Some(arch) == Arch::host(), arch.name());
    let mut linker = Command::new(if is_native { "cc".to_owned() } else { format!("{arch}-linux-gnu-gcc") });
    let package = if is_native { "gcc".to_owned() } else { format!("gcc-{}-linux-gnu", arch.replace('_', "-")) };
    if !status(linker.arg(&object_path).arg("-o").arg(&program).arg("-lm"), &package)?.success() {
        return Err(Failure("error: the program does not link".into()));
    }
    let mut emulator = Command::new(format!("qemu-{arch}"));
    emulator.arg("-L").arg(format!("/usr/{arch}-linux-gnu")).arg(&program);
    status(if is_native { Command::new(&program) } else { emulator }.args(arguments), "qemu-user")
}

//! Starts `ocellus` in place of a C compiler.

use std::process::Command;

use crate::support::{Scratch, Target};

impl Target {
    /// `ocellus cc` or `ocellus c++`, which verifies, and works in a folder.
    pub fn ocellus(self, driver: &str, scratch: &Scratch) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
        command.arg(driver).arg(self.clang_options()[0]).env("OCELLUS_FLAGS", "--verify").current_dir(scratch.folder());
        command
    }
}

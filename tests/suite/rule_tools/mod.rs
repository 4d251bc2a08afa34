//! Loading, checking, proving, explaining, measuring and pinning rules, mostly through the command line.

mod checking;
mod explaining;
mod loading;
mod pinning;
mod proving;
mod tutorial;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::Scratch;

/// `(x & y) ^ (x | y)`, for the rule [`MERGE`], and a function that nearly has it.
const MIXED: &str = "
define i32 @mixed(i32 %x, i32 %y) {
  %both = and i32 %x, %y
  %either = or i32 %y, %x
  %result = xor i32 %either, %both
  ret i32 %result
}
define i32 @near(i32 %x, i32 %y, i32 %z) {
  %both = and i32 %x, %y
  %either = or i32 %x, %z
  %result = xor i32 %both, %either
  ret i32 %result
}
";
const MERGE: &str = "/// One of the two.\nrule merge: xor(and(x, y), or(x, y)) => xor(x, y)\n";

/// A folder to run commands in, with a cache of its own.
struct Desk(Scratch);

struct Outcome {
    code: i32,
    /// Standard output, then standard error.
    text: String,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(Scratch::new());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.0.path(name).parent().unwrap()).unwrap();
        self.0.write(name, text);
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path(name)).unwrap()
    }

    /// A shell writes it, since a file that this process has had open may still be busy in a child of another test.
    fn script(&self, name: &str, body: &str) {
        self.write("draft", &format!("#!/bin/sh\n{body}\n"));
        self.run(&format!("cp draft {name}")).succeeds(&[]);
        fs::set_permissions(self.0.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs a line of shell, in which `ocellus` is the one under test.
    fn run(&self, line: &str) -> Outcome {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("ocellus() {{ \"$0\" \"$@\"; }}; {line}"), env!("CARGO_BIN_EXE_ocellus")]);
        command.current_dir(self.0.folder()).env("OCELLUS_CACHE", self.0.path("cache")).env_remove("OCELLUS_SOLVER");
        let output = command.output().unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }
}

impl Outcome {
    #[track_caller]
    fn ends(self, code: i32, words: &[&str]) -> String {
        assert_eq!(self.code, code, "{}", self.text);
        words.iter().for_each(|words| assert!(self.text.contains(words), "`{words}` is not in:\n{}", self.text));
        self.text
    }

    #[track_caller]
    fn succeeds(self, words: &[&str]) -> String {
        self.ends(0, words)
    }

    #[track_caller]
    fn fails(self, words: &[&str]) -> String {
        self.ends(1, words)
    }
}

//! A real program: all of Lua is compiled, linked and given a script.

use std::fs;

use crate::support::tools::{output_of, repository};
use crate::support::{Scratch, assert_same_lines, from_c, limited, lua};

fn check_lua(clang_level: &str, levels: &[&str]) {
    let (folder, scratch) = (lua::folder(), Scratch::new());
    let include = format!("-I{}", folder.display());
    let sources = lua::sources(&folder).into_iter().chain([repository("tests/lua/host.c")]);
    let inputs: Vec<_> = sources.map(|path| from_c(&path, &[clang_level, "-DLUA_USE_POSIX", &include])).collect();
    let expected = fs::read_to_string(repository("tests/lua/workload.expected")).unwrap();
    for level in levels {
        let objects: Vec<_> =
            inputs.iter().map(|input| scratch.write(&format!("{}.o", input.name), input.compile(level))).collect();
        let printed = output_of(limited(&scratch.link(&objects)).arg(repository("tests/lua/workload.lua")));
        assert_same_lines(&printed, &expected, level);
    }
}

#[test]
fn from_optimised_ir() {
    check_lua("-O2", &["-O0", "-O2", "-Os"]);
}

#[test]
fn from_unoptimised_ir() {
    check_lua("-O0", &["-O0", "-O2"]);
}

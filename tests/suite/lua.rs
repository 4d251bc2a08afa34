//! A real program: all of Lua is compiled, linked and given a script.

use std::fs;

use crate::support::tools::{output_of, repository};
use crate::support::{Scratch, Target, assert_same_lines, lua, test_on_each_target};

test_on_each_target!(from_optimised_ir, from_unoptimised_ir);

fn check_lua(target: Target, clang_level: &str, levels: &[&str]) {
    let (folder, scratch) = (lua::folder(), Scratch::new());
    let include = format!("-I{}", folder.display());
    let sources = lua::sources(&folder).into_iter().chain([repository("tests/lua/host.c")]);
    let inputs: Vec<_> =
        sources.map(|path| target.translate(&path, &[clang_level, "-DLUA_USE_POSIX", &include])).collect();
    let expected = fs::read_to_string(repository("tests/lua/workload.expected")).unwrap();
    for level in levels {
        let objects: Vec<_> =
            inputs.iter().map(|input| scratch.write(&format!("{}.o", input.name), input.compile(level))).collect();
        let printed = output_of(target.run(&target.link(&scratch, &objects)).arg(repository("tests/lua/workload.lua")));
        assert_same_lines(&printed, &expected, level);
    }
}

fn from_optimised_ir(target: Target) {
    check_lua(target, "-O2", &["-O0", "-O2", "-Os"]);
}

fn from_unoptimised_ir(target: Target) {
    check_lua(target, "-O0", &["-O0", "-O2"]);
}

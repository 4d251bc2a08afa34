//! The loader's work for a target that is not the host: the test lays a program out, and a host under QEMU runs it.

use object::{Object, ObjectSymbol};

use super::support::tools::{output_of, repository};
use super::support::{Scratch, Target, assert_same_lines, check_each_program};
use crate::driver::target_for;
use crate::image::plan::{File, Plan};

/// As in `loader_host.c`. No call reaches the host's own code from there.
const BASE: usize = 0x10_0000_0000;
const SEGMENT: usize = 64 << 20;

#[test]
fn programs_run_as_the_loader_lays_them_out_for_aarch64() {
    let target = Target::Aarch64;
    check_each_program(target, |program| {
        if program.needs_linker() {
            return;
        }
        let (object, scratch) = (program.optimised.compile(""), Scratch::new());
        let file = File::parse(&*object).unwrap();
        let imports: Vec<_> = file.symbols().filter(|it| it.is_undefined()).map(|it| it.name().unwrap()).collect();
        let table = format!(".data\n.globl imports\nimports: .quad {}, 0\n", imports.join(", "));
        let (host, sources) =
            (scratch.path("host"), [repository("tests/internal/loader_host.c"), scratch.write("imports.s", table)]);
        output_of(target.gcc().args(sources).args(["-static", "-lm", "-latomic", "-o"]).arg(&host));
        let addresses: Vec<usize> = output_of(&mut target.run(&host)).lines().map(|it| it.parse().unwrap()).collect();

        let resolve =
            |name: &str| Some(std::ptr::without_provenance(addresses[imports.iter().position(|&it| it == name)?]));
        let plan = Plan::of(&file, target_for(target.arch()), resolve).unwrap();
        let (mut segments, starts) = (plan.sizes.map(|size| vec![0; size]), [0, 1, 2].map(|it| BASE + it * SEGMENT));
        plan.fill(segments.each_mut().map(Vec::as_mut_slice), starts).unwrap();
        let mut command = target.run(&host);
        command.arg(plan.definitions(starts)["main"].address.to_string());
        command.args((0..).zip(segments).map(|(number, bytes)| scratch.write(&format!("segment{number}"), bytes)));
        assert_same_lines(&output_of(&mut command), program.expected(), "loaded");
    });
}

//! Runs our bytes for single instructions between code that loads and saves the whole state.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use crate::driver::target_for;
use crate::ir::{Arch, Register};
use crate::machine::Operand;
use crate::tests::support::tools::{output_of, repository, tool};

use super::cases::Case;
use super::meaning::{CELLS, FLAGS, MEMORY, State, TAKEN, WINDOW};
use super::text::directive;

/// Each trial is the index of a case and the state before it. Gives the states after.
pub fn run(arch: Arch, cases: &[Case], trials: &[(usize, State)]) -> Vec<State> {
    let folder = tempfile::tempdir().unwrap();
    let [source, program, input, output] = ["cases.s", "cases", "before", "after"].map(|it| folder.path().join(it));
    fs::write(&source, assembly(arch, cases)).unwrap();
    let mut file = BufWriter::new(File::create(&input).unwrap());
    for (case, state) in trials {
        [*case as u128].iter().chain(state).for_each(|cell| file.write_all(&cell.to_le_bytes()).unwrap());
    }
    file.flush().unwrap();

    let mut compiler = tool(if arch == Arch::Aarch64 { "aarch64-linux-gnu-gcc" } else { "gcc" });
    compiler.args([format!("-DCELLS={CELLS}"), format!("-DMEMORY={MEMORY}"), format!("-DWINDOW={WINDOW}")]);
    output_of(
        compiler
            .arg("-no-pie")
            .arg(repository("tests/internal/instructions/driver.c"))
            .arg(source)
            .arg("-o")
            .arg(&program),
    );
    let mut command = std::process::Command::new(&program);
    if arch == Arch::Aarch64 {
        command = tool("qemu-aarch64");
        command.args(["-L", "/usr/aarch64-linux-gnu"]).arg(&program);
    }
    let status = command.stdin(File::open(input).unwrap()).stdout(File::create(&output).unwrap()).status().unwrap();

    let bytes = fs::read(output).unwrap();
    let states = bytes.as_chunks::<16>().0.as_chunks::<CELLS>().0;
    if let Some(&(case, _)) = trials.get(states.len()) {
        panic!("{}: `{}` ends with {status}", cases[case].instruction.op, cases[case].text());
    }
    states.iter().map(|state| state.map(u128::from_le_bytes)).collect()
}

/// `void run(void *stub)`, a stub for each case, and the table `stubs`.
fn assembly(arch: Arch, cases: &[Case]) -> String {
    let (mut text, return_size, taken) = match arch {
        Arch::Aarch64 => (aarch64(), 4, "mov x16, #1".to_owned()),
        Arch::X8664 => (x86_64(), 1, format!("movb $1, state+{}(%rip)", 16 * TAKEN)),
    };
    for (index, mut case) in cases.iter().copied().enumerate() {
        let mut landing = String::new();
        if let Operand::Jump { distance, reach } = &mut case.instruction.operands[0] {
            *distance =
                i32::from(target_for(arch).jump_sizes(case.instruction.op)[usize::from(*reach)].0) + return_size;
            landing = format!("{taken}\nret\n");
        }
        text += &format!(".text\n.L{index}: {}\nret\n{landing}.data\n.quad .L{index}\n", directive(&case.bytes()));
    }
    format!(".section .note.GNU-stack,\"\"\n.globl run, stubs\n.data\n.balign 8\nstubs:\n.text\nrun:\n{text}")
}

/// A line for each register that cases may use, from the register and the offset of its cell.
fn each_register(arch: Arch, line: impl Fn(Register, usize) -> String) -> String {
    let registers = target_for(arch).description().allocation_order.iter();
    registers.map(|&register| line(register, 16 * usize::from(register.0)) + "\n").collect()
}

fn x86_64() -> String {
    let parts = |it: Register| (if it.is_float() { "movups" } else { "movq" }, Arch::X8664.register_name(it));
    let load = each_register(Arch::X8664, |it, at| format!("{} state+{at}(%rip), %{}", parts(it).0, parts(it).1));
    let save = each_register(Arch::X8664, |it, at| format!("{} %{}, state+{at}(%rip)", parts(it).0, parts(it).1));
    let flags = 16 * FLAGS;
    format!(
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rdi
        pushq state+{flags}(%rip); popfq
        {load}
        call *(%rsp)
        {save}
        pushfq; popq state+{flags}(%rip)
        pop %rdi; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
    )
}

/// Neither x16 nor x30 is ever allocated.
fn aarch64() -> String {
    let name = |it: Register| format!("{}{}", if it.is_float() { 'q' } else { 'x' }, it.number());
    let transfer = |verb: &str| each_register(Arch::Aarch64, |it, at| format!("{verb} {}, [x30, #{at}]", name(it)));
    let frame = |verb: &str| each_register(Arch::Aarch64, |it, at| format!("{verb} {}, [sp, #{at}]", name(it)));
    let (enter, load, save, leave) = (frame("str"), transfer("ldr"), transfer("str"), frame("ldr"));
    let (flags, taken) = (16 * FLAGS, 16 * TAKEN);
    format!(
        "stp x0, x30, [sp, #-16]!; sub sp, sp, #1024
        {enter}
        adrp x30, state; add x30, x30, :lo12:state
        ldr x16, [x30, #{flags}]; msr nzcv, x16
        {load}
        ldr x30, [sp, #1024]; mov x16, #0; blr x30
        adrp x30, state; add x30, x30, :lo12:state
        {save}
        str x16, [x30, #{taken}]; mrs x16, nzcv; str x16, [x30, #{flags}]
        {leave}
        add sp, sp, #1024; ldp x0, x30, [sp], #16; ret\n"
    )
}

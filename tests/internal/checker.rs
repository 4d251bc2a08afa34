//! The allocator's checker must reject wrong allocations, or its approval means nothing.

use crate::Stage;
use crate::allocate::{Allocator, checker};
use crate::analysis::uses::count_and_sweep;
use crate::analysis::{Cfg, Flow};
use crate::driver::target_for;
use crate::ir::{Arch, Block, Op, Traits, Type, text};
use crate::machine::{Code, Instruction, Operand};

use super::support::Input;

/// Allocates the only function of a module, damages the result, and gives the checker's complaint.
fn complaint(source: &str, damage: impl FnOnce(&mut Code)) -> String {
    let selected = Input::new("checked.ll", source).after(Stage::Peephole);
    let (_, mut function) = text::parse(&selected.text, Arch::X8664).unwrap().functions.remove(0);
    let cfg = Cfg::new(&function);
    count_and_sweep(&mut function, &cfg);
    let (flow, description) = (Flow::new(&function, cfg), target_for(Arch::X8664).description());
    let mut code = Allocator::default().allocate(&mut function, &flow, description, Default::default()).unwrap();
    assert_eq!(checker::check(&function, &code, description), Ok(()));
    damage(&mut code);
    checker::check(&function, &code, description).expect_err("the damage goes unnoticed")
}

/// The list with the first instruction that passes a test, and its index there.
fn find(code: &mut Code, test: impl Fn(&Instruction) -> bool) -> (&mut Vec<Instruction>, usize) {
    let place = |block: &Block| Some((*block, code.blocks[*block].instructions.iter().position(&test)?));
    let (block, index) = code.order.iter().find_map(place).expect("there is such an instruction");
    (&mut code.blocks[block].instructions, index)
}

fn is_spill(instruction: &Instruction) -> bool {
    instruction.op == Op::Move && matches!(instruction.operands[0], Operand::Memory(_))
}

fn register(name: &str) -> Operand {
    Arch::X8664.register_named(name).unwrap().into()
}

/// No float register survives a call, so `%x` is spilled; `%n` takes a callee-saved register.
const ACROSS_A_CALL: &str = "
    declare void @other()
    define double @f(double %x, ptr %n) {
      call void @other()
      store volatile i8 1, ptr %n
      ret double %x
    }";

const CHOICE: &str = "
    define i64 @f(i64 %a, i64 %b, i64 %c) {
      %product = mul i64 %c, %c
      %less = icmp ult i64 %a, %b
      %chosen = select i1 %less, i64 %product, i64 %a
      ret i64 %chosen
    }";

const SWAPPING_LOOP: &str = "
    define i64 @f(i64 %a, i64 %b) {
    entry:
      br label %loop
    loop:
      %x = phi i64 [ %a, %entry ], [ %y, %loop ]
      %y = phi i64 [ %b, %entry ], [ %x, %loop ]
      %again = icmp ult i64 %x, %y
      br i1 %again, label %loop, label %exit
    exit:
      ret i64 %x
    }";

#[track_caller]
fn assert_mentions(complaint: &str, words: &str) {
    assert!(complaint.contains(words), "{complaint}");
}

#[test]
fn an_operand_in_the_wrong_register() {
    let complaint = complaint(CHOICE, |code| {
        let (instructions, index) = find(code, |it| it.op.info().name == "x64.cmp");
        instructions[index].operands.swap(1, 2);
    });
    assert_mentions(&complaint, "does not hold");
}

#[test]
fn a_missing_spill() {
    let complaint = complaint(ACROSS_A_CALL, |code| {
        let (instructions, index) = find(code, is_spill);
        instructions.remove(index);
    });
    assert_mentions(&complaint, "does not hold");
}

#[test]
fn a_spill_that_is_too_narrow() {
    let complaint = complaint(ACROSS_A_CALL, |code| {
        let (instructions, index) = find(code, is_spill);
        instructions[index].ty = Type::F32;
    });
    assert_mentions(&complaint, "does not hold");
}

#[test]
fn a_value_left_in_a_register_that_a_call_overwrites() {
    let complaint = complaint(ACROSS_A_CALL, |code| {
        let (instructions, _) = find(code, is_spill);
        instructions.retain(|it| it.op != Op::Move || !it.ty.is_float());
    });
    assert_mentions(&complaint, "does not hold");
}

#[test]
fn a_callee_saved_register_that_is_not_saved() {
    assert_mentions(&complaint(ACROSS_A_CALL, |code| code.used_registers = 0), "is written but not saved");
}

#[test]
fn a_missing_store() {
    let complaint = complaint(ACROSS_A_CALL, |code| {
        let (instructions, index) = find(code, |it| it.op != Op::Call && it.op.has(Traits::WRITES));
        instructions.remove(index);
    });
    assert_mentions(&complaint, "the effects are not those of the IR");
}

#[test]
fn flags_that_are_overwritten() {
    let complaint = complaint(CHOICE, |code| {
        let (instructions, index) = find(code, Instruction::reads_flags);
        instructions.insert(index, Instruction::new(Op::named("x64.clear").unwrap(), Type::I32, register("r11"), &[]));
    });
    assert_mentions(&complaint, "reads flags that have been overwritten");
}

/// The first round is right, so only a checker that follows the back edge sees this.
#[test]
fn missing_moves_on_a_back_edge() {
    let complaint = complaint(SWAPPING_LOOP, |code| {
        let in_the_loop = code.blocks.values_mut().filter(|block| block.innermost_loop.is_some());
        in_the_loop.for_each(|block| block.instructions.retain(|it| it.op != Op::Move));
    });
    assert_mentions(&complaint, "does not hold");
}

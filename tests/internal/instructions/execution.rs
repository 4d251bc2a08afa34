//! Each instruction must do on the machine what its meaning says, and nothing else.

use crate::dsl::expression::Operation;
use crate::ir::evaluate::Effect;
use crate::ir::{Arch, Op, Register, Role, Type};
use crate::machine::Operand;

use super::cases::{Case, Generator};
use super::declarations::{declaration, instructions};
use super::meaning::{CELLS, FLAGS, MEMORY, Refusal, State, TAKEN, WINDOW, expect, machine_flags};
use super::numbers::Random;
use super::{report, trampoline};

const CASES_PER_TYPE: usize = 64;
const STATES_PER_CASE: usize = 6;

#[test]
fn x86_64_does_what_is_declared() {
    check(Arch::X8664);
}

#[test]
fn aarch64_does_what_is_declared() {
    check(Arch::Aarch64);
}

fn check(arch: Arch) {
    let (mut generator, mut random) = (Generator::for_execution(arch), Random::with_seed(2));
    let (mut cases, mut trials) = (Vec::new(), Vec::new());
    for (op, ty) in instructions(arch).filter(|&(op, _)| can_run(op)) {
        let earlier = trials.len();
        for _ in 0..CASES_PER_TYPE {
            let case = generator.any(op, ty);
            let states = (0..STATES_PER_CASE).filter_map(|_| aim(&case, fill(arch, &case, &mut random)));
            trials.extend(states.map(|state| (cases.len(), state)));
            cases.push(case);
        }
        assert!(trials.len() - earlier >= CASES_PER_TYPE, "{op} at {ty} can hardly ever run");
    }
    let outcomes = trampoline::run(arch, &cases, &trials);
    report(trials.iter().zip(&outcomes).filter_map(|((case, before), after)| {
        Some((cases[*case].instruction.op, compare(arch, &cases[*case], before, after)?))
    }));
}

/// Places need a linker and `go_to` a destination. Whole programs test those.
fn can_run(op: Op) -> bool {
    let meaning = &declaration(op).meaning;
    let leaves = meaning.iter().any(|it| it.contains(&|it| matches!(it, Operation::Effect(Effect::GoTo))));
    !meaning.is_empty() && !leaves && op.info().ports.iter().all(|port| port.role != Role::Place)
}

/// Junk everywhere but in the operands' own bits.
fn fill(arch: Arch, case: &Case, random: &mut Random) -> State {
    let mut state: State = std::array::from_fn(|_| random.junk());
    (state[FLAGS], state[TAKEN]) = (machine_flags(arch, state[FLAGS]), 0);
    let mut previous = 0;
    // Backwards, so that an immediate comes before the operand that may equal it.
    for port in (0..case.instruction.op.info().arity).rev() {
        let (cell, ty) = match (case.operand(port), case.instruction.port_type(port)) {
            (Operand::Register(register), ty) => (register.0.into(), ty),
            (Operand::Memory(_), Type::Address) | (Operand::Condition(_), _) => continue,
            (Operand::Memory(_), ty) => (MEMORY + 1, ty),
            (immediate, _) => {
                previous = immediate.number() as u128;
                continue;
            }
        };
        previous = match random.below(12) {
            0 | 1 => previous,
            2 => previous.wrapping_neg(),
            _ => random.value(ty),
        };
        state[cell] = state[cell] & !ty.mask() | previous & ty.mask();
    }
    state
}

/// Moves one register so that any access lands in the middle of the window. `None` if none can, or if the case traps.
fn aim(case: &Case, state: State) -> Option<State> {
    let Err(refusal) = expect(case, &state) else { return Some(state) };
    let Refusal::Misses(at) = refusal else { return None };
    let distance = (WINDOW + 16).wrapping_sub(at);
    let moves = case.registers().into_iter().flat_map(|register| (0..4).map(move |shift| (register, shift)));
    let mut moved = moves.map(|(register, shift)| {
        let mut state = state;
        let cell = &mut state[usize::from(register.0)];
        *cell = cell.wrapping_add((distance >> shift).into());
        state
    });
    moved.find(|state| expect(case, state).is_ok())
}

fn compare(arch: Arch, case: &Case, before: &State, after: &State) -> Option<String> {
    let expected = expect(case, before).ok().expect("a trial can run");
    // An integer register fills only half of its cell.
    let known = |cell: usize| expected.known[cell] & if cell < 32 { Type::I64.mask() } else { u128::MAX };
    let differs =
        |&cell: &usize| (expected.state[cell] ^ after[cell]) & known(cell) & !expected.nans(cell, after[cell]) != 0;
    let cell = (0..CELLS).find(differs)?;
    let name = |cell: usize| match cell {
        FLAGS => "the flags",
        TAKEN => "whether it jumps",
        MEMORY.. => "memory",
        _ => arch.register_name(Register(cell as u8)),
    };
    let inputs = case.registers().into_iter().map(|register| register.0.into()).chain([FLAGS, MEMORY + 1]);
    let inputs: Vec<_> = inputs.map(|cell| format!("{} = {:#x}", name(cell), before[cell])).collect();
    let [found, declared] = [after, &expected.state].map(|state| state[cell] & known(cell));
    Some(format!(
        "`{}` gives {found:#x} for {}, not {declared:#x}, from {}",
        case.text(),
        name(cell),
        inputs.join(", ")
    ))
}

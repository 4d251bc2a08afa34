//! Encodes one function. Blocks are encoded once; the jumps between them start short and grow until all reach.

mod joining;

use cranelift_entity::{EntityRef, SecondaryMap};
use gimli::write::CallFrameInstruction;

use super::Layout;
use super::exceptions::{self, CallSite, ExceptionTable};
use super::lines::{self, Lines};
use crate::ir::debug::{Origins, Position};
use crate::ir::{Block, Function, Op, Properties, Symbol, Traits, Type};
use crate::machine::{Bytes, Code, Emitted, Frame, Instruction, Operand, Target};

/// A loop is aligned if it runs at least this often for each call.
const ALIGNED_FREQUENCY: f32 = 2.0;

#[derive(Clone, Copy)]
pub struct Settings {
    pub optimise: bool,
    pub keep_instructions: bool,
}

/// A function's bytes and all that points into them. Offsets count from its start.
pub struct Assembled {
    pub symbol: Symbol,
    pub alignment: u64,
    pub code: Bytes,
    pub literals: Vec<(Type, u128)>,
    pub tables: Vec<Vec<u32>>,
    pub labels: Vec<(Option<Symbol>, u32)>,
    pub unwind: Vec<(u32, CallFrameInstruction)>,
    pub exceptions: Option<Box<ExceptionTable>>,
    pub lines: Option<Box<Lines>>,
    /// For the listing, with their start and end.
    pub instructions: Vec<(u32, u32, Instruction)>,
}

/// What the tables for exceptions and for debuggers must know of a place in the code.
#[derive(Clone, Copy)]
enum Note {
    /// A call of this length starts here, and may unwind to a block with the number of a handler.
    Call(u32, Option<(Block, usize)>),
    Line(Position),
}

struct Jump {
    instruction: Instruction,
    target: Block,
    sizes: &'static [(u8, i32)],
    reach: u8,
}

/// A placed block: where its parts end in the buffers, and where it starts in the function.
struct Piece {
    block: Block,
    is_aligned: bool,
    ends: Ends,
    offset: u32,
}

#[derive(Clone, Copy, Default)]
struct Ends {
    bytes: usize,
    relocations: usize,
    unwind: usize,
    notes: usize,
    instructions: usize,
    jumps: usize,
}

struct Assembler<'a> {
    target: &'a dyn Target,
    settings: Settings,
    function: &'a Function,
    origins: Option<&'a Origins>,
    /// The position of the last `Note::Line`.
    position: Option<Position>,
    frame: Frame,
    body: Bytes,
    notes: Vec<(u32, Note)>,
    unwind: Vec<(u32, CallFrameInstruction)>,
    instructions: Vec<(u32, u32, Instruction)>,
    jumps: Vec<Jump>,
    pieces: Vec<Piece>,
}

pub fn assemble(
    function: &Function,
    code: Code,
    Layout { frame, order, starts }: Layout,
    target: &dyn Target,
    settings: Settings,
) -> Result<Assembled, String> {
    let (origins, for_size) =
        (lines::follow_replacements(function), function.properties.contains(Properties::FOR_SIZE));
    let mut assembler = Assembler::new(function, origins.as_deref(), frame, target, settings, &code);
    assembler.blocks(&code, &order, &indirect_targets(function, &code, &starts));
    if settings.optimise && !for_size {
        assembler.align_loops(&code);
    }
    if let Some(op) = assembler.body.misfit {
        return Err(format!("`{op}` cannot take this address"));
    }
    let offsets = assembler.settle_jumps(code.blocks.len())?;
    let offset_of = |block: Block| offsets[starts[block.index()].index()];
    let labels = function.labels.iter().zip(0..);
    let mut assembled = Assembled {
        symbol: function.symbol,
        alignment: target.description().function_alignment[usize::from(for_size)],
        code: Bytes::default(),
        literals: code.literals,
        tables: function.tables.iter().map(|table| table.iter().copied().map(offset_of).collect()).collect(),
        labels: labels.map(|(label, number)| (label.symbol, label.block.map_or(number, offset_of))).collect(),
        unwind: Vec::new(),
        exceptions: None,
        lines: None,
        instructions: Vec::new(),
    };
    let (mut calls, mut rows) = (Vec::new(), Vec::new());
    for (start, note) in assembler.join(&offsets, &mut assembled) {
        match note {
            Note::Call(length, pad) => {
                let pad = pad.map(|(block, handler)| (offsets[block.index()], handler));
                calls.push(CallSite { start, end: start + length, pad });
            }
            Note::Line(position) => rows.push((start, position)),
        }
    }
    let catches = function.exceptions.as_ref().filter(|_| calls.iter().any(|call| call.pad.is_some()));
    assembled.exceptions = catches.map(|it| Box::new(exceptions::table(it, calls)));
    assembled.lines = origins.map(|origins| Box::new(Lines { origins, rows }));
    Ok(assembled)
}

/// The blocks that tables, labels and the unwinder lead to, if the function must mark them.
fn indirect_targets(function: &Function, code: &Code, starts: &[Block]) -> SecondaryMap<Block, bool> {
    if !function.properties.contains(Properties::MARKS_TARGETS) {
        return SecondaryMap::new();
    }
    let named = function.tables.iter().flatten().copied().chain(function.labels.iter().filter_map(|it| it.block));
    let invokes = code.blocks.values().filter(|block| block.instructions.last().is_some_and(|it| it.op == Op::Invoke));
    let pads = invokes.map(|block| block.successors[1].0);
    named.map(|block| starts[block.index()]).chain(pads).map(|block| (block, true)).collect()
}

impl<'a> Assembler<'a> {
    fn new(
        function: &'a Function,
        origins: Option<&'a Origins>,
        frame: Frame,
        target: &'a dyn Target,
        settings: Settings,
        code: &Code,
    ) -> Self {
        let count: usize = code.blocks.values().map(|block| block.instructions.len()).sum();
        let (bytes, relocations) = (Vec::with_capacity(5 * count + 64), Vec::with_capacity(count / 4));
        Assembler {
            target,
            settings,
            function,
            origins,
            position: None,
            frame,
            body: Bytes { bytes, relocations, misfit: None },
            notes: Vec::new(),
            unwind: Vec::with_capacity(32),
            instructions: Vec::new(),
            jumps: Vec::with_capacity(code.order.len()),
            pieces: Vec::with_capacity(code.order.len()),
        }
    }

    fn blocks(&mut self, code: &Code, order: &[Block], is_marked: &SecondaryMap<Block, bool>) {
        self.locate(self.origins.map(|_| Position::new(0)));
        self.mark_target(0);
        self.framing(|target, frame, out| target.prologue(frame, out));
        for (index, &block) in order.iter().enumerate() {
            if is_marked[block] {
                self.mark_target(1);
            }
            self.block(code, block, order.get(index + 1).copied());
        }
    }

    /// Aligns each block that a hot edge goes back to.
    fn align_loops(&mut self, code: &Code) {
        let mut indices = vec![u32::MAX; code.blocks.len()];
        for index in 0..self.pieces.len() {
            let block = self.pieces[index].block;
            indices[block.index()] = index as u32;
            for &(target, frequency) in &code.blocks[block].successors {
                if let Some(top) = self.pieces.get_mut(indices[target.index()] as usize) {
                    top.is_aligned |=
                        frequency >= ALIGNED_FREQUENCY && frequency >= 0.5 * code.blocks[target].frequency;
                }
            }
        }
    }

    /// Lets an indirect call land here, with 0, or an indirect jump, with 1.
    fn mark_target(&mut self, kind: usize) {
        if self.function.properties.contains(Properties::MARKS_TARGETS) {
            let op = self.target.description().target_marks[kind];
            self.encode(&Instruction::new(op, Type::Void, Operand::None, &[]));
        }
    }

    fn locate(&mut self, position: Option<Position>) {
        if let Some(new) = position.filter(|_| position != self.position) {
            self.notes.push((self.body.bytes.len() as u32, Note::Line(new)));
            self.position = position;
        }
    }

    /// `following` is the instruction behind the call.
    fn call(&mut self, call: &Instruction, following: &Instruction, successors: &[(Block, f32)]) {
        let start = self.body.bytes.len() as u32;
        self.encode(&self.target.spell_out(call));
        if self.function.exceptions.is_some() {
            let pad = (following.op == Op::Invoke).then(|| (successors[1].0, following.operands[1].number() as usize));
            self.notes.push((start, Note::Call(self.body.bytes.len() as u32 - start, pad)));
        }
        // `longjmp` comes back by an indirect jump.
        if self.function.properties.contains(Properties::CALLS_SETJMP) {
            self.mark_target(1);
        }
    }

    #[inline]
    fn encode(&mut self, instruction: &Instruction) {
        let start = self.body.bytes.len() as u32;
        self.target.encode(instruction, &mut self.body);
        if self.settings.keep_instructions {
            self.instructions.push((start, self.body.bytes.len() as u32, *instruction));
        }
    }

    fn framing(&mut self, write: impl FnOnce(&dyn Target, &Frame, &mut Vec<Emitted>)) {
        let mut steps = Vec::with_capacity(32);
        write(self.target, &self.frame, &mut steps);
        for step in steps {
            match step {
                Emitted::Instruction(instruction) => self.encode(&instruction),
                Emitted::Unwind(rule) => self.unwind.push((self.body.bytes.len() as u32, rule)),
            }
        }
    }

    fn block(&mut self, code: &Code, block: Block, next: Option<Block>) {
        let data = &code.blocks[block];
        let positions = self.origins.map(|origins| lines::positions(origins, &data.instructions));
        for (index, instruction) in data.instructions.iter().enumerate() {
            if let Some(positions) = &positions {
                self.locate(positions[index]);
            }
            match instruction.op {
                Op::Move => self.encode(&self.target.spell_out(instruction)),
                Op::Call => self.call(instruction, &data.instructions[index + 1], &data.successors),
                Op::Return | Op::TailCall => self.framing(|target, frame, out| {
                    target.epilogue(frame, instruction, out);
                    // The blocks that follow are still inside the frame.
                    if next.is_some() && out.len() > 1 {
                        out.insert(0, Emitted::Unwind(CallFrameInstruction::RememberState));
                        out.push(Emitted::Unwind(CallFrameInstruction::RestoreState));
                    }
                }),
                // A function must not be empty, and a call's return address must lie within it.
                Op::Unreachable if next.is_none() => self.encode(&self.target.spell_out(instruction)),
                Op::Unreachable => {}
                // Without an epilogue, a return is no longer than the jump to it.
                Op::Jump
                    if let [exit @ Instruction { op: Op::Return, .. }] =
                        &code.blocks[data.successors[0].0].instructions[..]
                        && Some(data.successors[0].0) != next
                        && !self.frame.has_epilogue() =>
                {
                    self.framing(|target, frame, out| target.epilogue(frame, exit, out))
                }
                Op::Jump | Op::Invoke => self.jump(data.successors[0].0, next),
                op if op.has(Traits::BRANCHES) => self.branch(*instruction, &data.successors, next),
                _ => self.encode(instruction),
            }
        }
        let ends = Ends {
            bytes: self.body.bytes.len(),
            relocations: self.body.relocations.len(),
            unwind: self.unwind.len(),
            notes: self.notes.len(),
            instructions: self.instructions.len(),
            jumps: self.jumps.len(),
        };
        self.pieces.push(Piece { block, is_aligned: false, ends, offset: 0 });
    }

    fn jump(&mut self, target: Block, next: Option<Block>) {
        if Some(target) != next {
            let instruction = self.target.spell_out(&Instruction::new(Op::Jump, Type::Void, Operand::None, &[]));
            self.jumps.push(Jump { instruction, target, sizes: self.target.jump_sizes(instruction.op), reach: 0 });
        }
    }

    fn branch(&mut self, mut instruction: Instruction, successors: &[(Block, f32)], next: Option<Block>) {
        let (mut taken, mut other) = (successors[0], successors[1]);
        if Some(taken.0) == next || Some(other.0) != next && other.1 > taken.1 {
            (taken, other) = (other, taken);
            instruction.negate();
        }
        if taken.0 != other.0 {
            self.jumps.push(Jump {
                instruction,
                target: taken.0,
                sizes: self.target.jump_sizes(instruction.op),
                reach: 0,
            });
        }
        self.jump(other.0, next);
    }
}

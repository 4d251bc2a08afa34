//! Writes the allocated function: puts instructions and moves into blocks.

use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::early::Edges;
use super::moves::{Scratch, sequence};
use super::placement::{Placement, Site};
use super::steps::{Need, Recipe, Steps};
use super::{Location, Move, Point, gap, reading, writing};
use crate::analysis::{Flow, Groups};
use crate::ir::{Block, Function, Op, Role, Slot, SlotData, Symbol, Type, Value};
use crate::machine::{Address, Base, Code, CodeBlock, Description, Instruction, Operand, operand_index};

struct Writer<'a> {
    function: &'a Function,
    steps: &'a Steps,
    placement: &'a Placement,
    edges: &'a Edges<'a>,
    /// The registers that moves may use without adding to the prologue.
    paid_for: u64,
    first_spare_slot: usize,
    spare_slots: usize,
    literals: IndexSet<(Type, u128), FxBuildHasher>,
    pending: Vec<Move>,
    /// The next of the current step's operands.
    cursor: usize,
    /// The source of the recipe that is being written, in place of that.
    supplied: Option<Location>,
    /// Between these a register must keep its value to serve a recipe. `None` if no register may.
    points: Option<[Point; 2]>,
}

pub fn write(
    function: &mut Function,
    flow: &Flow,
    description: &Description,
    steps: &Steps,
    placement: &Placement,
    first_spill_slot: usize,
) -> Code {
    let sites = Site::Edge(steps.edge_frequencies.len() as u32).index(steps);
    let moves = Groups::new(sites, placement.moves.iter().copied());
    let mut writer = Writer {
        function,
        steps,
        placement,
        edges: &Edges { function, flow, steps, placement, moves: &moves },
        paid_for: !description.callee_saved | placement.used_registers,
        first_spare_slot: function.slots.len(),
        spare_slots: 0,
        literals: IndexSet::default(),
        pending: Vec::new(),
        cursor: 0,
        supplied: None,
        points: None,
    };
    let mut blocks: PrimaryMap<Block, CodeBlock> = function.blocks.keys().map(|_| CodeBlock::default()).collect();
    let mut order = Vec::with_capacity(flow.cfg.order.len());
    for (position, &block) in flow.cfg.order.iter().enumerate() {
        order.push(block);
        blocks[block] = writer.block(flow, position, &mut blocks, &mut order);
    }
    let (literals, spare_slots) = (writer.literals.into_iter().collect(), writer.spare_slots);
    function.slots.extend([SlotData { size: 16, alignment: 8 }; 2].into_iter().take(spare_slots));
    let (used_registers, named_registers) = (placement.used_registers, steps.named_registers);
    Code { blocks, order, literals, used_registers, named_registers, first_spill_slot }
}

impl Writer<'_> {
    /// Blocks that the moves of its edges need are added to `blocks` and `order`.
    fn block(
        &mut self,
        flow: &Flow,
        position: usize,
        blocks: &mut PrimaryMap<Block, CodeBlock>,
        order: &mut Vec<Block>,
    ) -> CodeBlock {
        let (function, steps, block) = (self.function, self.steps, flow.cfg.order[position]);
        let (first, end) = (steps.blocks[position].first_step, steps.blocks[position + 1].first_step);
        let edges = self.edges;
        let mut out = Vec::with_capacity((end - first) as usize + edges.count_moves(block));
        // Where the moves of an edge stand: at the start of its target, at the end of its source, or between.
        let is_own = |target: Block| edges.has_one_way_in(target);
        let edge_moves = |this: &mut Self, source: Block, index: usize, out: &mut Vec<Instruction>| {
            let (from, to) = (flow.cfg.position(source), flow.cfg.position(function[source].edges[index].target));
            let site = edges.site(source, index);
            this.moves_at(site, gap(steps.blocks[from + 1].first_step) - 1, gap(steps.blocks[to].first_step), out);
        };
        if let (true, &[(source, index)]) = (is_own(block), flow.cfg.predecessors(block)) {
            edge_moves(self, source, index as usize, &mut out);
        }
        let early = edges.early(block);
        for step in first..end {
            if let Some((index, _)) = early.filter(|early| early.1 == step) {
                self.moves_at(edges.site(block, index), gap(step), gap(end) - 1, &mut out);
            }
            self.moves_at(Site::Before(step), gap(step), reading(step), &mut out);
            if let Some(instruction) = steps.steps[step as usize].instruction {
                if function[instruction].op == Op::Jump && !is_own(function[block].edges[0].target) {
                    edge_moves(self, block, 0, &mut out);
                }
                self.cursor = steps.steps[step as usize].first_operand as usize;
                self.points = Some([reading(step); 2]);
                self.instruction(instruction, step, &mut out);
                if function[instruction].op == Op::Invoke {
                    let handler = function.handler(block) as i64;
                    out.push(Instruction::new(Op::Invoke, Type::Void, Operand::None, &[handler.into()]));
                }
            }
            if step + 1 < end {
                self.moves_at(Site::After(step), writing(step), gap(step + 1), &mut out);
            }
        }
        let mut successors = smallvec::SmallVec::<(Block, f32), 2>::new();
        for (index, edge) in function[block].edges.iter().enumerate() {
            let (frequency, mut instructions) = (flow.frequencies.edge(block, index), Vec::new());
            let is_done = function[function.terminator(block)].op == Op::Jump || early.is_some_and(|it| it.0 == index);
            if !is_done && !is_own(edge.target) {
                let count = edges.moves_at(edges.site(block, index)).len();
                instructions.reserve_exact(count + usize::from(count > 0));
                edge_moves(self, block, index, &mut instructions);
            }
            successors.push((edge.target, frequency));
            if !instructions.is_empty() {
                instructions.push(Instruction::new(Op::Jump, Type::Void, Operand::None, &[]));
                let innermost_loop = flow.loops.around(block).find(|&around| flow.loops.contains(around, edge.target));
                successors[index].0 = blocks.push(CodeBlock {
                    instructions,
                    successors: [(edge.target, frequency)][..].into(),
                    frequency,
                    innermost_loop,
                });
                order.push(successors[index].0);
            }
        }
        CodeBlock {
            instructions: out,
            successors,
            frequency: flow.frequencies.block(block),
            innermost_loop: flow.loops.innermost(block),
        }
    }

    #[inline(always)]
    fn moves_at(&mut self, site: Site, before: Point, after: Point, out: &mut Vec<Instruction>) {
        let moves = self.edges.moves_at(site);
        if !moves.is_empty() {
            self.moves(moves, before, after, out);
        }
    }

    fn moves(&mut self, moves: &[Move], before: Point, after: Point, out: &mut Vec<Instruction>) {
        let mut pending = std::mem::take(&mut self.pending);
        pending.extend(moves);
        self.points = Some([before, after]);
        let (first_spare_slot, mut spare_slots) = (self.first_spare_slot, self.spare_slots);
        let mut spare_slot = |number: usize| {
            spare_slots = spare_slots.max(number + 1);
            Location::Stack((first_spare_slot + number) as u32)
        };
        let occupancy = &self.placement.occupancy;
        let (idle, allocatable) = (occupancy.idle(before, after) & self.paid_for, occupancy.allocatable);
        sequence(
            &mut pending,
            &mut Scratch { idle, allocatable, spare_slot: &mut spare_slot },
            &mut |Move { from, to, ty }| match from {
                Location::Recomputed(variable) => self.recompute(variable, to, out),
                _ => out.push(Instruction::new(Op::Move, ty, operand(to), &[operand(from)])),
            },
        );
        (self.pending, self.spare_slots) = (pending, spare_slots);
    }

    fn instruction(&mut self, value: Value, step: u32, out: &mut Vec<Instruction>) {
        let end =
            self.steps.steps.get(step as usize + 1).map_or(self.steps.operands.len(), |it| it.first_operand as usize);
        if let Some(last) = self.steps.operands[self.cursor..end].last().filter(|last| last.need == Need::Result)
            && self.steps.variables[last.variable as usize].recompute.is_some()
        {
            // Without a register here, it is computed where it is used instead.
            if let to @ Location::Register(_) = self.placement.operands[end - 1] {
                self.recompute(last.variable, to, out);
            }
            return;
        }
        let mut instruction = self.with_result(value, Operand::None);
        let info = instruction.op.info();
        for (number, port) in info.results().iter().enumerate().filter(|(_, port)| !port.types.contains(Type::Flags)) {
            let result = match port.fixed {
                Some(register) if number == 0 => register.into(),
                Some(_) => continue,
                None => self.next_location(),
            };
            instruction.operands[operand_index(info.arity + number, info.arity)] = result;
        }
        out.push(instruction);
    }

    fn recompute(&mut self, variable: u32, to: Location, out: &mut Vec<Instruction>) {
        let recipe = self.recipe(variable);
        self.supplied = recipe.source.map(|source| match self.whereabouts(source) {
            Location::Recomputed(_) if !recipe.folds_source => {
                self.recompute(source, to, out);
                to
            }
            location => location,
        });
        out.push(self.with_result(recipe.instruction, operand(to)));
    }

    /// The memory operand that stands for a variable in no register.
    fn fold(&mut self, variable: u32) -> Operand {
        let recipe = self.recipe(variable);
        let info = self.function[recipe.instruction].op.info();
        self.supplied = recipe.source.map(|source| self.whereabouts(source));
        match self.operand(self.function.operands(recipe.instruction)[0], info.ports[0].role) {
            Operand::Memory(address) => Operand::Memory(Address { code: info.code, ..address }),
            other => unreachable!("{other:?} is not in memory"),
        }
    }

    fn recipe(&self, variable: u32) -> Recipe {
        self.steps.variables[variable as usize].recompute.expect("only a variable with a recipe is nowhere")
    }

    fn whereabouts(&self, variable: u32) -> Location {
        let register = self.points.and_then(|points| self.placement.register_at(self.steps, variable, points));
        register.map_or(Location::Recomputed(variable), Location::Register)
    }

    fn with_result(&mut self, value: Value, result: Operand) -> Instruction {
        let (function, node) = (self.function, &self.function[value]);
        let (info, operands) = (node.op.info(), function.operands(value));
        let ty = info
            .open_port
            .map_or(Type::Void, |port| operands.get(port).map_or(node.ty, |&operand| function[operand].ty));
        let mut instruction = Instruction { source: value.into(), ..Instruction::new(node.op, ty, result, &[]) };
        if node.op.is_call() || node.op == Op::TailCall {
            instruction.op = if node.op.is_call() { Op::Call } else { node.op };
            let jumps_through = (node.op == Op::TailCall && function[operands[0]].op != Op::Symbol)
                .then(|| self.steps.variable_of(function, operands[0]))
                .filter(|&target| self.steps.is_content(function, target));
            instruction.operands[1] = match jumps_through {
                Some(target) => {
                    self.points = None;
                    self.fold(target)
                }
                None if function[operands[0]].op == Op::Symbol => self.operand(operands[0], Role::Place),
                None => self.operand(operands[0], Role::Value),
            };
            instruction.ty = if function[operands[0]].op == Op::Symbol { Type::Void } else { Type::I64 };
        }
        for (index, port) in info.operands().iter().enumerate() {
            instruction.operands[index + 1] = self.operand(operands[index], port.role);
        }
        instruction
    }

    fn next_location(&mut self) -> Operand {
        let location = self.supplied.take().unwrap_or_else(|| {
            self.cursor += 1;
            match self.steps.operands[self.cursor - 1].need {
                Need::Fixed(register) => Location::Register(register),
                _ => self.placement.operands[self.cursor - 1],
            }
        });
        if let Location::Recomputed(variable) = location { self.fold(variable) } else { operand(location) }
    }

    fn operand(&mut self, value: Value, role: Role) -> Operand {
        let node = &self.function[value];
        match role {
            Role::Immediate => Operand::Immediate(node.ty.signed(node.payload.into()) as i64),
            Role::Place => Operand::Memory(Address::of(match node.op {
                Op::Symbol => Base::Symbol(Symbol::new(node.payload as usize)),
                Op::Slot => Base::Slot(Slot::new(node.payload as usize)),
                Op::Table => Base::Table(node.payload as u32),
                Op::Label => Base::Label(node.payload as u32),
                _ => Base::Literal(self.literals.insert_full((node.ty, self.function.wide_bits(value))).0 as u32),
            })),
            Role::Value if node.ty == Type::Flags => Operand::Condition(0),
            Role::Value if node.op.is_form() => self.form(value),
            Role::Value => self.next_location(),
        }
    }

    fn form(&mut self, value: Value) -> Operand {
        let (function, info) = (self.function, self.function[value].op.info());
        let mut address = Address { code: info.code, ..Address::of(Base::None) };
        for (port, &operand) in info.ports.iter().zip(function.operands(value)) {
            match (self.operand(operand, port.role), port.name) {
                (Operand::Condition(code), _) => return Operand::Condition(code ^ info.code),
                (Operand::Memory(inner), _) => address = inner,
                (Operand::Register(register), "index") => address.index = Some(register),
                (Operand::Register(register), _) => address.base = Base::Register(register),
                (Operand::Immediate(shift), "shift") => address.shift = shift as u8,
                (Operand::Immediate(offset), _) => address.offset += offset as i32,
                (other, name) => unreachable!("{other:?} cannot be the `{name}` of a form"),
            }
        }
        Operand::Memory(address)
    }
}

fn operand(location: Location) -> Operand {
    match location {
        Location::Register(register) => register.into(),
        Location::Stack(slot) => Operand::Memory(Address::of(Base::Slot(Slot::from_u32(slot)))),
        Location::Recomputed(_) => unreachable!("a constant is given a register before it is read"),
    }
}

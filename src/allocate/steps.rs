//! The allocator's view of a function: steps in a line, and what each operand needs.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::recipe::{Recipe, can_take_any_base};
use super::{Point, Range, gap, reading, writing};
use crate::analysis::Flow;
use crate::ir::{Block, Function, Kind, Op, Passing, Properties, Register, Role, Traits, Type, Value};
use crate::machine::Description;

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
    pub variables: Vec<Variable>,
    /// By position in the order of blocks, with one more at the end.
    pub blocks: Vec<BlockSteps>,
    pub arguments: Vec<Argument>,
    /// The variables that a two-address step would like to be the same, with the step: the result, then the operand.
    pub ties: Vec<(u32, u32, u32)>,
    /// The frequency of each edge, in the order of their blocks.
    pub edge_frequencies: Vec<f32>,
    /// The registers that the function keeps for other purposes.
    pub withheld: u64,
    pub for_size: bool,
    /// About how many epilogues there will be.
    pub exits: u32,
    /// The instructions that may get a recipe.
    pub recomputed: cranelift_entity::EntitySet<Value>,
    variable_of: Vec<u32>,
    /// The instruction that wrote the flags last.
    flags: Option<Value>,
    flags_at_exit: Vec<Option<Value>>,
}

pub struct Step {
    /// `None` for a step that takes over what is in registers as its block starts: parameters, or an arrival.
    pub instruction: Option<Value>,
    pub block: u32,
    pub first_operand: u32,
    /// The registers that the step takes for itself where it reads, and where it writes.
    pub reserved: [u64; 2],
}

#[derive(Clone, Copy)]
pub struct BlockSteps {
    pub first_step: u32,
    pub first_edge: u32,
    pub frequency: f32,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub variable: u32,
    pub step: u32,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// `late` if the step writes its result before it has read this operand.
    Register {
        late: bool,
    },
    RegisterOrStack {
        late: bool,
    },
    /// The operand can be computed again, and the step does that in passing if it is in no register.
    Optional {
        late: bool,
    },
    /// Copied to this register just before the step.
    Fixed(Register),
    Result,
    /// Copied from this register just after the step.
    FixedResult(Register),
}

impl Operand {
    /// The points at which the operand's variable must be live for its sake.
    #[inline]
    pub fn range(self) -> Range {
        let (start, length) = match self.need {
            Need::Register { late } | Need::RegisterOrStack { late } | Need::Optional { late } => {
                (reading(self.step), 1 + u32::from(late))
            }
            Need::Fixed(_) => (gap(self.step), 1),
            Need::Result => (writing(self.step), 1),
            Need::FixedResult(_) => (gap(self.step + 1), 1),
        };
        Range { start, end: start + length }
    }

    pub fn is_result(self) -> bool {
        matches!(self.need, Need::Result | Need::FixedResult(_))
    }
}

/// A value that an edge passes to a block parameter.
#[derive(Clone, Copy)]
pub struct Argument {
    pub edge: u32,
    pub source_block: u32,
    pub from: u32,
    pub to: u32,
}

pub struct Variable {
    /// The type that holds every view of the value.
    pub ty: Type,
    pub block: u32,
    pub definition: Point,
    pub recompute: Option<Recipe>,
    /// The bytes that a register gains, for a base that placement has made.
    pub gain: u32,
    pub ranges: SmallVec<[Range; 2]>,
}

impl Variable {
    /// A copy of a constant is no cheaper than the constant, unless placement has found that it is.
    #[inline]
    pub fn is_kept(&self) -> bool {
        self.recompute.is_none() || self.gain > 0
    }
}

impl Steps {
    /// The registers that some step takes for itself.
    pub fn named_registers(&self) -> u64 {
        self.steps.iter().fold(0, |all, step| all | step.reserved[0] | step.reserved[1])
    }

    pub fn collect(&mut self, function: &Function, flow: &Flow, description: &Description) -> Result<(), String> {
        self.clear(function);
        self.withheld =
            function.reserved | if function.keeps_frame_pointer() { description.frame_pointer.bit() } else { 0 };
        self.for_size = function.properties.contains(Properties::FOR_SIZE);
        self.exits = count_exits(function, flow, description);
        let weigh = if self.for_size { weight_for_size } else { weight_for_speed };
        for (position, &block) in (0..).zip(&flow.cfg.order) {
            self.start_block(weigh(flow.frequencies.block(block)));
            self.flags = flow.cfg.agreed(block, |source| self.flags_at_exit[flow.cfg.position(source)]);
            let edges = 0..function[block].edges.len();
            self.edge_frequencies.extend(edges.map(|edge| weigh(flow.frequencies.edge(block, edge))));
            if block == Block::ENTRY {
                self.entry(function);
            } else {
                for &parameter in &function[block].parameters {
                    self.add_variable(function, parameter, position, gap(self.steps.len() as u32));
                }
            }
            if let Some(arrival) = function.arrival(block) {
                self.start_step(None, position, 0);
                self.define_results(function, arrival, description)?;
                self.current().reserved[0] = self.current().reserved[1];
            }
            for &instruction in &function[block].instructions {
                if !is_part_of_user(function[instruction].op) && !function[instruction].op.is_arrival() {
                    self.instruction(function, instruction, position, description)?;
                }
            }
            self.flags_at_exit.push(self.flags);
        }
        self.start_block(0.0);
        for (source_block, &block) in (0..).zip(&flow.cfg.order) {
            for (edge, data) in (self.blocks[source_block as usize].first_edge..).zip(&function[block].edges) {
                for (&argument, &parameter) in function[data.arguments].iter().zip(&function[data.target].parameters) {
                    let (from, to) = (self.variable(function, argument)?, self.variable_of[parameter.index()]);
                    // The base would be gone by the edge, so what derives from one is computed while it is there.
                    let source = self.variables[from as usize].recompute.and_then(|recipe| recipe.source);
                    if source.is_some_and(|source| self.variables[source as usize].gain > 0) {
                        self.variables[from as usize].gain |= 1;
                    }
                    self.arguments.push(Argument { edge, source_block, from, to });
                }
            }
        }
        Ok(())
    }

    pub fn block_range(&self, position: u32) -> Range {
        Range {
            start: gap(self.blocks[position as usize].first_step),
            end: gap(self.blocks[position as usize + 1].first_step),
        }
    }

    #[inline]
    pub fn frequency(&self, step: u32) -> f32 {
        self.blocks[self.steps[step as usize].block as usize].frequency
    }

    /// Whether the operand does not keep its variable alive.
    #[inline]
    pub fn is_recomputed(&self, operand: Operand) -> bool {
        matches!(operand.need, Need::Fixed(_) | Need::Optional { .. })
            && !self.variables[operand.variable as usize].is_kept()
    }

    /// The variable behind any views, which must have been read before.
    pub fn variable_of(&self, function: &Function, value: Value) -> u32 {
        self.variable_of[function.without_views(value).index()]
    }

    /// Whether a call can go through memory in place of this value.
    pub fn is_content(&self, function: &Function, variable: u32) -> bool {
        self.variables[variable as usize].recompute.is_some_and(|recipe| recipe.folds_as(function, Traits::IS_CONTENT))
    }

    fn clear(&mut self, function: &Function) {
        self.steps.clear();
        self.operands.clear();
        self.variables.clear();
        self.blocks.clear();
        self.arguments.clear();
        self.ties.clear();
        self.flags_at_exit.clear();
        self.edge_frequencies.clear();
        self.variable_of.clear();
        self.variable_of.resize(function.nodes.len(), NONE);
    }

    fn start_block(&mut self, frequency: f32) {
        self.blocks.push(BlockSteps {
            first_step: self.steps.len() as u32,
            first_edge: self.edge_frequencies.len() as u32,
            frequency,
        });
    }

    fn start_step(&mut self, instruction: Option<Value>, block: u32, clobbers: u64) {
        self.steps.push(Step {
            instruction,
            block,
            first_operand: self.operands.len() as u32,
            reserved: [0, clobbers],
        });
    }

    fn entry(&mut self, function: &Function) {
        self.start_step(None, 0, 0);
        for (&parameter, passing) in function[Block::ENTRY].parameters.iter().zip(&function.parameters) {
            if let Passing::Register(register) = *passing {
                self.define(function, parameter, Some(register));
            }
        }
    }

    fn instruction(
        &mut self,
        function: &Function,
        instruction: Value,
        block: u32,
        description: &Description,
    ) -> Result<(), String> {
        let (op, operands) = (function[instruction].op, function.operands(instruction));
        let first_operand = self.operands.len();
        self.start_step(
            Some(instruction),
            block,
            if op.is_call() { !description.callee_saved } else { op.info().clobbers },
        );
        if op.passes_values() {
            self.call(function, instruction, description)?;
        } else {
            let (info, mut tied) = (op.info(), SmallVec::<[u32; 2]>::new());
            for (index, (port, &operand)) in
                info.operands().iter().zip(operands).enumerate().filter(|(_, it)| it.0.role == Role::Value)
            {
                // The tied operand is copied to the result's register first, so only one that can swap may be there.
                let is_same = |tied: usize| index == tied || operands[tied] == operand && !op.has(Traits::WRITES);
                let may_share = info
                    .tied
                    .is_none_or(|tied| is_same(tied) || index < 2 && op.has(Traits::COMMUTATIVE | Traits::SWAPS));
                let is_form = function[operand].op.info().kind == Kind::Form && !function[operand].op.has(Traits::VIEW);
                let late = info.tied.is_some() && (is_form || !may_share);
                let need = match port.fixed {
                    Some(register) => Need::Fixed(register),
                    None if port.memory || info.tied == Some(index) => Need::RegisterOrStack { late },
                    None => Need::Register { late },
                };
                self.read(function, operand, need)?;
                if info.tied.is_some() && !late && port.fixed.is_none() {
                    tied.extend(self.operands.last().map(|operand| operand.variable));
                }
            }
            for port in info.results() {
                self.current().reserved[1] |= port.fixed.map_or(0, Register::bit);
            }
            if info.tied.is_some() {
                self.current().reserved[1] |= self.current().reserved[0];
            }
            for (number, result) in
                function.results(instruction).filter(|&(_, result)| function[result].ty != Type::Flags)
            {
                self.define(function, result, info.results()[number].fixed);
            }
            let defined = self.operands[first_operand..].iter().filter(|operand| operand.need == Need::Result).count();
            if defined
                < info.results().iter().filter(|it| it.fixed.is_none() && !it.types.contains(Type::Flags)).count()
            {
                return Err(format!("`{op}` writes a result that the IR does not name"));
            }
            let (step, result) = (self.steps.len() as u32 - 1, self.variables.len() - defined);
            self.ties.extend(tied.into_iter().map(|operand| (step, result as u32, operand)));
            if self.recomputed.contains(instruction)
                && let Some(recipe) =
                    Recipe::find(function, instruction, &self.operands[first_operand..], &self.variables)
            {
                self.variables[result].recompute = Some(recipe);
                if recipe.source.is_some() {
                    self.operands[first_operand].need = Need::Optional { late: false };
                }
            }
        }
        if op.has(Traits::CLOBBERS_FLAGS) {
            self.flags = Some(instruction);
        }
        Ok(())
    }

    fn call(&mut self, function: &Function, call: Value, description: &Description) -> Result<(), String> {
        let (operands, passings) = (function.operands(call), function.passings(call));
        let (callee, arguments) = operands.split_at(operands.len() - passings.len());
        if let Some(&callee) = callee.first().filter(|&&callee| function[callee].op != Op::Symbol) {
            let is_form = is_part_of_user(function[function.without_views(callee)].op);
            let is_content = !is_form && self.variable(function, callee).is_ok_and(|it| self.is_content(function, it));
            match function[call].op {
                // The registers of its address are restored by then, so it uses none.
                Op::TailCall if is_content => {}
                Op::TailCall => self.read(function, callee, Need::Fixed(description.tail_call_register))?,
                _ if is_content => self.read(function, callee, Need::Optional { late: false })?,
                _ if description.calls_through_memory => {
                    self.read(function, callee, Need::RegisterOrStack { late: false })?
                }
                _ => self.read(function, callee, Need::Register { late: false })?,
            }
        }
        for (&argument, passing) in arguments.iter().zip(passings) {
            let Passing::Register(register) = *passing else { return Err("a call is not lowered".into()) };
            self.read(function, argument, Need::Fixed(register))?;
        }
        // What is computed just before the step may start from a base that is held.
        for index in self.current().first_operand as usize..self.operands.len() {
            let (operand, variable) = (self.operands[index], &self.variables[self.operands[index].variable as usize]);
            let source = variable.recompute.and_then(|recipe| recipe.source).filter(|_| self.is_recomputed(operand));
            self.operands.extend(source.map(|variable| Operand {
                variable,
                need: Need::Optional { late: false },
                ..operand
            }));
        }
        self.define_results(function, call, description)
    }

    fn define_results(&mut self, function: &Function, call: Value, description: &Description) -> Result<(), String> {
        let results = || function.results(call).map(|(_, result)| result);
        for (result, register) in
            results().zip(description.result_registers(results().map(|result| function[result].ty)))
        {
            self.define(function, result, Some(register.ok_or("a call has too many results")?));
        }
        Ok(())
    }

    fn current(&mut self) -> &mut Step {
        self.steps.last_mut().expect("a step has been started")
    }

    fn add_variable(&mut self, function: &Function, value: Value, block: u32, definition: Point) {
        self.variable_of[value.index()] = self.variables.len() as u32;
        let ty = function[value].ty.max(Type::I32);
        self.variables.push(Variable { ty, block, definition, recompute: None, gain: 0, ranges: SmallVec::new() });
    }

    fn define(&mut self, function: &Function, value: Value, fixed: Option<Register>) {
        self.current().reserved[1] |= fixed.map_or(0, Register::bit);
        if fixed.is_some() && function[value].uses == 0 {
            return;
        }
        let need = fixed.map_or(Need::Result, Need::FixedResult);
        let (operand, block) = (
            Operand { variable: self.variables.len() as u32, step: self.steps.len() as u32 - 1, need },
            self.current().block,
        );
        self.add_variable(function, value, block, operand.range().start);
        self.operands.push(operand);
    }

    /// Adds the operands for the registers that a value stands for: its own, or those inside a form.
    fn read(&mut self, function: &Function, value: Value, mut need: Need) -> Result<(), String> {
        let node = &function[value];
        if node.ty == Type::Flags {
            let writer = if node.op == Op::Result { function.operands(value)[0] } else { value };
            return if self.flags == Some(writer) {
                Ok(())
            } else {
                Err("a rule lets flags be overwritten before they are read".into())
            };
        }
        let late = matches!(need, Need::Register { late: true } | Need::RegisterOrStack { late: true });
        if is_part_of_user(node.op) && !node.op.has(Traits::VIEW) {
            let inner =
                node.op.info().ports.iter().zip(function.operands(value)).filter(|(port, _)| port.role == Role::Value);
            for (_, &operand) in inner {
                self.read(function, operand, Need::Register { late })?;
            }
            if let Some(base) = self.operands.last_mut().filter(|_| node.ty == Type::Address)
                && let Some(recipe) = self.variables[base.variable as usize].recompute
                && recipe.folds_as(function, Traits::IS_ADDRESS)
                && can_take_any_base(function, value)
            {
                base.need = Need::Optional { late };
            }
            return Ok(());
        }
        let variable = self.variable(function, value)?;
        match need {
            Need::Fixed(register) => self.current().reserved[0] |= register.bit(),
            Need::RegisterOrStack { .. } if self.variables[variable as usize].recompute.is_some() => {
                need = Need::Register { late }
            }
            _ => {}
        }
        self.operands.push(Operand { variable, step: self.steps.len() as u32 - 1, need });
        Ok(())
    }

    /// The variable behind any views, which grows to hold what is read of it.
    #[inline]
    fn variable(&mut self, function: &Function, mut value: Value) -> Result<u32, String> {
        let ty = function[value].ty;
        let mut held = None;
        while function[value].op.has(Traits::VIEW) {
            held = held.or((function[value].op == Op::Held).then_some(value));
            value = function.operands(value)[0];
        }
        let number = self.variable_of[value.index()];
        let variable = self
            .variables
            .get_mut(number as usize)
            .ok_or_else(|| format!("`{}` is not in a register", function[value].op))?;
        variable.ty = variable.ty.max(ty);
        if let Some(&[_, gain, recomputed]) = held.map(|held| function.operands(held)) {
            variable.gain = function[gain].payload as u32;
            if function[recomputed].payload == 0 && variable.recompute.take().is_some_and(|it| it.source.is_some()) {
                let definition = &self.steps[variable.definition as usize / 3];
                self.operands[definition.first_operand as usize].need = Need::Register { late: false };
            }
        }
        Ok(number)
    }
}

/// What an instruction costs by its size and by how often it runs, in runs of the entry block.
fn weight_for_speed(frequency: f32) -> f32 {
    0.15 + frequency
}

/// The frequency only breaks ties.
fn weight_for_size(frequency: f32) -> f32 {
    1.0 + frequency.min(32.0) / 512.0
}

/// Forms and views are no steps of their own.
#[inline]
pub fn is_part_of_user(op: Op) -> bool {
    op.has(Traits::VIEW) || op.info().kind == Kind::Form
}

/// Returns share one epilogue, and so do the tail calls that go through a register.
fn count_exits(function: &Function, flow: &Flow, description: &Description) -> u32 {
    let (mut returns, mut through_register, mut others) = (0, 0, 0);
    for exit in flow.cfg.order.iter().map(|&block| function.terminator(block)) {
        match function[exit].op {
            Op::Return => returns = 1,
            Op::TailCall if description.calls_through_memory => others += 1,
            Op::TailCall if function[function.operands(exit)[0]].op == Op::Symbol => others += 1,
            Op::TailCall => through_register = 1,
            _ => {}
        }
    }
    returns + through_register + others
}

//! Reads the steps off a selected function.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::recipe::{Recipe, can_take_any_base};
use super::{Argument, BlockSteps, Need, Operand, Step, Steps, Variable};
use crate::allocate::{Point, gap};
use crate::analysis::Flow;
use crate::ir::{Block, Function, Kind, Op, Passing, Properties, Register, Role, Traits, Type, Value};
use crate::machine::Description;

const NONE: u32 = u32::MAX;
/// A constant that is live for no more steps than this is unlikely to be spilled, and so needs no recipe.
const NEARBY_STEPS: u32 = 4;

impl Steps {
    pub fn collect(&mut self, function: &Function, flow: &Flow, description: &Description) -> Result<(), String> {
        self.clear(function, flow);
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
            self.edge_targets.extend(function[block].edges.iter().map(|edge| flow.cfg.position(edge.target) as u32));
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
        self.named_registers = self.steps.iter().fold(0, |all, step| all | step.reserved[0] | step.reserved[1]);
        let mut predecessors = std::mem::take(&mut self.predecessors);
        let edges = |source: u32| self.successors(source).map(move |(edge, target)| (target as usize, (source, edge)));
        predecessors.refill(flow.cfg.order.len(), (0..flow.cfg.order.len() as u32).flat_map(edges));
        self.predecessors = predecessors;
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

    fn clear(&mut self, function: &Function, flow: &Flow) {
        self.steps.clear();
        self.operands.clear();
        self.variables.clear();
        self.blocks.clear();
        self.arguments.clear();
        self.ties.clear();
        self.flags_at_exit.clear();
        self.edge_frequencies.clear();
        self.edge_targets.clear();
        self.variable_of.clear();
        self.variable_of.resize(function.nodes.len(), NONE);
        // Growing step by step would take twice the memory.
        let count: usize = flow.cfg.order.iter().map(|&block| function[block].instructions.len()).sum();
        self.steps.reserve(count + 1);
        self.variables.reserve(count);
        self.operands.reserve(2 * count);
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
            let (info, mut tied) = (op.info(), SmallVec::<u32, 2>::new());
            for (index, (port, &operand)) in
                info.operands().iter().zip(operands).enumerate().filter(|(_, it)| it.0.role == Role::Value)
            {
                // The tied operand is copied to the result's register first, so only one that can swap may be there.
                let is_same = |tied: usize| index == tied || operands[tied] == operand && !op.has(Traits::WRITES);
                let may_swap = || index < 2 && op.has(Traits::COMMUTATIVE | Traits::SWAPS);
                let late =
                    info.tied.is_some_and(|tied| function[operand].op.is_form() || !is_same(tied) && !may_swap());
                let need = match port.fixed {
                    Some(register) => Need::Fixed(register),
                    None if port.memory || info.tied == Some(index) => Need::RegisterOrStack { late },
                    None => Need::Register { late },
                };
                self.read(function, operand, need)?;
                if info.tied.is_some() && !late && port.fixed.is_none() {
                    let variable = self.operands[self.operands.len() - 1].variable;
                    tied.push(variable);
                    if info.tied == Some(index) && function[operand].uses == 1 {
                        self.let_join(variable, block);
                    }
                }
            }
            self.current().reserved[1] |= info.fixed_results;
            if info.tied.is_some() {
                self.current().reserved[1] |= self.current().reserved[0];
            }
            let (step, mut defined) = (self.steps.len() as u32 - 1, 0);
            for (number, result) in function.results(instruction) {
                if function[result].ty != Type::Flags {
                    let fixed = info.results()[number].fixed;
                    self.define(function, result, fixed);
                    defined += usize::from(fixed.is_none());
                }
            }
            if defined < usize::from(info.free_results) {
                return Err(format!("`{op}` writes a result that the IR does not name"));
            }
            let result = self.variables.len() - defined;
            tied.iter().for_each(|&operand| self.ties.push((step, result as u32, operand)));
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

    /// A constant that one instruction nearby overwrites is best made in the register of that one's result.
    fn let_join(&mut self, variable: u32, block: u32) {
        let (now, variable) = (gap(self.steps.len() as u32), &mut self.variables[variable as usize]);
        if variable.block == block && variable.gain == 0 && now - variable.definition <= gap(NEARBY_STEPS) {
            variable.recompute.take_if(|recipe| recipe.source.is_none());
        }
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
        self.variables.push(Variable {
            ty,
            block,
            definition,
            recompute: None,
            gain: 0,
            is_in_memory: false,
            ranges: SmallVec::new(),
        });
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
    #[inline]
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
        if node.op.is_form() {
            return self.read_form(function, value, late);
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

    fn read_form(&mut self, function: &Function, form: Value, late: bool) -> Result<(), String> {
        for (port, &operand) in function[form].op.info().ports.iter().zip(function.operands(form)) {
            if port.role == Role::Value {
                self.read(function, operand, Need::Register { late })?;
            }
        }
        if let Some(base) = self.operands.last_mut().filter(|_| function[form].ty == Type::Address)
            && let Some(recipe) = self.variables[base.variable as usize].recompute
            && recipe.folds_as(function, Traits::IS_ADDRESS)
            && can_take_any_base(function, form)
        {
            base.need = Need::Optional { late };
        }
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
fn is_part_of_user(op: Op) -> bool {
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

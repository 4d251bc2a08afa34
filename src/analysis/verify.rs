//! Checks that a function is well formed: its blocks and edges, the types that `rules/` declares, dominance and flags.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::ir::{Arch, Block, Function, Kind, Node, Op, Passing, Role, Traits, Type, Value, evaluate};

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub fn verify(function: &Function, arch: Arch) -> Result<(), String> {
    let cfg = Cfg::new(function);
    require!(cfg.predecessors(Block::ENTRY).is_empty(), "an edge leads to the entry block");
    require!(function.exceptions.as_ref().is_none_or(|it| it.is_consistent()), "a clause names no type or filter");
    require!(function.guarded.iter().all(|&slot| function.slots.is_valid(slot)), "a guarded slot is not defined");
    let mut verifier = Verifier {
        function,
        arch,
        cfg: &cfg,
        defined: SecondaryMap::new(),
        flags: None,
        flags_at_exit: SecondaryMap::new(),
    };
    verifier.check_passings(&function[Block::ENTRY].parameters, &function.parameters)?;
    cfg.order.iter().try_for_each(|&block| verifier.block(block).map_err(|fault| format!("{block}: {fault}")))
}

struct Verifier<'function> {
    function: &'function Function,
    arch: Arch,
    cfg: &'function Cfg,
    defined: SecondaryMap<Value, bool>,
    /// The instruction that wrote the flags last.
    flags: Option<Value>,
    flags_at_exit: SecondaryMap<Block, Option<Value>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), String> {
        let (function, data) = (self.function, &self.function[block]);
        require!(!data.instructions.is_empty(), "the block is empty");
        self.flags = self.cfg.agreed(block, |source| self.flags_at_exit[source]);
        for &parameter in &data.parameters {
            require!(self.fits_register(parameter), "a parameter cannot be {}", function[parameter].ty);
            self.defined[parameter] = true;
        }
        for (index, &instruction) in data.instructions.iter().enumerate() {
            let op = function[instruction].op;
            let is_last = index + 1 == data.instructions.len();
            require!(
                op.has(Traits::TERMINATOR) == is_last,
                "a block ends with its one terminator, and `{op}` breaks that"
            );
            self.instruction(block, instruction)
                .map_err(|fault| format!("instruction {}, `{op}`: {fault}", index + 1))?;
        }
        self.flags_at_exit[block] = self.flags;
        let terminator = function.terminator(block);
        let edges = match function[terminator].op {
            Op::Jump => 1..=1,
            Op::Switch => 1..=usize::MAX,
            Op::Invoke => {
                let arrival = data.edges.get(1).and_then(|edge| function.arrival(edge.target));
                require!(arrival.is_some(), "an `invoke` needs a personality, and unwinds to a `landing`");
                2..=2
            }
            op if op.has(Traits::VARIADIC) => 0..=0,
            op if op.has(Traits::BRANCHES) => 2..=2,
            _ => {
                let is_own =
                    |target| self.cfg.predecessors(target).len() == 1 && function[target].parameters.is_empty();
                require!(
                    data.edges.iter().all(|edge| is_own(edge.target)),
                    "the target of an indirect jump has another way in"
                );
                0..=usize::MAX
            }
        };
        require!(
            edges.contains(&data.edges.len()),
            "`{}` cannot have {} edges",
            function[terminator].op,
            data.edges.len()
        );
        for edge in &data.edges {
            let types = |values: &[Value]| values.iter().map(|&value| function[value].ty).collect::<Vec<_>>();
            let (arguments, parameters) = (&function[edge.arguments], &function[edge.target].parameters);
            require!(
                types(arguments) == types(parameters),
                "the arguments do not fit the parameters of {}",
                edge.target
            );
            require!(arguments.iter().all(|&it| self.fits_register(it)), "an argument is in no register");
            arguments.iter().try_for_each(|&argument| self.check_use(block, argument))?;
        }
        Ok(())
    }

    fn instruction(&mut self, block: Block, instruction: Value) -> Result<(), String> {
        let (function, node) = (self.function, &self.function[instruction]);
        let operands = function.operands(instruction);
        require!(node.block == block && !self.defined[instruction], "it belongs to another place");
        require!(node.op.info().arch.is_none_or(|arch| arch == self.arch), "it belongs to another target");
        operands.iter().try_for_each(|&operand| self.check_use(block, operand))?;
        match node.op {
            Op::Return => self.check_passings(operands, function.passings(instruction))?,
            Op::Returned => {
                self.check_arrival(instruction, 0)?;
                require!(operands.is_empty(), "it takes no operands");
                require!(
                    function.results(instruction).all(|(_, it)| self.fits_register(it)),
                    "a result fits no register"
                );
            }
            Op::Landing => {
                self.check_arrival(instruction, 1)?;
                self.check_signature(instruction)?;
                let handlers = function.exceptions.as_ref().map_or(0, |it| it.handlers.len() as u64);
                require!(function[operands[0]].payload < handlers, "the function has no such handler");
            }
            Op::Invoke | Op::TailCall if node.ty != Type::Void => return Err("it has no results".into()),
            Op::Call | Op::Invoke | Op::TailCall => {
                require!(
                    operands.first().is_some_and(|&callee| function[callee].ty == Type::I64),
                    "the callee is not an i64"
                );
                self.check_passings(&operands[1..], function.passings(instruction))?;
                require!(
                    function.results(instruction).all(|(_, it)| self.fits_register(it)),
                    "a result fits no register"
                );
            }
            Op::Switch => {
                let is_integer = |value: Value| self.fits_register(value) && !function[value].ty.is_float();
                require!(matches!(operands, &[value] if is_integer(value)), "it takes one integer");
                let mut values: Vec<_> = function.cases[node.payload as usize].iter().map(|case| case.value).collect();
                values.sort_unstable();
                require!(values.is_sorted_by(|left, right| left < right), "two cases have the same value");
                require!(values.iter().all(|&it| function[operands[0]].ty.fits(it.into())), "a case is out of range");
            }
            _ => self.check_signature(instruction)?,
        }
        if node.op.has(Traits::CLOBBERS_FLAGS) {
            self.flags = Some(instruction);
        }
        self.defined[instruction] = true;
        function.results(instruction).for_each(|(_, result)| self.defined[result] = true);
        Ok(())
    }

    fn check_arrival(&self, instruction: Value, edge: u32) -> Result<(), String> {
        let (function, block) = (self.function, self.function[instruction].block);
        let is_invoke =
            |source: Block| function[source].instructions.last().is_some_and(|&it| function[it].op == Op::Invoke);
        let only_way = self.cfg.predecessors(block).iter().all(|way| way.1 == edge && is_invoke(way.0));
        require!(only_way && block != Block::ENTRY, "only edge {} of an `invoke` may lead to it", edge + 1);
        require!(function.arrival(block) == Some(instruction), "its block has another");
        Ok(())
    }

    fn check_signature(&self, instruction: Value) -> Result<(), String> {
        let (function, node) = (self.function, &self.function[instruction]);
        let (info, operands) = (node.op.info(), function.operands(instruction));
        require!(operands.len() == info.arity, "it takes {} operands", info.arity);
        require!((node.ty == Type::Void) == info.results().is_empty(), "it has {} results", info.results().len());
        let results = function.results(instruction).map(|(number, result)| (info.arity + number, result));
        let ports: Vec<_> = operands.iter().copied().enumerate().chain(results).collect();
        for &(index, value) in &ports {
            let (Some(port), found) = (info.ports.get(index), &function[value]) else {
                return Err("it has too many results".into());
            };
            require!(port.types.contains(found.ty), "`{}` cannot be {}", port.name, found.ty);
            require!(
                function[ports[port.like].1].ty == found.ty,
                "`{}` and `{}` differ in type",
                info.ports[port.like].name,
                port.name
            );
            match port.role {
                Role::Immediate => require!(found.op == Op::Const, "`{}` is not a constant", port.name),
                Role::Place if found.op == Op::Slot && info.kind == Kind::Instruction => {
                    return Err("a slot is reached only through a form".into());
                }
                Role::Place => require!(found.op.has(Traits::LEAF), "`{}` is not a leaf", port.name),
                Role::Value
                    if index < info.arity && found.op.info().kind == Kind::Form && found.op.has(Traits::READS) =>
                {
                    require!(port.memory, "`{}` cannot be in memory", port.name);
                }
                Role::Value => {}
            }
        }
        let types: Vec<_> = ports.iter().map(|port| function[port.1].ty.carrier()).collect();
        let constant = |&value: &Value| if function[value].op == Op::Const { function.wide_bits(value) } else { 0 };
        let bits: Vec<_> = operands.iter().map(constant).collect();
        require!(evaluate::allows(node.op, &types, &bits), "its immediates are not those that it requires");
        let from = operands.first().map_or(node.ty, |&operand| function[operand].ty);
        require!(node.op.traits().allows_conversion(from, node.ty), "it cannot take {from} to {}", node.ty);
        Ok(())
    }

    fn check_passings(&self, values: &[Value], passings: &[Passing]) -> Result<(), String> {
        require!(values.len() == passings.len(), "not every value has a way to be passed");
        for (index, (&value, passing)) in values.iter().zip(passings).enumerate() {
            let ty = self.function[value].ty;
            let fits = match passing {
                Passing::Plain => true,
                Passing::Run { count, .. } => values[index..]
                    .get(..usize::from(*count))
                    .is_some_and(|run| !run.is_empty() && run.iter().all(|&it| self.function[it].ty == ty)),
                Passing::Register(register) => {
                    register.is_float() == ty.is_float() && !passings[..index].contains(passing)
                }
                Passing::Half => {
                    ty == Type::I64 && values.get(index + 1).is_some_and(|&high| self.function[high].ty == ty)
                }
                Passing::Copy { .. } | Passing::Result => ty == Type::I64,
            };
            require!(fits && self.fits_register(value), "{ty} cannot be passed in this way");
        }
        Ok(())
    }

    fn fits_register(&self, value: Value) -> bool {
        let Node { ty, op, .. } = self.function[value];
        ty.carrier() == ty && ty != Type::I128 && (op.info().kind != Kind::Form || op.has(Traits::VIEW))
    }

    fn check_use(&self, block: Block, value: Value) -> Result<(), String> {
        let node = &self.function[value];
        if node.op.has(Traits::LEAF) {
            return Ok(());
        }
        require!(
            self.defined[value] && self.cfg.dominates(node.block, block),
            "a use is not dominated by its definition"
        );
        if node.ty == Type::Flags {
            let writer = if node.op == Op::Result { self.function.operands(value)[0] } else { value };
            require!(self.flags == Some(writer), "the flags that it reads have been overwritten");
        }
        // A form is evaluated by the instruction that uses it.
        if node.op.info().kind == Kind::Form {
            self.function.operands(value).iter().try_for_each(|&operand| self.check_use(block, operand))?;
        }
        Ok(())
    }
}

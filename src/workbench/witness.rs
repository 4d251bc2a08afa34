//! Makes a small function from a rule's pattern, and runs the rule's stage on it.

use crate::analysis::uses::count_and_sweep;
use crate::analysis::{Cfg, Flow};
use crate::dsl::fact::Fact;
use crate::dsl::rule::{Head, Pattern, Rule};
use crate::dsl::stage::Stage;
use crate::ir::{Arch, Block, Edge, Function, Marks, Module, Op, Properties, Register, Slot, Traits, Type, Value};
use crate::machine::{Address, Base, Code, CodeBlock, Instruction, Operand};
use crate::prove::Example;
use crate::rewrite::directed::Rewriter;
use crate::rewrite::{self, RuleLog};
use crate::{emit, place, saturate};

struct Witness<'a> {
    rule: &'a Rule,
    nodes: Vec<&'a Pattern>,
    example: &'a Example,
    module: Module,
    function: Function,
    values: Vec<Option<Value>>,
    is_started: Vec<bool>,
}

/// The firings go into the log.
pub fn run(rule: &Rule, example: &Example, arch: Arch, log: &mut RuleLog) -> Result<(), String> {
    if rule.stage == Stage::Finish {
        finish(rule, example, arch, log);
        return Ok(());
    }
    let mut module = Module::new(arch);
    let (function, count) = (Function::new(module.intern(b"witness"), 0), rule.types.len());
    let (values, is_started) = (vec![None; count], vec![false; count]);
    let mut witness = Witness { rule, nodes: rule.nodes(), example, module, function, values, is_started };
    let root = witness.build();
    let Witness { module, function, .. } = &mut witness;
    let cfg = Cfg::new(function);
    count_and_sweep(function, &cfg);
    let flow = Flow::new(function, cfg);
    if rule.stage == Stage::Saturate {
        saturate::saturate(function, &flow, module, log);
        return Ok(());
    }
    let mut rewriter = Rewriter::new(function, module, &flow.cfg, log).with_loops(&flow.loops);
    match rule.stage {
        Stage::Expand => rewriter.forward(rewrite::Expand),
        Stage::Prepare => rewriter.forward(rewrite::Prepare),
        Stage::Select => rewriter.with_memory().backward(rewrite::Select, &flow.cfg.order, |_, _| Ok(())),
        Stage::Peephole => rewriter.with_memory().backward(rewrite::Peephole, &flow.cfg.order, |_, _| Ok(())),
        Stage::Hoist => {
            place::Terms::of(&mut rewriter, root).iter().for_each(|it| rewriter.count_firing(rewrite::RuleId(it.rule)));
            Ok(())
        }
        Stage::Saturate | Stage::Finish => Ok(()),
    }
}

/// `finish` rules see one instruction on registers.
fn finish(rule: &Rule, example: &Example, arch: Arch, log: &mut RuleLog) {
    let holds = |wanted, about: &[usize]| example.facts.iter().any(|it| it.0 == wanted && it.1 == about && it.2 != 0);
    let operand = |node: &Pattern| match (node.head, example.types[node.value]) {
        (Head::Constant, ty) => Operand::Immediate(ty.signed(example.bits[node.value]) as i64),
        (_, Type::Address) => Operand::Memory(Address::of(Base::Register(Register(0)))),
        _ if holds(Fact::SamePlace, &[0, node.value]) => Register(0).into(),
        _ => Register(rule.first_of(node.value) as u8).into(),
    };
    let (op, operands) = (Op::numbered(rule.root()), Vec::from_iter(rule.pattern.operands.iter().map(operand)));
    let open = op.info().operands().iter().position(|port| port.types.single().is_none());
    let instructions =
        vec![Instruction::new(op, example.types[open.map_or(0, |port| port + 1)], Register(0).into(), &operands)];
    let blocks = [CodeBlock { instructions, ..CodeBlock::default() }].into_iter().collect();
    let mut code = Code { blocks, order: vec![Block::ENTRY], ..Code::default() };
    emit::finish(&mut code, arch, holds(Fact::ForSize, &[]), Some(log));
}

impl Witness<'_> {
    /// Gives the root. The function returns it, the sibling, and what must have another use.
    fn build(&mut self) -> Value {
        let mut kept = Vec::from_iter(self.rule.sibling.as_ref().map(|sibling| self.value(sibling.value)));
        let root = self.value(0);
        let shared = (1..self.nodes.len()).filter(|&value| self.answer(Fact::SingleUse, value) == Some(0));
        kept.extend(shared.filter_map(|value| self.values[value]).chain([root]));
        let function = &mut self.function;
        kept.retain(|&value| function[value].ty != Type::Void);
        if self.example.facts.iter().any(|fact| fact.0 == Fact::ForSize && fact.2 != 0) {
            function.properties |= Properties::FOR_SIZE;
        }
        let mut last = Block::ENTRY;
        if function[root].op.has(Traits::TERMINATOR) {
            last = function.add_block();
            let edges = 1 + usize::from(function[root].op.has(Traits::BRANCHES));
            function[Block::ENTRY].edges = vec![Edge::to(last); edges].into();
        }
        function.terminate(last, Op::Return, &kept, []);
        root
    }

    fn answer(&self, wanted: Fact, value: usize) -> Option<u128> {
        self.example.facts.iter().find(|(fact, about, _)| *fact == wanted && *about == [value]).map(|fact| fact.2)
    }

    fn value(&mut self, value: usize) -> Value {
        let first = self.rule.first_of(value);
        if let Some(built) = self.values[first] {
            return built;
        }
        let mut alike = self.nodes.iter().filter(|node| self.rule.first_of(node.value) == first);
        let node = *alike.find(|node| node.head != Head::Any).unwrap_or(&self.nodes[first]);
        let (ty, bits) = (self.example.types[value], self.example.bits[value]);
        let built = match node.head {
            Head::Op(op) if !std::mem::replace(&mut self.is_started[first], true) => self.op(Op::numbered(op), node),
            Head::Constant => self.constant(ty, bits),
            _ => self.input(first),
        };
        *self.values[first].insert(built)
    }

    fn op(&mut self, op: Op, node: &Pattern) -> Value {
        let (number, ty) = (self.rule.first_of(node.value), self.example.types[node.value]);
        match op {
            Op::Symbol => return self.symbol(number),
            Op::Slot => return self.function.slot_address(Slot::INCOMING),
            _ if op.has(Traits::LEAF) => return self.function.leaf(op, ty, 0),
            _ => {}
        }
        let operands: Vec<_> = node.operands.iter().map(|operand| self.value(operand.value)).collect();
        let built = self.append(op, ty, &operands);
        for (fact, _, _) in self.example.facts.iter().filter(|it| it.0.is_flag() && it.1 == [number] && it.2 != 0) {
            self.function[built].marks |= Marks::from_name(&fact.name().to_uppercase()).expect("a flag is a mark");
        }
        built
    }

    /// A value that the pattern does not look into, but of which the guard may ask.
    fn input(&mut self, value: usize) -> Value {
        let (ty, bits) = (self.example.types[value], self.example.bits[value]);
        if self.answer(Fact::IsConstant, value) == Some(1) {
            return self.constant(ty, bits);
        }
        if self.answer(Fact::IsNear, value) == Some(1) && ty == Type::I64 {
            return self.symbol(value);
        }
        let parameter = self.function.add_parameter(Block::ENTRY, ty);
        let is_masked =
            self.answer(Fact::KnownZero, value).is_some() || self.answer(Fact::UpperHalfIsZero, value) == Some(1);
        let is_mask = |op: &Op| match op.info().arch {
            Some(arch) => arch == self.module.arch && op.info().name.ends_with(".and.i"),
            None => *op == Op::And && self.rule.stage < Stage::Peephole,
        };
        let masks = Op::all().filter(is_mask).filter(|op| op.info().ports[0].types.contains(ty));
        let Some(op) = masks.min_by_key(|op| op.info().arch).filter(|_| is_masked) else { return parameter };
        let mask = self.constant(ty, bits);
        self.append(op, ty, &[parameter, mask])
    }

    fn symbol(&mut self, value: usize) -> Value {
        let symbol = self.module.intern(format!("symbol{value}").as_bytes());
        self.module[symbol].near = self.answer(Fact::IsNear, value) == Some(1);
        self.module[symbol].alignment = 1 << self.example.bits[value].trailing_zeros().min(16);
        self.function.symbol_address(symbol)
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Value {
        if ty != Type::I128 {
            return self.function.wide_constant(ty, bits);
        }
        let halves = [bits, bits >> 64].map(|half| self.function.constant(Type::I64, half as u64));
        self.append(Op::Pair, ty, &halves)
    }

    /// Nothing is folded.
    fn append(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.function.add(Block::ENTRY, op, ty, operands);
        self.function[Block::ENTRY].instructions.push(value);
        value
    }
}

//! Translates one body: its operands, and the dispatch on each instruction.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::aggregate::Aggregates;
use super::cells::Cell;
use super::data::find_symbol;
use super::debug::Locator;
use super::lifetimes::{Lifetimes, share_slots};
use super::locals::Locals;
use super::module::Unit;
use super::support::Flags;
use super::syntax::{Atom, Constant, Global, Instruction, MAX_DEPTH, Opcode, Operand, Slice, Tree};
use super::types::{Checked, Composite, Scalar, Ty, Types};
use crate::analysis::Cfg;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Function, Op, Properties, Repeat, Symbol, Type, Value};
use crate::machine::Description;

/// One value for each scalar or vector register of an LLVM value.
pub type Values = SmallVec<Value, 2>;

pub struct Translator<'a> {
    pub unit: &'a Unit<'a>,
    pub tree: &'a Tree<'a>,
    pub description: &'a Description,
    pub global: &'a Global,
    pub function: Function,
    /// The function's own attributes, and the type that it returns.
    pub flags: Flags,
    pub result: Ty,
    /// Where the function puts a result that the registers cannot hold.
    pub result_address: Option<Value>,
    pub block: Block,
    /// The instruction that is being translated.
    pub at: Slice,
    pub cfg: Option<Cfg>,
    /// The label of each block whose address is taken.
    pub labels: FxHashMap<Block, u64>,
    /// The value and the edge of each case, from when a block's edges are made until its `switch` is.
    pub switch_cases: FxHashMap<Block, Vec<(u128, u32)>>,
    /// The loads of cells.
    pub cells: FxHashMap<Value, Cell>,
    /// The loops that atomic updates become, once the blocks may change.
    pub repeats: Vec<Repeat>,
    pub lifetimes: Lifetimes,
    pub locator: Option<Box<Locator<'a>>>,
    /// The scalars from which each vector register was made.
    pub known_lanes: FxHashMap<Value, Values>,
    /// For a mask and its number of lanes: the same at the width at which it was computed.
    pub natural_masks: FxHashMap<(Values, usize), (Type, Values)>,
    pub aggregates: Aggregates,
    pub x87_slot: Option<Value>,
    pub locals: Locals,
    depth: u32,
}

/// The type of a result. That of a vector comparison is not in the text, and so maybe not in the table.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Exactly(Ty),
    Vector(u32, Ty),
}

impl<'a> Translator<'a> {
    pub fn translate(unit: &Unit, global: &Global, tree: Tree, description: &Description) -> Result<Function> {
        let (parameters, variadic, body) = global.definition();
        let capacity = 2 * (tree.statements.len() + tree.operands.len() / 2) + 16;
        let flags = unit.resolve(global.attributes)?.flags | unit.flags;
        let mut function = Function::new(find_symbol(&tree, &unit.module, &unit.callees, global.name)?, capacity);
        function.blocks.reserve(tree.labels.len() + tree.labels.len() / 4);
        function.properties.set(Properties::VARIADIC, variadic);
        let (cfg, labels, switch_cases, depth) = Default::default();
        let (result, block, at) = (global.ty, Block::ENTRY, global.name);
        let mut translator = Translator {
            unit,
            tree: &tree,
            description,
            global,
            function,
            flags,
            result,
            result_address: None,
            block,
            at,
            cfg,
            labels,
            switch_cases,
            cells: FxHashMap::default(),
            repeats: Vec::new(),
            lifetimes: Lifetimes::default(),
            locator: Locator::new(unit, global.name, body),
            known_lanes: FxHashMap::default(),
            natural_masks: FxHashMap::default(),
            aggregates: Aggregates::default(),
            x87_slot: None,
            locals: Locals::new(&tree.names),
            depth,
        };
        translator.apply_attributes()?;
        translator.body(parameters)?;
        translator.resolve_cells()?;
        let cfg = translator.cfg.as_ref().expect("a body has blocks");
        share_slots(&mut translator.function, cfg, &translator.lifetimes);
        translator.function.make_loops(std::mem::take(&mut translator.repeats));
        if flags.contains(Flags::PROTECTS_STACK) {
            translator.protect_stack()?;
        }
        translator.gather_arms();
        translator.function.origins = translator.locator.map(|locator| Box::new(locator.origins));
        Ok(translator.function)
    }

    pub fn types(&self) -> &'a Types<'a> {
        &self.tree.types
    }

    /// Gives a fault the position of the current instruction.
    #[inline]
    pub fn check<T>(&self, checked: Checked<T>) -> Result<T> {
        self.at.locate(checked)
    }

    pub fn symbol(&self, name: Slice) -> Result<Symbol> {
        find_symbol(self.tree, &self.unit.module, &self.unit.callees, name)
    }

    #[inline]
    pub fn check_shape(&self, shape: Shape, operand: Operand) -> Result<()> {
        let ty = operand.ty;
        if shape != Shape::Exactly(ty) && shape != self.shape_like(ty, self.types().lanes(ty).1) {
            fail!(operand.at.span(), "`{}` does not have the type that this use gives it", self.tree.slice(operand.at));
        }
        Ok(())
    }

    /// The type with as many lanes as `model`.
    #[inline]
    pub fn shape_like(&self, model: Ty, lane: Ty) -> Shape {
        match self.types().composite(model) {
            Some(&Composite::Vector(count, _)) => Shape::Vector(count as u32, lane),
            _ => Shape::Exactly(lane),
        }
    }

    /// An operand that must be a number or a pointer.
    #[inline]
    pub fn scalar(&mut self, operand: Operand) -> Result<Value> {
        match (operand.value, operand.ty) {
            (Atom::Local(name), Ty::Pointer | Ty::Integer(..=128) | Ty::Float(_)) => {
                Ok(self.local_values(name, operand)?[0])
            }
            _ => self.scalar_constant(operand),
        }
    }

    #[inline(never)]
    fn scalar_constant(&mut self, operand: Operand) -> Result<Value> {
        let scalar = operand.at.locate(operand.ty.scalar())?;
        Ok(match operand.value {
            Atom::Global if operand.ty == Ty::Pointer => {
                let symbol = self.symbol(operand.at)?;
                self.global_address(symbol)
            }
            Atom::Constant(index) => self.composed_constant(operand, &self.tree.constants[index as usize])?[0],
            _ => self.constant(scalar.ty, self.tree.literal(operand)?),
        })
    }

    /// An operand that must have the given type.
    pub fn scalar_of(&mut self, operand: Operand, ty: Ty) -> Result<Value> {
        if operand.ty != ty {
            fail!(
                operand.at.span(),
                "this operand must be {}",
                if ty == Ty::Pointer { "a pointer" } else { "of another type" }
            );
        }
        self.scalar(operand)
    }

    #[inline]
    pub fn values(&mut self, operand: Operand) -> Result<Values> {
        match operand.value {
            _ if !operand.ty.is_compound() => Ok([self.scalar(operand)?].into()),
            Atom::Local(name) => self.local_values(name, operand).map(Values::from),
            _ => self.composite_constant(operand),
        }
    }

    fn composite_constant(&mut self, operand: Operand) -> Result<Values> {
        let parts = operand.at.locate(self.types().parts(operand.ty, false))?;
        match operand.value {
            _ if operand.ty.is_wide() => Ok(self
                .tree
                .wide_literal(operand)?
                .into_iter()
                .map(|word| self.constant(Type::I64, word.into()))
                .collect()),
            Atom::Zero => Ok(parts.iter().map(|(_, scalar)| self.constant(scalar.ty, 0)).collect()),
            Atom::Bytes => {
                let bytes = self.tree.string(operand)?;
                Ok(bytes.iter().map(|&byte| self.constant(Type::I8, byte.into())).collect())
            }
            Atom::Constant(index) => self.composed_constant(operand, &self.tree.constants[index as usize]),
            _ => fail!(operand.at.span(), "expected a constant of the type before it"),
        }
    }

    fn composed_constant(&mut self, operand: Operand, constant: &Constant) -> Result<Values> {
        self.depth += 1;
        let values = match constant {
            Constant::Expression(expression) if self.depth < MAX_DEPTH => match self.instruction(expression)? {
                (shape, values) if shape == self.shape_like(operand.ty, self.types().lanes(operand.ty).1) => values,
                (shape, values) if shape == Shape::Exactly(operand.ty) => values,
                _ => fail!(operand.at.span(), "this constant does not have the type before it"),
            },
            Constant::BlockAddress { block, .. } if operand.ty == Ty::Pointer => {
                [self.function.leaf(Op::Label, Type::I64, self.labels[&self.block_with_address(*block)?])].into()
            }
            _ => {
                let mut values = Values::new();
                for member in self.tree.members(operand, self.depth)? {
                    values.extend(self.values(member?.1)?);
                }
                self.pack(values, self.packing(operand.ty))
            }
        };
        self.depth -= 1;
        Ok(values)
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        if ty != Type::I128 {
            return self.function.wide_constant(ty, bits);
        }
        let halves = [bits, bits >> 64].map(|half| self.function.constant(Type::I64, half as u64));
        self.emit(Op::Pair, ty, &halves)
    }

    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.function.append(self.block, op, ty, operands)
    }

    /// `op(value, bits)` at the type of `value`.
    pub fn emit_with(&mut self, op: Op, value: Value, bits: u128) -> Value {
        let ty = self.function[value].ty;
        let constant = self.constant(ty, bits);
        self.emit(op, if op.info().results()[0].like == 0 { ty } else { Type::I1 }, &[value, constant])
    }

    /// The scalar of a type's lanes.
    #[inline]
    pub fn lane(&self, ty: Ty) -> Result<Scalar> {
        self.check(self.types().lanes(ty).1.scalar())
    }

    /// Translates anything but a phi or a terminator.
    #[inline]
    pub fn instruction(&mut self, instruction: &Instruction) -> Result<(Shape, Values)> {
        let (operands, &Instruction { ty, flags, .. }) = (self.tree.operands_of(instruction), instruction);
        let same = |values| (Shape::Exactly(ty), values);
        Ok(match instruction.opcode {
            Opcode::Arithmetic(op) => same(self.arithmetic(op, operands, flags)?),
            Opcode::Compare(op) => (self.shape_like(ty, Ty::Integer(1)), self.arithmetic(op, operands, flags)?),
            Opcode::Decided(holds) => (
                self.shape_like(ty, Ty::Integer(1)),
                self.each_lane(operands, Ty::Integer(1), |this, _| Ok(this.constant(Type::I1, holds.into())))?,
            ),
            Opcode::Cast(Op::Bitcast) => same(self.bitcast(operands[0], ty)?),
            Opcode::Cast(op) => same(self.cast(op, operands[0], ty, flags)?),
            Opcode::Select => same(self.select(operands)?),
            Opcode::Freeze => {
                let values = self.values(operands[0])?;
                values.iter().for_each(|&value| self.function.freeze(value));
                same(values)
            }
            Opcode::Alloca { alignment } => {
                let address = self.alloca(ty, operands.first(), alignment)?;
                self.lifetimes.variables.push(address);
                (Shape::Exactly(Ty::Pointer), [address].into())
            }
            Opcode::Load if flags.contains(Flags::ATOMIC) => same(self.atomic_load(ty, operands[0], flags)?),
            Opcode::Store if flags.contains(Flags::ATOMIC) => {
                (Shape::Exactly(Ty::Void), self.atomic_store(operands[0], operands[1], flags).map(|()| Values::new())?)
            }
            Opcode::AtomicUpdate => same(self.atomic_update(operands, flags)?),
            Opcode::CompareExchange => same(self.compare_exchange(operands, flags)?),
            Opcode::Load => same(self.load(ty, operands[0], flags)?),
            Opcode::Store => {
                (Shape::Exactly(Ty::Void), self.store(operands[0], operands[1], flags).map(|()| Values::new())?)
            }
            Opcode::Fence => same(self.fence(flags).map(|()| Values::new())?),
            Opcode::GetElementPtr => self.element_address(instruction)?,
            Opcode::ExtractValue => self.extract_value(operands)?,
            Opcode::InsertValue => same(self.insert_value(operands)?),
            Opcode::ExtractElement => {
                (Shape::Exactly(self.types().lanes(ty).1), [self.extract_element(operands)?].into())
            }
            Opcode::InsertElement => same(self.insert_element(operands)?),
            Opcode::ShuffleVector => {
                (self.shape_like(operands[2].ty, self.types().lanes(ty).1), self.shuffle(operands)?)
            }
            Opcode::Call { .. } => {
                let op = if flags.contains(Flags::MUST_TAIL) { Op::TailCall } else { Op::Call };
                same(self.call(op, instruction, operands)?)
            }
            _ => fail!(self.at.span(), "a phi or a `landingpad` stands at the start of its block"),
        })
    }
}

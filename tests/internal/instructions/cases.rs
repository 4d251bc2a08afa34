//! Makes up instructions: registers, immediates, addresses and conditions that their declarations allow.

use cranelift_entity::EntityRef;

use crate::driver::target_for;
use crate::ir::{Arch, Kind, Op, Port, Register, Role, Symbol, Traits, Type};
use crate::machine::{Address, Base, Bytes, Instruction, Operand, operand_index};

use super::declarations::{allows, declared, encoding_form};
use super::numbers::{EDGES, Random};

#[derive(Clone, Copy)]
pub struct Case {
    pub instruction: Instruction,
    /// The forms that its address and its condition stand for.
    pub address: Option<Op>,
    pub condition: Option<Op>,
}

impl Case {
    pub fn operand(&self, port: usize) -> Operand {
        let info = self.instruction.op.info();
        info.ports[port].fixed.map_or_else(|| self.instruction.operands[operand_index(port, info.arity)], Operand::from)
    }

    pub fn registers(&self) -> Vec<Register> {
        let of_operand = |operand: &Operand| match *operand {
            Operand::Register(register) => [Some(register), None],
            Operand::Memory(Address { base: Base::Register(base), index, .. }) => [Some(base), index],
            Operand::Memory(address) => [address.index, None],
            _ => [None, None],
        };
        self.instruction.operands.iter().flat_map(of_operand).flatten().collect()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.encoded().bytes
    }

    pub fn encoded(&self) -> Bytes {
        let mut out = Bytes::default();
        target_for(self.instruction.op.info().arch.unwrap()).encode(&self.instruction, &mut out);
        out
    }

    pub fn text(&self) -> String {
        let target = target_for(self.instruction.op.info().arch.unwrap());
        crate::emit::spelling::text(&self.instruction, 0, target, &|_| "place".to_owned())
    }
}

pub struct Generator {
    arch: Arch,
    random: Random,
    /// Integer registers, then float registers.
    registers: [Vec<Register>; 2],
    /// The base of slots, unless the cases are to run.
    stack_pointer: Option<Register>,
    addresses: Vec<Op>,
    conditions: Vec<Op>,
    /// What the next registers and immediates must be, last first, where they are not left to chance.
    planned_registers: Vec<Option<usize>>,
    planned_immediates: Vec<Option<i64>>,
}

impl Generator {
    /// Uses every register, and places too.
    pub fn for_text(arch: Arch) -> Generator {
        let stack_pointer = arch.register_named("sp").or(arch.register_named("rsp"));
        let named = (0..64).map(Register).filter(|&it| arch.register_name(it) != "?" && Some(it) != stack_pointer);
        Generator::new(arch, named.collect(), stack_pointer)
    }

    /// Leaves to the trampoline the registers that are never allocated.
    pub fn for_execution(arch: Arch) -> Generator {
        Generator::new(arch, target_for(arch).description().allocation_order.to_vec(), None)
    }

    fn new(arch: Arch, registers: Vec<Register>, stack_pointer: Option<Register>) -> Generator {
        let forms = |ty| declared(arch, Kind::Form).filter(move |op| op.info().results()[0].types.single() == Some(ty));
        let has_place = |op: &Op| op.info().ports.iter().any(|port| port.role == Role::Place);
        Generator {
            arch,
            random: Random::with_seed(1),
            registers: [false, true]
                .map(|float| registers.iter().copied().filter(|it| it.is_float() == float).collect()),
            stack_pointer,
            addresses: forms(Type::Address).filter(|op| stack_pointer.is_some() || !has_place(op)).collect(),
            conditions: forms(Type::Condition).filter(|op| op.info().ports[0].types.contains(Type::Flags)).collect(),
            planned_registers: Vec::new(),
            planned_immediates: Vec::new(),
        }
    }

    /// Each register in each position, and each edge as each immediate.
    pub fn sweep(&mut self, op: Op, ty: Type) -> Vec<Case> {
        let mut cases = Vec::new();
        for (position, register) in (0..4).flat_map(|position| (0..32).map(move |register| (position, register))) {
            if op.info().tied.is_some() && op.info().clobbers >> register & 1 != 0 {
                continue;
            }
            let mut plan = vec![None; position + 1];
            plan[0] = Some(register);
            cases.push(self.with_registers(op, ty, &plan));
        }
        let ports = op.info().operands().iter();
        let count = |port: &Port| if port.memory || port.types.contains(Type::Address) { 2 } else { 0 };
        let immediates = ports.map(|port| count(port) + usize::from(port.role == Role::Immediate)).sum();
        for (position, &edge) in (0..immediates).flat_map(|position| EDGES.iter().map(move |edge| (position, edge))) {
            cases.extend((0..8).find_map(|_| {
                self.planned_immediates = vec![None; position + 1];
                self.planned_immediates[0] = Some(edge);
                self.attempt(op, ty).filter(|_| self.planned_immediates.is_empty())
            }));
        }
        self.planned_immediates.clear();
        cases
    }

    pub fn any(&mut self, op: Op, ty: Type) -> Case {
        self.with_registers(op, ty, &[])
    }

    fn with_registers(&mut self, op: Op, ty: Type, plan: &[Option<usize>]) -> Case {
        let case = (0..100_000).find_map(|_| {
            self.planned_registers = plan.to_vec();
            self.attempt(op, ty)
        });
        self.planned_registers.clear();
        case.unwrap_or_else(|| panic!("found no operands for {op} at {ty}"))
    }

    fn attempt(&mut self, op: Op, ty: Type) -> Option<Case> {
        let info = op.info();
        let mut case =
            Case { instruction: Instruction::new(op, ty, Operand::None, &[]), address: None, condition: None };
        let mut bits = [0; 4];
        for (index, port) in info.ports.iter().enumerate() {
            let ty = case.instruction.port_type(index);
            let operand = match (port.role, port.fixed, info.tied) {
                _ if ty == Type::Flags && index < info.arity => Operand::Condition(0),
                _ if ty == Type::Flags || index > info.arity && port.fixed.is_some() => continue,
                (_, Some(register), _) => register.into(),
                (_, _, Some(tied)) if index == info.arity => case.operand(tied),
                (Role::Immediate, ..) => {
                    bits[index] = self.immediate() as u128 & ty.mask();
                    Operand::Immediate(ty.signed(bits[index]) as i64)
                }
                (Role::Place, ..) => Operand::Memory(Address::of(Base::Symbol(Symbol::new(0)))),
                _ if ty == Type::Condition => {
                    Operand::Condition(case.condition.insert(self.random.pick(&self.conditions)).info().code)
                }
                _ if ty == Type::Address || port.memory && self.random.below(3) == 0 => {
                    let form = *case.address.insert(self.random.pick(&self.addresses));
                    Operand::Memory(self.address(form).filter(|address| takes_address(op, address))?)
                }
                _ => self.register(ty).into(),
            };
            case.instruction.operands[operand_index(index, info.arity)] = operand;
        }
        if op.has(Traits::BRANCHES) || encoding_form(op) == "jump" {
            case.instruction.operands[0] = self.jump(op);
        }
        (allows(op, ty, &bits) && is_predictable(&case)).then_some(case)
    }

    fn register(&mut self, ty: Type) -> Register {
        let class = &self.registers[usize::from(ty.is_float())];
        self.planned_registers.pop().flatten().map_or_else(|| self.random.pick(class), |it| class[it % class.len()])
    }

    fn immediate(&mut self) -> i64 {
        self.planned_immediates.pop().flatten().unwrap_or_else(|| self.random.immediate())
    }

    fn address(&mut self, form: Op) -> Option<Address> {
        let mut address = Address { code: form.info().code, ..Address::of(Base::None) };
        let mut bits = [0; 4];
        for (port, bits) in form.info().operands().iter().zip(&mut bits) {
            match (port.name, port.role) {
                ("base", Role::Place) if form.info().name.ends_with(".slot") => {
                    address.base = Base::Register(self.stack_pointer?);
                }
                ("base", Role::Place) => address.base = Base::Symbol(Symbol::new(0)),
                ("base", _) => address.base = Base::Register(self.register(Type::I64)),
                ("index", _) => address.index = Some(self.register(Type::I64)),
                ("shift", _) => {
                    address.shift = self.random.below(5) as u8;
                    *bits = address.shift.into();
                }
                _ => {
                    address.offset = self.immediate().try_into().ok()?;
                    *bits = address.offset as u128;
                }
            }
        }
        allows(form, Type::Void, &bits).then_some(address)
    }

    fn jump(&mut self, op: Op) -> Operand {
        let sizes = target_for(self.arch).jump_sizes(op);
        let reach = self.random.below(sizes.len() as u64) as u8;
        let (size, farthest) = sizes[usize::from(reach)];
        let farthest = farthest.min(i32::MAX - 8);
        let within = self.random.below(farthest as u64) as i32;
        let distance = i32::from(size) + self.random.pick(&[0, farthest, -farthest, within, -within]);
        Operand::Jump { distance: if self.arch == Arch::Aarch64 { distance & !3 } else { distance }, reach }
    }
}

/// On AArch64 the range of an address depends on its user, so the rules check it and no `requires` does.
fn takes_address(op: Op, address: &Address) -> bool {
    let (size, offset) = (op.info().code, address.offset);
    let is_scaled = |range: std::ops::Range<i32>| offset % (1 << size) == 0 && range.contains(&(offset >> size));
    match encoding_form(op) {
        "access" => [0, size].contains(&address.shift) && (is_scaled(0..0x1000) || (-256..256).contains(&offset)),
        "pair" => address.index.is_none() && is_scaled(-64..64),
        "address_of" if matches!(address.base, Base::Symbol(_)) => false,
        "address_of" => [0xfff_u32, 0xff_f000].iter().any(|field| offset.unsigned_abs() & !field == 0),
        _ => true,
    }
}

/// Arm leaves open what happens if two results share a register, or a stepped base is also the value stored. A loop
/// of exclusive accesses also needs its operands apart from its own registers.
fn is_predictable(case: &Case) -> bool {
    let op = case.instruction.op;
    let registers = case.registers();
    let count = |register: &Register| registers.iter().filter(|other| *other == register).count();
    match encoding_form(op) {
        "exclusive" | "compare_exchange" => {
            count(&registers[0]) == 2 && registers.iter().all(|it| op.info().clobbers & it.bit() == 0)
        }
        "indexed" => count(&registers[0]) == 2,
        "pair" if op.info().assembly.starts_with("ld") => {
            let values = case.instruction.operands.iter().filter(|it| matches!(it, Operand::Register(_)));
            values.clone().next() != values.clone().next_back()
        }
        _ => true,
    }
}

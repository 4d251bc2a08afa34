//! Writes a plan as LLVM IR, with guards around whatever could be undefined.

use std::fmt;

use super::{Action, Block, Operand, Plan, Statement, Type};

const I1: Type = Type::Integer(1);
const I64: Type = Type::Integer(64);
const DOUBLE: Type = Type::Float(64);
/// How many blocks may run before all branches fall through.
const FUEL: u32 = 40;
const MEMORY_BYTES: u32 = 96;

/// The last two integers of `@helper` go on the stack.
pub const HELPERS: &str = "
define i64 @helper(i64 %a, i8 signext %b, double %x, i64 %c, i32 %d, i64 %e, i64 %f, i64 %g, i16 zeroext %h, ptr %memory) {
  %wide.b = sext i8 %b to i64
  %wide.d = zext i32 %d to i64
  %wide.h = zext i16 %h to i64
  %positive = fcmp ogt double %x, 0.0
  %chosen = select i1 %positive, i64 %a, i64 %c
  %1 = mul i64 %chosen, 31
  %2 = add i64 %1, %wide.b
  %3 = xor i64 %2, %wide.d
  %4 = sub i64 %3, %e
  %5 = xor i64 %4, %f
  %6 = add i64 %5, %g
  %7 = sub i64 %6, %wide.h
  store i64 %7, ptr %memory
  ret i64 %6
}
";

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Integer(bits) => write!(out, "i{bits}"),
            Type::Float(32) => out.write_str("float"),
            Type::Float(_) => out.write_str("double"),
        }
    }
}

fn pick<T: Copy>(choice: usize, options: &[T]) -> T {
    options[choice % options.len()]
}

fn constant(number: i64, ty: Type) -> String {
    match ty {
        Type::Integer(1) => (number & 1 == 1).to_string(),
        Type::Integer(bits) => (i128::from(number) << (128 - bits) >> (128 - bits)).to_string(),
        Type::Float(_) => format!("0x{:016X}", f64::from(number as f32 / 4.0).to_bits()),
    }
}

struct Writer<'a> {
    plan: &'a Plan,
    /// The instructions of the current block.
    text: String,
    names: usize,
    /// The value of each variable, and then the fuel.
    values: Vec<String>,
    initial: Vec<String>,
    declarations: Vec<String>,
}

/// Block 0 is the entry, the plan's blocks follow, and the last returns.
pub fn write(plan: &Plan, name: &str) -> String {
    let last = plan.blocks.len() + 1;
    let successors = |number: usize| {
        let targets = number.checked_sub(1).map_or(&[][..], |index| &plan.blocks[index].targets);
        [number + 1].into_iter().chain(targets.iter().map(|target| 1 + target % last)).collect::<Vec<_>>()
    };
    let predecessors = |number: usize| {
        let edges = (0..last).flat_map(|from| successors(from).into_iter().map(move |to| (from, to)));
        edges.filter(|&(_, to)| to == number).map(|(from, _)| from).collect::<Vec<_>>()
    };

    let (text, values, initial, declarations) = Default::default();
    let mut writer = Writer { plan, text, names: 0, values, initial, declarations };
    let (mut bodies, mut exits) = (Vec::new(), Vec::new());
    for number in 0..=last {
        if predecessors(number).len() > 1 {
            writer.values = (0..writer.values.len()).map(|variable| format!("%b{number}.{variable}")).collect();
        }
        match number {
            0 => writer.entry(),
            _ if number == last => writer.exit(),
            _ => writer.block(&plan.blocks[number - 1], &successors(number)),
        }
        bodies.push(std::mem::take(&mut writer.text));
        exits.push(writer.values.clone());
    }

    let mut text = format!("define i64 @{name}(i64 %p0, i64 %p1, i64 %p2) {{\n");
    for (number, body) in bodies.iter().enumerate() {
        text += &format!("b{number}:\n");
        let predecessors = predecessors(number);
        for (variable, ty) in plan.variables.iter().chain([&I64]).enumerate().filter(|_| predecessors.len() > 1) {
            let entries: Vec<_> =
                predecessors.iter().map(|&from| format!("[ {}, %b{from} ]", exits[from][variable])).collect();
            text += &format!("  %b{number}.{variable} = phi {ty} {}\n", entries.join(", "));
        }
        text += body;
    }
    writer.declarations.sort();
    writer.declarations.dedup();
    text + "}\n" + &writer.declarations.concat()
}

impl Writer<'_> {
    fn line(&mut self, text: String) {
        self.text += &format!("  {text}\n");
    }

    fn value(&mut self, instruction: String) -> String {
        self.names += 1;
        self.line(format!("%v{} = {instruction}", self.names));
        format!("%v{}", self.names)
    }

    fn entry(&mut self) {
        self.line(format!("%memory = alloca [{MEMORY_BYTES} x i8], align 16"));
        for offset in (0..MEMORY_BYTES).step_by(8) {
            let address = self.value(format!("getelementptr i8, ptr %memory, i64 {offset}"));
            self.line(format!("store i64 %p{}, ptr {address}", offset % 3));
        }
        for (index, &ty) in self.plan.variables.iter().enumerate() {
            let seed = self.value(format!("mul i64 %p{}, {}", index % 3, index / 3 * 2 + 1));
            let value = self.convert(seed, I64, ty, true);
            self.values.push(value);
        }
        self.initial = self.values.clone();
        self.values.push(FUEL.to_string());
        self.line("br label %b1".into());
    }

    fn exit(&mut self) {
        let mut words = Vec::new();
        for (&ty, value) in self.plan.variables.iter().zip(self.values.clone()) {
            let (value, ty) = self.bits_of(value, ty);
            if ty == Type::Integer(128) {
                let high = self.value(format!("lshr i128 {value}, 64"));
                words.push(self.convert(high, ty, I64, false));
            }
            words.push(self.convert(value, ty, I64, false));
        }
        for offset in (0..MEMORY_BYTES).step_by(8) {
            let address = self.value(format!("getelementptr i8, ptr %memory, i64 {offset}"));
            words.push(self.value(format!("load i64, ptr {address}")));
        }
        let digest = words.into_iter().fold("0".to_owned(), |digest, word| {
            let scaled = self.value(format!("mul i64 {digest}, 1000003"));
            self.value(format!("add i64 {scaled}, {word}"))
        });
        self.line(format!("ret i64 {digest}"));
    }

    fn block(&mut self, block: &Block, successors: &[usize]) {
        block.statements.iter().for_each(|statement| self.statement(statement));
        let (next, targets) = (successors[0], &successors[1..]);
        if targets.is_empty() {
            return self.line(format!("br label %b{next}"));
        }
        let fuel = self.values.pop().unwrap();
        let fuel = self.value(format!("add i64 {fuel}, -1"));
        let has_fuel = self.value(format!("icmp sgt i64 {fuel}, 0"));
        self.values.push(fuel);
        let variable = Operand::Variable(block.tested.0);
        if let [target] = targets {
            let test = self.compare(variable, block.tested.1, block.choice);
            // A forward branch needs no fuel, which leaves its comparison next to it.
            let test = if *target >= next { test } else { self.value(format!("and i1 {test}, {has_fuel}")) };
            return self.line(format!("br i1 {test}, label %b{target}, label %b{next}"));
        }
        let (value, stride) = (self.operand(variable, I64, false), pick(block.choice, &[1, 1, 5, 1000]));
        let case = self.value(format!("and i64 {value}, 7"));
        let case = self.value(format!("mul i64 {case}, {stride}"));
        let case = self.value(format!("select i1 {has_fuel}, i64 {case}, i64 -1"));
        let arms: String =
            (0..).zip(targets).map(|(index, target)| format!(" i64 {}, label %b{target}", index * stride)).collect();
        self.line(format!("switch i64 {case}, label %b{next} [{arms} ]"));
    }

    fn statement(&mut self, &Statement { variable, action, operands, choice }: &Statement) {
        let variable = variable % self.plan.variables.len();
        let ty = self.plan.variables[variable];
        let [x, y] = [0, 1].map(|index| self.operand(operands[index], ty, choice / 100 % 2 == 1));
        self.values[variable] = match (action, ty) {
            (Action::Copy, _) => x,
            (Action::Select, _) => {
                let test = self.compare(operands[2], operands[choice / 20 % 2], choice);
                self.value(format!("select i1 {test}, {ty} {x}, {ty} {y}"))
            }
            (Action::Load, _) => {
                let address = self.address(operands[2], choice);
                // Loading an odd width is defined only after a store of that width.
                let stored = if matches!(ty, Type::Integer(1 | 24 | 47)) { I64 } else { ty };
                let loaded = self.value(format!("load {stored}, ptr {address}, align 1"));
                self.convert(loaded, stored, ty, false)
            }
            (Action::Store | Action::Update, _) => {
                let (address, stored) = (self.address(operands[2], choice), Type::Integer(8 << (choice / 4 % 5)));
                let (bits, integer) = self.bits_of(x, ty);
                let mut value = self.convert(bits, integer, stored, false);
                if matches!(action, Action::Update) {
                    let old = self.value(format!("load {stored}, ptr {address}, align 1"));
                    value = self.value(format!(
                        "{} {stored} {old}, {value}",
                        pick(choice / 20, &["add", "sub", "and", "or", "xor"])
                    ));
                }
                return self.line(format!("store {stored} {value}, ptr {address}, align 1"));
            }
            (Action::Call, _) => self.call(operands, ty),
            (Action::Intrinsic, Type::Float(_)) => self.intrinsic(pick(choice, &["fabs", "sqrt"]), ty, &[&x]),
            (Action::Shift, Type::Float(_)) => self.value(format!("fneg {ty} {x}")),
            (_, Type::Float(_)) => {
                self.value(format!("{} {ty} {x}, {y}", pick(choice, &["fadd", "fsub", "fmul", "fdiv"])))
            }
            (Action::Shift, Type::Integer(bits)) => {
                let count = match operands[1] {
                    Operand::Constant(count) => constant(count.rem_euclid(bits.into()), ty),
                    _ => self.value(format!("and {ty} {y}, {}", constant((1 << bits.ilog2()) - 1, ty))),
                };
                self.value(format!("{} {ty} {x}, {count}", pick(choice, &["shl", "lshr", "ashr"])))
            }
            (Action::Divide, Type::Integer(2..)) => {
                let divisor = self.divisor(y, ty);
                self.value(format!("{} {ty} {x}, {divisor}", pick(choice, &["udiv", "urem", "sdiv", "srem"])))
            }
            (Action::Intrinsic, Type::Integer(2..)) => {
                let names = ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "ctpop", "fshl", "fshr"];
                let count = self.operand(operands[2], ty, false);
                match pick(choice, &names) {
                    "ctpop" => self.intrinsic("ctpop", ty, &[&x]),
                    name @ ("fshl" | "fshr") => self.intrinsic(name, ty, &[&x, &y, &count]),
                    name => self.intrinsic(name, ty, &[&x, &y]),
                }
            }
            _ => self.value(format!("{} {ty} {x}, {y}", pick(choice, &["add", "sub", "mul", "and", "or", "xor"]))),
        };
    }

    /// Neither 0 nor -1.
    fn divisor(&mut self, value: String, ty: Type) -> String {
        if value.parse::<i64>().is_ok_and(|number| number != 0 && number != -1) {
            return value;
        }
        let next = self.value(format!("add {ty} {value}, 1"));
        let is_safe = self.value(format!("icmp ugt {ty} {next}, 1"));
        self.value(format!("select i1 {is_safe}, {ty} {value}, {ty} 3"))
    }

    fn intrinsic(&mut self, name: &str, ty: Type, operands: &[&str]) -> String {
        let name =
            if let Type::Float(bits) = ty { format!("@llvm.{name}.f{bits}") } else { format!("@llvm.{name}.{ty}") };
        self.declarations.push(format!("declare {ty} {name}({})\n", vec![ty.to_string(); operands.len()].join(", ")));
        let operands: Vec<_> = operands.iter().map(|operand| format!("{ty} {operand}")).collect();
        self.value(format!("call {ty} {name}({})", operands.join(", ")))
    }

    fn call(&mut self, operands: [Operand; 3], ty: Type) -> String {
        let (byte, half, word) = (Type::Integer(8), Type::Integer(16), Type::Integer(32));
        let mut arguments = String::new();
        for (ty, operand) in
            [I64, byte, DOUBLE, I64, word, I64, I64, I64, half].into_iter().zip(operands.into_iter().cycle())
        {
            let extension = if ty == byte {
                " signext"
            } else if ty == half {
                " zeroext"
            } else {
                ""
            };
            arguments += &format!("{ty}{extension} {}, ", self.operand(operand, ty, true));
        }
        let result = self.value(format!("call i64 @helper({arguments}ptr %memory)"));
        self.convert(result, I64, ty, true)
    }

    /// Leaves room for 16 bytes.
    fn address(&mut self, index: Operand, choice: usize) -> String {
        let index = self.operand(index, Type::Integer(32), false);
        let index = self.value(format!("and i32 {index}, 7"));
        let element = self.value(format!("getelementptr i{}, ptr %memory, i32 {index}", 8 << (choice % 4)));
        self.value(format!("getelementptr i8, ptr {element}, i64 {}", pick(choice / 7, &[0, 0, 3, 8, 24])))
    }

    /// Compares in the type of the left operand.
    fn compare(&mut self, left: Operand, right: Operand, choice: usize) -> String {
        let (left, ty) = self.typed(left);
        let right = self.operand(right, ty, true);
        let integer = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
        let float = ["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une", "ult", "ule", "ugt", "uge"];
        self.value(match ty {
            Type::Integer(_) => format!("icmp {} {ty} {left}, {right}", pick(choice, &integer)),
            Type::Float(_) => format!("fcmp {} {ty} {left}, {right}", pick(choice, &float)),
        })
    }

    fn typed(&self, operand: Operand) -> (String, Type) {
        let count = self.plan.variables.len();
        match operand {
            Operand::Variable(index) => (self.values[index % count].clone(), self.plan.variables[index % count]),
            Operand::Initial(index) => (self.initial[index % count].clone(), self.plan.variables[index % count]),
            Operand::Constant(number) => (number.to_string(), I64),
        }
    }

    fn operand(&mut self, operand: Operand, ty: Type, signed: bool) -> String {
        if let Operand::Constant(number) = operand {
            return constant(number, ty);
        }
        let (value, from) = self.typed(operand);
        self.convert(value, from, ty, signed)
    }

    fn convert(&mut self, value: String, from: Type, to: Type, signed: bool) -> String {
        let op = match (from, to) {
            _ if from == to => return value,
            (Type::Integer(from), Type::Integer(to)) if from > to => "trunc",
            (Type::Integer(_), Type::Integer(_)) => pick(signed.into(), &["zext", "sext"]),
            (Type::Integer(_), Type::Float(_)) => pick(signed.into(), &["uitofp", "sitofp"]),
            (Type::Float(from), Type::Float(to)) => pick((from > to).into(), &["fpext", "fptrunc"]),
            (Type::Float(_), I1) => return self.value(format!("fcmp olt {from} {value}, 0.0")),
            (Type::Float(_), Type::Integer(_)) => {
                let magnitude = self.intrinsic("fabs", from, &[&value]);
                let fits = self.value(format!("fcmp olt {from} {magnitude}, {}", constant(1 << 62, from)));
                let safe = self.value(format!("select i1 {fits}, {from} {value}, {from} 1.0"));
                let integer = self.value(format!("fptosi {from} {safe} to i64"));
                return self.convert(integer, I64, to, signed);
            }
        };
        self.value(format!("{op} {from} {value} to {to}"))
    }

    /// A NaN counts as 1, since its own bits are unspecified.
    fn bits_of(&mut self, value: String, ty: Type) -> (String, Type) {
        let Type::Float(bits) = ty else { return (value, ty) };
        let is_number = self.value(format!("fcmp ord {ty} {value}, 0.0"));
        let raw = self.value(format!("bitcast {ty} {value} to i{bits}"));
        (self.value(format!("select i1 {is_number}, i{bits} {raw}, i{bits} 1")), Type::Integer(bits))
    }
}

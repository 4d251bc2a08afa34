//! Writes cases as LLVM functions, with the table that `tests/operations/driver.c` runs.

use std::fmt::{self, Write};

use crate::support::Target;

/// A vector, or without a count a scalar.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub count: Option<u32>,
    pub lane: Lane,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Integer(u32),
    /// The name, the bits, and those of them below the exponent.
    Float(&'static str, u32, u32),
}

impl Lane {
    pub fn times(self, count: u32) -> Type {
        Type { count: Some(count), lane: self }
    }

    pub fn alone(self) -> Type {
        Type { count: None, lane: self }
    }
}

impl Type {
    pub fn bits(self) -> u32 {
        let (Lane::Integer(bits) | Lane::Float(_, bits, _)) = self.lane;
        bits
    }

    pub fn is_float(self) -> bool {
        matches!(self.lane, Lane::Float(..))
    }

    pub fn with(self, lane: Lane) -> Type {
        Type { lane, ..self }
    }

    /// A constant with this value in every lane.
    pub fn all(self, value: impl fmt::Display) -> String {
        self.count.map_or(value.to_string(), |_| format!("splat ({} {value})", self.lane.alone()))
    }

    /// How the names of intrinsics spell it.
    fn mangled(self) -> String {
        let kind = match self.lane {
            Lane::Integer(_) => "i",
            Lane::Float("bfloat", ..) => "bf",
            Lane::Float(..) => "f",
        };
        format!("{}{kind}{}", self.count.map_or(String::new(), |count| format!("v{count}")), self.bits())
    }

    /// The type whose lanes fill whole numbers of the machine.
    fn stored(self) -> Type {
        if self.is_float() { self } else { self.with(Lane::Integer(self.bits().next_power_of_two().max(8))) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.count, self.lane) {
            (Some(count), lane) => write!(out, "<{count} x {}>", lane.alone()),
            (None, Lane::Integer(bits)) => write!(out, "i{bits}"),
            (None, Lane::Float(name, ..)) => out.write_str(name),
        }
    }
}

pub struct Module {
    pub target: Target,
    functions: String,
    declarations: std::collections::BTreeSet<String>,
    table: Vec<String>,
}

impl Module {
    pub fn new(target: Target) -> Module {
        Module { target, functions: String::new(), declarations: Default::default(), table: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Declares an intrinsic that is named after some types, and gives the text of a call.
    pub fn call(
        &mut self,
        result: impl fmt::Display,
        name: &str,
        types: &[Type],
        arguments: &[(Type, &str)],
    ) -> String {
        let suffix: String = types.iter().map(|ty| format!(".{}", ty.mangled())).collect();
        let list = |item: fn(&(Type, &str)) -> String| arguments.iter().map(item).collect::<Vec<_>>().join(", ");
        self.declare(format!("declare {result} @llvm.{name}{suffix}({})", list(|it| it.0.to_string())));
        format!("call {result} @llvm.{name}{suffix}({})", list(|it| format!("{} {}", it.0, it.1)))
    }

    pub fn declare(&mut self, line: String) {
        self.declarations.insert(line + "\n");
    }

    /// `body` takes `%a`, `%b` and `%c` of type `ty` to `%r` of type `result`. In it, `$T` stands for `ty`, and `$M`
    /// for as many `i1`.
    pub fn case(&mut self, name: &str, ty: Type, result: Type, body: &str) {
        let (number, stored, out) = (self.table.len(), ty.stored(), &mut self.functions);
        let name = format!("{name} on {ty} to {result}");
        writeln!(out, "@name{number} = private constant [{} x i8] c\"{name}\\00\"", name.len() + 1).unwrap();
        writeln!(out, "define void @case{number}(ptr %operands, ptr %result) {{\nentry:").unwrap();
        for (offset, operand) in [(0, 'a'), (512, 'b'), (1024, 'c')] {
            let cast = if stored == ty { "bitcast" } else { "trunc" };
            writeln!(out, "%{operand}.at = getelementptr i8, ptr %operands, i64 {offset}").unwrap();
            writeln!(out, "%{operand}.all = load {stored}, ptr %{operand}.at, align 16").unwrap();
            writeln!(out, "%{operand} = {cast} {stored} %{operand}.all to {ty}").unwrap();
        }
        writeln!(out, "{}", body.replace("$T", &ty.to_string()).replace("$M", &ty.with(Lane::Integer(1)).to_string()))
            .unwrap();
        let (bits, mask) = (result.with(Lane::Integer(result.bits())), result.with(Lane::Integer(1)));
        let (whole, cast) = (bits.stored(), if bits.stored() == bits { "bitcast" } else { "sext" });
        // The sign and payload of a NaN are unspecified.
        if result.is_float() {
            writeln!(out, "%nan = fcmp uno {result} %r, %r\n%raw = bitcast {result} %r to {bits}").unwrap();
            writeln!(out, "%bits = select {mask} %nan, {bits} {}, {bits} %raw", bits.all(-1)).unwrap();
        }
        writeln!(out, "%whole = {cast} {bits} {} to {whole}", if result.is_float() { "%bits" } else { "%r" }).unwrap();
        writeln!(out, "store {whole} %whole, ptr %result, align 1\nret void\n}}").unwrap();
        let fraction = if let Lane::Float(_, _, fraction) = ty.lane { fraction } else { 0 };
        self.table
            .push(format!("%case {{ ptr @name{number}, ptr @case{number}, i32 {}, i32 {fraction} }}", stored.bits()));
    }

    /// A line that starts with `ours:` or `clang:` is for that compiler only. They give clang another way to the result
    /// where it has none, or a wrong one.
    pub fn text(&self, compiler: &str) -> String {
        let own = |line: &str| match line.trim().split_once(": ") {
            Some((name @ ("ours" | "clang"), rest)) => (name == compiler).then(|| format!("{rest}\n")),
            _ => Some(format!("{line}\n")),
        };
        let functions: String = self.functions.lines().filter_map(own).collect();
        let (declarations, table) = (self.declarations.iter().cloned().collect::<String>(), self.table.join(",\n"));
        let cases = format!("@cases = constant [{} x %case] [{table}, %case zeroinitializer]", self.len() + 1);
        format!("%case = type {{ ptr, ptr, i32, i32 }}\n{declarations}{functions}{cases}\n")
    }
}

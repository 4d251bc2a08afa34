//! One huge function of random statements, as a generator of parsers or an interpreter's source has them.

use fastrand::Rng;

use super::{each, function};

/// How many values are live throughout.
const LIVE: usize = 12;
const CELLS: usize = 500;

/// What holds the statements together. Each arm of a dispatch runs once.
#[derive(Clone, Copy, PartialEq)]
pub enum Outline {
    Row,
    Loop,
    Switch,
    Goto,
}

struct Writer {
    random: Rng,
    text: String,
    /// The block that the text ends in.
    block: String,
    values: Vec<String>,
}

pub fn mixed(outline: Outline, count: usize) -> String {
    let values = (1..=LIVE).map(|n| format!("%h{n}")).collect();
    let mut writer = Writer { random: Rng::with_seed(1), text: String::new(), block: "head".into(), values };
    let (table, rounds) = match outline {
        Outline::Row | Outline::Loop => {
            (0..count).for_each(|number| writer.statement(number));
            writer.text += "  br label %latch\nlatch:\n";
            (String::new(), 3)
        }
        Outline::Switch | Outline::Goto => (writer.dispatch(outline, count), count),
    };
    let Writer { text, values, .. } = writer;
    let back = |value: &str| if outline == Outline::Row { String::new() } else { format!(", [ {value}, %latch ]") };
    let start = each(LIVE, |n, _| format!("  %start{n} = mul i64 %v0, {}\n", 2 * n + 1));
    let phis = each(LIVE, |n, index| format!("  %h{n} = phi i64 [ %start{n}, %b0 ]{}\n", back(&values[index])));
    let sum = each(LIVE, |n, before| format!("  %v{n} = add i64 %v{before}, {}\n", values[before]));
    let repeated = if outline == Outline::Row { "exit" } else { "head" };
    let body = format!(
        "{start}  br label %head\nhead:\n  %i = phi i64 [ 0, %b0 ]{}\n{phis}{text}  %next = add i64 %i, 1\n  \
         %again = icmp ult i64 %next, {rounds}\n  br i1 %again, label %{repeated}, label %exit\n\
         exit:\n{sum}  ret i64 %v{LIVE}\n",
        back("%next")
    );
    let cells = each(CELLS, |_, n| format!("@cell{n} = hidden global ptr @other, align 8\n"));
    table + &cells + &function(&body) + "!0 = !{}\n"
}

impl Writer {
    /// Writes up to the phi in `%latch`, and returns the table that says which arm runs in each round.
    fn dispatch(&mut self, outline: Outline, count: usize) -> String {
        let mut keys: Vec<_> = (0..count).map(|n| 1000 * n + self.random.usize(..1000)).collect();
        self.random.shuffle(&mut keys);
        let ty = if outline == Outline::Switch { "i64" } else { "ptr" };
        self.text += &format!("  %at = getelementptr {ty}, ptr @arms, i64 %i\n  %key = load {ty}, ptr %at, align 8\n");
        let entries = if outline == Outline::Switch {
            let cases = each(count, |_, n| format!("    i64 {}, label %arm{n}\n", keys[n]));
            self.text += &format!("  switch i64 %key, label %latch [\n{cases}  ]\n");
            each(count, |_, n| format!("i64 {}, ", keys[n]))
        } else {
            let labels = each(count, |_, n| format!(", label %arm{n}"));
            self.text += &format!("  indirectbr ptr %key, [ label %latch{labels} ]\n");
            each(count, |_, n| format!("ptr blockaddress(@f, %arm{n}), "))
        };
        let (mut phi, values) = ("latch:\n  %joined = phi i64 [ 0, %head ]".to_owned(), self.values.clone());
        for number in 0..count {
            self.block = format!("arm{number}");
            self.text += &format!("arm{number}:\n");
            self.statement(number);
            self.text += &format!("  %s{number}.sum = xor i64 %s{number}, %h1\n  br label %latch\n");
            phi += &format!(", [ %s{number}.sum, %{} ]", self.block);
            self.values.clone_from(&values);
        }
        self.text += &format!("{phi}\n  %mixed = mul i64 %joined, 31\n");
        self.values[0] = "%mixed".into();
        format!("@arms = constant [{} x {ty}] [{entries}{ty} zeroinitializer]\n", count + 1)
    }

    /// Gives one of the values the new content `%sNUMBER`.
    fn statement(&mut self, number: usize) {
        let (changed, constant) = (self.random.usize(..LIVE), self.random.u32(1..1 << 24));
        let (x, y) = (&self.values[changed], &self.values[self.random.usize(..LIVE)]);
        let (s, before) = (format!("s{number}"), &self.block);
        let code = match self.random.u8(..8) {
            0 => format!(
                "  %{s}.a = mul i64 {y}, {constant}\n  %{s}.b = add i64 %{s}.a, 7\n  %{s} = add i64 %{s}.b, {x}\n"
            ),
            1 => format!(
                "  %{s}.a = add i64 {y}, {constant}\n  %{s}.b = add i64 %{s}.a, 9\n  %{s}.c = add i64 {y}, {}\n  \
                 %{s}.d = mul i64 %{s}.b, %{s}.c\n  %{s} = xor i64 {x}, %{s}.d\n",
                constant + 9
            ),
            2 => format!(
                "  %{s}.at = getelementptr i64, ptr %p, i64 {}\n  %{s}.a = load i64, ptr %{s}.at, align 8\n  \
                 %{s} = add i64 {x}, %{s}.a\n  store i64 {y}, ptr %{s}.at, align 8\n",
                constant % 1024
            ),
            3 => format!(
                "  %{s}.to = load ptr, ptr @cell{}, align 8, !cell.patchable !0\n  %{s} = call i64 %{s}.to(i64 {x})\n",
                constant as usize % CELLS
            ),
            4 => format!(
                "  %{s}.a = lshr i64 {y}, 40\n  %{s}.b = sitofp i64 %{s}.a to double\n  \
                 %{s}.c = fmul double %{s}.b, {constant}.5\n  %{s}.d = fptosi double %{s}.c to i64\n  \
                 %{s} = sub i64 {x}, %{s}.d\n"
            ),
            5 => format!(
                "  %{s}.t = icmp slt i64 {y}, {constant}\n  br i1 %{s}.t, label %{s}.then, label %{s}.end\n\
                 {s}.then:\n  %{s}.a = xor i64 {x}, {constant}\n  store i64 %{s}.a, ptr %p, align 8\n  \
                 br label %{s}.end\n\
                 {s}.end:\n  %{s} = phi i64 [ {x}, %{before} ], [ %{s}.a, %{s}.then ]\n"
            ),
            6 => format!(
                "  br label %{s}.loop\n{s}.loop:\n  %{s}.a = phi i64 [ {x}, %{before} ], [ %{s}, %{s}.loop ]\n  \
                 %{s} = add i64 %{s}.a, {}\n  %{s}.b = and i64 %{s}, 3\n  %{s}.t = icmp eq i64 %{s}.b, 0\n  \
                 br i1 %{s}.t, label %{s}.end, label %{s}.loop\n{s}.end:\n",
                constant | 1
            ),
            _ => format!(
                "  %{s}.key = lshr i64 {y}, 61\n  switch i64 %{s}.key, label %{s}.end [{} ]\n{}\
                 {s}.end:\n  %{s} = phi i64 [ {x}, %{before} ]{}\n",
                each(5, |n, _| format!(" i64 {n}, label %{s}.case{n}")),
                each(5, |n, _| format!(
                    "{s}.case{n}:\n  %{s}.{n} = add i64 {x}, {}\n  br label %{s}.end\n",
                    n * number
                )),
                each(5, |n, _| format!(", [ %{s}.{n}, %{s}.case{n} ]"))
            ),
        };
        if code.contains(".end:") {
            self.block = format!("{s}.end");
        }
        self.text += &code;
        self.values[changed] = format!("%{s}");
    }
}

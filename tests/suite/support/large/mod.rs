//! Modules of any size, for each way in which an input can be large. The benchmarks use this too.

mod mixed;

use mixed::{Outline, mixed};

/// What is counted, how many the large input has, and the text of a module with any number.
pub type Series = (&'static str, usize, fn(usize) -> String);

pub const SERIES: [Series; 12] = [
    ("functions", 50_000, functions),
    ("instructions in one block", 300_000, long_block),
    ("blocks in one function", 100_000, blocks),
    ("blocks that leave to one exit", 100_000, exits),
    ("cases of a switch", 50_000, switch),
    ("values live at once", 5_000, |count| live_values(count, false)),
    ("values live across calls and branches", 5_000, |count| live_values(count, true)),
    ("members of an aggregate", 50_000, members),
    ("nested loops", 200, nested_loops),
    ("bytes of a string", 50_000_000, string),
    ("bytes of an array of numbers", 50_000_000, numbers),
    ("cells", 50_000, cells),
];

/// These can be run: `@f` takes any number and 1024 words of memory, and returns.
pub const MIXED_SERIES: [Series; 6] = [
    ("mixed statements in a row", 50_000, |count| mixed(Outline::Row, count)),
    ("mixed statements in a loop", 50_000, |count| mixed(Outline::Loop, count)),
    ("mixed arms of a shuffled switch", 50_000, |count| mixed(Outline::Switch, count)),
    ("mixed arms of a computed goto", 50_000, |count| mixed(Outline::Goto, count)),
    ("values live across loops and exits", 5_000, live_across_loops),
    ("values that change places in a loop", 5_000, rotation),
];

/// `part` gets each number from 1 to `count`, and the one before it.
fn each(count: usize, part: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| part(number, number - 1)).collect()
}

/// `body` starts in the block `%b0`, with the number `%v0` and the address `%p`.
fn function(body: &str) -> String {
    format!("declare i64 @other(i64)\ndefine i64 @f(i64 %v0, ptr %p) {{\nb0:\n{body}}}\n")
}

fn load(name: &str, index: usize) -> String {
    format!("  %{name}.at = getelementptr i64, ptr %p, i64 {index}\n  %{name} = load i64, ptr %{name}.at, align 8\n")
}

fn functions(count: usize) -> String {
    let one = |n, before| {
        format!(
            "define i64 @f{n}(i64 %x) {{\n  %y = mul i64 %x, {n}\n  %z = call i64 @f{before}(i64 %y)\n  \
             %sum = add i64 %x, %z\n  ret i64 %sum\n}}\n"
        )
    };
    format!("declare i64 @f0(i64)\n{}", each(count, one))
}

fn long_block(count: usize) -> String {
    let step = |n: usize, before| {
        let (op, constant) = (["add", "xor", "mul"][n % 3], n * 2_654_435_761);
        load(&format!("x{n}"), n % 1000)
            + &format!(
                "  %y{n} = {op} i64 %v{before}, %x{n}\n  %v{n} = add i64 %y{n}, {constant}\n  \
                 store i64 %v{n}, ptr %x{n}.at, align 8\n"
            )
    };
    function(&format!("{}  ret i64 %v{}\n", each(count / 5, step), count / 5))
}

fn blocks(count: usize) -> String {
    let diamond = |n, before| {
        format!(
            "  %t{n} = icmp ult i64 %v{before}, {n}\n  br i1 %t{n}, label %a{n}, label %b{n}\n\
             a{n}:\n  %c{n} = call i64 @other(i64 %v{before})\n  store i64 %c{n}, ptr %p, align 8\n  br label %b{n}\n\
             b{n}:\n  %v{n} = phi i64 [ %v{before}, %b{before} ], [ %c{n}, %a{n} ]\n"
        )
    };
    function(&format!("{}  ret i64 %v{}\n", each(count / 2, diamond), count / 2))
}

fn exits(count: usize) -> String {
    let test = |n, before| {
        format!(
            "  %v{n} = call i64 @other(i64 %v{before})\n  %t{n} = icmp eq i64 %v{n}, {n}\n  \
             br i1 %t{n}, label %exit, label %b{n}\nb{n}:\n"
        )
    };
    let (tests, entries) = (each(count, test), each(count, |_, before| format!("[ %v{before}, %b{before} ], ")));
    function(&format!("{tests}  br label %exit\nexit:\n  %r = phi i64 {entries}[ 0, %b{count} ]\n  ret i64 %r\n"))
}

/// Runs of neighbouring values alternate with scattered ones.
fn switch(count: usize) -> String {
    let value = |n: usize| (n / 100 * 100_000) + n % 100 * if n % 200 < 100 { 1 } else { 997 };
    let cases = each(count, |n, _| format!("    i64 {}, label %b{n}\n", value(n)));
    let arms = each(count, |n, _| format!("b{n}:\n  %v{n} = call i64 @other(i64 {n})\n  br label %exit\n"));
    let entries = each(count, |n, _| format!(", [ %v{n}, %b{n} ]"));
    let exit = format!("exit:\n  %r = phi i64 [ 0, %b0 ]{entries}\n  store i64 %r, ptr %p, align 8\n  ret i64 %r\n");
    function(&format!("  switch i64 %v0, label %exit [\n{cases}  ]\n{arms}{exit}"))
}

fn live_values(count: usize, has_branches: bool) -> String {
    let sum = |n: usize, before| match has_branches && n.is_multiple_of(10) {
        false => format!("  %v{n} = xor i64 %v{before}, %x{n}\n"),
        true => format!(
            "  %t{n} = icmp eq i64 %v{before}, %x{n}\n  br i1 %t{n}, label %a{n}, label %b{n}\n\
             a{n}:\n  store i64 {n}, ptr %p, align 8\n  br label %b{n}\nb{n}:\n  %v{n} = call i64 @other(i64 %v{before})\n"
        ),
    };
    let loads = each(count, |n, _| load(&format!("x{n}"), n));
    function(&format!("{loads}  store i64 0, ptr %p, align 8\n{}  ret i64 %v{count}\n", each(count, sum)))
}

/// Each value is used in a loop of its own, which may be followed by a return.
fn live_across_loops(count: usize) -> String {
    let start = each(count, |n, _| format!("  %x{n} = call i64 @other(i64 {n})\n"));
    let step = |n, before| {
        format!(
            "  br label %a{n}\na{n}:\n  %y{n} = phi i64 [ %v{before}, %b{before} ], [ %v{n}, %a{n} ]\n  \
             %z{n} = xor i64 %y{n}, %x{n}\n  %v{n} = call i64 @other(i64 %z{n})\n  %t{n} = icmp slt i64 %v{n}, 0\n  \
             br i1 %t{n}, label %a{n}, label %c{n}\nc{n}:\n  %u{n} = icmp eq i64 %v{n}, {n}\n  \
             br i1 %u{n}, label %d{n}, label %b{n}\nd{n}:\n  ret i64 %x{n}\nb{n}:\n"
        )
    };
    function(&format!("{start}{}  ret i64 %v{count}\n", each(count, step)))
}

/// In each round, each value takes the place of the one before it in its cycle. The cycles get longer and longer.
fn rotation(count: usize) -> String {
    let start = each(count, |n, _| format!("  %x{n} = add i64 %v0, {}\n", n * n));
    let phi = |n: usize, _| {
        let first = n.isqrt().pow(2);
        let next = if n < count && (n + 1).isqrt() == n.isqrt() { n + 1 } else { first };
        format!("  %y{n} = phi i64 [ %x{n}, %b0 ], [ %y{next}, %round ]\n")
    };
    let sum = |n, before| format!("  %m{n} = mul i64 %v{before}, 31\n  %v{n} = add i64 %m{n}, %y{n}\n");
    function(&format!(
        "{start}  br label %round\nround:\n  %i = phi i64 [ 0, %b0 ], [ %next, %round ]\n{}  \
         %next = add i64 %i, 1\n  %again = icmp ult i64 %next, 8\n  br i1 %again, label %round, label %exit\n\
         exit:\n{}  ret i64 %v{count}\n",
        each(count, phi),
        each(count, sum)
    ))
}

/// Each member is made from the one before.
fn members(count: usize) -> String {
    let ty = format!("[{} x i64]", count + 1);
    let step = |n, before| {
        format!(
            "  %x{n} = extractvalue {ty} %all{before}, {before}\n  %v{n} = mul i64 %x{n}, %x{n}\n  \
             %all{n} = insertvalue {ty} %all{before}, i64 %v{n}, {n}\n"
        )
    };
    let first = format!("  %all0 = insertvalue {ty} poison, i64 %v0, 0\n");
    function(&format!("{first}{}  ret i64 %v{count}\n", each(count, step)))
}

fn nested_loops(depth: usize) -> String {
    let header = |n, before| {
        format!("  br label %b{n}\nb{n}:\n  %v{n} = phi i64 [ %v{before}, %b{before} ], [ %next{n}, %latch{n} ]\n")
    };
    let latch = |level: usize, _| {
        let n = depth + 1 - level;
        format!(
            "  br label %latch{n}\nlatch{n}:\n  store i64 %v{n}, ptr %p, align 8\n  %next{n} = add i64 %v{n}, 1\n  \
             %t{n} = icmp ult i64 %next{n}, %v0\n  br i1 %t{n}, label %b{n}, label %after{n}\nafter{n}:\n"
        )
    };
    function(&format!("{}{}  ret i64 0\n", each(depth, header), each(depth, latch)))
}

fn string(bytes: usize) -> String {
    format!("@data = constant [{bytes} x i8] c\"{}\"\n", "text\\00\\FF and".repeat(bytes / 10))
}

fn numbers(bytes: usize) -> String {
    let elements = each(bytes / 4 - 1, |n, _| format!(", i32 {}", n * 7919 % 100_003));
    format!("@data = constant [{} x i32] [i32 1{elements}]\n", bytes / 4)
}

/// One function calls through each cell twice.
fn cells(count: usize) -> String {
    let call = |n: usize, before| {
        let cell = 1 + n * 7 % count;
        format!(
            "  %c{n} = load ptr, ptr @cell{cell}, align 8, !cell.patchable !0\n  %v{n} = call i64 %c{n}(i64 %v{before})\n"
        )
    };
    let table = each(count, |n, _| format!("@cell{n} = hidden global ptr null, align 8\n"));
    table + &function(&format!("{}  ret i64 %v{}\n", each(2 * count, call), 2 * count)) + "!0 = !{}\n"
}

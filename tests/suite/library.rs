//! What a program that embeds the library may rely on.

use ocellus::build::Type::{F64, I32, I64};
use ocellus::build::{Attributes, Cell, CellKind, Data, Linkage, ModuleBuilder, Signature, Visibility};
use ocellus::{Arch, Compiler, Emit, ErrorKind, Options, Rules, Source, Stage};

use crate::support::tools::{output_of, tool};
use crate::support::{Scratch, Target, test_on_each_target};

test_on_each_target!(a_built_program_links_and_runs);

const DIVIDES: Source =
    Source { path: "in.ll", text: "define i32 @f(i32 %x) {\n  %y = udiv i32 %x, 8\n  ret i32 %y\n}" };

#[test]
fn one_compiler_serves_many_threads_and_counts_each_module_alone() {
    let compiler = Compiler::new(Options { statistics: true, ..Options::default() }).unwrap();
    let module = compiler.parse(DIVIDES).unwrap();
    let first = compiler.compile(&module).unwrap();
    let firings = first.statistics.as_ref().unwrap().firings();
    assert!(firings.contains(&("division.unsigned_by_shift", 1)), "{firings:?}");
    let again = || {
        for output in (0..50).map(|_| compiler.compile(&module).unwrap()) {
            assert!(output.bytes == first.bytes && output.statistics.unwrap().firings() == firings);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(again)));
}

const _: fn() = || {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Compiler, ocellus::Module, ocellus::Image, ocellus::Error)>();
};

#[test]
fn errors_have_kinds_and_positions() {
    let place =
        |fault: ocellus::Error| (fault.kind(), fault.position().map(|it| (it.path.clone(), it.line, it.column)));
    let compiler = Compiler::default();
    let module = compiler.parse(Source { path: "bad.ll", text: "define i32 @f() {\n  ret i32 %missing\n}" }).unwrap();
    assert_eq!(place(compiler.compile(&module).unwrap_err()), (ErrorKind::Input, Some(("bad.ll".into(), 2, 11))));
    assert_eq!(place(compiler.emit(&module, Stage::Emit).unwrap_err()), (ErrorKind::Options, None));
    let refusal = |rules| place(Compiler::new(Options { rules: vec![rules], ..Options::default() }).unwrap_err());
    let wrong = Rules::Text { name: "mine".into(), text: "\nrule bad: or(x, y) => add(x, y)".into() };
    assert_eq!(refusal(wrong), (ErrorKind::Rule, Some(("mine".into(), 2, 6))));
    assert_eq!(refusal(Rules::Path("absent.rules".into())), (ErrorKind::System, None));
}

/// It prints through a cell of each kind.
fn a_built_program_links_and_runs(target: Target) {
    let compiler = Compiler::new(Options { target: Some(target.arch()), verify: true, ..Options::default() }).unwrap();
    let mut module = ModuleBuilder::new(&compiler);
    let signature = Signature { variadic: true, ..Signature::new([I64], [I32]) };
    let printf = module.declare_function("printf", signature.clone(), Attributes::default()).unwrap();
    let in_section =
        Attributes { section: Some("texts".into()), visibility: Visibility::Protected, ..Attributes::default() };
    let format = module.declare_data("format", in_section).unwrap();
    module.define_data(format, Data::constant(*b"%ld %.1f\n\0")).unwrap();
    let absent = module.declare_data("absent", Attributes { linkage: Linkage::Weak, ..Attributes::hidden() }).unwrap();
    let register = if target.arch() == Arch::X8664 { "r10" } else { "x11" };
    let kinds = [(CellKind::Invariant, None), (CellKind::Patchable, Some(register)), (CellKind::Pinned, None)];
    let cells = kinds.map(|(kind, register)| {
        let cell = Cell { kind, register: register.map(Into::into), signature: signature.clone() };
        let cell = module.declare_cell(&format!("{kind:?}"), cell, Attributes::hidden()).unwrap();
        module.define_data(cell, Data::address_of(printf)).map(|()| cell).unwrap()
    });
    let main = module.declare_function("main", Signature::new([], [I32]), Attributes::default()).unwrap();
    let mut f = module.function(main).unwrap();
    for (number, callee) in [printf].into_iter().chain(cells).chain(cells).enumerate() {
        let arguments = [f.address(format), f.address(absent), f.float(F64, number as f64)];
        let [_] = f.call(callee, &arguments);
    }
    let zero = f.integer(I32, 0);
    f.ret(&[zero]);
    f.finish().unwrap();

    let module = module.finish().unwrap();
    let object = compiler.compile(&module).unwrap().bytes;
    assert_eq!(target.link_and_run(&object), String::from_iter((0..7).map(|number| format!("0 {number}.0\n"))));
    let table = output_of(tool("llvm-objdump").arg("-t").arg(Scratch::new().write("built.o", object)));
    let has = |words: [&str; 2]| table.lines().any(|line| words.iter().all(|it| line.contains(it)));
    assert!(has([" texts", ".protected format"]) && has([".data", ".hidden Pinned"]), "{table}");
    let listing = String::from_utf8(compiler.emit(&module, Emit::Asm).unwrap().bytes).unwrap();
    assert!(listing.contains(register), "{listing}");
    assert!(target.arch() != Arch::X8664 || listing.matches("*Pinned(%rip)").count() == 2, "{listing}");
}

//! A builder that is used wrongly gives an error at the call that was wrong.

use ocellus::build::Type::{F32, F64, I1, I8, I32, I64};
use ocellus::build::{
    Attributes, Binary, Cell, CellKind, Comparison, Conversion, Data, FunctionBuilder, ModuleBuilder, Signature, Unary,
    Value,
};
use ocellus::{Arch, Compiler, Error, ErrorKind};

use super::{compilers, define};

#[track_caller]
fn assert_misuse<T>(outcome: Result<T, Error>, words: &str) {
    let Err(fault) = outcome else { panic!("there is no error that says: {words}") };
    assert!(fault.kind() == ErrorKind::Builder && fault.message().contains(words), "{fault}");
    assert!(fault.position().unwrap().path.starts_with("tests/"), "{fault}");
}

#[track_caller]
fn refused<T>(words: &str, body: impl FnOnce(&mut FunctionBuilder, Value) -> T) {
    let with_parameter = |f: &mut FunctionBuilder| {
        let x = f.parameter(0);
        body(f, x);
    };
    assert_misuse(define(&mut ModuleBuilder::new(&Compiler::default()), "f", with_parameter), words);
}

#[test]
fn types_must_agree() {
    refused("cannot take i64 and i32 together", |f, x| {
        let y = f.integer(I32, 1);
        f.binary(Binary::Add, x, y)
    });
    refused("`sqrt` does not work with i64", |f, x| f.unary(Unary::Sqrt, x));
    refused("cannot take i64 to i32", |f, x| f.convert(Conversion::Zext, x, I32));
    refused("256 is not an integer of type i8", |f, _| f.integer(I8, 256));
    refused("takes f64, and was given i64", |f, x| {
        let variable = f.variable(F64);
        f.set(variable, x)
    });
    refused("has 1 results, not 0", |f, _| f.ret(&[]));
    refused("no parameter 2", |f, _| f.parameter(2));
    refused("takes 0 arguments, not 1", |f, x| f.call_indirect::<0>(x, &Signature::default(), &[x]));
    refused("has 0 results, not 1", |f, x| f.call_indirect::<1>(x, &Signature::default(), &[]));
}

#[test]
fn control_flow_must_be_whole() {
    refused("has no jump", |_, _| ());
    refused("has ended", |f, x| (f.ret(&[x]), f.ret(&[x])));
    refused("two cases", |f, x| {
        let block = f.block();
        f.switch(x, &[(1, block), (1, block)], block)
    });
    for (words, uses_variable) in [("without setting this variable", true), ("without computing this value", false)] {
        refused(words, |f, x| {
            let (variable, arm, join, test) = (f.variable(I64), f.block(), f.block(), f.compare(Comparison::Eq, x, x));
            f.branch(test, arm, join);
            f.enter(arm);
            let sum = f.binary(Binary::Add, x, x);
            f.set(variable, sum);
            f.jump(join);
            f.enter(join);
            let result = if uses_variable { f.get(variable) } else { sum };
            f.ret(&[result]);
        });
    }
}

#[test]
fn handles_stay_with_their_builder() {
    let (compiler, mut kept) = (Compiler::default(), None);
    let mut other = ModuleBuilder::new(&compiler);
    let symbol = other.declare_data("data", Attributes::default()).unwrap();
    let _ = define(&mut other, "g", |f| kept = Some((f.parameter(0), f.block(), f.variable(I64))));
    let (value, block, variable) = kept.unwrap();
    refused("value belongs to another", |f, _| f.ret(&[value]));
    refused("block belongs to another", |f, _| f.jump(block));
    refused("variable belongs to another", |f, _| f.get(variable));
    refused("symbol belongs to another", |f, _| f.address(symbol));
}

#[test]
fn declarations_must_make_sense() {
    let compiler = Compiler::default();
    let (mut module, plain) = (ModuleBuilder::new(&compiler), Attributes::default);
    let data = module.declare_data("data", Attributes::internal()).unwrap();
    assert_misuse(module.declare_data("data", plain()), "declared twice");
    assert_misuse(module.declare_data("a\0b", plain()), "cannot be a name");
    assert_misuse(module.declare_data("odd", Attributes { alignment: Some(3), ..plain() }), "power of two");
    assert_misuse(module.declare_function("narrow", Signature::new([I8], []), plain()), "cannot cross a call");
    assert_misuse(module.function(data), "is not a function");
    assert_misuse(module.define_data(data, Data { size: 4, ..Data::address_of(data) }), "larger than the size");
    assert_misuse(module.define_data(data, Data::zeros(u64::MAX)), "2 GiB");
    let cell = |kind, register: Option<&str>| Cell {
        kind,
        register: register.map(Into::into),
        signature: Signature::default(),
    };
    assert_misuse(module.declare_cell("cell", cell(CellKind::Pinned, None), plain()), "a pinned cell must be");
    assert_misuse(module.declare_cell("cell", cell(CellKind::Patchable, Some("r99")), plain()), "`r99` is not");
    assert_misuse(module.finish(), "`data` is internal, but has no definition");
}

/// Each step is tried on a fresh builder and kept only if it is accepted, so that the functions grow.
#[test]
fn no_sequence_of_calls_panics_or_breaks_the_compiler() {
    let compilers: Vec<_> = [Arch::X8664, Arch::Aarch64].into_iter().flat_map(|arch| compilers(Some(arch))).collect();
    let mut accepted = 0;
    for (seed, compiler) in (0..120).zip(compilers.iter().cycle()) {
        let (mut steps, mut last) = (Vec::new(), None);
        for step in 100 * seed..100 * seed + 100 {
            let mut module = ModuleBuilder::new(compiler);
            steps.push(step);
            match define(&mut module, "f", |f| take_steps(f, &steps)) {
                Ok(()) => last = Some(module),
                Err(_) => _ = steps.pop(),
            }
        }
        accepted += steps.len();
        compiler.compile(&last.unwrap().finish().unwrap()).unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
    }
    assert!((3000..11_000).contains(&accepted), "{accepted} steps were accepted");
}

fn take_steps(f: &mut FunctionBuilder, steps: &[u64]) {
    const TYPES: [ocellus::build::Type; 6] = [I1, I8, I32, I64, F32, F64];
    let mut values = vec![f.parameter(0), f.parameter(1)];
    let (variables, mut blocks) = (TYPES.map(|ty| f.variable(ty)), Vec::new());
    for &step in steps {
        let random = &mut fastrand::Rng::with_seed(step);
        let [x, y, z] = [(); 3].map(|()| values[random.usize(..values.len())]);
        let (ty, variable, number) = (TYPES[random.usize(..6)], variables[random.usize(..6)], random.i64(-2..40));
        match random.u8(..16) {
            0 => values.push(f.integer(ty, number)),
            1 => values.push(f.unary(*random.choice(Unary::ALL).unwrap(), x)),
            2 | 3 => values.push(f.binary(*random.choice(Binary::ALL).unwrap(), x, y)),
            4 => values.push(f.compare(*random.choice(Comparison::ALL).unwrap(), x, y)),
            5 => values.push(f.convert(*random.choice(Conversion::ALL).unwrap(), x, ty)),
            6 => values.push(f.select(x, y, z)),
            7 => values.push(if number < 0 { f.load_acquire(ty, x, 8) } else { f.load(ty, x, random.i32(..)) }),
            8 if number < 8 => f.store_release(x, y, 0),
            8 => f.store(x, y, number as i32),
            9 => f.set(variable, x),
            10 => values.push(f.get(variable)),
            11 => values.push(if number < 20 { f.stack_slot(random.u32(..100_000)) } else { f.float(ty, 1.5) }),
            12 => values.extend(f.call_indirect::<1>(
                x,
                &Signature { variadic: true, ..Signature::new([], [ty]) },
                &[y, z],
            )),
            way => {
                let next = f.block();
                blocks.push(next);
                let other = blocks[random.usize(..blocks.len())];
                match way {
                    13 => f.branch(x, other, next),
                    14 => f.switch(x, &[(number, other), (1, blocks[0])], next),
                    _ if number < 0 => f.trap(),
                    _ => f.jump(next),
                }
                f.enter(next);
            }
        }
        // Keeps the new value alive.
        let address = values[0];
        if let (Some(&newest), 0) = (values.last(), step % 2) {
            f.store(newest, address, 0);
        }
    }
    f.ret(&values[..1]);
}

#[test]
fn too_large_a_frame_is_refused() {
    for compiler in [Arch::X8664, Arch::Aarch64].into_iter().flat_map(|arch| compilers(Some(arch))) {
        let mut module = ModuleBuilder::new(&compiler);
        let huge = |f: &mut FunctionBuilder| {
            let slot = f.stack_slot(u32::MAX);
            f.ret(&[slot]);
        };
        define(&mut module, "f", huge).unwrap();
        let fault = compiler.compile(&module.finish().unwrap()).unwrap_err();
        assert!(fault.kind() == ErrorKind::Input && fault.message().starts_with("in `f`"), "{fault}");
    }
}

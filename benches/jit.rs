//! From a builder to callable code, beside cranelift-jit: `cargo bench --features compare-cranelift --bench jit`.
//!
//! Both build the same function of 20 instructions, a loop that hashes words, and optimise for speed. Both keep what
//! they can from one function to the next, Cranelift's verifier is off, and freeing the code is not timed.

use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_group, criterion_main};

type Hash = extern "C" fn(*const u64, u64, u64) -> u64;

const MULTIPLIER: i64 = 0x100_0000_01b3;
/// How many functions are made before their memory is freed.
const BATCH: u64 = 256;

fn expected(words: &[u64], seed: u64) -> u64 {
    let hash = words.iter().fold(seed, |hash, word| {
        let product = (hash ^ word).wrapping_mul(MULTIPLIER as u64);
        product.wrapping_add(product >> 29)
    });
    let mixed = (hash ^ hash >> 32).wrapping_mul(5).wrapping_add(words.len() as u64);
    if mixed < seed { mixed } else { mixed & !0xff }
}

fn check(hash: Hash) {
    let words = [3, 1, 4, 1, 5, u64::MAX];
    for seed in [0, 9, u64::MAX] {
        assert_eq!(hash(words.as_ptr(), words.len() as u64, seed), expected(&words, seed));
    }
}

mod ours {
    use ocellus::build::Type::I64;
    use ocellus::build::{Attributes, Binary, Comparison, ModuleBuilder, Signature};
    use ocellus::{Compiler, Image};

    pub fn compile(compiler: &Compiler) -> (Image, super::Hash) {
        let mut module = ModuleBuilder::new(compiler);
        let symbol = module.declare_function("hash", Signature::new([I64; 3], [I64]), Attributes::default()).unwrap();
        let mut f = module.function(symbol).unwrap();
        let (index, hash) = (f.variable(I64), f.variable(I64));
        let (test, body, done) = (f.block(), f.block(), f.block());
        let (words, count, seed, zero) = (f.parameter(0), f.parameter(1), f.parameter(2), f.integer(I64, 0));
        f.set(index, zero);
        f.set(hash, seed);
        f.jump(test);

        f.enter(test);
        let (i, so_far) = (f.get(index), f.get(hash));
        let goes_on = f.compare(Comparison::Ult, i, count);
        f.branch(goes_on, body, done);

        f.enter(body);
        let [three, multiplier, shift, one] = [3, super::MULTIPLIER, 29, 1].map(|it| f.integer(I64, it));
        let offset = f.binary(Binary::Shl, i, three);
        let address = f.binary(Binary::Add, words, offset);
        let word = f.load(I64, address, 0);
        let both = f.binary(Binary::Xor, so_far, word);
        let product = f.binary(Binary::Mul, both, multiplier);
        let high = f.binary(Binary::Lshr, product, shift);
        let (sum, next) = (f.binary(Binary::Add, product, high), f.binary(Binary::Add, i, one));
        f.set(hash, sum);
        f.set(index, next);
        f.jump(test);

        f.enter(done);
        let [half, five, mask] = [32, 5, !0xff].map(|it| f.integer(I64, it));
        let high = f.binary(Binary::Lshr, so_far, half);
        let folded = f.binary(Binary::Xor, so_far, high);
        let scaled = f.binary(Binary::Mul, folded, five);
        let mixed = f.binary(Binary::Add, scaled, count);
        let (is_small, masked) = (f.compare(Comparison::Ult, mixed, seed), f.binary(Binary::And, mixed, mask));
        let result = f.select(is_small, mixed, masked);
        f.ret(&[result]);
        f.finish().unwrap();

        let image = compiler.load(&module.finish().unwrap(), |_| None).unwrap();
        // SAFETY: that is its type, and the caller keeps the image.
        let function = unsafe { image.function("hash") }.unwrap();
        (image, function)
    }
}

mod theirs {
    use cranelift_codegen::Context;
    use cranelift_codegen::ir::condcodes::IntCC;
    use cranelift_codegen::ir::types::I64;
    use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData};
    use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
    use cranelift_jit::{JITBuilder, JITModule};
    use cranelift_module::{Module, default_libcall_names};

    pub fn module() -> JITModule {
        let flags = [("opt_level", "speed"), ("enable_verifier", "false")];
        JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).unwrap())
    }

    pub fn compile(module: &mut JITModule, context: &mut Context, buffers: &mut FunctionBuilderContext) -> super::Hash {
        module.clear_context(context);
        context.func.signature.params.extend([AbiParam::new(I64); 3]);
        context.func.signature.returns.push(AbiParam::new(I64));
        let symbol = module.declare_anonymous_function(&context.func.signature).unwrap();
        let mut f = FunctionBuilder::new(&mut context.func, buffers);
        let (index, hash) = (f.declare_var(I64), f.declare_var(I64));
        let [entry, test, body, done] = [(); 4].map(|()| f.create_block());
        f.append_block_params_for_function_params(entry);
        f.switch_to_block(entry);
        let [words, count, seed] = f.block_params(entry).try_into().unwrap();
        let zero = f.ins().iconst(I64, 0);
        f.def_var(index, zero);
        f.def_var(hash, seed);
        f.ins().jump(test, &[]);

        f.switch_to_block(test);
        let (i, so_far) = (f.use_var(index), f.use_var(hash));
        let goes_on = f.ins().icmp(IntCC::UnsignedLessThan, i, count);
        f.ins().brif(goes_on, body, &[], done, &[]);

        f.switch_to_block(body);
        let [three, multiplier, shift, one] = [3, super::MULTIPLIER, 29, 1].map(|it| f.ins().iconst(I64, it));
        let offset = f.ins().ishl(i, three);
        let address = f.ins().iadd(words, offset);
        let word = f.ins().load(I64, MemFlagsData::trusted(), address, 0);
        let both = f.ins().bxor(so_far, word);
        let product = f.ins().imul(both, multiplier);
        let high = f.ins().ushr(product, shift);
        let (sum, next) = (f.ins().iadd(product, high), f.ins().iadd(i, one));
        f.def_var(hash, sum);
        f.def_var(index, next);
        f.ins().jump(test, &[]);

        f.switch_to_block(done);
        let [half, five, mask] = [32, 5, !0xff].map(|it| f.ins().iconst(I64, it));
        let high = f.ins().ushr(so_far, half);
        let folded = f.ins().bxor(so_far, high);
        let scaled = f.ins().imul(folded, five);
        let mixed = f.ins().iadd(scaled, count);
        let (is_small, masked) = (f.ins().icmp(IntCC::UnsignedLessThan, mixed, seed), f.ins().band(mixed, mask));
        let result = f.ins().select(is_small, mixed, masked);
        f.ins().return_(&[result]);
        f.seal_all_blocks();
        f.finalize(module.target_config());

        module.define_function(symbol, context).unwrap();
        module.finalize_definitions().unwrap();
        // SAFETY: that is its type, and the caller keeps the module.
        unsafe { std::mem::transmute::<*const u8, super::Hash>(module.get_finalized_function(symbol)) }
    }
}

/// `batch` makes that many functions, and says how long it took.
fn in_batches(runs: u64, batch: impl FnMut(u64) -> Duration) -> Duration {
    (0..runs).step_by(BATCH as usize).map(|start| BATCH.min(runs - start)).map(batch).sum()
}

/// The time that making the functions takes. The last of them must be right.
fn timed(count: u64, mut compile: impl FnMut() -> Hash) -> Duration {
    let start = Instant::now();
    let last = (0..count).fold(None, |_, _| Some(compile()));
    let time = start.elapsed();
    last.into_iter().for_each(check);
    time
}

fn builder_to_code(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("builder to callable code");
    let compiler = ocellus::Compiler::default();
    let ours = |count| {
        let mut images = Vec::with_capacity(count as usize);
        timed(count, || images.push_mut(ours::compile(&compiler)).1)
    };
    group.bench_function("ocellus", |bencher| bencher.iter_custom(|runs| in_batches(runs, ours)));

    let (mut context, mut buffers) = (cranelift_codegen::Context::new(), Default::default());
    let mut theirs = |count| {
        let mut module = theirs::module();
        let time = timed(count, || theirs::compile(&mut module, &mut context, &mut buffers));
        // SAFETY: none of its functions is called again.
        unsafe { module.free_memory() };
        time
    };
    group.bench_function("cranelift-jit", |bencher| bencher.iter_custom(|runs| in_batches(runs, &mut theirs)));
    group.finish();
}

criterion_group!(benches, builder_to_code);
criterion_main!(benches);

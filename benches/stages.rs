//! The time of each stage, and of the whole, for all of Lua on one thread.
//!
//! A stage cannot run alone, so each sample compiles everything and reports that stage's share.

#[path = "../tests/suite/support/lua.rs"]
mod lua;
#[path = "../tests/suite/support/tools.rs"]
mod tools;

use std::num::NonZeroUsize;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use ocellus::{Compiler, Level, Options, Output, Source, Stage};

/// The command's allocator, so that the times are the command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn compile(modules: &[String], level: Level) -> Vec<Output> {
    let options = Options { level, threads: Some(NonZeroUsize::MIN), statistics: true, ..Options::default() };
    let compiler = Compiler::new(options).unwrap();
    let compile = |text: &String| compiler.compile(&compiler.parse(Source { path: "lua.ll", text })?);
    modules.iter().map(compile).collect::<Result<_, _>>().unwrap()
}

fn stages(criterion: &mut Criterion) {
    let modules: Vec<_> = lua::sources(&lua::folder()).iter().map(|path| tools::clang_ir(path, &["-O2"])).collect();
    let mut group = criterion.benchmark_group("lua");
    group.throughput(Throughput::Bytes(modules.iter().map(|text| text.len() as u64).sum()));
    group.sampling_mode(SamplingMode::Flat).sample_size(20).warm_up_time(Duration::from_millis(500));
    for stage in Stage::all() {
        let share = |runs| {
            let outputs = (0..runs).flat_map(|_| compile(&modules, Level::Speed));
            outputs.filter_map(|output| Some(output.statistics?.time(stage))).sum()
        };
        group.bench_function(stage.name(), |bencher| bencher.iter_custom(share));
    }
    for (name, level) in [("whole -O2", Level::Speed), ("whole -O0", Level::None)] {
        group.bench_function(name, |bencher| bencher.iter(|| compile(&modules, level)));
    }
    group.finish();
}

criterion_group!(benches, stages);
criterion_main!(benches);

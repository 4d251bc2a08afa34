//! What ten times the input costs, for each way in which an input can be large.

use std::path::Path;

use crate::large::{MIXED_SERIES, SERIES};
use crate::{fastest, ocellus, peak_memory};

pub fn report(folder: &Path) {
    println!("\n| Input | Target | Time | Over a tenth | Memory | Over a tenth |\n|---|---|---|---|---|---|");
    for (name, count, module) in SERIES.into_iter().chain(MIXED_SERIES) {
        let inputs = [count / 10, count].map(|count| {
            let path = folder.join(format!("{}-{count}.ll", name.replace(' ', "-")));
            std::fs::write(&path, module(count)).unwrap();
            path
        });
        for target in ["x86_64", "aarch64"] {
            let object = folder.join("scratch.o");
            let commands = inputs.each_ref().map(|input| ocellus(&["-j1", "--target", target], input, &object));
            let memory = commands.each_ref().map(|command| peak_memory(command, folder));
            let time = fastest(3, commands);
            let [time, memory] = [time, memory].map(|[small, large]| (large, large / small));
            println!(
                "| {count} {name} | {target} | {:.3} s | {:.1} | {:.0} MiB | {:.1} |",
                time.0, time.1, memory.0, memory.1
            );
        }
    }
}

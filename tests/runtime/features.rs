//! The inline assembly that most Rust programs hold, through their standard library or their crates.

use std::arch::x86_64::{__cpuid, _xgetbv};

fn main() {
    let mut hidden = 7u32;
    // SAFETY: it holds no instruction.
    unsafe { std::arch::asm!("/* {0:e} */", "# one more", inout(reg) hidden) };
    // SAFETY: the instruction exists if the feature does.
    let state = is_x86_feature_detected!("xsave").then(|| unsafe { _xgetbv(0) });
    println!("{:?} {state:?} {hidden}", __cpuid(0));
}

#![no_main]

mod common;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| common::compile("input.ll", bytes));

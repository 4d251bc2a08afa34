//! A small language that is compiled through the builder, with rules of its own, and run in this process.
//!
//! `cargo run --example lisp [FILE]` runs the function `main` of a file, or of `collatz.lisp`.

mod parse;
mod translate;

use std::cell::RefCell;
use std::error::Error;
use std::process::ExitCode;

use ocellus::{Compiler, Image, Options, Rules};

type Outcome<T> = Result<T, Box<dyn Error>>;

const COLLATZ: &str = include_str!("collatz.lisp");

thread_local! {
    static PRINTED: RefCell<Vec<i64>> = RefCell::default();
}

/// The language's one library function.
extern "C" fn print(tagged: i64) -> i64 {
    PRINTED.with_borrow_mut(|printed| printed.push(tagged >> 1));
    tagged
}

/// The rules are proved here, before they are ever used.
fn compiler() -> Outcome<Compiler> {
    let rules = Rules::Text { name: "tags.rules".into(), text: include_str!("tags.rules").into() };
    Ok(Compiler::new(Options { rules: vec![rules], statistics: true, ..Options::default() })?)
}

#[derive(Debug)]
struct Run {
    printed: Vec<i64>,
    /// How often each of the language's own rules fired.
    firings: Vec<(String, u64)>,
}

fn run(compiler: &Compiler, program: &str) -> Outcome<Run> {
    let output = compiler.compile(&translate::program(compiler, &parse::forms(program)?)?)?;
    let firings = output.statistics.iter().flat_map(|statistics| statistics.firings());
    let own = firings.filter(|(rule, _)| rule.starts_with("tagged_")).map(|(rule, count)| (rule.to_owned(), count));
    // SAFETY: Ocellus has just made the object.
    let image = unsafe { Image::from_object(&output.bytes, |name| (name == "print").then_some(print as *const u8)) }?;
    // SAFETY: `translate` gives `main` this type, and the language cannot reach memory.
    let main = unsafe { image.function::<extern "C" fn() -> i64>("main") }.ok_or("there is no function `main`")?;
    main();
    Ok(Run { printed: PRINTED.take(), firings: own.collect() })
}

fn main() -> ExitCode {
    let program = std::env::args_os().nth(1).map_or(Ok(COLLATZ.to_owned()), std::fs::read_to_string);
    let outcome = program.map_err(Into::into).and_then(|program| run(&compiler()?, &program));
    let Ok(Run { printed, firings }) = outcome.inspect_err(|fault| eprintln!("{fault}")) else {
        return ExitCode::FAILURE;
    };
    printed.iter().for_each(|number| println!("{number}"));
    firings.iter().for_each(|(rule, count)| eprintln!("firings of {rule}: {count}"));
    ExitCode::SUCCESS
}

#[test]
fn the_rules_fire_and_change_no_result() {
    let Run { printed, firings } = run(&compiler().unwrap(), COLLATZ).unwrap();
    assert_eq!(printed, [6171, 261, 6765]);
    for rule in ["tagged_add", "tagged_add_constant", "tagged_subtract", "tagged_truth"] {
        assert!(firings.iter().any(|firing| firing.0 == rule), "{rule} is not among {firings:?}");
    }
    assert_eq!(run(&Compiler::default(), COLLATZ).unwrap().printed, printed);
}

#[test]
fn mistakes_in_a_program_are_reported() {
    for (program, words) in [
        ("(define (main) (print 1)", "not closed"),
        ("(define (main) x)", "`x`"),
        ("(define (main) (print 1 2))", "takes 1 arguments, not 2"),
        ("(define (main) (if 0 (set x 1) 0) x)", "without setting this variable"),
    ] {
        let fault = run(&Compiler::default(), program).unwrap_err().to_string();
        assert!(fault.contains(words), "{fault}");
    }
}

//! No input causes a panic. What the fuzzers of `fuzz/` have found is in `tests/fuzzed`.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::generator::config;
use crate::support::tools::{files_in, repository};
use crate::support::{Input, check_each, printable_stages};

fn assert_survives(input: &Input) {
    if let Err(fault) = input.try_compile("-j1") {
        assert!(fault.starts_with(&format!("error: {}:", input.name)) && !fault.contains("internal error"), "{fault}");
    }
}

#[test]
fn what_fuzzing_found_stays_mended() {
    let inputs: Vec<_> =
        files_in(&repository("tests/fuzzed"), &["ll", "oir"]).iter().map(|it| Input::read(it)).collect();
    check_each(&inputs, |input| input.name.clone(), assert_survives);
}

/// Roughly tells apart values, numbers and other words, and those that a comma follows.
fn kind(word: &str) -> (Option<char>, bool, bool) {
    (word.chars().next().map(|first| first.clamp('9', 'a')), word.starts_with('%'), word.ends_with(", "))
}

/// A word that is put in place of another of the same text mostly leaves the syntax right, and breaks the rest.
#[test]
fn exchanged_words_never_panic() {
    let sample = Input::read(&repository("tests/runtime/sample.ll"));
    let mut inputs: Vec<_> = printable_stages().map(|stage| sample.after(stage)).collect();
    inputs.extend(std::iter::repeat_with(|| Input::new(&sample.name, &sample.text)).take(inputs.len()));
    let config = ProptestConfig { cases: 4000, ..config() };
    proptest!(config, |(input: Index, changes in proptest::collection::vec(any::<(Index, Index)>(), 1..3))| {
        let input = input.get(&inputs);
        let mut words: Vec<_> = input.text.split_inclusive([' ', '\n']).collect();
        for (place, other) in changes {
            let place = place.index(words.len());
            let alike: Vec<_> = words.iter().copied().filter(|word| kind(word) == kind(words[place])).collect();
            words[place] = alike[other.index(alike.len())];
        }
        assert_survives(&Input::new(&input.name, words.concat()));
    });
}

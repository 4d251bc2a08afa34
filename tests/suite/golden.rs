//! Each file in `tests/golden` starts with `; ocellus: OPTIONS`, and what it gives is in the `.snap` file beside it.
//!
//! `INSTA_UPDATE=always cargo test golden` writes those files anew.

use std::fs;

use crate::support::tools::{files_in, repository};
use crate::support::{Input, check_each};

#[test]
fn files_give_their_snapshots() {
    let folder = repository("tests/golden");
    let read = |path: std::path::PathBuf| {
        Input::new(path.file_name().unwrap().to_string_lossy(), fs::read_to_string(&path).unwrap())
    };
    let inputs: Vec<_> = files_in(&folder, &["ll", "oir"]).into_iter().map(read).collect();
    let check = |input: &Input| {
        let header = input.text.lines().next().and_then(|line| line.strip_prefix("; ocellus:"));
        let outcome = input.try_compile(header.expect("the first line is `; ocellus: OPTIONS`"));
        // Blessing must not turn a file that compiled into a test of its error message.
        assert_eq!(outcome.is_err(), input.name.starts_with("error_"), "{:?}", outcome.err());
        let text =
            outcome.map_or_else(|fault| fault, |bytes| String::from_utf8(bytes).expect("the options ask for text"));
        insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(input.name.as_str(), text);
        });
    };
    check_each(&inputs, |input| input.name.clone(), check);
}

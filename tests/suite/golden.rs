//! The files of `tests/golden`, through the runner of `ocellus test`.
//!
//! `INSTA_UPDATE=always cargo test golden` writes the `.snap` files anew, as `ocellus test --bless` does.

use ocellus::Options;
use ocellus::workbench::Golden;

use crate::support::check_each;
use crate::support::tools::repository;

#[test]
fn files_give_their_snapshots() {
    let folder = repository("tests/golden");
    let name = |file: &Golden| file.path().file_name().unwrap().display().to_string();
    let check = |file: &Golden| {
        let text = file.output(&Options::default()).unwrap_or_else(|fault| panic!("{fault}"));
        insta::with_settings!({
            snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true
        }, {
            insta::assert_snapshot!(name(file), text);
        });
        assert!(!file.check(&Options::default(), false).unwrap(), "`ocellus test` reads the same file");
    };
    check_each(&Golden::find(std::slice::from_ref(&folder)).unwrap(), name, check);
}

//! The commands of `docs/tutorial.md`.

use std::fs;

use super::Desk;
use crate::support::tools::repository;

/// A block whose first line is a comment with a file's name is that file. In a `console` block, each command must print
/// the lines after it in their order, where `...` stands for any text, and fails only if they have an error.
#[test]
fn the_tutorial_does_what_it_shows() {
    let (text, desk) = (fs::read_to_string(repository("docs/tutorial.md")).unwrap(), Desk::with(&[]));
    let mut commands = 0;
    for block in text.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        if language != "console" {
            desk.write(body.lines().next().unwrap().trim_start_matches(['/', ';', ' ']), body);
            continue;
        }
        for session in format!("\n{body}").split("\n$ ").skip(1) {
            let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
            let printed = desk.run(&format!("{command} 2>&1")).ends(shown.contains("error").into(), &[]);
            shown.lines().flat_map(|line| line.split("...")).map(str::trim).fold(printed.as_str(), |rest, piece| {
                rest.split_once(piece).unwrap_or_else(|| panic!("`{command}` does not print `{piece}`:\n{printed}")).1
            });
            commands += 1;
        }
    }
    assert!(commands >= 10);
}

//! `ocellus test`.

use super::{Desk, MERGE, MIXED};

fn desk(demands: &str) -> Desk {
    let input = format!("; ocellus: --target x86_64 --rules '../my rules.rules'\n{demands}\n{MIXED}");
    Desk::with(&[("my rules.rules", MERGE), ("golden/mixed.ll", &input)])
}

#[test]
fn an_output_is_blessed_compared_and_shown_as_a_diff() {
    let desk = desk("");
    desk.run("ocellus test golden").fails(&["no output is saved yet", "0 passed, 1 failed"]);
    desk.run("ocellus test golden --bless").succeeds(&["1 blessed"]);
    desk.run("ocellus test golden").succeeds(&["1 passed, 0 failed"]);
    desk.write("my rules.rules", "");
    desk.run("ocellus test golden/mixed.ll").fails(&[
        "FAILED golden/mixed.ll",
        "the output has changed",
        "\n+ ",
        "andl",
    ]);
    desk.run("mkdir empty; ocellus test empty").fails(&["no .ll or .oir files"]);
}

#[test]
fn demands_hold_even_under_bless() {
    let met = "; fires: merge\n; does not fire: division.*\n; call: mixed(12, 10) = 6\n; call: @mixed(-1, 0x0f) = -16";
    desk(met).run("ocellus test golden --bless").succeeds(&[]);
    for (demand, fault) in [
        ("; does not fire: merge", "mixed.ll:2: `merge` fired 1 time"),
        ("; fires: bits.or_zero", "`bits.or_zero` did not fire"),
        ("; does not fire: misspelt", "no rule has the name"),
        ("; call: mixed(12, 10) = 7", "but it gives 6"),
        ("; call: mixed(12) = 7", "should be 2 numbers"),
        ("; call: absent() = 7", "there is no function"),
        ("; call: mixed", "a call reads"),
        ("nonsense", "error: mixed.ll:2:1"),
    ] {
        let desk = desk(demand);
        desk.run("ocellus test golden --bless").fails(&[fault]);
        assert!(!desk.0.path("golden/mixed.ll.snap").exists());
    }
}

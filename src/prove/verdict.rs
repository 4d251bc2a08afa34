//! What is known of a rule, and how to say it.

use std::fmt;

use super::claim::Claim;
use super::trial::Tally;
use crate::dsl::Finding;
use crate::dsl::rule::Rule;

pub enum Verdict {
    Proved,
    /// Proved where the rule's exception does not apply, and tested where it does.
    Excepted(Tested),
    /// There is no solver, and no trial has failed.
    Tested(Tested),
    Refuted {
        counterexample: String,
        help: String,
    },
    NeverApplies,
    /// With the reason.
    NotProved(String),
}

#[derive(Default)]
pub struct Tested {
    /// How many inputs satisfied the guard.
    pub count: usize,
    /// Where all inputs were tried, and how many choices of types there are besides.
    exhausted: Vec<String>,
    sampled: usize,
}

impl Tested {
    pub(super) fn add(&mut self, claim: &Claim, tally: &Tally) {
        self.count += tally.count;
        self.sampled += usize::from(!tally.is_exhaustive);
        self.exhausted.extend(tally.is_exhaustive.then(|| claim.width()).filter(|it| !self.exhausted.contains(it)));
    }

    pub(super) fn is_exhaustive(&self) -> bool {
        self.sampled == 0
    }
}

impl fmt::Display for Tested {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "tested on {} inputs that satisfy its guard", self.count)?;
        if self.exhausted.is_empty() { Ok(()) } else { write!(out, ", exhaustively{}", self.exhausted.join(" and")) }
    }
}

impl Verdict {
    /// Why the rule must not be used, if so.
    pub fn fault(&self, rule: &Rule) -> Option<Finding> {
        let name = &rule.name;
        Some(match self {
            Verdict::Tested(tested) if tested.count == 0 && rule.exception.is_none() => Finding::at(
                rule,
                format!("`{name}` is not tested: no input was found that satisfies its guard"),
                "check whether the guard can ever hold; `ocellus rules prove` decides that with a solver",
            ),
            Verdict::Proved | Verdict::Excepted(_) | Verdict::Tested(_) => return None,
            Verdict::Refuted { counterexample, help } => {
                Finding::at(rule, format!("`{name}` is wrong\n\n{counterexample}"), help)
            }
            Verdict::NeverApplies => Finding::at(
                rule,
                format!("the guard of `{name}` can never hold"),
                "no values of any width satisfy it without a trap; mind that `<` and `>` are unsigned",
            ),
            Verdict::NotProved(reason) => Finding::at(
                rule,
                format!("`{name}` is not proved: {reason}"),
                "raise --timeout, or end the rule with `unproved above BITS \"reason\"` or `unproved \"reason\"`",
            ),
        })
    }

    /// One line on a rule that may be used, but is not wholly proved.
    pub fn caveat(&self, rule: &Rule) -> Option<String> {
        let name = &rule.name;
        match (self, &rule.exception) {
            (Verdict::Tested(tested), _) => Some(format!("`{name}` is tested only: {tested}")),
            (Verdict::Excepted(tested), Some(exception)) => {
                let above = exception.above.map_or(String::new(), |bits| format!(" above {bits} bits"));
                let tested = if tested.count == 0 { "nothing to test".into() } else { tested.to_string() };
                Some(format!("`{name}` is unproved{above} ({}): {tested}", exception.reason))
            }
            _ => None,
        }
    }
}

//! The text form of the IR, `.oir`. What [`print`] writes, [`parse`] reads back.

mod print;
mod read;
mod syntax;

pub use print::{SymbolName, print, print_function};
pub use read::{Parsed, parse};
pub use syntax::{stray_character, syntax_error, unescape};

use super::{Linkage, ThreadLocal, Visibility};

const LINKAGES: [(&str, Linkage); 4] = [
    ("weak", Linkage::Weak),
    ("common", Linkage::Common),
    ("internal", Linkage::Internal),
    ("private", Linkage::Private),
];
const VISIBILITIES: [(&str, Visibility); 2] = [("hidden", Visibility::Hidden), ("protected", Visibility::Protected)];
const THREAD_LOCALS: [(&str, ThreadLocal); 3] = [
    ("tls.dynamic", ThreadLocal::Dynamic),
    ("tls.initial_exec", ThreadLocal::InitialExec),
    ("tls.local_exec", ThreadLocal::LocalExec),
];

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/ir.rs"
);

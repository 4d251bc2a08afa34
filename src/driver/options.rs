//! What a caller can choose. With the feature `cli`, each field is also an option of the command line.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::Stage;
use crate::ir::Arch;
use crate::prove::Proving;

/// How a [`Compiler`](crate::Compiler) compiles.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct Options {
    /// How much to optimise
    #[cfg_attr(feature = "cli", arg(short = 'O', value_name = "LEVEL", default_value = "2"))]
    pub level: Level,
    /// How many threads a large module may use [default: all cores]
    #[cfg_attr(feature = "cli", arg(short = 'j', value_name = "N"))]
    pub threads: Option<NonZeroUsize>,
    /// The target to compile for [default: the module's, else the host's]
    #[cfg_attr(feature = "cli", arg(long, value_parser = parse_target))]
    pub target: Option<Arch>,
    /// Load more rules from a file, or from the .rules files in a folder
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE_OR_DIR"))]
    pub rules: Vec<Rules>,
    /// Switch off the rules that match a name, or a pattern with * and ?
    #[cfg_attr(feature = "cli", arg(long = "disable-rule", value_name = "NAME_OR_GLOB"))]
    pub disabled_rules: Vec<String>,
    /// Check the IR after each stage, and the register allocation
    #[cfg_attr(feature = "cli", arg(long))]
    pub verify: bool,
    /// Put each function in a section of its own
    #[cfg_attr(feature = "cli", arg(long))]
    pub function_sections: bool,
    /// Put each variable in a section of its own
    #[cfg_attr(feature = "cli", arg(long))]
    pub data_sections: bool,
    /// Time the stages and count the firings of rules, for [`Output::statistics`](crate::Output::statistics)
    #[cfg_attr(feature = "cli", arg(skip))]
    pub statistics: bool,
    /// How the loaded rules are proved
    #[cfg_attr(feature = "cli", command(flatten))]
    pub proving: Proving,
}

#[cfg(feature = "cli")]
fn parse_target(name: &str) -> Result<Arch, String> {
    Arch::named(name).ok_or_else(|| format!("the target `{name}` is not supported"))
}

/// How much to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Level {
    /// The optional stages are off
    #[cfg_attr(feature = "cli", value(name = "0"))]
    None,
    /// All stages run
    #[default]
    #[cfg_attr(feature = "cli", value(name = "2"))]
    Speed,
    /// As if every function were `optsize`
    #[cfg_attr(feature = "cli", value(name = "s"))]
    Size,
}

/// Rules that are not built in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rules {
    /// A file, or all `.rules` files in a folder.
    Path(PathBuf),
    /// The text of a file, as from `include_str!`.
    Text {
        /// For messages.
        name: String,
        /// The rules.
        text: String,
    },
}

impl From<OsString> for Rules {
    fn from(path: OsString) -> Rules {
        Rules::Path(path.into())
    }
}

/// What [`Compiler::emit`](crate::Compiler::emit) writes. The default is an object.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct Format {
    /// What to write [default: obj, or ir with --stop-after]
    #[cfg_attr(feature = "cli", arg(long))]
    pub emit: Option<Emit>,
    /// Write the IR as it is after this stage
    #[cfg_attr(feature = "cli", arg(long, value_name = "STAGE"))]
    pub stop_after: Option<Stage>,
    /// The function that --emit html shows
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub function: Option<String>,
}

/// The kinds of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Emit {
    /// An ELF object
    Obj,
    /// A listing of the object's code
    Asm,
    /// The object, as text for an assembler
    Assembler,
    /// The native IR
    Ir,
    /// A page that shows a function stage by stage
    Html,
}

impl From<Emit> for Format {
    fn from(emit: Emit) -> Format {
        Format { emit: Some(emit), ..Format::default() }
    }
}

/// The native IR after the stage.
impl From<Stage> for Format {
    fn from(stage: Stage) -> Format {
        Format { stop_after: Some(stage), ..Format::default() }
    }
}

//! Where code comes from in the source. Nothing here exists for a module without debug information.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};

use super::Value;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct File(u32);
entity_impl!(File, "file");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CompileUnit(u32);
entity_impl!(CompileUnit, "unit");

/// A function of the source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Routine(u32);
entity_impl!(Routine, "routine");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position(u32);
entity_impl!(Position, "position");

/// One call that was inlined. It has a higher number than the one that it was inlined into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Inlined(u32);
entity_impl!(Inlined, "inlined");

/// What the functions of a module share.
#[derive(Default)]
pub struct Sources {
    pub files: PrimaryMap<File, FileData>,
    pub units: PrimaryMap<CompileUnit, UnitData>,
    pub routines: PrimaryMap<Routine, RoutineData>,
}

pub struct FileData {
    pub directory: Vec<u8>,
    pub name: Vec<u8>,
}

pub struct UnitData {
    pub file: File,
    pub producer: Vec<u8>,
    pub language: gimli::DwLang,
}

pub struct RoutineData {
    pub unit: CompileUnit,
    pub name: Vec<u8>,
    /// Empty unless it differs from the name.
    pub linkage_name: Vec<u8>,
    pub file: File,
    pub line: u32,
}

/// The positions of one function.
#[derive(Clone)]
pub struct Origins {
    pub routine: Routine,
    /// The first is where the function's body opens.
    pub positions: PrimaryMap<Position, PositionData>,
    /// The routine, and the position of its call.
    pub inlined: PrimaryMap<Inlined, (Routine, Position)>,
    /// A value that a rule builds has none, unless it takes the place of one that has.
    pub of_values: SecondaryMap<Value, PackedOption<Position>>,
}

#[derive(Clone, Copy)]
pub struct PositionData {
    pub file: File,
    pub line: u32,
    pub column: u32,
    pub within: Option<Inlined>,
}

//! LLVM's types, their layout in memory on 64-bit Linux, and the scalars that they consist of.

mod literals;
mod packing;

use std::sync::OnceLock;

use indexmap::IndexMap;
pub use packing::Packing;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::ir::Type;

const MAX_NESTING: u32 = 200;
const MAX_BITS: u32 = 4096;
const MAX_SIZE: u64 = 1 << 60;
/// The most scalars that one SSA value may consist of.
const MAX_PARTS: usize = 1 << 16;

/// Equal types are equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Label,
    Pointer,
    Integer(u32),
    Float(Float),
    Composite(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    Half,
    Brain,
    Single,
    Double,
    Extended,
    Quad,
}

impl Float {
    pub fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128][self as usize]
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Composite {
    Array(u64, Ty),
    Vector(u64, Ty),
    Struct { fields: Vec<Ty>, packed: bool },
    Named(Box<[u8]>),
}

/// A number, a pointer or a register's share of a vector: its type there, and how many of that type's bits it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub ty: Type,
    pub bits: u32,
}

impl Scalar {
    pub const WORD: Scalar = Scalar { ty: Type::I64, bits: 64 };
    pub const VECTOR: Scalar = Scalar { ty: Type::V128, bits: 128 };
    pub const EXTENDED: Scalar = Scalar { ty: Type::I128, bits: 80 };

    pub fn integer(bits: u32) -> Scalar {
        Scalar { ty: Type::holding(bits), bits }
    }

    /// The highest word of a wide integer.
    pub fn top_word(bits: u32) -> Scalar {
        Scalar { ty: Type::I64, bits: (bits - 1) % 64 + 1 }
    }

    /// How many of the type's bits are not the scalar's own. In an integer they are always zero.
    pub fn padding(self) -> u32 {
        self.ty.bits() - self.bits
    }
}

/// The scalars of a type, each with its offset.
pub type Parts = SmallVec<(u64, Scalar), 2>;

/// A fault that the caller gives a position.
pub type Checked<T> = Result<T, String>;

#[derive(Default)]
struct Entry {
    definition: Option<Ty>,
    layout: OnceLock<Layout>,
}

struct Layout {
    size: u64,
    alignment: u64,
    offsets: Vec<u64>,
    /// How many types lie within each other here. It bounds every walk over the type.
    height: u32,
}

/// A function's table extends the module's, which it shares with the other threads.
#[derive(Default)]
pub struct Types<'module> {
    shared: Option<&'module Types<'module>>,
    own: IndexMap<Composite, Entry, FxBuildHasher>,
}

impl Ty {
    pub fn is_wide(self) -> bool {
        matches!(self, Ty::Integer(129..))
    }

    /// Whether a value of the type is a list of scalars.
    #[inline]
    pub fn is_compound(self) -> bool {
        matches!(self, Ty::Composite(_) | Ty::Integer(129..))
    }

    /// The type by which a lane of this type is checked against the declaration of an op.
    #[inline]
    pub fn stand_in(self) -> Checked<Type> {
        match self {
            Ty::Float(_) => Ok(Type::F64),
            Ty::Integer(129..) => Ok(Type::I128),
            _ => self.scalar().map(|scalar| scalar.ty),
        }
    }

    /// The bits of a type that is not composite.
    pub fn bits(self) -> Option<u32> {
        match self {
            Ty::Pointer => Some(64),
            Ty::Integer(bits) => Some(bits),
            Ty::Float(float) => Some(float.bits()),
            _ => None,
        }
    }

    #[inline]
    pub fn scalar(self) -> Checked<Scalar> {
        match self {
            Ty::Pointer => Ok(Scalar::WORD),
            Ty::Integer(bits @ ..=128) => Ok(Scalar::integer(bits)),
            Ty::Float(Float::Single) => Ok(Scalar { ty: Type::F32, bits: 32 }),
            Ty::Float(Float::Double) => Ok(Scalar { ty: Type::F64, bits: 64 }),
            Ty::Float(Float::Quad) => Ok(Scalar::VECTOR),
            Ty::Float(float) => Ok(Scalar::integer(float.bits())),
            Ty::Integer(bits) => Err(format!("the type `i{bits}` is not supported here")),
            _ => Err("expected an integer, a float or a pointer".into()),
        }
    }
}

impl<'module> Types<'module> {
    pub fn extending(shared: &'module Types<'module>) -> Self {
        Types { shared: Some(shared), own: IndexMap::default() }
    }

    fn first_own(&self) -> usize {
        self.shared.map_or(0, |shared| shared.own.len())
    }

    pub fn intern(&mut self, composite: Composite) -> Ty {
        let index = self.shared.and_then(|shared| shared.own.get_index_of(&composite)).unwrap_or_else(|| {
            let first = self.first_own();
            let entry = self.own.entry(composite);
            let index = entry.index();
            entry.or_default();
            first + index
        });
        Ty::Composite(index as u32)
    }

    /// Gives a name its body, and says whether it had none.
    pub fn define(&mut self, name: &[u8], body: Option<Ty>) -> bool {
        let entry = self.own.entry(Composite::Named(name.into())).or_default();
        std::mem::replace(&mut entry.definition, body).is_none()
    }

    fn entry(&self, index: u32) -> (&Composite, &Entry) {
        let found = match (index as usize).checked_sub(self.first_own()) {
            Some(own) => self.own.get_index(own),
            None => self.shared.and_then(|shared| shared.own.get_index(index as usize)),
        };
        found.expect("a type of this table")
    }

    /// What a type consists of, behind its name if it has one.
    pub fn composite(&self, ty: Ty) -> Option<&Composite> {
        let Ty::Composite(index) = ty else { return None };
        match self.entry(index) {
            (_, Entry { definition: Some(Ty::Composite(body)), .. }) => Some(self.entry(*body).0),
            (composite, _) => Some(composite),
        }
    }

    /// The number of lanes and their type. Any other type is its own single lane.
    #[inline]
    pub fn lanes(&self, ty: Ty) -> (usize, Ty) {
        match self.composite(ty) {
            Some(&Composite::Vector(count, lane)) => (count as usize, lane),
            _ => (1, ty),
        }
    }

    pub fn size(&self, ty: Ty) -> Checked<u64> {
        Ok(self.measure(ty, 0)?.0)
    }

    pub fn alignment(&self, ty: Ty) -> Checked<u64> {
        Ok(self.measure(ty, 0)?.1)
    }

    fn measure(&self, ty: Ty, depth: u32) -> Checked<(u64, u64)> {
        if let Ty::Composite(index) = ty {
            return self.layout(index, depth).map(|layout| (layout.size, layout.alignment));
        }
        let bytes = u64::from(ty.bits().ok_or("this type has no size")?.div_ceil(8));
        let alignment = bytes.next_power_of_two().min(16);
        Ok((bytes.next_multiple_of(alignment), alignment))
    }

    fn layout(&self, index: u32, depth: u32) -> Checked<&Layout> {
        let (composite, entry) = self.entry(index);
        if let Some(layout) = entry.layout.get() {
            return Ok(layout);
        }
        let too_deep = || Err(format!("this type contains itself, or nests deeper than {MAX_NESTING}"));
        if depth > 2 * MAX_NESTING {
            return too_deep();
        }
        let mut layout = Layout { size: 0, alignment: 1, offsets: Vec::new(), height: 0 };
        match *composite {
            Composite::Named(ref name) => match entry.definition {
                Some(Ty::Composite(body)) => return self.layout(body, depth + 1),
                _ => return Err(format!("the type `%{}` is not defined as a structure", name.escape_ascii())),
            },
            Composite::Array(count, element) => {
                (layout.size, layout.alignment) = self.measure(element, depth + 1)?;
                layout.size = layout.size.saturating_mul(count);
            }
            Composite::Vector(count, lane) => {
                let bits = count.saturating_mul(lane.bits().ok_or("a vector's lanes are numbers or pointers")?.into());
                layout.size = bits.div_ceil(8).next_power_of_two();
                layout.alignment = layout.size;
            }
            Composite::Struct { ref fields, packed } => {
                for &field in fields {
                    let (size, alignment) = self.measure(field, depth + 1)?;
                    let alignment = if packed { 1 } else { alignment };
                    let offset = layout.size.min(MAX_SIZE).next_multiple_of(alignment);
                    layout.offsets.push(offset);
                    (layout.size, layout.alignment) = (offset + size, layout.alignment.max(alignment));
                }
                layout.size = layout.size.next_multiple_of(layout.alignment);
            }
        }
        let members = match composite {
            Composite::Struct { fields, .. } => fields,
            Composite::Array(_, element) => std::slice::from_ref(element),
            _ => &[],
        };
        for &member in members {
            let Ty::Composite(inner) = member else { continue };
            layout.height = layout.height.max(1 + self.layout(inner, depth + 1)?.height);
        }
        if layout.height >= MAX_NESTING {
            return too_deep();
        }
        if layout.size >= MAX_SIZE {
            return Err("this type is larger than the address space".into());
        }
        Ok(entry.layout.get_or_init(|| layout))
    }

    /// The number of members of a composite type.
    pub fn length(&self, ty: Ty) -> Option<u64> {
        match self.composite(ty)? {
            Composite::Array(count, _) | Composite::Vector(count, _) => Some(*count),
            Composite::Struct { fields, .. } => Some(fields.len() as u64),
            Composite::Named(_) => None,
        }
    }

    /// The offset and type of a member. In an array, the index may be out of bounds.
    pub fn member(&self, ty: Ty, index: u64) -> Checked<(u64, Ty)> {
        let Ty::Composite(entry) = ty else { return Err("only an aggregate or a vector has members".into()) };
        let layout = self.layout(entry, 0)?;
        match self.composite(ty) {
            Some(Composite::Struct { fields, .. }) => match fields.get(index as usize) {
                Some(&field) => Ok((layout.offsets[index as usize], field)),
                None => Err(format!("the structure has no field {index}")),
            },
            Some(&(Composite::Array(_, element) | Composite::Vector(_, element))) => {
                Ok((self.size(element)?.wrapping_mul(index), element))
            }
            _ => Err("a name stands for another name".into()),
        }
    }

    /// Whether a vector's lanes lie in memory as the elements of an array would.
    pub fn check_addressable(&self, ty: Ty) -> Checked<()> {
        match self.lanes(ty) {
            (2.., lane) if let Some(bits) = lane.bits().filter(|bits| *bits < 8 || !bits.is_power_of_two()) => Err(
                format!("a vector with lanes of {bits} bits in an initialiser or a stored aggregate is not supported"),
            ),
            _ => Ok(()),
        }
    }

    pub fn parts(&self, ty: Ty, in_memory: bool) -> Checked<Parts> {
        let mut parts = Parts::new();
        self.collect_parts(ty, 0, in_memory, &mut parts)?;
        Ok(parts)
    }

    fn collect_parts(&self, ty: Ty, offset: u64, in_memory: bool, parts: &mut Parts) -> Checked<()> {
        if parts.len() > MAX_PARTS {
            return Err(format!("a value of more than {MAX_PARTS} scalars is not supported"));
        }
        match ty {
            Ty::Void => {}
            Ty::Composite(_) if self.size(ty)? == 0 => {}
            Ty::Composite(_) => {
                if in_memory {
                    self.check_addressable(ty)?;
                }
                if let Some(packing) = Packing::of(self.lanes(ty)) {
                    parts.extend((0..packing.parts()).map(|index| (offset + 16 * index as u64, packing.part(index))));
                    return Ok(());
                }
                for index in 0..self.length(ty).unwrap_or(0) {
                    let (start, member) = self.member(ty, index)?;
                    self.collect_parts(member, offset + start, in_memory, parts)?;
                }
            }
            Ty::Integer(bits @ 129..=MAX_BITS) => {
                let word = |start: u32| if bits - start > 64 { Scalar::WORD } else { Scalar::top_word(bits) };
                parts.extend((0..bits).step_by(64).map(|start| (offset + u64::from(start / 8), word(start))));
            }
            _ => parts.push((offset, ty.scalar()?)),
        }
        Ok(())
    }
}

//! The intrinsics that LLVM names after a target. Most are ops of that name in the target's `builtins.rules`.

use super::function::{Translator, Values};
use super::lanes::shape;
use super::syntax::Operand;
use super::types::{Packing, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Arch, Op, Type};

/// NEON's names for what LLVM also has a name of its own for.
const SYNONYMS: [(&str, &str); 15] = [
    ("abs", "abs"),
    ("smax", "smax"),
    ("smin", "smin"),
    ("umax", "umax"),
    ("umin", "umin"),
    ("sqadd", "sadd.sat"),
    ("uqadd", "uadd.sat"),
    ("sqsub", "ssub.sat"),
    ("uqsub", "usub.sat"),
    ("fmax", "maximum"),
    ("fmin", "minimum"),
    ("fmaxnm", "maxnum"),
    ("fminnm", "minnum"),
    ("fcvtzs", "fptosi.sat"),
    ("fcvtzu", "fptoui.sat"),
];

#[derive(Clone, Copy)]
pub enum Builtin {
    /// The op, or one of its variants for a shape.
    Declared(Op),
    /// NEON's accesses to several vectors, whose lanes may alternate in memory.
    LoadStructures {
        interleaved: bool,
    },
    StoreStructures {
        interleaved: bool,
    },
}

/// The name of the same intrinsic for all targets, if there is one.
pub fn portable_name(base: &str) -> &str {
    let neon = base.strip_prefix("aarch64.neon.");
    SYNONYMS.iter().find(|pair| neon == Some(pair.0)).map_or(base, |pair| pair.1)
}

impl Builtin {
    /// `base` is without `llvm.` and without types.
    pub fn named(base: &str, arch: Arch) -> Option<Builtin> {
        match base.strip_prefix("aarch64.neon.").and_then(|name| name.split_at_checked(2)) {
            Some((verb @ ("ld" | "st"), count @ ("2" | "3" | "4" | "1x2" | "1x3" | "1x4"))) => {
                let interleaved = count.len() == 1;
                Some(if verb == "ld" {
                    Builtin::LoadStructures { interleaved }
                } else {
                    Builtin::StoreStructures { interleaved }
                })
            }
            _ if base.starts_with("x86.") || base.starts_with("aarch64.") => {
                let declared = |suffix: &str| arch.op_named(&format!("{base}{suffix}"));
                ["", ".i8x16", ".each_half"].into_iter().find_map(declared).map(Builtin::Declared)
            }
            _ => None,
        }
    }
}

impl Translator<'_> {
    /// `None` if the arguments or the result's type do not fit.
    pub fn builtin(&mut self, which: Builtin, ty: Ty, arguments: &[Operand]) -> Result<Option<Values>> {
        match (which, arguments) {
            (Builtin::Declared(op), _) => self.declared(op, arguments),
            (Builtin::LoadStructures { interleaved }, &[address]) => self.load_structures(ty, address, interleaved),
            (Builtin::StoreStructures { interleaved }, [vectors @ .., address]) if !vectors.is_empty() => {
                self.store_structures(vectors, *address, interleaved)
            }
            _ => Ok(None),
        }
    }

    fn declared(&mut self, mut op: Op, arguments: &[Operand]) -> Result<Option<Values>> {
        if let Some(name) = op.info().name.strip_suffix(".i8x16") {
            let Some(packing) = arguments.first().and_then(|first| self.packing(first.ty)) else { return Ok(None) };
            let is_half = packing.count < packing.per_part();
            let half = self.variant(name, &format!("half.{}", shape(packing.lane))).filter(|_| is_half);
            let Some(variant) = half.or(self.lanewise(name, packing.lane)) else { return Ok(None) };
            op = variant;
        }
        let values = arguments.iter().map(|&argument| self.values(argument)).collect::<Result<Vec<_>>>()?.concat();
        if op.info().name.ends_with(".each_half") {
            let are_vectors = arguments.len() == 2 && values.iter().all(|&it| self.function[it].ty == Type::V128);
            let (&[x_low, x_high, y_low, y_high], true) = (&values[..], are_vectors) else { return Ok(None) };
            return Ok(Some(
                [[x_low, y_low], [x_high, y_high]].iter().map(|half| self.emit_declared(op, half)).collect(),
            ));
        }
        let types = values.iter().map(|&value| Some(self.function[value].ty));
        if !types.eq(op.info().operands().iter().map(|port| port.types.single())) {
            return Ok(None);
        }
        let result = self.emit_declared(op, &values);
        Ok(Some(op.info().results().iter().map(|_| result).collect()))
    }

    /// NEON's `ld2` and its kin: `count` vectors that lie in memory one after the other, or lane by lane.
    fn load_structures(&mut self, ty: Ty, address: Operand, interleaved: bool) -> Result<Option<Values>> {
        let (count, member) = (self.types().length(ty).unwrap_or(0) as usize, self.types().member(ty, 0));
        let Some(packing) = member.ok().and_then(|(_, member)| self.one_register(member)) else { return Ok(None) };
        let (address, all) =
            (self.scalar_of(address, Ty::Pointer)?, Packing { count: count * packing.count, ..packing });
        let parts: Values =
            (0..all.parts()).map(|it| self.load_scalar(Op::Load, all.part(it), address, 16 * it as u64)).collect();
        let place = |vector: usize, lane: usize| {
            if interleaved { lane * count + vector } else { vector * packing.count + lane }
        };
        let wanted = |vector| (0..packing.count).map(|lane| Some(place(vector, lane))).collect::<Vec<_>>();
        Ok(Some((0..count).flat_map(|vector| self.gather(&parts, packing.lane, &wanted(vector))).collect()))
    }

    fn store_structures(&mut self, vectors: &[Operand], address: Operand, interleaved: bool) -> Result<Option<Values>> {
        let packing = self.one_register(vectors[0].ty).filter(|_| vectors.iter().all(|it| it.ty == vectors[0].ty));
        let Some(packing) = packing else { return Ok(None) };
        let sources = vectors.iter().map(|&vector| self.values(vector)).collect::<Result<Vec<_>>>()?.concat();
        let (address, all) =
            (self.scalar_of(address, Ty::Pointer)?, Packing { count: vectors.len() * packing.count, ..packing });
        let source = |index: usize| match interleaved {
            true => index % vectors.len() * packing.per_part() + index / vectors.len(),
            false => index / packing.count * packing.per_part() + index % packing.count,
        };
        let parts = self.gather(&sources, packing.lane, &(0..all.count).map(|it| Some(source(it))).collect::<Vec<_>>());
        for (index, part) in parts.into_iter().enumerate() {
            self.store_scalar(Op::Store, all.part(index), part, address, 16 * index as u64);
        }
        Ok(Some(Values::new()))
    }

    fn one_register(&self, ty: Ty) -> Option<Packing> {
        self.packing(ty).filter(|packing| !packing.is_mask && packing.parts() == 1)
    }
}

//! Seeded operands that favour the edges.

use std::sync::LazyLock;

use crate::dsl::primitive::join_lanes;
use crate::ir::Type;

/// The numbers at and around the ends of every field, scaled or not.
pub static EDGES: LazyLock<Vec<i64>> = LazyLock::new(|| {
    let around = |power: u32| [1, 0, -1, -2, -4, -8, -16, -0x1000].map(|step| (1i64 << power).wrapping_add(step));
    let mut edges: Vec<_> = (0..64).flat_map(around).flat_map(|it| [it, it.wrapping_neg()]).chain(0..64).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
});

pub struct Random(fastrand::Rng);

impl Random {
    pub fn with_seed(seed: u64) -> Random {
        Random(fastrand::Rng::with_seed(seed))
    }

    pub fn junk(&mut self) -> u128 {
        self.0.u128(..)
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0.u64(..limit)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    pub fn immediate(&mut self) -> i64 {
        let number = match self.below(8) {
            0 => self.below(5),
            1 => self.below(65),
            2 => 8 * self.below(65),
            3 => self.pick(&EDGES) as u64,
            4 => self.0.u64(..) >> self.below(64),
            5 => self.below(0x1000) << self.pick(&[0, 1, 2, 3, 4, 12]),
            6 => self.below(0x1_0000) << (16 * self.below(4)),
            _ => self.repeated_run(),
        };
        (if self.below(4) == 0 { !number } else { number }) as i64
    }

    fn repeated_run(&mut self) -> u64 {
        let period = 2 << self.below(6);
        let run = (1u64 << (1 + self.below(period - 1))) - 1;
        (0..64).step_by(period as usize).fold(0, |all, at| all | run << at).rotate_left(self.below(64) as u32)
    }

    pub fn value(&mut self, ty: Type) -> u128 {
        let sign = ty.mask() / 2 + 1;
        let bits = match self.below(4) {
            0 => self.junk(),
            1 => self.pick(&[0, 0, 1, u128::MAX, sign, sign - 1]),
            _ if ty == Type::V128 => {
                let lane = self.pick(&[Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64]);
                join_lanes(lane, ty, &mut |_| self.value(lane))
            }
            _ if ty == Type::F32 => (self.float() as f32).to_bits().into(),
            _ if ty == Type::F64 => self.float().to_bits().into(),
            _ => self.immediate() as u128,
        };
        bits & ty.mask()
    }

    fn float(&mut self) -> f64 {
        let size = match self.below(3) {
            0 => self.pick(&[0.0, 0.5, 1.0, f64::INFINITY, f64::NAN, f64::MAX, f64::MIN_POSITIVE, f32::MAX.into()]),
            1 => 2f64.powi(self.pick(&[31, 32, 63, 64])) + self.pick(&[-2048.0, -1.0, -0.5, 0.0, 0.5, 1.0]),
            _ => self.immediate() as f64 / 4.0,
        };
        size * self.pick(&[1.0, -1.0])
    }
}

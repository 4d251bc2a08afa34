//! LLVM's `freeze`, which has no op: a value is not poison if the instructions behind it make no promises.

use super::{Function, Marks, Traits, Value};
use crate::dsl::fact::FREEZE_DEPTH;

impl Function {
    pub fn freeze(&mut self, value: Value) {
        self.withdraw_promises(value, FREEZE_DEPTH);
    }

    fn withdraw_promises(&mut self, value: Value, depth: usize) {
        let value = self.resolve(value);
        self[value].marks -= Marks::PROMISES;
        if depth > 0 && !self[value].op.has(Traits::VARIADIC) {
            for index in 0..self[value].operands.len() {
                self.withdraw_promises(self.operands(value)[index], depth - 1);
            }
        }
    }
}

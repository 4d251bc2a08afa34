//! What is said of an argument, an instruction or a function, apart from what it computes.

use super::Register;

/// C's `setjmp` family. A call of one makes [`Properties::CALLS_SETJMP`] hold, even where the input does not say so.
pub const RETURNS_TWICE: [&str; 6] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"];

/// How a value is passed to a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Plain,
    /// The low half of an i128; the next value is the high half.
    Half,
    /// The first element of an array, with the array's alignment on the stack.
    Run {
        count: u8,
        alignment: u8,
    },
    /// The address of memory of which the callee gets its own copy.
    Copy {
        size: u32,
        alignment: u16,
    },
    /// The address at which the callee puts its result.
    Result,
    /// After lowering, the only kind that is left.
    Register(Register),
}

bitflags::bitflags! {
    /// Promises and hints on one instruction, outside its identity.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const NSW = 1;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        /// A call that does not use this frame, and whose results need no conversion to be returned.
        const TAIL = 1 << 5;
        const VARIADIC = 1 << 6;
        const COLD = 1 << 7;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u16 {
        const VARIADIC = 1;
        const FOR_SIZE = 1 << 1;
        const FRAME_POINTER = 1 << 2;
        const NO_RED_ZONE = 1 << 3;
        /// Calls a function that returns twice, so no two values may share a place in the frame.
        const CALLS_SETJMP = 1 << 4;
        /// Moves the stack pointer in its body.
        const DYNAMIC_STACK = 1 << 5;
        /// Lowering makes this `FRAME_POINTER` at the first call.
        const FRAME_POINTER_UNLESS_LEAF = 1 << 6;
        const NO_JUMP_TABLES = 1 << 7;
        /// Touches each page as the stack grows, so that it cannot step over the guard page.
        const PROBES_STACK = 1 << 8;
        /// Marks where indirect calls and jumps may land, for CET or BTI.
        const MARKS_TARGETS = 1 << 9;
        const SIGNS_RETURN = 1 << 10;
        /// Signs the return address only if it is saved in memory.
        const SIGNS_RETURN_UNLESS_LEAF = 1 << 11;
        /// May run with a shadow stack, which asks nothing of the code.
        const SHADOW_STACK = 1 << 12;
    }
}

impl Marks {
    /// The marks that make a result poison if they are false.
    pub const PROMISES: Marks =
        Marks::NSW.union(Marks::NUW).union(Marks::EXACT).union(Marks::DISJOINT).union(Marks::NNEG);
}

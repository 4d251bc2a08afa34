//! A function's exception table: the "language-specific data" that the personalities of C, C++ and Rust all read.

use gimli::constants::{DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_uleb128};
use gimli::leb128::write::Leb128;

use crate::ir::{Exceptions, Symbol};

/// A 32-bit distance to a word that holds the address.
pub const INDIRECT: gimli::DwEhPe = gimli::DwEhPe(DW_EH_PE_indirect.0 | DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);

pub struct ExceptionTable {
    pub personality: Symbol,
    pub bytes: Vec<u8>,
    /// The offset of each [`INDIRECT`] field, and the type that it names.
    pub types: Vec<(u32, Symbol)>,
}

/// The bytes of a call, and where it unwinds to: the offset of the landing pad and the number of the handler.
pub struct CallSite {
    pub start: u32,
    pub end: u32,
    pub pad: Option<(u32, usize)>,
}

fn unsigned(out: &mut Vec<u8>, number: usize) {
    out.extend(Leb128::unsigned(number as u64).bytes());
}

/// `calls` has every call of the function, in order: a personality ends the program at one that the table lacks.
pub fn table(exceptions: &Exceptions, mut calls: Vec<CallSite>) -> ExceptionTable {
    let (mut filters, mut filter_offsets) = (Vec::new(), Vec::new());
    for &number in &exceptions.filters {
        filter_offsets.push(filters.len() as i64);
        unsigned(&mut filters, number as usize);
    }
    let mut actions = Vec::new();
    let mut action_of = |clauses: &Vec<i32>| {
        let first = actions.len() + 1;
        if clauses[..] == [0] {
            return 0;
        }
        for (index, &clause) in clauses.iter().enumerate() {
            let selector = if clause < 0 { -1 - filter_offsets[!clause as usize] } else { clause.into() };
            actions.extend(Leb128::signed(selector).bytes());
            // The distance to the next clause, which follows this one byte.
            actions.push((index + 1 < clauses.len()).into());
        }
        first
    };
    let handlers: Vec<_> = exceptions.handlers.iter().map(&mut action_of).collect();

    calls.dedup_by(|next, call| (next.pad == call.pad).then(|| call.end = next.end).is_some());
    let mut sites = Vec::new();
    for CallSite { start, end, pad } in calls {
        let (pad, action) = pad.map_or((0, 0), |(pad, handler)| (pad, handlers[handler]));
        [start as usize, (end - start) as usize, pad as usize, action].iter().for_each(|&it| unsigned(&mut sites, it));
    }
    let mut body = vec![DW_EH_PE_uleb128.0];
    unsigned(&mut body, sites.len());
    body.extend(sites.into_iter().chain(actions));

    // Landing pads count from the start of the function.
    let (mut bytes, mut types) = (vec![DW_EH_PE_omit.0], Vec::new());
    if exceptions.types.is_empty() && filters.is_empty() {
        bytes.push(DW_EH_PE_omit.0);
    } else {
        bytes.push(INDIRECT.0);
        unsigned(&mut bytes, body.len() + 4 * exceptions.types.len());
    }
    bytes.extend(body);
    for symbol in exceptions.types.iter().rev() {
        types.extend(symbol.map(|symbol| (bytes.len() as u32, symbol)));
        bytes.extend([0; 4]);
    }
    bytes.extend(filters);
    ExceptionTable { personality: exceptions.personality, bytes, types }
}

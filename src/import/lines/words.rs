//! The words of a line: types, values, names and numbers.

use std::num::NonZeroU16;

use super::Reader;
use crate::import::lexer::{Token, Tokens};
use crate::import::names::Name;
use crate::import::support::Flags;
use crate::import::syntax::{Atom, Operand, Slice};
use crate::import::types::{Composite, Ty};

/// Arrays that nest deeper are left to the grammar, which has the limit.
const DEEPEST_ARRAY: u32 = 4;

/// Which bytes may stand in a name without quotes.
static IN_NAMES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

impl Reader<'_, '_> {
    pub(super) fn power_of_two(&mut self) -> Option<u32> {
        self.number::<u32>().filter(|number| number.is_power_of_two())
    }

    fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.start = self.at;
        self.digits().and_then(|()| self.tree.slice(self.slice()).parse().ok())
    }

    #[inline(never)]
    pub(super) fn typed(&mut self) -> Option<Ty> {
        let ty = self.ty()?;
        self.value(ty).map(|()| ty)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, ty: Ty) -> Option<()> {
        if self.eat(b" %") {
            let value = Atom::Local(self.local()?);
            self.tree.operands.push(Operand { ty, value, at: Slice::new(self.start - 1, self.at) });
            return Some(());
        }
        self.eat(b" ");
        let token = self.other_token()?;
        self.push_value(ty, token)
    }

    #[inline]
    pub(super) fn push_value(&mut self, ty: Ty, token: Token) -> Option<()> {
        let value = match token {
            Token::Local => Atom::Local(self.tree.local(self.slice())),
            Token::Integer => Atom::Integer,
            Token::Global => Atom::Global,
            Token::Real => Atom::Real,
            Token::Truth(true) => Atom::True,
            Token::Zero | Token::Truth(false) => Atom::Zero,
            _ => return None,
        };
        self.tree.operands.push(Operand { ty, value, at: self.slice() });
        Some(())
    }

    #[inline(always)]
    pub(super) fn ty(&mut self) -> Option<Ty> {
        match self.type_token()? {
            Token::Type(ty) => Some(ty),
            token => self.composite(token, 0),
        }
    }

    #[inline(always)]
    fn type_token(&mut self) -> Option<Token> {
        next_token! {
            self,
            b"ptr" => Token::Type(Ty::Pointer),
            b"i64" => Token::Type(Ty::Integer(64)),
            b"i32" => Token::Type(Ty::Integer(32)),
            b"label" => Token::Type(Ty::Label),
            b"i8" => Token::Type(Ty::Integer(8)),
            b"i1" => Token::Type(Ty::Integer(1)),
            b"nuw" => Token::Word(Flags::NUW),
            b"nsw" => Token::Word(Flags::NSW),
            b"void" => Token::Void,
            b"nneg" => Token::Word(Flags::NNEG),
            b"i16" => Token::Type(Ty::Integer(16)),
        }
    }

    pub(super) fn words_and_type(&mut self, may_be_void: bool) -> Option<(Flags, Ty)> {
        let mut flags = Flags::empty();
        loop {
            match self.type_token()? {
                Token::Type(ty) => return Some((flags, ty)),
                Token::Word(more) => flags |= more,
                Token::Void if may_be_void => return Some((flags, Ty::Void)),
                token => return Some((flags, self.composite(token, 0)?)),
            }
        }
    }

    fn composite(&mut self, token: Token, depth: u32) -> Option<Ty> {
        let composite = match token {
            Token::Local => return Some(self.tree.named_type(self.slice())),
            Token::OpenBracket if depth < DEEPEST_ARRAY => Composite::Array(self.number()?, self.element(depth, b"]")?),
            Token::OpenAngle if depth < DEEPEST_ARRAY => {
                Composite::Vector(self.number::<NonZeroU16>()?.get().into(), self.element(depth, b">")?)
            }
            _ => return None,
        };
        Some(self.tree.types.intern(composite))
    }

    fn element(&mut self, depth: u32, bracket: &[u8; 1]) -> Option<Ty> {
        let element = match self.eat(b" x ").then(|| self.type_token())?? {
            Token::Type(ty) => ty,
            token => self.composite(token, depth + 1)?,
        };
        self.eat(bracket).then_some(element)
    }

    /// The token that starts here. The lexer decides all but names and integers.
    pub(super) fn other_token(&mut self) -> Option<Token> {
        self.start = self.at;
        match *self.bytes.get(self.at)? {
            sigil @ (b'%' | b'@') => {
                self.at += 1;
                self.name()?;
                self.start -= 1;
                Some(if sigil == b'%' { Token::Local } else { Token::Global })
            }
            b'-' | b'0'..=b'9' => {
                self.eat(b"-");
                if self.digits().is_some() && matches!(self.bytes[self.at], b',' | b'\n' | b')' | b' ') {
                    return Some(Token::Integer);
                }
                self.at = self.start;
                self.lexed()
            }
            _ => self.lexed(),
        }
    }

    #[inline(never)]
    fn lexed(&mut self) -> Option<Token> {
        let (start, token, end) = Tokens::new(self.tree.text, self.at..self.bytes.len()).next()?.ok()?;
        // The lexer passes over words that mean nothing. Anything else in between is for the grammar.
        let is_plain = start == self.at || self.bytes[self.at].is_ascii_lowercase();
        (self.start, self.at) = (start, end);
        is_plain.then_some(token)
    }

    /// What follows a `%`, or starts a label.
    #[inline(always)]
    pub(super) fn local(&mut self) -> Option<Name> {
        self.start = self.at;
        // Most are short numbers. Eight bytes at a time, they take no loop whose end the processor would have to guess.
        if let Some(&next) = self.bytes[self.at..].first_chunk::<8>() {
            let digits = u64::from_le_bytes(next) ^ 0x3030_3030_3030_3030;
            let others = (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080;
            let length = others.trailing_zeros() as usize / 8;
            if (1..8).contains(&length) && !IN_NAMES[usize::from(next[length])] {
                self.at += length;
                return Some(self.tree.names.add_number(decimal(digits << (64 - 8 * length))));
            }
        }
        self.spelt_local()
    }

    #[inline(never)]
    fn spelt_local(&mut self) -> Option<Name> {
        self.name()?;
        Some(self.tree.names.add(self.tree.slice(self.slice())))
    }

    #[inline]
    pub(super) fn name(&mut self) -> Option<()> {
        self.start = self.at;
        self.at += self.bytes[self.at..].iter().position(|&byte| !IN_NAMES[usize::from(byte)])?;
        (self.at > self.start).then_some(())
    }

    #[inline]
    pub(super) fn digits(&mut self) -> Option<()> {
        let count = self.bytes[self.at..].iter().position(|byte| !byte.is_ascii_digit())?;
        self.at += count;
        (count > 0).then_some(())
    }

    #[inline]
    pub(super) fn comma(&mut self) -> Option<()> {
        self.eat(b",").then_some(())
    }

    #[inline(always)]
    pub(super) fn eat<const LENGTH: usize>(&mut self, text: &[u8; LENGTH]) -> bool {
        let is_there = self.bytes.get(self.at..).and_then(<[u8]>::first_chunk) == Some(text);
        if is_there {
            self.at += LENGTH;
        }
        is_there
    }

    pub(super) fn slice(&self) -> Slice {
        Slice::new(self.start, self.at)
    }

    /// A lone carriage return would end it too.
    pub(super) fn skip_comment(&mut self) -> Option<()> {
        self.at += memchr::memchr2(b'\n', b'\r', &self.bytes[self.at..])?;
        self.eat(b"\n").then_some(())
    }

    pub(super) fn skip_line(&mut self) {
        self.at = memchr::memchr(b'\n', &self.bytes[self.at..]).map_or(self.bytes.len(), |length| self.at + length + 1);
    }
}

/// The number whose digits are the bytes, with the most significant in the lowest.
#[inline(always)]
fn decimal(digits: u64) -> u64 {
    let pairs = (10 * digits + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (100 * pairs + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (10_000 * fours + (fours >> 32)) & 0xffff_ffff
}

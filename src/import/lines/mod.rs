//! Parses a body, and takes a short cut through the lines that LLVM prints most.
//!
//! The grammar defines the language and words every error. But its tables cost a fifth of all compile time, so a few
//! common instructions, spaced as LLVM spaces them, are read here directly. Any other statement goes to the grammar by
//! itself. If that fails too, the grammar starts again on the whole body.

use super::grammar::BodyParser;
use super::lexer::{Token, Tokens, attachment};
use super::support::Flags;
use super::syntax::{Attributes, Instruction, Opcode, Slice, Statement, Tree};
use super::types::Ty;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::Op;
use crate::ir::text::syntax_error;

/// The next token. The words that are listed are the most common ones here, and the lexer decides all others.
macro_rules! next_token {
    ($reader:ident, $($word:literal => $token:expr),* $(,)?) => {{
        $reader.eat(b" ");
        $reader.start = $reader.at;
        match $reader.bytes[$reader.at..].first_chunk::<16>() {
            $(Some(next) if next.starts_with($word) && matches!(next[$word.len()], b' ' | b',' | b'\n' | b')') => {
                $reader.at += $word.len();
                Some($token)
            })*
            _ => $reader.other_token(),
        }
    }};
}

mod words;

/// `body` includes its braces, and `fresh` makes an empty tree.
pub fn parse_body<'text>(body: Slice, fresh: impl Fn() -> Tree<'text>) -> Result<Tree<'text>> {
    let mut tree = fresh();
    let (text, start, end) = (tree.text, body.start as usize + 1, body.end as usize - 1);
    if end < start || text.as_bytes()[end] != b'}' {
        fail!(start - 1..start, "syntax error: this body has no end");
    }
    if (Reader { tree: &mut tree, bytes: &text.as_bytes()[..end], at: start, start }).lines().is_none() {
        tree = fresh();
        BodyParser::new().parse(&mut tree, Tokens::new(text, start..end)).map_err(|error| syntax_error(error, text))?;
    }
    Ok(tree)
}

/// Each method gives `None` for what it does not know.
struct Reader<'tree, 'text> {
    tree: &'tree mut Tree<'text>,
    bytes: &'text [u8],
    at: usize,
    /// Where the last token starts.
    start: usize,
}

impl Reader<'_, '_> {
    fn lines(&mut self) -> Option<()> {
        while self.at < self.bytes.len() {
            let (line, operands, attributes) = (self.at, self.tree.operands.len(), self.tree.attributes.len());
            if self.eat(b"\n") || self.line().is_some() {
                continue;
            }
            self.tree.operands.truncate(operands);
            self.tree.attributes.truncate(attributes);
            // LLVM indents the further lines of a statement more deeply, except for a closing bracket.
            self.at = line;
            self.skip_line();
            while matches!(self.bytes[self.at..], [b' ', b' ', b' ' | b']', ..]) {
                self.skip_line();
            }
            BodyParser::new().parse(self.tree, Tokens::new(self.tree.text, line..self.at)).ok()?;
        }
        Some(())
    }

    fn line(&mut self) -> Option<()> {
        if !self.eat(b"  ") {
            let name = self.local()?;
            let label = self.eat(b":").then(|| self.slice())?;
            while self.eat(b"        ") {}
            while self.eat(b" ") {}
            if !self.eat(b"\n") {
                self.eat(b";").then(|| self.skip_comment())??;
            }
            self.tree.add_label(name, label);
            return Some(());
        }
        if self.eat(b"  #dbg_") {
            return self.skip_comment();
        }
        let mut result = None;
        if self.eat(b"%") {
            result = Some(self.local()?);
            self.eat(b" =").then_some(())?;
        }
        let opcode = self.opcode()?;
        let start = self.start;
        let instruction = self.instruction(opcode)?;
        let (at, mut profile) = (Slice::new(start, self.at), Slice::default());
        while !self.eat(b"\n") {
            let start = self.at;
            let meaning = if self.eat(b", !tbaa !") { None } else { attachment(self.attachment_name()?) };
            self.digits()?;
            match meaning {
                None => {}
                Some(Token::Attachment) if profile.end == 0 => profile = Slice::new(start, self.at),
                Some(_) => return None,
            }
        }
        self.tree.statements.push(Statement { instruction, result, at, profile, mark: Slice::default() });
        Some(())
    }

    /// From the name to the `!` of the node.
    fn attachment_name(&mut self) -> Option<&str> {
        (self.eat(b", !") && self.bytes.get(self.at)?.is_ascii_alphabetic()).then(|| self.name())??;
        self.eat(b" !").then(|| self.tree.slice(self.slice()))
    }

    #[inline]
    fn opcode(&mut self) -> Option<Token> {
        next_token! {
            self,
            b"getelementptr" => Token::GetElementPtr,
            b"br" => Token::Br,
            b"load" => Token::Load,
            b"icmp" => Token::Icmp,
            b"phi" => Token::Phi,
            b"store" => Token::Store,
            b"add" => Token::Binary(Op::Add),
            b"tail" => Token::Tail(Flags::TAIL),
            b"call" => Token::Call,
            b"zext" => Token::Cast(Op::Zext),
            b"and" => Token::Binary(Op::And),
            b"sub" => Token::Binary(Op::Sub),
            b"shl" => Token::Binary(Op::Shl),
            b"lshr" => Token::Binary(Op::Lshr),
            b"trunc" => Token::Cast(Op::Trunc),
            b"select" => Token::Select,
            b"or" => Token::Binary(Op::Or),
            b"sext" => Token::Cast(Op::Sext),
        }
    }

    #[inline]
    fn instruction(&mut self, opcode: Token) -> Option<Instruction> {
        let first = self.tree.operands.len() as u32;
        let (opcode, ty, flags) = match opcode {
            Token::Load => {
                let ty = self.ty()?;
                self.comma()?;
                self.typed()?;
                self.alignment().map(|()| (Opcode::Load, ty, Flags::empty()))?
            }
            Token::Store => {
                let ty = self.typed()?;
                self.comma()?;
                self.typed()?;
                self.alignment().map(|()| (Opcode::Store, ty, Flags::empty()))?
            }
            Token::GetElementPtr => {
                // Nothing uses the flags of an address.
                let _ = self.eat(b" inbounds nuw") || self.eat(b" inbounds") || self.eat(b" nuw");
                let ty = self.ty()?;
                self.comma()?;
                self.typed_list().map(|_| (Opcode::GetElementPtr, ty, Flags::empty()))?
            }
            Token::Br => matches!(self.typed_list()?, 1 | 3).then_some((Opcode::Br, Ty::Void, Flags::empty()))?,
            Token::Select if self.typed_list()? == 3 => {
                (Opcode::Select, self.tree.operands[first as usize + 1].ty, Flags::empty())
            }
            Token::Binary(op) => self.pair().map(|(ty, flags)| (Opcode::Arithmetic(op), ty, flags))?,
            Token::Icmp => {
                let Token::Predicate(op) = self.predicate()? else { return None };
                self.pair().filter(|pair| pair.1.is_empty()).map(|(ty, flags)| (Opcode::Compare(op), ty, flags))?
            }
            Token::Cast(op) => {
                let (flags, from) = self.words_and_type(false)?;
                self.value(from)?;
                (Opcode::Cast(op), self.eat(b" to").then(|| self.ty())??, flags)
            }
            Token::Phi => (Opcode::Phi, self.phi()?, Flags::empty()),
            Token::Call => self.call(Flags::empty())?,
            Token::Tail(flags) if self.eat(b" call") => self.call(flags)?,
            Token::Invoke => self.invoke()?,
            Token::Switch => (Opcode::Switch, self.switch()?, Flags::empty()),
            Token::Alloca => {
                let ty = self.ty()?;
                (Opcode::Alloca { alignment: self.eat(b", align ").then(|| self.power_of_two())?? }, ty, Flags::empty())
            }
            Token::Unreachable => (Opcode::Unreachable, Ty::Void, Flags::empty()),
            Token::Ret if self.eat(b" void") => (Opcode::Ret, Ty::Void, Flags::empty()),
            Token::Ret => (Opcode::Ret, self.typed()?, Flags::empty()),
            _ => return None,
        };
        Some(Instruction { opcode, ty, flags, operands: first..self.tree.operands.len() as u32 })
    }

    fn predicate(&mut self) -> Option<Token> {
        next_token! {
            self,
            b"eq" => Token::Predicate(Op::Eq),
            b"ult" => Token::Predicate(Op::Ult),
            b"ugt" => Token::Predicate(Op::Ugt),
            b"slt" => Token::Predicate(Op::Slt),
            b"sgt" => Token::Predicate(Op::Sgt),
            b"ne" => Token::Predicate(Op::Ne),
        }
    }

    fn pair(&mut self) -> Option<(Ty, Flags)> {
        let (flags, ty) = self.words_and_type(false)?;
        self.value(ty)?;
        self.comma()?;
        self.value(ty).map(|()| (ty, flags))
    }

    fn phi(&mut self) -> Option<Ty> {
        let ty = self.ty()?;
        self.eat(b" [").then_some(())?;
        loop {
            self.value(ty)?;
            self.bytes[self.at..].starts_with(b", %").then(|| self.comma())??;
            self.value(Ty::Label)?;
            if !self.eat(b" ], [") {
                return self.eat(b" ]").then_some(ty);
            }
        }
    }

    fn switch(&mut self) -> Option<Ty> {
        let ty = self.case()?;
        self.eat(b" [").then_some(())?;
        while self.eat(b"\n    ") {
            self.case()?;
        }
        self.eat(b"\n  ]").then_some(ty)
    }

    fn case(&mut self) -> Option<Ty> {
        let ty = self.typed()?;
        self.comma()?;
        self.typed().map(|_| ty)
    }

    fn invoke(&mut self) -> Option<(Opcode, Ty, Flags)> {
        let (Opcode::Call { attributes, variadic }, ty, flags) = self.call(Flags::empty())? else { return None };
        self.eat(b"\n          to ").then(|| self.typed())??;
        self.eat(b" unwind ").then(|| self.typed())??;
        Some((Opcode::Invoke { attributes, variadic }, ty, flags))
    }

    fn call(&mut self, tail: Flags) -> Option<(Opcode, Ty, Flags)> {
        let index = self.tree.attributes.len();
        let (flags, ty) = self.words_and_type(true)?;
        self.tree.attributes.push(Attributes::with_flags(flags));
        let variadic = self.eat(b" (");
        while variadic && !self.eat(b"...)") {
            self.ty()?;
            self.eat(b", ").then_some(())?;
        }
        self.value(Ty::Pointer)?;
        let mut has_argument = self.eat(b"(").then(|| !self.eat(b")"))?;
        while has_argument {
            self.argument()?;
            has_argument = !self.eat(b")");
            (!has_argument || self.eat(b",")).then_some(())?;
        }
        if self.eat(b" #") {
            let start = self.at - 1;
            self.tree.attributes[index].group = self.digits().map(|()| Slice::new(start, self.at))?;
        }
        Some((Opcode::Call { attributes: index as u32, variadic }, ty, flags | tail))
    }

    fn argument(&mut self) -> Option<()> {
        let (ty, mut attributes, nothing) = (self.ty()?, Attributes::default(), Token::Word(Flags::empty()));
        loop {
            if self.bytes[self.at..].starts_with(b" %") {
                self.tree.attributes.push(attributes);
                return self.value(ty);
            }
            match next_token!(self, b"noundef" => nothing, b"nonnull" => nothing)? {
                Token::Word(flags) => attributes.flags |= flags,
                Token::Align if self.eat(b" ") => attributes.alignment = attributes.alignment.max(self.power_of_two()?),
                token => {
                    self.tree.attributes.push(attributes);
                    return self.push_value(ty, token);
                }
            }
        }
    }

    #[inline]
    fn alignment(&mut self) -> Option<()> {
        self.eat(b", align ").then(|| self.digits())?
    }

    /// Returns how many.
    #[inline]
    fn typed_list(&mut self) -> Option<usize> {
        for count in 1.. {
            self.typed()?;
            if self.bytes[self.at..].starts_with(b", !") || !self.eat(b",") {
                return Some(count);
            }
        }
        None
    }
}

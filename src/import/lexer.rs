//! The tokens of LLVM's text.
//!
//! Common runs such as `%x =`, `, align 8` and `, !tbaa !3` are one token each, which keeps the grammar LR(1) and the
//! parser's work small. A function's body is one token too, until its own turn comes.

use logos::{Lexer, Logos};

use super::support::{self, Category, Flags};
use super::types::{Float, Ty};
use crate::dsl::diagnostic::{Diagnostic, Result, Span};
use crate::ir::Op;
use crate::ir::text::stray_character;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
// Comments, debug records, and the entries of a summary for link-time optimisation.
#[logos(skip(r"(;|#dbg_|\^[0-9]+[ \t]*=)[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
#[logos(subpattern name = r#"([-a-zA-Z$._0-9]+|"[^"\n]*")"#)]
#[logos(subpattern hex = r"[0-9a-fA-F]+")]
#[logos(subpattern integers = r"i[1-9][0-9]? -?[0-9]+(, i[1-9][0-9]? -?[0-9]+)*")]
#[rustfmt::skip]
pub enum Token {
    #[regex(r"%(?&name)")] Local,
    #[regex(r"%(?&name)[ \t]*=")] LocalDefinition,
    #[regex(r"@(?&name)")] Global,
    #[regex(r"@(?&name)[ \t]*=")] GlobalDefinition,
    #[regex(r"(?&name):")] Label,
    #[regex(r"#[0-9]+")] Group,
    #[regex(r"-?[0-9]+")] Integer,
    #[regex(r"[-+]?([0-9]+\.[0-9]*([eE][-+]?[0-9]+)?|0x(?&hex)\.(?&hex)?[pP][-+]?[0-9]+)")]
    #[regex(r"(0x[KLHR]?|f0x)(?&hex)|[-+](inf|qnan|s?nan\(0x(?&hex)\))")]
    Real,
    /// An aggregate of nothing but integers. Tables of those can be most of a file.
    #[regex(r"\[(?&integers)\]|\{ (?&integers) \}|<(?&integers)>")] Integers,
    #[regex(r#""[^"]*""#)] Text,
    #[regex(r#"c"[^"]*""#)] Bytes,
    #[regex(r"![-a-zA-Z$._0-9]*", with_brackets)] Metadata,
    #[regex(r"![-a-zA-Z$._0-9]+[ \t]*=", with_line)] MetadataDefinition,
    #[regex(r",[ \t]*![a-zA-Z][-a-zA-Z$._0-9]*[ \t]+![0-9]*", with_brackets)] Attachment,
    #[regex(r",[ \t]*align[ \t]+[0-9]+")] Alignment,
    #[regex(r"\$(?&name)")] ComdatName,
    #[regex(r"\$(?&name)[ \t]*=")] ComdatDefinition,

    /// The stream fills in what the table says of the word, and drops one that means nothing.
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*", |lexer| { with_brackets(lexer); Flags::empty() })]
    // The operands of a constant expression may follow these at once.
    #[regex("inbounds|nuw", |_| Flags::empty(), priority = 20)]
    Word(Flags),

    // Once optimisation is over, a byte type such as `b8` is an integer.
    #[regex(r"[ib][1-9][0-9]{0,6}", |lexer| lexer.slice()[1..].parse().ok().map(Ty::Integer))]
    #[token("ptr", |_| Ty::Pointer)]
    #[token("half", |_| Ty::Float(Float::Half))]
    #[token("bfloat", |_| Ty::Float(Float::Brain))]
    #[token("float", |_| Ty::Float(Float::Single))]
    #[token("double", |_| Ty::Float(Float::Double))]
    #[token("x86_fp80", |_| Ty::Float(Float::Extended))]
    #[token("fp128", |_| Ty::Float(Float::Quad))]
    #[token("label", |_| Ty::Label)]
    Type(Ty),

    #[token("add", |_| Op::Add)] #[token("sub", |_| Op::Sub)] #[token("mul", |_| Op::Mul)]
    #[token("udiv", |_| Op::Udiv)] #[token("sdiv", |_| Op::Sdiv)] #[token("urem", |_| Op::Urem)]
    #[token("srem", |_| Op::Srem)] #[token("shl", |_| Op::Shl)] #[token("lshr", |_| Op::Lshr)]
    #[token("ashr", |_| Op::Ashr)] #[token("and", |_| Op::And)] #[token("or", |_| Op::Or)] #[token("xor", |_| Op::Xor)]
    #[token("fadd", |_| Op::Fadd)] #[token("fsub", |_| Op::Fsub)] #[token("fmul", |_| Op::Fmul)]
    #[token("fdiv", |_| Op::Fdiv)] #[token("frem", |_| Op::Frem)]
    Binary(Op),

    // A pointer is an i64, so a cast to or from one resizes like `anyext`.
    #[token("trunc", |_| Op::Trunc)] #[token("zext", |_| Op::Zext)] #[token("sext", |_| Op::Sext)]
    #[token("fptrunc", |_| Op::Fptrunc)] #[token("fpext", |_| Op::Fpext)] #[token("fptoui", |_| Op::Fptoui)]
    #[token("fptosi", |_| Op::Fptosi)] #[token("uitofp", |_| Op::Uitofp)] #[token("sitofp", |_| Op::Sitofp)]
    #[token("bitcast", |_| Op::Bitcast)] #[regex("ptrtoint|ptrtoaddr|inttoptr", |_| Op::Anyext)]
    Cast(Op),

    #[token("eq", |_| Op::Eq)] #[token("ne", |_| Op::Ne)]
    #[token("slt", |_| Op::Slt)] #[token("sle", |_| Op::Sle)]
    #[token("sgt", |_| Op::Sgt)] #[token("sge", |_| Op::Sge)]
    #[token("ult", |_| Op::Ult)] #[token("ule", |_| Op::Ule)]
    #[token("ugt", |_| Op::Ugt)] #[token("uge", |_| Op::Uge)]
    #[token("oeq", |_| Op::Foeq)] #[token("one", |_| Op::Fone)]
    #[token("olt", |_| Op::Folt)] #[token("ole", |_| Op::Fole)]
    #[token("ogt", |_| Op::Fogt)] #[token("oge", |_| Op::Foge)]
    #[token("ord", |_| Op::Ford)] #[token("uno", |_| Op::Funo)]
    #[token("ueq", |_| Op::Fueq)] #[token("une", |_| Op::Fune)]
    Predicate(Op),

    #[token("true", |_| true)] #[token("false", |_| false)] Truth(bool),
    #[regex("null|undef|poison|zeroinitializer")] Zero,
    #[token("tail", |_| Flags::TAIL)] #[token("notail", |_| Flags::empty())]
    #[token("musttail", |_| Flags::MUST_TAIL)]
    Tail(Flags),
    #[token("byval", |_| Flags::BY_VALUE)] #[token("sret", |_| Flags::RESULT)]
    #[token("elementtype", |_| Flags::empty())]
    TypedAttribute(Flags),
    #[token("global", |_| false)] #[token("constant", |_| true)] Variable(bool),

    #[token("define")] Define, #[token("declare")] Declare, #[token("alias")] Alias, #[token("type")] TypeKeyword,
    #[token("opaque")] Opaque, #[token("attributes")] Attributes, #[token("target")] Target, #[token("triple")] Triple,
    #[token("datalayout")] DataLayout, #[token("source_filename")] SourceFilename, #[token("section")] Section,
    #[token("align")] Align, #[token("void")] Void, #[token("metadata")] MetadataKeyword, #[token("to")] To,
    #[token("x", priority = 10)] Times, #[token("asm")] Asm, #[token("blockaddress")] BlockAddress,
    #[token("splat")] Splat, #[token("comdat")] Comdat, #[token("ifunc")] Ifunc, #[token("module")] Module,
    #[token("personality")] Personality,

    #[token("invoke")] Invoke, #[token("unwind")] Unwind, #[token("landingpad")] LandingPad, #[token("resume")] Resume,
    #[token("cleanup")] Cleanup, #[regex("catch|filter")] Clause,
    #[token("atomicrmw")] AtomicRmw, #[token("cmpxchg")] CmpXchg,
    #[regex("xchg|nand|[uf]?(max|min)|f(max|min)imum(num)?|u(inc|dec)_wrap|usub_(cond|sat)")] Update,

    #[token("ret")] Ret, #[token("br")] Br, #[token("switch")] Switch, #[token("indirectbr")] IndirectBr,
    #[token("unreachable")] Unreachable, #[token("fneg")] Fneg, #[token("icmp")] Icmp, #[token("fcmp")] Fcmp,
    #[token("phi")] Phi, #[token("select")] Select, #[token("freeze")] Freeze, #[token("call")] Call,
    #[token("alloca")] Alloca, #[token("load")] Load, #[token("store")] Store, #[token("fence")] Fence,
    #[token("getelementptr")] GetElementPtr, #[token("extractvalue")] ExtractValue, #[token("insertvalue")] InsertValue,
    #[token("extractelement")] ExtractElement, #[token("insertelement")] InsertElement,
    #[token("shufflevector")] ShuffleVector,

    #[token("(")] Open, #[token(")")] Close, #[token("[")] OpenBracket, #[token("]")] CloseBracket,
    #[token("{")] OpenBrace, #[token("}")] CloseBrace, #[token("<")] OpenAngle, #[token(">")] CloseAngle,
    #[token("<{")] OpenPacked, #[token("}>")] ClosePacked, #[token(",")] Comma, #[token("=")] Equals,
    #[token("...")] Ellipsis, #[token("*")] Star,

    /// A function's body, braces included.
    Body,
    /// An attachment that says what kind of cell a load or a global is.
    CellMark,
}

/// Takes in a bracketed group that follows at once, as in `range(i32 0, 2)` or `!{!1}`.
#[inline]
fn with_brackets(lexer: &mut Lexer<Token>) {
    if let [b'(' | b'{', ..] = lexer.remainder().as_bytes() {
        lexer.bump(search(lexer.remainder(), Until::Closed).0);
    }
}

fn with_line(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    // Most of a file with debug information is such lines. One that the next definition follows needs no closer look.
    let is_whole = |&end: &usize| {
        let next = rest[end..].trim_ascii_start().strip_prefix('!');
        next.is_some_and(|next| next.trim_start_matches(|it: char| it.is_ascii_digit()).starts_with(" = "))
    };
    let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).filter(is_whole);
    lexer.bump(end.unwrap_or_else(|| search(rest, Until::Line).0));
}

/// Where a search for the end of brackets stops.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    /// They are closed.
    Closed,
    /// A line ends with none open.
    Line,
    /// A brace closes that has not opened, or a line ends with none open.
    Either,
}

/// How far the search goes, and whether a bracket ends it. Strings and comments do not count.
fn search(text: &str, until: Until) -> (usize, bool) {
    let (bytes, mut index, mut depth) = (text.as_bytes(), 0, 0usize);
    while let Some(&byte) = bytes.get(index) {
        let rest = &bytes[index + 1..];
        let skipped = match byte {
            b'\n' | b'\r' if depth == 0 => return (index, false),
            b'"' => memchr::memchr(b'"', rest).map(|length| length + 1),
            b';' => memchr::memchr2(b'\n', b'\r', rest),
            b'/' if rest.starts_with(b"*") => memchr::memmem::find(&rest[1..], b"*/").map(|length| length + 3),
            b')' | b'}' if (until, depth) == (Until::Closed, 1) || (until, depth, byte) == (Until::Either, 0, b'}') => {
                return (index + 1, true);
            }
            _ => {
                depth = (depth + usize::from(matches!(byte, b'(' | b'{')))
                    .saturating_sub(matches!(byte, b')' | b'}').into());
                Some(0)
            }
        };
        index += 1 + skipped.unwrap_or(rest.len());
    }
    (text.len(), false)
}

/// The length of a body after its opening brace. Only lines with a brace, or a comment that may be long, are read.
fn body_length(text: &str) -> usize {
    let (bytes, mut start) = (text.as_bytes(), 0);
    while let Some(offset) = memchr::memchr3(b'{', b'}', b'*', &bytes[start..]) {
        let line = start + memchr::memrchr2(b'\n', b'\r', &bytes[start..start + offset]).map_or(0, |end| end + 1);
        let (length, is_closed) = search(&text[line..], Until::Either);
        start = line + length;
        if is_closed {
            return start;
        }
    }
    text.len()
}

/// The tokens of one range of the text, as the parser wants them.
pub struct Tokens<'text> {
    lexer: Lexer<'text, Token>,
    /// Within a `define`: whether its name has been seen, and how many parentheses are open.
    heading: Option<(bool, u32)>,
}

impl<'text> Tokens<'text> {
    pub fn new(text: &'text str, range: Span) -> Self {
        let mut lexer = Token::lexer(&text[..range.end]);
        lexer.bump(range.start);
        Tokens { lexer, heading: None }
    }

    fn follow_heading(&mut self, token: Token) -> Token {
        match (token, &mut self.heading) {
            (Token::Global, Some((named, _))) => *named = true,
            (Token::Open, Some((_, depth))) => *depth += 1,
            (Token::Close, Some((_, depth))) => *depth = depth.saturating_sub(1),
            (Token::OpenBrace, Some((true, 0))) => {
                self.heading = None;
                self.lexer.bump(body_length(self.lexer.remainder()));
                return Token::Body;
            }
            _ => {}
        }
        token
    }
}

/// The token of an attachment that the parser needs. The others are hints. `text` starts with its name.
pub fn attachment(text: &str) -> Option<Token> {
    let is = |word: &str| text.strip_prefix(word).is_some_and(|rest| rest.starts_with([' ', '\t']));
    if text.starts_with("cell.") || is("invariant.load") {
        return Some(Token::CellMark);
    }
    is("prof").then_some(Token::Attachment)
}

impl Iterator for Tokens<'_> {
    type Item = Result<(usize, Token, usize)>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let token = loop {
            break match self.lexer.next()? {
                Ok(Token::Attachment) => match attachment(self.lexer.slice().split_once('!').map_or("", |it| it.1)) {
                    None => continue,
                    Some(token) => Ok(token),
                },
                Ok(Token::Word(_)) => {
                    let word = self.lexer.slice();
                    let name = &word[..word.bytes().position(|byte| byte == b'(').unwrap_or(word.len())];
                    match support::check(
                        Category::Word,
                        &[word, &word[..word.len().min(name.len() + 1)], name],
                        self.lexer.span(),
                    ) {
                        Ok(flags) if flags.is_empty() => continue,
                        flags => flags.map(Token::Word),
                    }
                }
                Ok(Token::Define) => {
                    self.heading = Some((false, 0));
                    Ok(Token::Define)
                }
                Ok(Token::Star) => Err(Diagnostic::new(
                    self.lexer.span(),
                    "typed pointers are not supported; convert the file with `opt -S` of LLVM 17 or later",
                )),
                Err(()) => Err(stray_character(self.lexer.source(), self.lexer.span())),
                Ok(token) if self.heading.is_some() => Ok(self.follow_heading(token)),
                Ok(token) => Ok(token),
            };
        };
        Some(token.map(|token| (self.lexer.span().start, token, self.lexer.span().end)))
    }
}

//! The first pass: symbols, data, attribute groups and metadata, and where each function's body is.

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::cells::Cell;
use super::comparisons::Comparison;
use super::data::DataBuilder;
use super::function::Translator;
use super::grammar;
use super::intrinsic::Intrinsic;
use super::lexer::Tokens;
use super::names::Names;
use super::runtime::RUNTIME_SYMBOLS;
use super::support::{self, Category, Flags};
use super::syntax::{Attributes, Extras, Global, GlobalKind, Parameter, Slice, Tree};
use super::types::Types;
use super::{attributes, debug, directives, lines};
use crate::dsl::diagnostic::{Diagnostic, Result, fail};
use crate::ir::text::{syntax_error, unescape};
use crate::ir::{Arch, Function, Linkage, Module, Op, RETURNS_TWICE, Symbol, SymbolData, ThreadLocal, Visibility};
use crate::machine::Description;

/// LLVM's text takes about this many bytes for each instruction.
const BYTES_PER_INSTRUCTION: usize = 48;

/// A module whose functions are still text.
pub struct Unit<'text> {
    pub module: Module,
    pub(super) tree: Tree<'text>,
    /// The indices among the globals of the functions to compile.
    definitions: Vec<usize>,
    pub(super) callees: SecondaryMap<Symbol, Callee>,
    /// The blocks of each function whose addresses stand in data.
    pub(super) labels: FxHashMap<Symbol, Vec<(Slice, Symbol)>>,
    /// Whether some global's mark says how calls through it must be made.
    pub(super) has_binding_globals: bool,
    /// What the module's flags say of all its functions.
    pub(super) flags: Flags,
    pub(super) debug: debug::Index<'text>,
    /// The index of each group of attributes.
    groups: FxHashMap<&'text str, usize>,
    comdats: FxHashMap<Cow<'text, [u8]>, Flags>,
    metadata: FxHashMap<&'text str, Slice>,
}

/// What a call needs to know of a symbol.
#[derive(Clone, Copy, Default)]
pub(super) struct Callee {
    /// The index of its declaration among the globals.
    pub global: Option<usize>,
    pub flags: Flags,
    pub intrinsic: Option<Intrinsic>,
    pub comparison: Option<Comparison>,
    /// What each load of the symbol is, if it is constant or marked.
    pub cell: Option<Cell>,
}

impl<'text> Unit<'text> {
    /// `arch` applies unless the text has a target triple.
    pub fn parse(text: &'text str, arch: Arch) -> Result<Unit<'text>> {
        if u32::try_from(text.len()).is_err() {
            fail!(0..0, "a file of 4 GiB or more is not supported");
        }
        let mut tree = Tree { text, ..Tree::default() };
        let tokens = Tokens::new(text, 0..text.len());
        grammar::ModuleParser::new().parse(&mut tree, tokens).map_err(|it| explain(syntax_error(it, text), text))?;
        let definition = |&line: &Slice| {
            let name = tree.slice(line).split('=').next().unwrap_or_default();
            (name.trim_end(), Slice { start: line.start + name.len() as u32 + 1, ..line })
        };
        let mut unit = Unit {
            module: Module::new(target(&tree)?.unwrap_or(arch)),
            definitions: Vec::new(),
            callees: SecondaryMap::new(),
            labels: FxHashMap::default(),
            has_binding_globals: false,
            flags: Flags::empty(),
            debug: debug::Index::default(),
            groups: tree.groups.iter().zip(0..).map(|(group, index)| (tree.slice(group.0), index)).collect(),
            comdats: tree.comdats.iter().map(|&(name, flags)| (tree.name(name), flags)).collect(),
            metadata: tree.metadata.iter().map(definition).collect(),
            tree,
        };
        RUNTIME_SYMBOLS.iter().for_each(|name| _ = unit.module.intern(name.as_bytes()));
        unit.flags = unit.module_flags()?;
        unit.module.protections = attributes::properties(unit.flags - Flags::PROBES_STACK);
        if unit.defines_metadata("!llvm.dbg.cu") {
            (unit.module.sources, unit.debug) = unit.read_sources();
        }
        (0..unit.tree.globals.len()).try_for_each(|index| unit.declare(index))?;
        super::floats::declare_helpers(&mut unit.module);
        let mut builder = DataBuilder {
            tree: &unit.tree,
            module: &mut unit.module,
            callees: &unit.callees,
            labels: &mut unit.labels,
        };
        builder.define_all()?;
        directives::apply(&unit.tree, &mut unit.module)?;
        Ok(unit)
    }

    pub fn function_count(&self) -> usize {
        self.definitions.len()
    }

    /// Where in the text a function's name stands.
    pub fn position(&self, index: usize) -> usize {
        self.tree.globals[self.definitions[index]].name.start as usize
    }

    /// A guess from the length of its text.
    pub fn instruction_count(&self, index: usize) -> usize {
        self.tree.globals[self.definitions[index]].definition().2.span().len() / BYTES_PER_INSTRUCTION + 8
    }

    /// Parses all of the bodies before it translates any, so that the processor has to learn only one job at a time.
    pub fn functions(&self, indices: &[usize], description: &Description) -> impl Iterator<Item = Result<Function>> {
        let trees: Vec<_> = indices.iter().map(|&index| self.parse_body(index)).collect();
        let globals = indices.iter().map(|&index| &self.tree.globals[self.definitions[index]]);
        globals.zip(trees).map(|(global, tree)| Translator::translate(self, global, tree?, description))
    }

    fn parse_body(&self, index: usize) -> Result<Tree<'_>> {
        let global = &self.tree.globals[self.definitions[index]];
        let (parameters, _, body) = global.definition();
        let count = self.instruction_count(index);
        let mut tree = lines::parse_body(body, || Tree {
            text: self.tree.text,
            types: Types::extending(&self.tree.types),
            names: Names::expecting(count + parameters.len()),
            statements: Vec::with_capacity(count),
            operands: Vec::with_capacity(2 * count),
            labels: Vec::with_capacity(count / 4),
            attributes: Vec::with_capacity(count / 2),
            ..Tree::default()
        })?;
        // These names stand outside the body, which need not mention them.
        let symbol = (!self.labels.is_empty()).then(|| self.module.find(&self.tree.name(global.name))).flatten();
        let labels = symbol.and_then(|symbol| self.labels.get(&symbol)).into_iter().flatten().map(|label| label.0);
        parameters.iter().filter_map(|parameter| parameter.name).chain(labels).for_each(|name| _ = tree.local(name));
        Ok(tree)
    }

    /// The attributes together with those of their group.
    pub(super) fn resolve(&self, attributes: Attributes) -> Result<Attributes> {
        if attributes.group.end == 0 {
            return Ok(attributes);
        }
        match self.groups.get(self.tree.slice(attributes.group)) {
            Some(&group) => attributes.and(self.tree.groups[group].1),
            None => fail!(attributes.group.span(), "this attribute group is not defined"),
        }
    }

    pub(super) fn group_extras(&self, attributes: Attributes) -> Option<&Extras> {
        self.groups.get(self.tree.slice(attributes.group)).map(|&group| &self.tree.groups[group].2)
    }

    /// The text of a node that is given by its name, or else in place.
    pub(super) fn metadata_node(&self, node: &'text str) -> &'text str {
        self.metadata.get(node).map_or(node, |&line| self.tree.slice(line))
    }

    pub(super) fn defines_metadata(&self, node: &str) -> bool {
        node.contains('{') || self.metadata.contains_key(node)
    }

    /// The items of a metadata node that holds no others inline, given as `!3` or as `!{...}`.
    pub(super) fn metadata_items(&self, node: &'text str) -> impl Iterator<Item = &'text str> {
        let node = self.metadata_node(node);
        let items = node.split_once('{').and_then(|(_, rest)| rest.split_once('}')).map_or("", |(items, _)| items);
        items.split(',').map(str::trim)
    }

    fn module_flags(&self) -> Result<Flags> {
        let mut flags = Flags::empty();
        for node in self.metadata_items("!llvm.module.flags") {
            if let (&[_, name, value], Some(line)) =
                (self.metadata_items(node).collect::<Vec<_>>().as_slice(), self.metadata.get(node))
            {
                let (name, value) = (name.trim_matches(['!', '"']), value.rsplit(' ').next().unwrap_or_default());
                let whole = format!("{name}={}", value.trim_matches(['!', '"']));
                flags |= support::check(Category::ModuleFlag, &[&whole, name], line.span())?;
            }
        }
        Ok(flags)
    }

    fn declare(&mut self, index: usize) -> Result<()> {
        let global = &self.tree.globals[index];
        let name = self.tree.name(global.name);
        if name.contains(&0) {
            fail!(global.name.span(), "a symbol's name cannot hold a zero byte");
        }
        let symbol = self.module.intern(&name);
        let attributes = self.resolve(global.attributes)?;
        if self.callees[symbol].global.is_some() {
            fail!(global.name.span(), "`@{}` is declared twice", self.tree.bare(global.name));
        }
        let intrinsic =
            self.tree.bare(global.name).strip_prefix("llvm.").map(|name| Intrinsic::named(name, &mut self.module));
        let is_constant = matches!(global.kind, GlobalKind::Variable { constant: true, .. });
        let mut cell = is_constant.then_some(Cell { load: Op::LoadInvariant, register: None, mark: global.name });
        if let Ok(mark) = self.tree.cell_marks.binary_search_by_key(&index, |mark| mark.0) {
            cell = Some(self.cell(self.tree.cell_marks[mark].1)?);
        }
        self.has_binding_globals |= cell.is_some_and(Cell::binds_calls);
        let mut flags = attributes.flags;
        if RETURNS_TWICE.contains(&self.tree.bare(global.name)) {
            flags |= Flags::RETURNS_TWICE;
        }
        let is_library = !global.is_definition() && !flags.contains(Flags::NO_BUILTINS);
        let comparison = Comparison::named(&name).filter(|_| is_library);
        self.callees[symbol] = Callee { global: Some(index), flags, intrinsic, comparison, cell };
        self.module[symbol] = self.symbol_data(global, attributes)?;
        if let Some(signature) = global.extras.comdat.map(|name| name.unwrap_or(global.name)) {
            let Some((name, flags)) = self.comdats.get_key_value(&self.tree.name(signature)) else {
                fail!(signature.span(), "the comdat `${}` is not defined", self.tree.bare(signature));
            };
            let is_shared = !flags.contains(Flags::KEEPS_DUPLICATES) && !name.contains(&0);
            self.module[symbol].comdat = is_shared.then(|| self.module.intern(name));
        }
        if matches!(global.kind, GlobalKind::Function { .. }) && global.is_definition() {
            self.definitions.push(index);
        }
        Ok(())
    }

    fn symbol_data(&self, global: &Global, attributes: Attributes) -> Result<SymbolData> {
        let first = |choices: &[Flags]| {
            choices.iter().position(|&flag| attributes.flags.contains(flag)).unwrap_or(choices.len())
        };
        let linkage = [Linkage::Private, Linkage::Internal, Linkage::Weak, Linkage::Common, Linkage::External]
            [first(&[Flags::PRIVATE, Flags::INTERNAL, Flags::WEAK, Flags::COMMON])];
        let visibility =
            [Visibility::Hidden, Visibility::Protected, Visibility::Default][first(&[Flags::HIDDEN, Flags::PROTECTED])];
        let mut local = Flags::PRIVATE | Flags::INTERNAL | Flags::HIDDEN | Flags::PROTECTED;
        // A library's function is `dso_local` by its PLT entry, which GNU ld does not always make its address.
        local.set(Flags::DSO_LOCAL, global.is_definition() || !matches!(global.kind, GlobalKind::Function { .. }));
        let may_be_null = linkage == Linkage::Weak && !global.is_definition();
        let alignment = match global.kind {
            GlobalKind::Variable { .. } if attributes.alignment == 0 && global.is_definition() => {
                global.name.locate(self.tree.types.alignment(global.ty))?
            }
            _ => attributes.alignment.into(),
        };
        let section =
            Some(self.tree.slice(attributes.section)).filter(|name| name.len() > 2).map(|name| unescape(name).into());
        let (is_local, ifunc) = (attributes.flags.intersects(local), matches!(global.kind, GlobalKind::Ifunc(_)));
        let thread_local = attributes.flags.contains(Flags::THREAD_LOCAL).then(|| {
            let asked = [ThreadLocal::LocalExec, ThreadLocal::InitialExec, ThreadLocal::Dynamic]
                [first(&[Flags::LOCAL_EXEC, Flags::INITIAL_EXEC])];
            match self.flags.contains(Flags::EXECUTABLE) {
                true if is_local && global.is_definition() => ThreadLocal::LocalExec,
                true => asked.max(ThreadLocal::InitialExec),
                false => asked,
            }
        });
        if thread_local.is_some() && (matches!(global.kind, GlobalKind::Function { .. }) || linkage == Linkage::Common)
        {
            fail!(global.name.span(), "`thread_local` on a function or on a `common` variable is not supported");
        }
        Ok(SymbolData {
            linkage,
            visibility,
            near: is_local && !may_be_null && !ifunc && thread_local.is_none(),
            alignment,
            section,
            thread_local,
            ifunc,
            ..SymbolData::default()
        })
    }
}

impl Global {
    /// A function's parameters, whether more may follow them, and its body.
    pub(super) fn definition(&self) -> (&[Parameter], bool, Slice) {
        let GlobalKind::Function { ref parameters, variadic, body: Some(body) } = self.kind else {
            unreachable!("only definitions are compiled")
        };
        (parameters, variadic, body)
    }

    pub(super) fn is_definition(&self) -> bool {
        let has_content = match self.kind {
            GlobalKind::Variable { initialiser, .. } => initialiser.is_some(),
            GlobalKind::Function { body, .. } => body.is_some(),
            GlobalKind::Alias(_) | GlobalKind::Ifunc(_) => true,
        };
        has_content && !self.attributes.flags.contains(Flags::DEFINED_ELSEWHERE)
    }
}

/// If the text starts like another language, that is its fault.
fn explain(fault: Diagnostic, text: &str) -> Diagnostic {
    const C: &str = "C or C++; compile it with `ocellus cc`, or make the IR with `clang -S -emit-llvm`";
    const RUST: &str = "Rust; make the IR with `rustc --emit=llvm-ir`";
    const NATIVE: &str = "native IR; give the file a name that ends in `.oir`";
    let rest = text.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
    let is_word = |it: char| it.is_ascii_alphanumeric() || "#_/!.[".contains(it);
    let language = match rest.split(|it| !is_word(it)).next().unwrap_or_default() {
        "fn" | "use" | "pub" | "mod" | "//!" => RUST,
        word if word.starts_with("#![") => RUST,
        "int" | "void" | "char" | "long" | "unsigned" | "float" | "double" | "static" | "extern" | "const"
        | "struct" | "typedef" | "template" | "namespace" | "using" | "class" => C,
        word if word.starts_with('#') || word.starts_with("//") => C,
        "/" if rest.lines().any(|line| line.starts_with("#include")) => C,
        "function" | "after" => NATIVE,
        "target" if rest.split_whitespace().nth(1).and_then(Arch::named).is_some() => NATIVE,
        _ => return fault,
    };
    let start = text.len() - rest.len();
    Diagnostic::new(start..start, format!("this is not LLVM IR, and looks like {language}"))
}

fn target(tree: &Tree) -> Result<Option<Arch>> {
    if let Some(layout) = tree.data_layout {
        let differs = |entry: &str| match *entry.split(':').collect::<Vec<_>>() {
            ["p" | "p0", size, alignment, ..] => size != "64" || alignment != "64",
            ["a", alignment, ..] => alignment != "0",
            [kind, alignment, ..] if let Some(Ok(bits)) = kind.strip_prefix(['i', 'f', 'v']).map(str::parse::<u16>) => {
                alignment.parse() != Ok(u32::from(bits).next_power_of_two().max(8))
            }
            _ => entry == "E",
        };
        if tree.quoted(layout).split('-').any(differs) {
            fail!(
                layout.span(),
                "this data layout is not supported; it must be little-endian, 64-bit and naturally aligned"
            );
        }
    }
    let Some(triple) = tree.triple else { return Ok(None) };
    let text = tree.quoted(triple);
    let arch =
        text.split('-').next().and_then(Arch::named).filter(|_| text.contains("-linux") && !text.ends_with("32"));
    if arch.is_none() {
        fail!(
            triple.span(),
            "the target `{text}` is not supported; make the IR with `--target=x86_64-linux-gnu` or `aarch64-linux-gnu`"
        );
    }
    Ok(arch)
}

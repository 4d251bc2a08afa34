//! Reads the part of the debug metadata that says where code comes from: files, functions, lines and inlined calls.
//!
//! A node that is not well formed is ignored, as LLVM ignores it: the code is right without.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::function::Translator;
use super::module::Unit;
use super::syntax::Slice;
use crate::ir::Value;
use crate::ir::debug::*;
use crate::ir::text::unescape;

/// How many scopes, or inlined calls, may lie around one position.
const MAX_NESTING: usize = 1000;

/// What the nodes with these names have become.
#[derive(Default)]
pub struct Index<'text> {
    files: FxHashMap<&'text str, File>,
    routines: FxHashMap<&'text str, Routine>,
}

/// The positions of the function that is being translated.
pub struct Locator<'a> {
    unit: &'a Unit<'a>,
    /// Where the function's text ends.
    end: usize,
    pub origins: Origins,
    positions: FxHashMap<&'a str, Option<Position>>,
    scopes: FxHashMap<&'a str, Option<(Routine, File)>>,
    inlined: FxHashMap<(Routine, Position), Inlined>,
}

/// The values of some fields of a node such as `!DIFile(filename: "a.c", directory: "/")`. One that it lacks is empty.
fn fields<'text, const N: usize>(node: &'text str, names: [&str; N]) -> [&'text str; N] {
    let (mut values, mut rest) = ([""; N], node.split_once('(').map_or("", |(_, list)| list));
    while let Some(colon) = rest.bytes().position(|byte| byte == b':') {
        let (name, tail) = (rest[..colon].trim_ascii_start(), rest[colon + 1..].trim_ascii_start());
        let length = value_length(tail.as_bytes());
        if let Some(index) = names.iter().position(|&wanted| wanted == name) {
            values[index] = tail[..length].trim_ascii_end();
            if values.iter().all(|value| !value.is_empty()) {
                break;
            }
        }
        rest = tail.get(length + 1..).unwrap_or_default();
    }
    values
}

fn value_length(text: &[u8]) -> usize {
    let (mut index, mut depth) = (0, 0);
    while let Some(&byte) = text.get(index) {
        match byte {
            b'"' => index += 1 + memchr::memchr(b'"', &text[index + 1..]).unwrap_or(text.len()),
            b'(' | b'{' => depth += 1,
            b',' | b')' if depth == 0 => break,
            b')' | b'}' => depth -= 1,
            _ => {}
        }
        index += 1;
    }
    index.min(text.len())
}

/// A string in DWARF ends at its first zero.
fn string(value: &str) -> Vec<u8> {
    let bytes = unescape(value);
    bytes[..memchr::memchr(0, &bytes).unwrap_or(bytes.len())].to_vec()
}

/// The name of the node that `!dbg` attaches in some text.
fn attached(text: &str) -> Option<&str> {
    let start = memchr::memchr_iter(b'!', text.as_bytes()).find(|&at| text[at..].starts_with("!dbg"))?;
    let node = text[start + "!dbg".len()..].trim_ascii_start();
    Some(&node[..1 + node.strip_prefix('!')?.bytes().take_while(u8::is_ascii_digit).count()])
}

fn language(name: &str) -> gimli::DwLang {
    let named = (0..0x100).map(gimli::DwLang).find(|language| language.static_string() == Some(name));
    named.unwrap_or(gimli::DW_LANG_C99)
}

impl<'text> Unit<'text> {
    pub(super) fn read_sources(&self) -> (Sources, Index<'text>) {
        let (mut sources, mut index, mut units) = (Sources::default(), Index::default(), FxHashMap::default());
        let of_kind = |kind: &'static str| {
            let nodes = self.tree.metadata.iter().filter_map(|&line| self.tree.slice(line).split_once('='));
            let is_kind = move |node: &str| node.trim_ascii_start().trim_start_matches("distinct ").starts_with(kind);
            nodes.filter(move |(_, node)| is_kind(node)).map(|(name, node)| (name.trim_ascii_end(), node))
        };
        for (name, node) in of_kind("!DIFile(") {
            let [directory, file] = fields(node, ["directory", "filename"]).map(string);
            index.files.insert(name, sources.files.push(FileData { directory, name: file }));
        }
        for (name, node) in of_kind("!DICompileUnit(") {
            let [file, producer, spelling, kind] = fields(node, ["file", "producer", "language", "emissionKind"]);
            if let Some(&file) = index.files.get(file).filter(|_| kind != "NoDebug") {
                let unit = UnitData { file, producer: string(producer), language: language(spelling) };
                units.insert(name, sources.units.push(unit));
            }
        }
        for (node_name, node) in of_kind("!DISubprogram(") {
            let [unit, name, linkage_name, file, line] = fields(node, ["unit", "name", "linkageName", "file", "line"]);
            let Some(&unit) = units.get(unit) else { continue };
            let file = index.files.get(file).copied().unwrap_or(sources.units[unit].file);
            let (name, linkage_name, line) = (string(name), string(linkage_name), line.parse().unwrap_or(0));
            index
                .routines
                .insert(node_name, sources.routines.push(RoutineData { unit, name, linkage_name, file, line }));
        }
        (sources, index)
    }
}

impl<'a> Locator<'a> {
    pub fn new(unit: &'a Unit<'a>, name: Slice, body: Slice) -> Option<Box<Locator<'a>>> {
        if unit.debug.routines.is_empty() {
            return None;
        }
        let name = attached(&unit.tree.text[name.end as usize..body.start as usize])?;
        let routine = *unit.debug.routines.get(name)?;
        let RoutineData { file, line, .. } = unit.module.sources.routines[routine];
        let line = fields(unit.metadata_node(name), ["scopeLine"])[0].parse().unwrap_or(line);
        let positions = [PositionData { file, line, column: 0, within: None }].into_iter().collect();
        let origins = Origins { routine, positions, inlined: PrimaryMap::new(), of_values: SecondaryMap::new() };
        let (positions, scopes, inlined) = Default::default();
        Some(Box::new(Locator { unit, end: body.end as usize, origins, positions, scopes, inlined }))
    }

    fn position(&mut self, name: &'a str, depth: usize) -> Option<Position> {
        if let Some(&known) = self.positions.get(name) {
            return known;
        }
        let position = (depth < MAX_NESTING).then(|| self.read_position(name, depth)).flatten();
        self.positions.insert(name, position);
        position
    }

    fn read_position(&mut self, name: &'a str, depth: usize) -> Option<Position> {
        let [line, column, scope, call] =
            fields(self.unit.metadata_node(name), ["line", "column", "scope", "inlinedAt"]);
        let (routine, file) = self.scope(scope)?;
        let mut within = None;
        if !call.is_empty() {
            let key = (routine, self.position(call, depth + 1)?);
            within = Some(*self.inlined.entry(key).or_insert_with(|| self.origins.inlined.push(key)));
        }
        let [line, column] = [line, column].map(|number| number.parse().unwrap_or(0));
        Some(self.origins.positions.push(PositionData { file, line, column, within }))
    }

    fn scope(&mut self, name: &'a str) -> Option<(Routine, File)> {
        let unit = self.unit;
        *self.scopes.entry(name).or_insert_with(|| {
            let outer =
                |&scope: &&'a str| Some(fields(unit.metadata_node(scope), ["scope"])[0]).filter(|it| !it.is_empty());
            let mut around = std::iter::successors(Some(name), outer).take(MAX_NESTING);
            let routine = *around.find_map(|scope| unit.debug.routines.get(scope))?;
            let file = unit.debug.files.get(fields(unit.metadata_node(name), ["file"])[0]);
            Some((routine, file.copied().unwrap_or(unit.module.sources.routines[routine].file)))
        })
    }
}

impl Translator<'_> {
    /// Gives the position of a statement to the values from `first` on.
    #[inline]
    pub fn locate(&mut self, statement: usize, first: usize) {
        let Some(locator) = &mut self.locator else { return };
        let statements = &self.tree.statements;
        let end = statements.get(statement + 1).map_or(locator.end, |next| next.at.start as usize);
        let name = attached(&self.tree.text[statements[statement].at.start as usize..end]);
        let position = name.and_then(|name| locator.position(name, 0));
        if let Some(position) = position.filter(|&it| locator.origins.positions[it].line != 0) {
            (first..self.function.nodes.len())
                .for_each(|it| locator.origins.of_values[Value::new(it)] = position.into());
        }
    }
}

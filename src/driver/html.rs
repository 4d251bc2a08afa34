//! `--emit html`: one page with a function after each stage, the rules that fired and the e-classes that had a choice.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Mutex;

use html_escape::encode_quoted_attribute as escape;
use indexmap::IndexMap;

use super::{Compiler, Emit, Module, Observer, Output, Snapshot, Stage};
use crate::dsl::Program;
use crate::emit::listing;
use crate::ir::text::print_function;
use crate::rewrite::trace::{Choice, Event, Firing, Trace};
use crate::{Error, ErrorKind};

/// Without `--function`, the page offers this many.
const MOST_FUNCTIONS: usize = 16;

/// The names of a module's functions, both as they are and as listings spell them.
#[derive(Default)]
struct Names(Mutex<BTreeMap<usize, [String; 2]>>);

struct Recorder {
    wanted: Vec<usize>,
    columns: Mutex<Vec<Column>>,
}

struct Column {
    function: usize,
    stage: Stage,
    text: String,
    events: Vec<Event>,
}

impl Observer for Names {
    fn after(&self, _: Stage, snapshot: Snapshot) {
        let plain = String::from_utf8_lossy(snapshot.module.name(snapshot.function.symbol)).into_owned();
        self.0.lock().expect("nothing panics with the lock").insert(snapshot.number, [plain, snapshot.name()]);
    }
}

impl Observer for Recorder {
    fn wants(&self, function: usize) -> bool {
        self.wanted.contains(&function)
    }

    fn after(&self, stage: Stage, snapshot: Snapshot) {
        let text =
            if stage < Stage::Allocate { print_function(snapshot.module, snapshot.function) } else { String::new() };
        let column = Column { function: snapshot.number, stage, text, events: snapshot.rules.take_events() };
        self.columns.lock().expect("one thread records").push(column);
    }
}

pub(super) fn compile(compiler: &Compiler, module: &Module, function: Option<&str>) -> Result<Output, Error> {
    let (output, names, rules) = (compiler.emit(module, Emit::Asm)?, Names::default(), compiler.rules());
    compiler.observe(module, Stage::Import, &names)?;
    let names: Vec<_> = names.0.into_inner().expect("nothing panics with the lock").into_values().collect();
    let is_wanted = |&number: &usize| function.is_none_or(|name| names[number].iter().any(|it| it == name));
    let wanted: Vec<_> = (0..names.len()).filter(is_wanted).take(MOST_FUNCTIONS).collect();
    if let (Some(name), true) = (function, wanted.is_empty()) {
        let message = format!("--function {name}: {} defines no such function", module.path());
        return Err(Error::new(ErrorKind::Options, message));
    }
    let (program, recorder) = (rules.program(), Recorder { wanted, columns: Mutex::default() });
    let traced = rules.traced(&program, Trace { followed: vec![true; program.rules.len()], ..Trace::default() });
    compiler.with_rules(traced).observe(module, Stage::Allocate, &recorder)?;

    let (columns, code) =
        (recorder.columns.into_inner().expect("one thread records"), String::from_utf8_lossy(&output.bytes));
    let page = fmt::from_fn(|out| {
        let (path, arch) = (escape(module.path()), module.target().name());
        writeln!(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>{path}</title>")?;
        writeln!(out, "<style>\n{}</style>\n<header><b>{path}</b> for {arch}<nav>", include_str!("page.css"))?;
        for &number in &recorder.wanted {
            writeln!(out, "<a href=#f{number}>{}</a>", escape(&names[number][0]))?;
        }
        if names.len() > recorder.wanted.len() {
            writeln!(out, "<i>and {} more; choose one with --function NAME</i>", names.len() - recorder.wanted.len())?;
        }
        writeln!(out, "</nav></header>")?;
        for function in columns.chunk_by(|left, right| left.function == right.function) {
            let [plain, spelt] = &names[function[0].function];
            writeln!(out, "<article id=f{}><h1>{}</h1><div>", function[0].function, escape(plain))?;
            let code: String = listing::lines_of(&code, spelt).map(|(at, text)| format!("{at:>4}  {text}\n")).collect();
            let befores = [""].into_iter().chain(function.iter().map(|column| column.text.as_str()));
            function
                .iter()
                .zip(befores)
                .try_for_each(|(column, before)| stage(out, &program, column, before, &code))?;
            writeln!(out, "</div></article>")?;
        }
        writeln!(out, "<script>\n{}</script>", include_str!("page.js"))
    });
    Ok(Output { bytes: page.to_string().into_bytes(), ..output })
}

fn stage(out: &mut fmt::Formatter, program: &Program, column: &Column, before: &str, code: &str) -> fmt::Result {
    let (mut firings, mut choices) = (IndexMap::<usize, Vec<&Firing>>::new(), Vec::new());
    for event in &column.events {
        match event {
            Event::Fired(firing) => firings.entry(firing.rule.0).or_default().push(firing),
            Event::Chose(choice) => choices.push(choice),
            Event::Missed(_) => {}
        }
    }
    let (title, text) = if column.stage == Stage::Allocate {
        ("allocate and emit", code)
    } else {
        (column.stage.name(), &*column.text)
    };
    let is_idle = text == before && column.events.is_empty();
    writeln!(
        out,
        "<details class=stage{}><summary>{title}{}</summary>",
        if is_idle { "" } else { " open" },
        if is_idle { ": no change" } else { "" }
    )?;
    writeln!(out, "<pre>{}</pre>", marked_up(text.trim_start_matches('\n')))?;
    if !firings.is_empty() {
        writeln!(out, "<h2>Rules that fired</h2>")?;
    }
    for (&rule, firings) in &firings {
        let rule = &program.rules[rule];
        writeln!(out, "<details class=rule><summary>{} <i>×{}</i></summary>", escape(&rule.name), firings.len())?;
        writeln!(
            out,
            "<p>{} <i>{}</i><pre>{}</pre><ul>",
            escape(&rule.doc),
            escape(&program.place_of(rule)),
            escape(&rule.text)
        )?;
        firings.iter().try_for_each(|it| writeln!(out, "<li>{} <i>⇒</i> {}", escape(&it.before), escape(&it.after)))?;
        writeln!(out, "</ul></details>")?;
    }
    if !choices.is_empty() {
        writeln!(out, "<h2>E-classes that had a choice</h2>")?;
    }
    choices.into_iter().try_for_each(|choice| class(out, program, choice))?;
    writeln!(out, "</details>")
}

fn class(out: &mut fmt::Formatter, program: &Program, choice: &Choice) -> fmt::Result {
    writeln!(out, "<table><tr><th>form<th>cost<th>from")?;
    for (index, form) in choice.forms.iter().enumerate() {
        let cost = form.cost.map_or("not available".into(), |cost| cost.to_string());
        let from = form.rule.map_or("the input", |rule| &program.rules[rule.0].name);
        let class = if index == choice.chosen { " class=chosen" } else { "" };
        writeln!(out, "<tr{class}><td>{}<td>{cost}<td>{}", escape(&form.text), escape(from))?;
    }
    writeln!(out, "</table>")
}

/// Escapes the text, and marks its values and registers so that the page can show all uses of one.
fn marked_up(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut html = escape(pieces.next().unwrap_or_default()).into_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(piece.len()));
        let _ = write!(html, "<var>%{name}</var>{}", escape(rest));
    }
    html
}

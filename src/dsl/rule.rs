//! Checks one rule, and turns it into patterns, conditions and the steps that build its replacement.
//!
//! Every node of a pattern is a numbered value; the root is value 0, and each step defines the next number.

use super::Program;
use super::declaration::{Declaration, Kind, Role, Traits};
use super::diagnostic::{Result, Span, fail};
use super::expression::{Draft, Expression, Operation, Scope, TypeOf, check_arity};
use super::inference::{Inference, TypeVariable};
use super::syntax::{Form, Name, Rewrite, Term};
use super::types::{Type, TypeSet};

/// When a rule applies, in the order of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Expand,
    Prepare,
    Saturate,
    Select,
    Peephole,
    Finish,
}

impl Stage {
    pub const ALL: [Stage; 6] =
        [Stage::Expand, Stage::Prepare, Stage::Saturate, Stage::Select, Stage::Peephole, Stage::Finish];

    pub fn name(self) -> &'static str {
        ["expand", "prepare", "saturation", "select", "peephole", "finish"][self as usize]
    }
}

pub struct Rule {
    pub name: String,
    pub doc: String,
    pub stage: Stage,
    pub target: Option<usize>,
    pub file: usize,
    pub span: Span,
    pub pattern: Pattern,
    /// An earlier instruction of the root's block.
    pub sibling: Option<Pattern>,
    /// The types that each matched value may have.
    pub types: Vec<TypeSet>,
    pub conditions: Vec<Condition>,
    pub guard: Option<Expression>,
    pub steps: Vec<Step>,
    pub replacement: usize,
    /// What replaces the sibling. The new instructions then stand where the sibling stood.
    pub sibling_replacement: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub value: usize,
    pub head: Head,
    pub operands: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Any,
    Constant,
    Op(usize),
}

/// What must hold of the matched values, besides the guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Same(usize, usize),
    Equals(usize, i128),
    TypeIn(usize, TypeSet),
    SameType(usize, usize),
    /// The op, which the replacement builds, converts between these types.
    Converts(usize, TypeOf, TypeOf),
    /// Only the pattern uses the value. A folded load and all above it must be so, or the load would run twice.
    SingleUse(usize),
    /// The load would give the same value at the root.
    MemoryUnchanged(usize),
    /// The operand is not a load that was folded into its instruction, so the replacement may use it anywhere.
    NotFolded(usize),
}

pub enum Step {
    Constant(Expression),
    Build { op: usize, ty: TypeOf, operands: Vec<usize> },
    Result { of: usize, index: usize, ty: TypeOf },
}

impl Rule {
    pub(super) fn check(program: &Program, file: usize, prefix: &str, target: Option<usize>, source: &Rewrite) -> Result<Rule> {
        let stage = Stage::ALL.into_iter().find(|stage| stage.name() == source.stage).unwrap_or(Stage::Saturate);
        let mut checker = Checker::new(program, stage, target);
        let pattern = checker.root_pattern(&source.pattern)?;
        let first_of_sibling = checker.scope.values.len();
        let sibling = source.sibling.as_ref().map(|term| checker.root_pattern(term)).transpose()?;
        if let (Some(term), Stage::Saturate | Stage::Finish) = (&source.sibling, stage) {
            fail!(term.span, "{} rules cannot match a sibling", stage.name());
        }
        checker.protect_loads(&pattern, &mut Vec::new());
        checker.matched = checker.scope.values.len();
        checker.guard = source.guard.as_ref().map(|guard| checker.scope.check_test(guard)).transpose()?;

        for (name, term) in &source.statements {
            let value = checker.build(term)?;
            if let Some(name) = name.as_ref().filter(|name| checker.scope.names.insert(name.text.clone(), value).is_some()) {
                fail!(name.span, "`{}` is bound already", name.text);
            }
        }
        let replacement = checker.replace(0, &source.replacement)?;
        let mut sibling_replacement = None;
        if let Some((name, term, place)) = &source.second_root {
            for name in [name, place] {
                let value = checker.scope.value_named(&name.text, &name.span)?;
                let is_sibling = value == first_of_sibling || checker.conditions.contains(&Condition::Same(value, first_of_sibling));
                if sibling.is_none() || !is_sibling {
                    fail!(name.span, "`{}` does not name the sibling", name.text);
                }
            }
            if checker.declaration_of(first_of_sibling).is_some_and(|it| it.results().len() != 1 || it.traits.contains(Traits::WRITES)) {
                fail!(name.span, "only a sibling with one result and no effect can be replaced");
            }
            sibling_replacement = Some(checker.replace(first_of_sibling, term)?);
            checker.check_available_at_sibling(first_of_sibling, &place.span)?;
        }
        if stage == Stage::Peephole {
            [&pattern].into_iter().chain(&sibling).for_each(|root| checker.protect_folded_loads(root));
        }
        if stage == Stage::Finish {
            checker.check_single_instruction(&pattern, &source.name.span)?;
        }

        let (scope, span) = (&checker.scope, source.name.span.clone());
        Ok(Rule {
            name: format!("{prefix}.{}", source.name.text),
            doc: source.doc.clone(),
            stage,
            target,
            file,
            pattern,
            sibling,
            types: scope.values[..checker.matched].iter().map(|value| scope.types.allowed(value.ty)).collect(),
            conditions: checker.conditions(&span)?,
            guard: checker.guard.as_ref().map(|guard| scope.settle(guard, checker.matched, &span)).transpose()?,
            steps: checker.settle_steps()?,
            replacement,
            sibling_replacement,
            span,
        })
    }
}

enum DraftStep {
    Constant(Draft),
    Build(usize, Vec<usize>),
    Result(usize, usize),
}

struct Checker<'program> {
    scope: Scope<'program>,
    stage: Stage,
    target: Option<usize>,
    /// The types as the matched ops alone imply them. Whatever else the rule needs is tested when it matches.
    implied: Inference,
    implied_types: Vec<TypeVariable>,
    /// The number of values that the patterns bind.
    matched: usize,
    /// For each value that is an op: its declaration and the types of its ports.
    ops: Vec<(usize, usize, Vec<TypeVariable>)>,
    conditions: Vec<Condition>,
    guard: Option<Draft>,
    steps: Vec<(DraftStep, Span)>,
}

impl<'program> Checker<'program> {
    fn new(program: &'program Program, stage: Stage, target: Option<usize>) -> Self {
        let (implied, implied_types, matched, ops, conditions, guard, steps) = Default::default();
        let scope = Scope::new(program, Some(stage));
        Checker { scope, stage, target, implied, implied_types, matched, ops, conditions, guard, steps }
    }

    fn root_pattern(&mut self, term: &Term) -> Result<Pattern> {
        let (ty, implied) = (self.scope.types.fresh(TypeSet::ALL), self.implied.fresh(TypeSet::ALL));
        let pattern = self.pattern(term, ty, implied)?;
        if !matches!(pattern.head, Head::Op(_)) {
            fail!(term.span, "a pattern starts with an op");
        }
        Ok(pattern)
    }

    fn pattern(&mut self, term: &Term, ty: TypeVariable, implied: TypeVariable) -> Result<Pattern> {
        if self.stage > Stage::Expand {
            self.scope.types.restrict(ty, TypeSet::ALL.filter(|ty| ty != Type::I128), &term.span)?;
        }
        match &term.form {
            Form::Typed(inner, annotation) => {
                self.scope.annotate(ty, annotation)?;
                return self.pattern(inner, ty, implied);
            }
            Form::Bound(name, inner) => {
                let pattern = self.pattern(inner, ty, implied)?;
                self.bind(&name.text, pattern.value, &name.span)?;
                return Ok(pattern);
            }
            _ => {}
        }
        let value = self.scope.add_value(ty, matches!(term.form, Form::Constant(_) | Form::Number(_)));
        self.implied_types.push(implied);
        let mut operands = Vec::new();
        let head = match &term.form {
            Form::Name(name) => self.bind(name, value, &term.span).map(|()| Head::Any)?,
            Form::Constant(inner) => match &inner.form {
                Form::Name(name) => self.bind(name, value, &term.span).map(|()| Head::Constant)?,
                _ => fail!(term.span, "a pattern cannot compute; name the constant and test it with `if`"),
            },
            Form::Number(number) => {
                let literal = self.scope.number(*number);
                self.scope.types.unify(literal.ty, ty, &term.span)?;
                self.conditions.push(Condition::Equals(value, *number));
                Head::Constant
            }
            Form::Call(name, arguments) => {
                let (op, declaration) = self.op(name, arguments.len())?;
                if value > 0 && declaration.traits.intersects(Traits::WRITES | Traits::TERMINATOR) {
                    fail!(name.span, "`{}` has an effect, so it can only be the root of a pattern", name.text);
                }
                let ports = self.instantiate(value, op);
                let implied_ports = port_types(&mut self.implied, declaration);
                self.scope.types.unify(ports[declaration.arity], ty, &term.span)?;
                self.implied.unify(implied_ports[declaration.arity], implied, &term.span)?;
                for (index, argument) in arguments.iter().enumerate() {
                    operands.push(self.pattern(argument, ports[index], implied_ports[index])?);
                }
                Head::Op(op)
            }
            _ => fail!(term.span, "this cannot stand in a pattern"),
        };
        Ok(Pattern { value, head, operands })
    }

    fn bind(&mut self, name: &str, value: usize, span: &Span) -> Result<()> {
        if name == "_" {
            return Ok(());
        }
        let first = *self.scope.names.entry(name.to_owned()).or_insert(value);
        if first != value {
            self.scope.types.unify(self.scope.values[value].ty, self.scope.values[first].ty, span)?;
            self.implied.unify(self.implied_types[value], self.implied_types[first], span)?;
            self.conditions.push(Condition::Same(first, value));
        }
        Ok(())
    }

    fn op(&self, name: &Name, arity: usize) -> Result<(usize, &'program Declaration)> {
        let (op, declaration) = self.scope.program.op(name)?;
        check_arity(name, declaration.arity, arity)?;
        if declaration.traits.contains(Traits::VARIADIC) {
            fail!(name.span, "`{}` has no fixed operands, so a rule cannot use it", name.text);
        }
        if declaration.target.is_some() && declaration.target != self.target {
            fail!(name.span, "`{}` belongs to a target, so only rules in that target's folder can use it", name.text);
        }
        if declaration.kind != Kind::Generic && self.stage < Stage::Select {
            fail!(name.span, "`{}` is a machine op, which {} rules cannot use", name.text, self.stage.name());
        }
        let moves_memory = declaration.traits.intersects(Traits::WRITES | Traits::TERMINATOR | Traits::READS);
        if self.stage == Stage::Saturate && moves_memory {
            fail!(name.span, "`{}` is not pure, so it cannot be part of an equality; use a `prepare` rule", name.text);
        }
        Ok((op, declaration))
    }

    fn instantiate(&mut self, value: usize, op: usize) -> Vec<TypeVariable> {
        let ports = port_types(&mut self.scope.types, &self.scope.program.ops[op]);
        self.ops.push((value, op, ports.clone()));
        ports
    }

    fn protect_loads(&mut self, pattern: &Pattern, above: &mut Vec<usize>) {
        above.push(pattern.value);
        let reads = matches!(pattern.head, Head::Op(op) if self.scope.program.ops[op].traits.contains(Traits::READS));
        let is_named = |operand: &Pattern| self.scope.names.values().any(|&value| value == operand.value);
        let may_move = pattern.operands.iter().any(|operand| operand.head != Head::Any || is_named(operand));
        if reads && may_move && above.len() > 1 {
            self.conditions.extend(above[1..].iter().map(|&value| Condition::SingleUse(value)));
            self.conditions.push(Condition::MemoryUnchanged(pattern.value));
        }
        pattern.operands.iter().for_each(|operand| self.protect_loads(operand, above));
        above.pop();
    }

    /// An operand that may be in memory can stay there only if it goes from the root to one such operand.
    fn protect_folded_loads(&mut self, pattern: &Pattern) {
        let Head::Op(op) = pattern.head else { return };
        let ops = &self.scope.program.ops;
        for (operand, port) in pattern.operands.iter().zip(&ops[op].ports) {
            let mut uses = Vec::new();
            for (step, _) in &self.steps {
                if let DraftStep::Build(user, operands) = step {
                    let ports = operands.iter().zip(&ops[*user].ports);
                    uses.extend(ports.filter(|(value, _)| **value == operand.value).map(|(_, port)| port.memory));
                }
            }
            if port.memory && !uses.is_empty() && (pattern.value != 0 || uses != [true]) {
                self.conditions.push(Condition::NotFolded(operand.value));
            }
            self.protect_folded_loads(operand);
        }
    }

    fn replace(&mut self, matched: usize, term: &Term) -> Result<usize> {
        let value = self.build(term)?;
        self.scope.types.unify(self.scope.values[value].ty, self.scope.values[matched].ty, &term.span)?;
        if value == matched {
            fail!(term.span, "a value cannot replace itself");
        }
        if self.has_trait(value, Traits::TERMINATOR) != self.has_trait(matched, Traits::TERMINATOR) {
            fail!(term.span, "only a terminator can replace a terminator");
        }
        Ok(value)
    }

    fn declaration_of(&self, value: usize) -> Option<&'program Declaration> {
        self.ops.iter().find(|entry| entry.0 == value).map(|entry| &self.scope.program.ops[entry.1])
    }

    fn has_trait(&self, value: usize, traits: Traits) -> bool {
        self.declaration_of(value).is_some_and(|declaration| declaration.traits.contains(traits))
    }

    fn build(&mut self, term: &Term) -> Result<usize> {
        let (step, ty) = match &term.form {
            Form::Name(name) => return self.scope.value_named(name, &term.span),
            Form::Typed(inner, annotation) => {
                let value = self.build(inner)?;
                self.scope.annotate(self.scope.values[value].ty, annotation)?;
                return Ok(value);
            }
            Form::Number(_) | Form::Constant(_) => {
                let draft = self.scope.check(if let Form::Constant(inner) = &term.form { inner } else { term })?;
                if let Operation::Value(value) = draft.operation {
                    return Ok(value);
                }
                let ty = draft.ty;
                (DraftStep::Constant(draft), ty)
            }
            Form::Result(inner, index) => {
                let of = self.build(inner)?;
                let ports = self.ops.iter().find(|entry| entry.0 == of).map(|entry| (entry.1, &entry.2));
                match ports.and_then(|(op, ports)| ports.get(self.scope.program.ops[op].arity + index)) {
                    Some(_) if *index == 0 => return Ok(of),
                    Some(&ty) => (DraftStep::Result(of, *index), ty),
                    None => fail!(term.span, "this is not an op with a result {index}"),
                }
            }
            Form::Call(name, arguments) => self.build_op(name, arguments)?,
            _ => fail!(term.span, "this cannot stand in a replacement"),
        };
        self.steps.push((step, term.span.clone()));
        Ok(self.scope.add_value(ty, false))
    }

    fn build_op(&mut self, name: &Name, arguments: &[Term]) -> Result<(DraftStep, TypeVariable)> {
        let (op, declaration) = self.op(name, arguments.len())?;
        if declaration.traits.contains(Traits::LEAF) {
            fail!(name.span, "`{}` can be matched but not built", name.text);
        }
        if declaration.kind == Kind::Generic && !declaration.traits.contains(Traits::VIEW) && self.stage > Stage::Select {
            fail!(name.span, "`{}` is not a machine op, and selection is over by then", name.text);
        }
        let operands = arguments.iter().map(|argument| self.build(argument)).collect::<Result<Vec<_>>>()?;
        let ports = self.instantiate(self.scope.values.len(), op);
        for (index, (&operand, port)) in operands.iter().zip(declaration.operands()).enumerate() {
            let span = &arguments[index].span;
            self.scope.types.unify(self.scope.values[operand].ty, ports[index], span)?;
            if port.role == Role::Immediate && !self.scope.is_readable(&self.as_expression(operand)) {
                fail!(span, "`{}` needs a constant here", name.text);
            }
            let is_form = self.declaration_of(operand).is_some_and(|operand| operand.kind == Kind::Form);
            if is_form && self.has_trait(operand, Traits::READS) && !port.memory {
                fail!(span, "`{}` cannot take this operand from memory", name.text);
            }
        }
        if let Some(requires) = &declaration.requires {
            let arguments = operands.iter().map(|&operand| self.as_expression(operand)).collect();
            let test = self.scope.apply(requires, arguments, &name.span)?;
            if test.contains(&|it| matches!(it, Operation::Fact(_, of) if of.iter().any(|&of| of >= self.matched))) {
                fail!(name.span, "`{}` needs a fact about its operand, so that must be a matched value", name.text);
            }
            self.guard = Some(self.guard.take().into_iter().fold(test, |test, guard| guard.and(test)));
        }
        Ok((DraftStep::Build(op, operands), ports[declaration.arity]))
    }

    fn as_expression(&self, value: usize) -> Draft {
        match value.checked_sub(self.matched).map(|step| &self.steps[step].0) {
            Some(DraftStep::Constant(draft)) => draft.clone(),
            _ => self.scope.read(value),
        }
    }

    /// At the sibling's place only what the sibling's pattern binds is surely computed.
    fn check_available_at_sibling(&self, sibling: usize, span: &Span) -> Result<()> {
        let shared = |value| self.conditions.iter().any(|&it| matches!(it, Condition::Same(a, b) if a == value && b > sibling));
        for (step, _) in &self.steps {
            if let DraftStep::Build(_, operands) = step
                && operands.iter().any(|&value| value <= sibling && !self.scope.values[value].readable && !shared(value))
            {
                fail!(span, "the replacement uses a value that may not be computed yet at the sibling");
            }
        }
        Ok(())
    }

    fn check_single_instruction(&self, pattern: &Pattern, span: &Span) -> Result<()> {
        let built = self.steps.iter().filter(|step| !matches!(step.0, DraftStep::Constant(_))).count();
        if built != 1 || pattern.operands.iter().any(|operand| matches!(operand.head, Head::Op(_))) {
            fail!(span, "a finish rule replaces one instruction by one instruction");
        }
        Ok(())
    }

    fn conditions(&self, span: &Span) -> Result<Vec<Condition>> {
        let (types, values) = (&self.scope.types, &self.scope.values[..self.matched]);
        let mut conditions = self.conditions.clone();
        for (index, (value, &implied)) in values.iter().zip(&self.implied_types).enumerate() {
            if self.implied_types[..index].iter().any(|&earlier| self.implied.same(earlier, implied)) {
                continue;
            }
            let allowed = types.allowed(value.ty);
            let possible = self.implied.allowed(implied).filter(|ty| ty != Type::I128 || self.stage == Stage::Expand);
            match values[..index].iter().position(|earlier| types.same(earlier.ty, value.ty)) {
                Some(earlier) if allowed.single().is_none() => conditions.push(Condition::SameType(earlier, index)),
                _ if allowed != possible => conditions.push(Condition::TypeIn(index, allowed)),
                _ => {}
            }
        }
        for (value, op, ports) in self.ops.iter().filter(|entry| entry.0 >= self.matched) {
            let declaration = &self.scope.program.ops[*op];
            if declaration.traits.intersects(Traits::WIDENS | Traits::NARROWS | Traits::KEEPS_WIDTH) {
                let (from, to) = (ports[0], ports[declaration.arity]);
                let converts = |from| types.allowed(to).iter().any(|to| declaration.traits.allows_conversion(from, to));
                if !types.allowed(from).iter().any(converts) {
                    fail!(self.steps[value - self.matched].1, "`{}` cannot convert between these types", declaration.name);
                }
                let to = self.type_of(to, &self.steps[value - self.matched].1)?;
                conditions.push(Condition::Converts(*op, self.type_of(from, span)?, to));
            }
        }
        Ok(conditions)
    }

    fn type_of(&self, ty: TypeVariable, span: &Span) -> Result<TypeOf> {
        match self.scope.type_of(ty, self.matched) {
            Some(ty) => Ok(ty),
            None => fail!(span, "this could be {}; add `: type`", self.scope.types.allowed(ty)),
        }
    }

    fn settle_steps(&self) -> Result<Vec<Step>> {
        let settle = |(index, (step, span)): (usize, &(DraftStep, Span))| {
            let ty = self.type_of(self.scope.values[self.matched + index].ty, span)?;
            Ok(match step {
                DraftStep::Constant(draft) => Step::Constant(self.scope.settle(draft, self.matched, span)?),
                DraftStep::Build(op, operands) => Step::Build { op: *op, ty, operands: operands.clone() },
                DraftStep::Result(of, index) => Step::Result { of: *of, index: *index, ty },
            })
        };
        self.steps.iter().enumerate().map(settle).collect()
    }
}

/// Fresh type variables for the operands and results of an op; one without results gets a void one.
fn port_types(types: &mut Inference, declaration: &Declaration) -> Vec<TypeVariable> {
    let mut ports: Vec<TypeVariable> = Vec::new();
    for port in &declaration.ports {
        ports.push(ports.get(port.like).copied().unwrap_or_else(|| types.fresh(port.types)));
    }
    if declaration.results().is_empty() {
        ports.push(types.fixed(Type::Void));
    }
    ports
}

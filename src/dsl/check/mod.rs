//! Checks the text of one rule or declaration, and infers its types.

mod declaration;
mod inference;
mod pattern;
mod replacement;
mod safety;
mod scope;

use inference::{Inference, TypeVariable};
use scope::{Draft, Scope, check_arity};

use super::Program;
use super::declaration::{Declaration, Kind, Traits};
use super::diagnostic::{Result, Span, fail};
use super::expression::TypeOf;
use super::rule::{Condition, Origin, Rule, Step};
use super::stage::Stage;
use super::syntax::{Name, Rewrite, Term};
use super::types::Type;

const MOST_COMMUTATIVE_OPS: usize = 8;

impl Rule {
    pub(super) fn check(
        program: &Program,
        file: usize,
        prefix: &str,
        target: Option<usize>,
        source: &Rewrite,
    ) -> Result<Rule> {
        let stage = Stage::ALL.into_iter().find(|stage| stage.keyword() == source.stage).expect("a keyword");
        let mut checker = Checker::new(program, stage, target);
        let pattern = checker.root_pattern(&source.pattern)?;
        let sibling = source.sibling.as_ref().map(|term| checker.root_pattern(term)).transpose()?;
        if let (Some(term), Stage::Saturate | Stage::Hoist | Stage::Finish) = (&source.sibling, stage) {
            fail!(term.span, "{} rules cannot match a sibling", stage.name());
        }
        checker.protect_loads(&pattern, &mut Vec::new());
        checker.matched = checker.scope.values.len();
        let size = checker.size(&source.name.span)?;
        checker.clauses.extend(source.guard.iter().flat_map(Term::clauses).map(Term::to_string));
        checker.guard = source.guard.as_ref().map(|guard| checker.scope.check_test(guard)).transpose()?;

        checker.build_statements(&source.statements)?;
        let replacement = checker.replace(0, &source.replacement)?;
        let second_root = source.second_root.as_ref();
        let sibling_replacement = second_root.map(|it| checker.replace_sibling(sibling.as_ref(), it)).transpose()?;
        if stage == Stage::Peephole {
            [&pattern].into_iter().chain(&sibling).for_each(|root| checker.protect_folded_loads(root));
            checker.protect_upper_half(replacement);
        }
        if stage == Stage::Finish {
            checker.check_single_instruction(&pattern, &source.name.span)?;
        }

        let (scope, span) = (&checker.scope, source.name.span.clone());
        Ok(Rule {
            name: format!("{prefix}{}", source.name.text),
            origin: Origin::BuiltIn,
            text: source.text.clone(),
            names: scope.names.iter().map(|(name, &value)| (name.clone(), value)).collect::<Vec<_>>().into(),
            clauses: checker.clauses.clone(),
            exception: source.exception.clone(),
            doc: source.doc.clone(),
            stage,
            target,
            file,
            pattern,
            sibling,
            size,
            types: scope.values[..checker.matched].iter().map(|value| scope.types.allowed(value.ty)).collect(),
            conditions: checker.conditions(&span)?,
            guard: checker.guard.as_ref().map(|guard| scope.settle(guard, checker.matched, &span)).transpose()?.into(),
            steps: checker.settle_steps()?.into(),
            replacement,
            sibling_replacement,
            at_sibling: matches!(source.second_root, Some((_, _, Some(_)))),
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
    /// The first value of the pattern that is being read.
    root: usize,
    /// The number of values that the patterns bind.
    matched: usize,
    /// For each value that is an op: its declaration and the types of its ports.
    ops: Vec<(usize, usize, Vec<TypeVariable>)>,
    conditions: Vec<Condition>,
    guard: Option<Draft>,
    clauses: Vec<String>,
    steps: Vec<(DraftStep, Span)>,
}

impl<'program> Checker<'program> {
    fn new(program: &'program Program, stage: Stage, target: Option<usize>) -> Self {
        let (implied, implied_types, matched, ops, conditions, guard, clauses, steps) = Default::default();
        let scope = Scope::new(program, Some(stage));
        Checker {
            scope,
            stage,
            target,
            implied,
            implied_types,
            root: 0,
            matched,
            ops,
            conditions,
            guard,
            clauses,
            steps,
        }
    }

    /// Joins a test that the author has not written to the guard.
    fn require(&mut self, test: Draft, text: String) {
        self.guard = Some(self.guard.take().into_iter().fold(test, |test, guard| guard.and(test)));
        self.clauses.push(text);
    }

    /// The decision tree has the rule once for each order of its operands.
    fn size(&self, span: &Span) -> Result<usize> {
        let commutative = (0..self.matched).filter(|&value| self.has_trait(value, Traits::COMMUTATIVE)).count();
        if commutative > MOST_COMMUTATIVE_OPS {
            fail!(span, "a rule may match at most {MOST_COMMUTATIVE_OPS} commutative ops"; "rewrite in several steps");
        }
        Ok(self.ops.len() << commutative)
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
            fail!(name.span, "`{}` is a machine op, which {} rules cannot use", name.text, self.stage.name();
                "start the rule with `select` or `peephole`");
        }
        let moves_memory = declaration.traits.intersects(Traits::WRITES | Traits::TERMINATOR | Traits::READS);
        if self.stage == Stage::Saturate && moves_memory && !declaration.traits.contains(Traits::CELL) {
            fail!(name.span, "`{}` is not pure, so it cannot be part of an equality; use a `prepare` rule", name.text);
        }
        Ok((op, declaration))
    }

    fn instantiate(&mut self, value: usize, op: usize) -> Vec<TypeVariable> {
        let ports = port_types(&mut self.scope.types, &self.scope.program.ops[op]);
        self.ops.push((value, op, ports.clone()));
        ports
    }

    fn declaration_of(&self, value: usize) -> Option<&'program Declaration> {
        self.ops.iter().find(|entry| entry.0 == value).map(|entry| &self.scope.program.ops[entry.1])
    }

    fn has_trait(&self, value: usize, traits: Traits) -> bool {
        self.declaration_of(value).is_some_and(|declaration| declaration.traits.contains(traits))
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
                    fail!(
                        self.steps[value - self.matched].1,
                        "`{}` cannot convert between these types",
                        declaration.name
                    );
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

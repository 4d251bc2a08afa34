//! Type variables with sets of allowed types, unified by union-find.

use crate::dsl::diagnostic::{Result, Span, fail};
use crate::dsl::types::{Type, TypeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeVariable(usize);

#[derive(Clone, Default)]
pub struct Inference {
    parents: Vec<usize>,
    allowed: Vec<TypeSet>,
}

impl Inference {
    pub fn fresh(&mut self, allowed: TypeSet) -> TypeVariable {
        self.parents.push(self.parents.len());
        self.allowed.push(allowed);
        TypeVariable(self.parents.len() - 1)
    }

    pub fn fixed(&mut self, ty: Type) -> TypeVariable {
        self.fresh(TypeSet::only(ty))
    }

    pub fn representative(&self, TypeVariable(mut index): TypeVariable) -> TypeVariable {
        while self.parents[index] != index {
            index = self.parents[index];
        }
        TypeVariable(index)
    }

    pub fn same(&self, left: TypeVariable, right: TypeVariable) -> bool {
        self.representative(left) == self.representative(right)
    }

    pub fn allowed(&self, variable: TypeVariable) -> TypeSet {
        self.allowed[self.representative(variable).0]
    }

    pub fn restrict(&mut self, variable: TypeVariable, wanted: TypeSet, span: &Span) -> Result<()> {
        let (root, found) = (self.representative(variable).0, self.allowed(variable));
        if found.0 & wanted.0 == 0 {
            fail!(span, "type mismatch: expected {wanted}, found {found}";
                "convert the value, as with `zext`, `trunc` or `bitcast`, or change a `: type`");
        }
        self.allowed[root].0 &= wanted.0;
        Ok(())
    }

    pub fn unify(&mut self, found: TypeVariable, wanted: TypeVariable, span: &Span) -> Result<()> {
        self.restrict(found, self.allowed(wanted), span)?;
        let (found, wanted) = (self.representative(found), self.representative(wanted));
        self.parents[wanted.0] = found.0;
        Ok(())
    }
}

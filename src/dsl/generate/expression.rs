//! An expression as Rust of type `u128`.

use crate::dsl::expression::{Expression, Operation, TypeOf};
use crate::dsl::primitive::join_lanes;

/// Where the generated code finds the numbered values of an expression.
#[derive(Clone, Copy)]
pub enum Context {
    /// In the arrays `types` and `bits`, with effects on `machine`.
    Meaning,
    /// In the array `values` of `graph`.
    Rule,
    /// As for a rule, but the value with this number is the result, which has no node yet and the type `ty`.
    Zeros(usize),
}

impl Context {
    pub fn ty(self, ty: TypeOf) -> String {
        match (ty, self) {
            (TypeOf::Fixed(ty), _) => format!("Type::{ty:?}"),
            (TypeOf::Value(value), Context::Meaning) => format!("types[{value}]"),
            (TypeOf::Value(value), Context::Zeros(result)) if value == result => "ty".to_owned(),
            (TypeOf::Value(value), _) => format!("graph.ty(values[{value}])"),
        }
    }

    pub fn expression(self, expression: &Expression) -> String {
        let ty = self.ty(expression.ty);
        let operand = |index: usize| expression.operands.get(index).map_or("0".to_owned(), |it| self.expression(it));
        let operand_type = |index: usize| self.ty(expression.operands.get(index).unwrap_or(expression).ty);
        match &expression.operation {
            _ if let Some(bits) = constant(expression, None) => format!("{bits:#x}_u128"),
            Operation::Number(number) => format!("({:#x} & {ty}.mask())", *number as u128),
            Operation::Value(value) if matches!(self, Context::Meaning) => format!("bits[{value}]"),
            Operation::Value(value) => format!("graph.bits(values[{value}])"),
            Operation::Width => format!("(u128::from({}.bits()) & {ty}.mask())", operand_type(0)),
            Operation::Choose => format!("(if {} != 0 {{ {} }} else {{ {} }})", operand(0), operand(1), operand(2)),
            Operation::Lanes => format!("join_lanes({}, {ty}, &mut |index| {})", operand_type(0), operand(0)),
            Operation::Index => format!("(index & {ty}.mask())"),
            Operation::FusedMultiplyAdd => {
                format!("fused_multiply_add({ty}, {}, {}, {})", operand(0), operand(1), operand(2))
            }
            Operation::Primitive(primitive) => {
                format!("applied::{primitive:?}({}, {ty}, {}, {})", operand_type(0), operand(0), operand(1))
            }
            // The type is that of the value which is written, or else of the result.
            Operation::Effect(effect) => format!(
                "{{ let operands = [{}, {}, {}]; machine.effect(Effect::{effect:?}, {}, operands)? }}",
                operand(0),
                operand(1),
                operand(2),
                operand_type(1)
            ),
            Operation::Fact(..) if matches!(self, Context::Meaning) => "1".to_owned(),
            Operation::Fact(fact, values) => {
                let values: Vec<_> = values.iter().map(|value| format!("values[{value}]")).collect();
                format!("graph.fact(Fact::{fact:?}, &[{}])", values.join(", "))
            }
        }
    }
}

/// The value of an expression that depends on nothing but the lane, such as the mask of a fixed shuffle.
fn constant(expression: &Expression, lane: Option<u128>) -> Option<u128> {
    let fixed = |it: &Expression| if let TypeOf::Fixed(ty) = it.ty { Some(ty) } else { None };
    let (ty, operands) = (fixed(expression)?, &expression.operands);
    let operand = |index: usize| operands.get(index).map_or(Some(0), |it| constant(it, lane));
    Some(match expression.operation {
        Operation::Number(number) => number as u128 & ty.mask(),
        Operation::Index => lane? & ty.mask(),
        Operation::Width => u128::from(fixed(&operands[0])?.bits()) & ty.mask(),
        Operation::Choose => operand(if operand(0)? != 0 { 1 } else { 2 })?,
        Operation::Primitive(primitive) => primitive.apply(fixed(&operands[0])?, ty, operand(0)?, operand(1)?),
        Operation::Lanes => {
            let each = fixed(&operands[0])?;
            let lanes = (0..ty.bits() / each.bits()).map(|lane| constant(&operands[0], Some(lane.into())));
            let lanes = lanes.collect::<Option<Vec<_>>>()?;
            join_lanes(each, ty, &mut |lane| lanes[lane as usize])
        }
        _ => return None,
    })
}

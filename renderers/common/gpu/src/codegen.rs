//! WGSL generation by symbolic execution.
//!
//! A formula that is generic over [`Real`] is executed once on [`WgslExpr`] values. Each operation appends a `let`
//! statement to a WGSL function. Rust's own loops and branches run during generation, and so are unrolled. The only
//! data-dependent branch that formulas have, [`Mask::any`], is executed once for each outcome.
//!
//! ```
//! use renderbench_gpu::codegen::{function, real, vector};
//!
//! let wgsl = function("fn sphere(p: vec3f, radius: f32) -> f32", || vector("p").length() - real("radius"));
//! assert!(wgsl.contains("sqrt("));
//! ```

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::ops::{Add, AddAssign, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use renderbench_simd::{Mask, Real, Triple};

/// An `f32` value of the function being generated.
#[derive(Clone, Copy, Debug)]
pub struct WgslExpr(Value);

/// A `bool` value of the function being generated.
#[derive(Clone, Copy, Debug)]
pub struct WgslMask(usize);

#[derive(Clone, Copy, Debug)]
enum Value {
    Constant(f32),
    Statement(usize),
}

enum Statement {
    Let(String),
    /// The following statements execute only if this is true.
    Branch(WgslMask),
}

#[derive(Default)]
struct Recording {
    statements: Vec<Statement>,
    /// The indices of the branch statements that take their false outcome.
    false_branches: Vec<usize>,
}

thread_local!(static RECORDING: RefCell<Recording> = RefCell::default());

fn append_statement(statement: Statement) -> usize {
    RECORDING.with_borrow_mut(|recording| {
        recording.statements.push(statement);
        recording.statements.len() - 1
    })
}

/// Binds the `f32` WGSL `expression`, such as a parameter.
pub fn real(expression: impl Into<String>) -> WgslExpr {
    WgslExpr(Value::Statement(append_statement(Statement::Let(expression.into()))))
}

/// Binds the `vec3f` WGSL `expression`.
pub fn vector(expression: &str) -> Triple<WgslExpr> {
    ["x", "y", "z"].map(|axis| real(format!("{expression}.{axis}"))).into()
}

/// Binds the `bool` WGSL `expression`.
pub fn mask(expression: impl Into<String>) -> WgslMask {
    WgslMask(append_statement(Statement::Let(expression.into())))
}

/// Formats a vector as a WGSL expression.
pub fn vec3(Triple { x, y, z }: Triple<WgslExpr>) -> String {
    format!("vec3f({x}, {y}, {z})")
}

/// Generates a WGSL function that returns the result of `formula`: a value, or an expression over values.
/// `formula` reads the parameters with [`real`], [`vector`] and [`mask`].
pub fn function<T: Display>(signature: &str, formula: impl Fn() -> T) -> String {
    format!("{signature} {{\n{}}}\n", generate_body(&|| formula().to_string(), Vec::new()))
}

/// Generates the statements after the last of `false_branches`.
fn generate_body(formula: &dyn Fn() -> String, false_branches: Vec<usize>) -> String {
    let first = false_branches.last().map_or(0, |statement| statement + 1);
    RECORDING.set(Recording { statements: Vec::new(), false_branches });
    let result = formula();
    let Recording { statements, false_branches } = RECORDING.take();
    let code = statements.iter().enumerate().skip(first).map(|(index, statement)| match statement {
        Statement::Let(expression) => format!("let v{index} = {expression};\n"),
        Statement::Branch(mask) => {
            format!("if !{mask} {{\n{}}}\n", generate_body(formula, [&false_branches[..], &[index]].concat()))
        }
    });
    code.chain([format!("return {result};\n")]).collect()
}

impl Display for WgslExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Constant(f32::INFINITY) => f.write_str("infinity()"),
            Value::Constant(value) => write!(f, "({value:?}f)"),
            Value::Statement(index) => write!(f, "v{index}"),
        }
    }
}

impl Display for WgslMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

/// Implements binary operators by their WGSL symbols.
macro_rules! operators {
    ($type:ty, $right:ty, $make:ident: $($trait:ident $method:ident $symbol:literal),*) => {$(
        impl $trait<$right> for $type {
            type Output = Self;
            fn $method(self, other: $right) -> Self {
                $make(format!("{self} {} {}", $symbol, Self::from(other)))
            }
        }
    )*};
}

operators!(WgslExpr, WgslExpr, real: Add add "+", Sub sub "-", Mul mul "*", Div div "/");
operators!(WgslExpr, f32, real: Add add "+", Sub sub "-", Mul mul "*");
operators!(WgslMask, WgslMask, mask: BitAnd bitand "&", BitOr bitor "|", BitXor bitxor "!=");

impl From<f32> for WgslExpr {
    fn from(value: f32) -> Self {
        Self(Value::Constant(value))
    }
}

impl Neg for WgslExpr {
    type Output = Self;
    fn neg(self) -> Self {
        real(format!("-{self}"))
    }
}

impl AddAssign for WgslExpr {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Not for WgslMask {
    type Output = Self;
    fn not(self) -> Self {
        mask(format!("!{self}"))
    }
}

impl Mask for WgslMask {
    fn splat(value: bool) -> Self {
        mask(value.to_string())
    }

    fn from_bits(bits: u32) -> Self {
        Self::splat(bits & 1 != 0)
    }

    fn bits(self) -> u32 {
        self.any().into()
    }

    fn any(self) -> bool {
        let statement = append_statement(Statement::Branch(self));
        RECORDING.with_borrow(|recording| !recording.false_branches.contains(&statement))
    }

    fn all(self) -> bool {
        self.any()
    }
}

/// Defines methods by their WGSL expressions.
macro_rules! wgsl_methods {
    ($(fn $name:ident($($parameter:ident $(: $type:ty)?),*) -> $result:ty = $make:ident($($text:tt)*);)*) => {
        $(fn $name($($parameter $(: $type)?),*) -> $result { $make(format!($($text)*)) })*
    };
}

impl Real for WgslExpr {
    type Mask = WgslMask;

    fn splat(value: f32) -> Self {
        value.into()
    }

    /// NaN unless it is a constant, so that no fast path for a special value is generated.
    fn first_lane(self) -> f32 {
        if let Value::Constant(value) = self.0 { value } else { f32::NAN }
    }

    fn sin_cos(self) -> (Self, Self) {
        (real(format!("sin({self})")), real(format!("cos({self})")))
    }

    wgsl_methods! {
        fn select(mask: WgslMask, if_true: Self, if_false: Self) -> Self = real("select({if_false}, {if_true}, {mask})");
        fn mul_add(self, factor: Self, term: Self) -> Self = real("fma({self}, {factor}, {term})");
        fn min(self, other: Self) -> Self = real("min({self}, {other})");
        fn max(self, other: Self) -> Self = real("max({self}, {other})");
        fn abs(self) -> Self = real("abs({self})");
        fn copysign(self, sign: Self) -> Self = real("copysign({self}, {sign})");
        fn sqrt(self) -> Self = real("sqrt({self})");
        fn floor(self) -> Self = real("floor({self})");
        fn saturate(self) -> Self = real("saturate({self})");
        fn lt(self, other: Self) -> WgslMask = mask("{self} < {other}");
        fn le(self, other: Self) -> WgslMask = mask("{self} <= {other}");
        fn ln(self) -> Self = real("log({self})");
        fn exp(self) -> Self = real("exp({self})");
        fn atan2(self, x: Self) -> Self = real("atan2({self}, {x})");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_data_dependent_branch_generates_both_outcomes() {
        let wgsl = function("fn f(x: f32) -> f32", || {
            let x = real("x");
            if x.is_positive().any() { x * 2.0 } else { -x }
        });
        let expected = "fn f(x: f32) -> f32 { let v0 = x; let v1 = (0.0f) < v0; \
            if !v1 { let v3 = -v0; return v3; } let v3 = v0 * (2.0f); return v3; } ";
        assert_eq!(wgsl.replace('\n', " "), expected);
    }
}

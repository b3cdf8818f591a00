//! Numeric types whose range is validated during deserialisation.

use glam::DVec3;
use serde::Deserialize;

/// The maximum magnitude of any number, so that a product of three stays in the range of `f32`.
pub const MAX_MAGNITUDE: f64 = 1e12;
/// The minimum length or scale factor.
pub const MIN_LENGTH: f64 = 1e-12;

macro_rules! define_bounded_number {
    ($name:ident($inner:ty), $json_type:literal, $min:expr, $max:expr, $expected:literal) => {
        #[doc = concat!("Holds ", $expected, ".")]
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
        #[serde(try_from = "RawNumber")]
        pub struct $name(pub $inner);

        impl TryFrom<RawNumber> for $name {
            type Error = String;

            fn try_from(RawNumber::Number(value): RawNumber) -> Result<Self, String> {
                let is_valid = ($min..=$max).contains(&value) && ($json_type == "number" || value.fract() == 0.0);
                is_valid.then_some(Self(value as $inner)).ok_or_else(|| format!("expected {}, not {value:?}", $expected))
            }
        }

        impl From<$name> for DVec3 {
            fn from(number: $name) -> Self {
                Self::splat(number.0.into())
            }
        }

        #[cfg(test)]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": $json_type, "minimum": $min, "maximum": $max})
            }
        }
    };
}

/// A number before range validation.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
pub enum RawNumber {
    Number(f64),
}

define_bounded_number!(Real(f64), "number", -MAX_MAGNITUDE, MAX_MAGNITUDE, "a number from -1e12 to 1e12");
define_bounded_number!(
    Positive(f64),
    "number",
    MIN_LENGTH,
    MAX_MAGNITUDE,
    "a positive number, from 1e-12 to 1e12"
);
define_bounded_number!(NonNegative(f64), "number", 0.0, MAX_MAGNITUDE, "a number from 0 to 1e12");
define_bounded_number!(Fraction(f64), "number", 0.0, 1.0, "a number from 0 to 1");
define_bounded_number!(
    FieldOfView(f64),
    "number",
    1e-6,
    179.99,
    "an angle in degrees, above 0 and below 180"
);
define_bounded_number!(SunAngle(f64), "number", 0.0, 60.0, "an angle in degrees, from 0 to 60");
define_bounded_number!(Power(f64), "number", 2.0, 32.0, "a power from 2 to 32");
define_bounded_number!(MengerLevel(u32), "integer", 0.0, 10.0, "an integer from 0 to 10");
define_bounded_number!(IterationCount(u32), "integer", 1.0, 32.0, "an integer from 1 to 32");
define_bounded_number!(SampleCount(u32), "integer", 2.0, 4096.0, "an integer from 2 to 4096");
define_bounded_number!(Index(u32), "integer", 0.0, 4e9, "an integer from 0 to 4e9");

/// Components for x, y and z, or for red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Vec<T>")]
#[cfg_attr(test, schemars(with = "[T; 3]", rename = "Three{T}"))]
pub struct Array3<T>(pub [T; 3]);

/// A point or a direction.
pub type Vector = Array3<Real>;
/// Linear red, green and blue.
pub type Color = Array3<NonNegative>;

impl<T> TryFrom<Vec<T>> for Array3<T> {
    type Error = String;

    fn try_from(values: Vec<T>) -> Result<Self, String> {
        values
            .try_into()
            .map(Self)
            .map_err(|values: Vec<T>| format!("expected 3 values, not {}", values.len()))
    }
}

impl<T: Into<DVec3>> From<Array3<T>> for DVec3 {
    fn from(components: Array3<T>) -> Self {
        components.0.map(|number| number.into().x).into()
    }
}

impl From<DVec3> for Vector {
    fn from(vector: DVec3) -> Self {
        Self(vector.to_array().map(Real))
    }
}

impl From<DVec3> for Color {
    fn from(color: DVec3) -> Self {
        Self(color.to_array().map(NonNegative))
    }
}

/// A uniform or per-axis scale factor. A negative factor mirrors.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a number or [x, y, z], from -1e12 to 1e12")]
pub enum Scale {
    Uniform(Real),
    PerAxis(Vector),
}

impl From<Scale> for DVec3 {
    fn from(scale: Scale) -> Self {
        match scale {
            Scale::Uniform(factor) => factor.into(),
            Scale::PerAxis(factors) => factors.into(),
        }
    }
}

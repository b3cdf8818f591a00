//! Macros that generate inlined trait implementations.

/// Implements binary operators for a newtype, with `Self` and with `$scalar` as the right operand.
macro_rules! impl_operators {
    ([$($generics:tt)*] $type:ty, $scalar:ty, $splat:path; $($trait:ident $method:ident),*) => {
$crate::macros::impl_operators!(@each [$($generics)*] $type, $scalar, $splat; $($trait $method)*);
    };
    (@each $generics:tt $type:ty, $scalar:ty, $splat:path;) => {};
    (@each [$($generics:tt)*] $type:ty, $scalar:ty, $splat:path; $trait:ident $method:ident $($rest:ident)*) => {
        impl<$($generics)*> std::ops::$trait for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::ops::$trait::$method(self.0, other.0))
            }
        }
        impl<$($generics)*> std::ops::$trait<$scalar> for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: $scalar) -> Self {
                let other: Self = $splat(other);
                std::ops::$trait::$method(self, other)
            }
        }
$crate::macros::impl_operators!(@each [$($generics)*] $type, $scalar, $splat; $($rest)*);
    };
}
pub(crate) use impl_operators;

/// Defines `#[inline(always)]` methods whose bodies are single expressions.
macro_rules! inline_methods {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? = $body:expr;)*) => {
        $(#[inline(always)] fn $name($($parameters)*) $(-> $result)? { $body })*
    };
}
pub(crate) use inline_methods;

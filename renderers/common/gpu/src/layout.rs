//! Host types with a WGSL counterpart, and their serialisation by WGSL's layout rules.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, IVec2, IVec3, Mat3A, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};

/// A type that can be written to a GPU buffer.
pub trait ShaderType: Copy + Send {
    /// Its WGSL alignment in bytes.
    const ALIGNMENT: usize;
    /// Its WGSL size in bytes, including the padding of a struct.
    const SIZE: usize;
    /// The distance between array elements in bytes.
    const STRIDE: usize = Self::SIZE.next_multiple_of(Self::ALIGNMENT);

    /// Its WGSL name.
    fn name() -> String;

    /// Appends the WGSL struct declarations that it needs, unless they are present.
    fn declare(_declarations: &mut Vec<String>) {}

    /// Writes it to the first [`SIZE`](Self::SIZE) bytes of `output`, leaving padding unchanged.
    fn write(&self, output: &mut [u8]);

    /// Returns `values` as the bytes of a WGSL array, if the host layout is already that.
    fn as_array_bytes(_values: &[Self]) -> Option<&[u8]> {
        None
    }
}

/// Writes `values` as a WGSL array to `output`.
pub(crate) fn write_array<T: ShaderType>(values: &[T], output: &mut [u8]) {
    for (value, element) in values.iter().zip(output.chunks_mut(T::STRIDE)) {
        value.write(element);
    }
}

/// Returns `values` as the bytes of a WGSL array.
pub(crate) fn to_array_bytes<T: ShaderType>(values: &[T]) -> std::borrow::Cow<'_, [u8]> {
    T::as_array_bytes(values).map(Into::into).unwrap_or_else(|| {
        let mut bytes = vec![0; values.len() * T::STRIDE];
        write_array(values, &mut bytes);
        bytes.into()
    })
}

macro_rules! impl_builtin_types {
    ($($type:ty: $name:literal $alignment:literal),*) => {$(
        impl ShaderType for $type {
            const ALIGNMENT: usize = $alignment;
            const SIZE: usize = size_of::<Self>();

            fn name() -> String {
                $name.into()
            }

            #[inline]
            fn write(&self, output: &mut [u8]) {
                output[..Self::SIZE].copy_from_slice(bytemuck::bytes_of(self));
            }

            fn as_array_bytes(values: &[Self]) -> Option<&[u8]> {
                (Self::SIZE == Self::STRIDE).then(|| bytemuck::cast_slice(values))
            }
        }
    )*};
}

impl_builtin_types!(f32: "f32" 4, u32: "u32" 4, i32: "i32" 4, Vec2: "vec2f" 8, UVec2: "vec2u" 8, IVec2: "vec2i" 8);
impl_builtin_types!(Vec3: "vec3f" 16, UVec3: "vec3u" 16, IVec3: "vec3i" 16, Vec4: "vec4f" 16, UVec4: "vec4u" 16);
impl_builtin_types!(Transform: "mat3x4f" 16);

impl<T: ShaderType, const N: usize> ShaderType for [T; N] {
    const ALIGNMENT: usize = T::ALIGNMENT;
    const SIZE: usize = N * T::STRIDE;

    fn name() -> String {
        format!("array<{}, {N}>", T::name())
    }

    fn declare(declarations: &mut Vec<String>) {
        T::declare(declarations);
    }

    fn write(&self, output: &mut [u8]) {
        write_array(self, output);
    }

    fn as_array_bytes(values: &[Self]) -> Option<&[u8]> {
        T::as_array_bytes(values.as_flattened())
    }
}

/// An affine transform by rows, for the `transform_*` functions of the WGSL module `math`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Transform(pub [Vec4; 3]);

impl From<Affine3A> for Transform {
    fn from(Affine3A { matrix3, translation }: Affine3A) -> Self {
        Self([0, 1, 2].map(|axis| matrix3.row(axis).extend(translation[axis])))
    }
}

impl From<Mat3A> for Transform {
    fn from(matrix3: Mat3A) -> Self {
        Affine3A { matrix3, ..Affine3A::ZERO }.into()
    }
}

/// Appends a struct declaration unless it is present; for [`shader_struct!`](crate::shader_struct).
#[doc(hidden)]
pub fn declare_struct(name: &str, fields: &[(&str, String)], declarations: &mut Vec<String>) {
    let fields: String =
        fields.iter().map(|(field, type_name)| format!("    {field}: {type_name},\n")).collect();
    let declaration = format!("struct {name} {{\n{fields}}}\n");
    if !declarations.contains(&declaration) {
        declarations.push(declaration);
    }
}

/// Declares structs in Rust and derives their WGSL declaration, field offsets and padding.
#[macro_export]
macro_rules! shader_struct {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, bytemuck::Zeroable)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        impl $crate::ShaderType for $name {
            const ALIGNMENT: usize = {
                let mut max = 4;
                $(if <$type as $crate::ShaderType>::ALIGNMENT > max {
                    max = <$type as $crate::ShaderType>::ALIGNMENT;
                })*
                max
            };

            const SIZE: usize = {
                let end = 0usize;
                $(let end = end.next_multiple_of(<$type as $crate::ShaderType>::ALIGNMENT)
                    + <$type as $crate::ShaderType>::SIZE;)*
                end.next_multiple_of(Self::ALIGNMENT)
            };

            fn name() -> String {
                stringify!($name).into()
            }

            fn declare(declarations: &mut Vec<String>) {
                $(<$type as $crate::ShaderType>::declare(declarations);)*
                let fields = [$((stringify!($field), <$type as $crate::ShaderType>::name())),*];
                $crate::declare_struct(stringify!($name), &fields, declarations);
            }

            #[inline]
            fn write(&self, output: &mut [u8]) {
                let _end = 0usize;
                $(
                    let offset = _end.next_multiple_of(<$type as $crate::ShaderType>::ALIGNMENT);
                    $crate::ShaderType::write(&self.$field, &mut output[offset..]);
                    let _end = offset + <$type as $crate::ShaderType>::SIZE;
                )*
            }
        }
    )*};
}

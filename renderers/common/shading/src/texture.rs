//! Texture mapping and filtering.

use glam::{Affine3A, DAffine3, DVec3, Mat3A};
use renderbench_model::Image;
use renderbench_simd::{Lanes, Real, SimdInt, Triple};

/// The transforms into the space of a box-projected texture.
#[derive(Clone, Debug)]
pub struct TextureProjection {
    /// For positions relative to the world origin.
    pub points: Affine3A,
    /// For normals.
    pub normals: Mat3A,
}

impl TextureProjection {
    /// Converts the transform of [`Mapping::Projected`](renderbench_model::Mapping::Projected).
    pub fn new(transform: DAffine3, origin: DVec3) -> Self {
        let mut points = transform * DAffine3::from_translation(origin);
        // The texture repeats, so dropping the integer part of the offset only preserves precision.
        points.translation -= points.translation.floor();
        Self {
            points: points.as_affine3a(),
            normals: transform.matrix3.inverse().transpose().as_mat3().into(),
        }
    }
}

/// Box mapping: projects `position` along the major axis of `normal`, both in texture space.
#[inline(always)]
pub fn compute_projected_uv<R: Real>(position: Triple<R>, normal: Triple<R>) -> [R; 2] {
    // The bias keeps rounding from choosing the axis of a face at 45 degrees.
    let axis = (normal.abs() * Triple::splat([1.0002, 1.0001, 1.0])).major_axis();
    [
        R::select(axis.x.is_positive(), position.z, position.x),
        R::select(axis.y.is_positive(), position.z, -position.y),
    ]
}

/// The SIMD form of [`Image::sample`]: nearest filtering with repeat wrapping.
#[inline(always)]
pub(crate) fn sample_nearest<F: Lanes>(image: &Image, [u, v]: [F; 2]) -> Triple<F> {
    let (width, height) = (image.width as i32, image.height as i32);
    let u = u + Image::TEXEL_BIAS as f32 / width as f32;
    let v = v + Image::TEXEL_BIAS as f32 / height as f32;
    let column = ((u - u.floor()) * width as f32).truncate().min(F::Int::splat(width - 1));
    let row = ((v - v.floor()) * height as f32).truncate().min(F::Int::splat(height - 1));
    let texel = F::Int::gather(&image.texels, row * width + column);
    // Each 10-bit channel holds the square root of the linear value.
    let encoded =
        Triple::new((texel & 1023).to_float(), (texel >> 10 & 1023).to_float(), (texel >> 20).to_float());
    encoded * encoded * F::splat(1.0 / (1023.0 * 1023.0))
}

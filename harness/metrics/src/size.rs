//! The check that two images have the same dimensions.

use image::RgbImage;

/// Two images cannot be compared because their dimensions differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the images differ in size: {}x{} and {}x{}", expected.0, expected.1, actual.0, actual.1)]
pub struct SizeMismatch {
    expected: (u32, u32),
    actual: (u32, u32),
}

pub(crate) fn check_sizes(actual: &RgbImage, expected: &RgbImage) -> Result<(), SizeMismatch> {
    let (actual, expected) = (actual.dimensions(), expected.dimensions());
    if actual == expected { Ok(()) } else { Err(SizeMismatch { expected, actual }) }
}

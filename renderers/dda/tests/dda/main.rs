//! Tests of both grid techniques, mostly against the reference renderer.

mod conversion;
mod images;
mod render;
mod shaders;

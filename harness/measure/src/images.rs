//! Conversion of framebuffers to RGB images and PNG files.

use std::io::Cursor;
use std::path::Path;

use image::{ImageFormat, RgbImage};
use renderbench_render::Framebuffer;
use renderbench_results::{Error, write_atomically};

/// The images of all views of a pass (one frame at each of the scene's `frame_times`), stacked from top to bottom in
/// the order in which they were rendered.
pub type PassImage = RgbImage;

/// Returns the image of each view of `pass`, which are `view_height` pixels high.
pub(crate) fn split_views(pass: &PassImage, view_height: u32) -> impl Iterator<Item = RgbImage> {
    pass.chunks_exact(3 * pass.width() as usize * view_height as usize).map(move |bytes| {
        RgbImage::from_raw(pass.width(), view_height, bytes.to_vec())
            .expect("a chunk has the length of a view")
    })
}

/// Copies `frame` without its alpha channel.
pub fn to_rgb_image(frame: &Framebuffer) -> RgbImage {
    let mut image = RgbImage::new(frame.size().width, frame.size().height);
    for (rgb, rgba) in image.as_chunks_mut::<3>().0.iter_mut().zip(frame.pixels()) {
        rgb.copy_from_slice(&rgba.to_le_bytes()[..3]);
    }
    image
}

/// Writes a PNG file atomically.
pub fn write_png(path: &Path, image: &RgbImage) -> Result<(), Error> {
    write_atomically(path, &encode_png(image))
}

pub(crate) fn encode_png(image: &RgbImage) -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png).expect("any RGB image can be encoded in memory");
    png.into_inner()
}

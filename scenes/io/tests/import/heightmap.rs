use std::io::Cursor;

use image::{ImageBuffer, ImageFormat, Luma};

use super::*;

fn encode_png(width: u32, samples: &[u16]) -> Vec<u8> {
    let image = ImageBuffer::<Luma<u16>, _>::from_raw(width, samples.len() as u32 / width, samples).unwrap();
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn sixteen_bit_samples_are_scaled_to_the_height_range() {
    let model = parse_model("a.png", encode_png(2, &[60000, 60001, 60002, 60004]));
    assert_eq!(model.statistics.bounds, Some([vec![0.0, 0.0, 60000.0], vec![1.0, 1.0, 60004.0]]));
    let Geometry::Heightfield(field) = &model.parts[0].geometry else { panic!("not a heightfield") };
    let relative_height = |column, row| field.height(column, row) - field.height(0, 0);
    assert!((relative_height(1, 1) - 0.3).abs() < 1e-6 && (relative_height(1, 0) - 0.075).abs() < 1e-3);
}

#[test]
fn a_constant_image_has_nonzero_height() {
    assert!(parse_model("a.png", encode_png(2, &[7; 4])).parts[0].bounds().size().y > 0.0);
}

#[test]
fn a_color_image_uses_its_first_channel() {
    assert_eq!(import::heightfield(&get_fixture_path("tiles.png")).unwrap().heights[..3], [1.0, 0.0, 1.0]);
}

#[test]
fn errors_report_their_cause() {
    assert_rejected("a.png", encode_png(1, &[1, 2]), None, "at least 2x2");
    assert_rejected("a.png", &encode_png(2, &[7; 4])[..50], None, "end of file");
}

/// The file holds 4 samples, so decoding before the check would give a different error.
#[test]
fn the_sample_limit_is_checked_before_decoding() {
    let mut bytes = encode_png(2, &[7; 4]);
    bytes[16..24].copy_from_slice([17_000u32.to_be_bytes(); 2].as_flattened());
    let mut crc = flate2::Crc::new();
    crc.update(&bytes[12..29]);
    bytes[29..33].copy_from_slice(&crc.sum().to_be_bytes());
    let expected = "289000000 samples in a heightmap are over the limit of 70000000";
    assert_rejected("a.png", &bytes, None, expected);

    let directory = tempfile::TempDir::new().unwrap();
    let path = directory.path().join("a.png");
    std::fs::write(&path, bytes).unwrap();
    assert!(import::heightfield(&path).unwrap_err().to_string().contains(expected));
}

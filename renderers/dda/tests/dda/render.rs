//! Rendering and comparison of test images.

use std::sync::Arc;

use renderbench_io::Scene;
use renderbench_session::{Options, Session, Technique};

/// Returns the RGBA image at time 0. Panics if `options` has a parameter that `technique` lacks.
pub fn render_image(technique: &'static Technique, scene: &Arc<Scene>, options: Options) -> Vec<u8> {
    for name in options.parameters.keys() {
        let is_declared = technique.knobs.iter().any(|parameter| parameter.name == name);
        assert!(is_declared, "{} has no parameter `{name}`", technique.name);
    }
    let mut session = Session::new(technique, scene.clone(), options).unwrap();
    session.draw(0.0).unwrap();
    session.frame().to_rgba()
}

/// Counts the pixels in which a channel differs by more than `tolerance` code values.
pub fn count_mismatches(actual: &[u8], expected: &[u8], tolerance: u8) -> usize {
    assert_eq!(actual.len(), expected.len());
    let pixels = actual.chunks(4).zip(expected.chunks(4));
    pixels.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > tolerance)).count()
}

//! The Euclidean distance transform of Felzenszwalb and Huttenlocher.

use rayon::prelude::*;

use super::dimensions::GridDimensions;

/// Given 0 at seed nodes and infinity elsewhere, returns each node's squared distance to the nearest seed, in
/// cells.
pub(super) fn compute_squared_distances(dimensions: GridDimensions, mut squared: Vec<f32>) -> Vec<f32> {
    let mut transposed = vec![0.0; squared.len()];
    // Each pass reads lines along the slowest axis and writes them as the fastest, so three restore the order.
    for length in [dimensions.0.z, dimensions.0.y, dimensions.0.x].map(|length| length as usize) {
        let stride = squared.len() / length;
        transposed.par_chunks_mut(length).enumerate().for_each_init(Vec::new, |envelope, (line, output)| {
            evaluate_lower_envelope(squared[line..].iter().step_by(stride).copied(), envelope, output);
        });
        std::mem::swap(&mut squared, &mut transposed);
    }
    squared
}

/// The parabola (x - `vertex`)² + `height`. It forms the lower envelope from `start` to the next parabola's
/// `start`.
struct Parabola {
    vertex: f32,
    height: f32,
    start: f32,
}

fn evaluate_lower_envelope(
    heights: impl Iterator<Item = f32>,
    envelope: &mut Vec<Parabola>,
    output: &mut [f32],
) {
    envelope.clear();
    for (vertex, height) in heights.enumerate().filter(|(_, height)| height.is_finite()) {
        let vertex = vertex as f32;
        let mut start = f32::NEG_INFINITY;
        while let Some(last) = envelope.last() {
            start = ((height - last.height) / (vertex - last.vertex) + vertex + last.vertex) / 2.0;
            if start > last.start {
                break;
            }
            envelope.pop();
        }
        envelope.push(Parabola { vertex, height, start });
    }
    for (x, output) in output.iter_mut().enumerate().rev() {
        while envelope.pop_if(|last| last.start > x as f32).is_some() {}
        *output = envelope
            .last()
            .map_or(f32::INFINITY, |lowest| (x as f32 - lowest.vertex).powi(2) + lowest.height);
    }
}

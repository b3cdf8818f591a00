//! LDR-FLIP, from "FLIP: A Difference Evaluator for Alternating Images" (Andersson, Nilsson, Akenine-Möller,
//! Oskarsson, Åström and Fairchild, 2020).
//!
//! It models the difference that a viewer perceives when two images alternate. The colour pipeline filters each
//! image with contrast sensitivity functions and takes the HyAB distance. The feature pipeline amplifies that
//! error where the edge or point responses of the images differ.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use glam::{Vec3, vec2, vec3};
use image::RgbImage;
use rayon::prelude::*;

use crate::color::{SRGB_TO_LINEAR, compute_hyab_distance, get_opponent_matrix, rgb_to_hunt_lab};
use crate::filter::{Kernel, Plane, evaluate_gaussian};

/// A 4K monitor 0.7 m wide, seen from 0.7 m.
const PIXELS_PER_DEGREE: f32 = 67.0;

/// The filtered Hunt-adjusted CIELAB colour and the edge and point responses of one pixel.
#[derive(Clone, Copy, Default)]
pub struct FlipFeatures {
    color: Vec3,
    edge: f32,
    point: f32,
}

/// Returns the features of each pixel, in row-major order.
pub fn compute_features(image: &RgbImage) -> Vec<FlipFeatures> {
    let pixels = image.as_chunks::<3>().0;
    let linear = &*SRGB_TO_LINEAR;
    let opponent = [0, 1, 2].map(|channel| {
        let weights = get_opponent_matrix().row(channel);
        Plane::from_fn(image.dimensions(), |index| {
            let [r, g, b] = pixels[index];
            weights.dot(vec3(linear[r as usize], linear[g as usize], linear[b as usize]))
        })
    });
    let sensitivity = ContrastSensitivity::new();
    let detector = FeatureDetector::new();
    let mut features = vec![FlipFeatures::default(); pixels.len()];
    features.par_chunks_mut(image.width() as usize).enumerate().for_each(|(y, row)| {
        sensitivity.fill_colors(&opponent, y, row);
        detector.fill_features(&opponent[0], y, row);
    });
    features
}

/// Returns the FLIP error of each pixel, from 0 to 1.
pub fn compute_errors(expected: &[FlipFeatures], actual: &[FlipFeatures]) -> Vec<f32> {
    let compute_color_distance = |a, b| compute_hyab_distance(a, b).powf(0.7);
    let max_distance = compute_color_distance(rgb_to_hunt_lab(Vec3::Y), rgb_to_hunt_lab(Vec3::Z));
    let compute_error = |(a, b): (&FlipFeatures, &FlipFeatures)| {
        if a.color == b.color {
            return 0.0;
        }
        let color = remap_color_error(compute_color_distance(a.color, b.color) / max_distance);
        let feature = (a.edge - b.edge).abs().max((a.point - b.point).abs());
        color.powf(1.0 - (feature * FRAC_1_SQRT_2).sqrt())
    };
    expected.par_iter().zip(actual).map(compute_error).collect()
}

/// The paper's piecewise linear mapping, which compresses large colour distances into the top 5% of the range.
fn remap_color_error(distance: f32) -> f32 {
    const KNEE: f32 = 0.4;
    const ERROR_AT_KNEE: f32 = 0.95;
    if distance < KNEE {
        distance * (ERROR_AT_KNEE / KNEE)
    } else {
        ERROR_AT_KNEE + (distance - KNEE) * ((1.0 - ERROR_AT_KNEE) / (1.0 - KNEE))
    }
}

/// The spatial contrast sensitivity filter of each opponent channel. Yellow-blue is a weighted sum of two Gaussians.
struct ContrastSensitivity {
    luminance: Kernel,
    red_green: Kernel,
    yellow_blue: [(Kernel, f32); 2],
}

impl ContrastSensitivity {
    fn new() -> Self {
        // The paper's terms are a·√(π/b)·exp(-π²x²/b), whose integral over the plane is proportional to a·√b.
        let create_kernel =
            |radius, b: f32| Kernel::gaussian(radius, (b / 2.0).sqrt() / PI * PIXELS_PER_DEGREE);
        let yellow_blue_terms = [(34.1, 0.04), (13.5, 0.025)];
        let integrate_term = |(a, b): (f32, f32)| a * b.sqrt();
        let total: f32 = yellow_blue_terms.map(integrate_term).iter().sum();
        Self {
            luminance: create_kernel(5, 0.0047),
            red_green: create_kernel(5, 0.0053),
            yellow_blue: yellow_blue_terms
                .map(|term| (create_kernel(10, term.1), integrate_term(term) / total)),
        }
    }

    fn fill_colors(&self, opponent: &[Plane; 3], y: usize, row: &mut [FlipFeatures]) {
        let luminance = self.luminance.filter_2d(&opponent[0], y);
        let red_green = self.red_green.filter_2d(&opponent[1], y);
        let [(wide, wide_weight), (narrow, narrow_weight)] = &self.yellow_blue;
        let (wide, narrow) = (wide.filter_2d(&opponent[2], y), narrow.filter_2d(&opponent[2], y));
        let to_rgb = get_opponent_matrix().inverse();
        for (x, pixel) in row.iter_mut().enumerate() {
            let filtered =
                vec3(luminance[x], red_green[x], wide[x] * wide_weight + narrow[x] * narrow_weight);
            pixel.color = rgb_to_hunt_lab((to_rgb * filtered).clamp(Vec3::ZERO, Vec3::ONE));
        }
    }
}

/// A Gaussian and its derivatives. The first derivative detects edges, and the second points.
struct FeatureDetector {
    gaussian: Kernel,
    first_derivative: Kernel,
    second_derivative: Kernel,
}

impl FeatureDetector {
    fn new() -> Self {
        const EDGE_WIDTH_DEGREES: f32 = 0.082;
        let sigma = 0.5 * EDGE_WIDTH_DEGREES * PIXELS_PER_DEGREE;
        let radius = (3.0 * sigma).ceil() as i32;
        Self {
            gaussian: Kernel::gaussian(radius, sigma),
            first_derivative: Kernel::new(radius, |x| -x * evaluate_gaussian(x, sigma)),
            second_derivative: Kernel::new(radius, |x| {
                ((x / sigma).powi(2) - 1.0) * evaluate_gaussian(x, sigma)
            }),
        }
    }

    fn fill_features(&self, luminance: &Plane, y: usize, row: &mut [FlipFeatures]) {
        let smoothed = self.gaussian.filter_vertical(luminance, y);
        let [edges, points] = [&self.first_derivative, &self.second_derivative].map(|kernel| {
            (
                kernel.filter_horizontal(&smoothed),
                self.gaussian.filter_horizontal(&kernel.filter_vertical(luminance, y)),
            )
        });
        for (x, pixel) in row.iter_mut().enumerate() {
            pixel.edge = vec2(edges.0[x], edges.1[x]).length();
            pixel.point = vec2(points.0[x], points.1[x]).length();
        }
    }
}

//! Selection of the default pixel, and unaccelerated sphere tracing of its ray.

use glam::UVec2;
use renderbench_model::View;
use renderbench_render::debug::{GBufferSample, Introspect, RayTrace, TraversalEvent};

use super::slice::{FieldSampler, Slice, evaluate_ray};

/// The cost quantile of the default pixel. The most expensive rays are outliers.
const COST_QUANTILE: f64 = 0.97;
const MIN_STEP_PIXELS: f64 = 0.1;
const MAX_STEP_COUNT: usize = 500;

/// Selects the pixel at [`COST_QUANTILE`] of those with a hit, within the central half of each axis if possible.
pub fn select_default_pixel(renderer: &mut dyn Introspect, view: &View) -> UVec2 {
    let size = UVec2::new(view.camera.size.width, view.camera.size.height);
    let gbuffer = renderer.render_gbuffer(view);
    let costs = renderer.render_cost_map(view).counts;
    let pixels = (0..).map(|index| UVec2::new(index % size.x, index / size.x)).zip(costs);
    // Hit distance breaks ties. Nonnegative floats sort like their bit patterns.
    let add_sort_key = |((pixel, cost), sample): (_, Option<GBufferSample>)| {
        Some((pixel, [cost, sample?.distance].map(f32::to_bits)))
    };
    let mut candidates: Vec<_> = pixels.zip(gbuffer).filter_map(add_sort_key).collect();
    let is_central =
        |&(pixel, _): &(UVec2, _)| pixel.cmpge(size / 4).all() && pixel.cmplt(size - size / 4).all();
    if candidates.iter().any(is_central) {
        candidates.retain(is_central);
    }
    candidates.sort_by_key(|&(_, sort_key)| sort_key);
    candidates.get((candidates.len() as f64 * COST_QUANTILE) as usize).map_or(size / 2, |&(pixel, _)| pixel)
}

/// Sphere-traces the scene's SDF (Hart 1996) along the part of `ray` that `slice` shows.
pub fn sphere_trace(ray: &RayTrace, slice: &Slice, sample_field: &mut FieldSampler) -> RayTrace {
    let min_step = MIN_STEP_PIXELS * slice.pixel_size;
    let t_end = slice.compute_t_end(ray);
    let mut events = Vec::new();
    let mut t = 0.0;
    while events.len() < MAX_STEP_COUNT && t < t_end - min_step {
        let radius = sample_field(&[evaluate_ray(ray, t).as_vec3()])[0].abs();
        if radius.is_infinite() {
            break;
        }
        events.push(TraversalEvent::SdfEvaluation { t: t as f32, radius });
        t += f64::from(radius).max(min_step);
    }
    RayTrace { events, ..*ray }
}

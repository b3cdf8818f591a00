//! Heat maps of per-pixel traversal cost.

use image::{GrayImage, RgbImage};
use renderbench_metrics::render_heat_map;
use renderbench_model::Size;
use renderbench_render::Declined;
use renderbench_render::debug::{CostMap, CostScope};
use renderbench_session::Session;

/// The quantile of the nonzero costs that the colour scale covers. Outliers would leave all other pixels dark.
const SCALE_QUANTILE: f64 = 0.99;

/// The per-pixel cost of a frame as a heat map, on a linear scale from 0 to `max_cost`.
pub struct CostHeatMap {
    /// The heat map, with the size of the frame.
    pub image: RgbImage,
    /// The cost of the brightest colour. Higher costs are clamped.
    pub max_cost: f32,
    /// Such as "steps for each pixel".
    pub unit: String,
}

impl CostHeatMap {
    /// Measures the cost of the frame at `time` seconds.
    pub fn render(session: &mut Session, time: f64) -> Result<Self, Declined> {
        let (costs, unit) = measure_pixel_costs(session, time)?;
        Ok(Self::new(session.frame().size(), &costs, unit))
    }

    pub(crate) fn new(size: Size, costs: &[f32], unit: String) -> Self {
        let mut nonzero: Vec<_> = costs.iter().copied().filter(|&cost| cost > 0.0).chain([1.0]).collect();
        let quantile_index = (nonzero.len() as f64 * SCALE_QUANTILE) as usize;
        let max_cost = round_up_scale(*nonzero.select_nth_unstable_by(quantile_index, f32::total_cmp).1);
        let codes = costs.iter().map(|cost| (cost / max_cost * 255.0).round() as u8).collect();
        let codes = GrayImage::from_raw(size.width, size.height, codes).expect("one cost per pixel");
        Self { image: render_heat_map(&codes), max_cost, unit }
    }

    /// Returns the legend, such as "0 to 16 steps for each pixel".
    pub(crate) fn describe_scale(&self) -> String {
        format!("0 to {} {}", self.max_cost, self.unit)
    }
}

/// Rounds `cost` up to a limit that divides into four legend ticks with at most two significant digits.
fn round_up_scale(cost: f32) -> f32 {
    const MANTISSAS: [f32; 11] = [4.0, 8.0, 12.0, 16.0, 20.0, 24.0, 32.0, 40.0, 60.0, 80.0, 100.0];
    let decade = 10f32.powi(cost.log10().floor() as i32).max(10.0);
    let limits = MANTISSAS.map(|mantissa| mantissa * (decade / 10.0));
    limits.into_iter().find(|&limit| limit >= cost).unwrap_or(cost)
}

/// Returns the cost of each pixel, averaged over its samples, and the unit.
pub(crate) fn measure_pixel_costs(session: &mut Session, time: f64) -> Result<(Vec<f32>, String), Declined> {
    let (CostMap { unit, scope, counts }, samples_per_row) = session
        .run_debug_query(time, |renderer, view| {
            (renderer.render_cost_map(view), view.camera.size.width as usize)
        })?;
    let size = session.frame().size();
    let width = size.width as usize;
    let samples_per_axis = samples_per_row / width;
    let mut means = vec![0.0; size.pixel_count()];
    for (sample_y, row) in counts.chunks(samples_per_row).enumerate() {
        let pixel_row = &mut means[sample_y / samples_per_axis * width..];
        for (mean, samples) in pixel_row.iter_mut().zip(row.chunks(samples_per_axis)) {
            *mean += samples.iter().sum::<f32>() / samples_per_axis.pow(2) as f32;
        }
    }
    let element = if samples_per_axis > 1 { "sample" } else { "pixel" };
    let unit = match scope {
        CostScope::Pixel => format!("{unit} for each {element}"),
        CostScope::Tile(side) => format!("{unit} for each tile of {side}×{side} {element}s"),
        CostScope::Column => format!("{unit} for each column of {element}s"),
    };
    Ok((means, unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_is_rounded_up_and_ignores_outliers() {
        let mut costs = vec![13.0; 1000];
        costs[..3].fill(5000.0);
        costs[500..].fill(0.0);
        let map = CostHeatMap::new(Size { width: 100, height: 10 }, &costs, "steps".into());
        assert_eq!(map.describe_scale(), "0 to 16 steps");
        assert!(map.image[(0, 0)].0[0] > 250 && map.image[(0, 9)].0[0] == 0);
        assert_eq!(CostHeatMap::new(Size { width: 1, height: 1 }, &[0.0], "steps".into()).max_cost, 4.0);
    }
}

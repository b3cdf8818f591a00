//! Conformance tests for every technique, at every SIMD level that the machine supports.
//!
//! With `RENDERBENCH_TEST_DEVICE=gpu` they render on the GPU instead, and fail if there is no adapter.

mod analytic;
mod brute_force;
mod builtins;
mod camera_on_surface;
mod cases;
mod coordinate_limits;
mod introspection;
mod marchers;
mod motion;
mod precision;
mod random_scenes;
mod shaders;
mod vertex_normals;

use std::sync::Arc;

use image::RgbImage;
use renderbench::core::{Counters, Declined, Options, Plan, Session, Simd};
use renderbench::measure::{RenderError, registry, to_rgb_image};
use renderbench::scenes::{Scene, Size};
use renderbench::store::Device;
use renderbench_metrics::{PixelTolerance, ReferenceImage, render_heat_map};

/// The frame at time 0, and the session that rendered it.
struct RenderOutput {
    image: RgbImage,
    plan: Plan,
    session: Session,
}

impl RenderOutput {
    fn count_work(&mut self) -> Counters {
        self.session.count_work(0.0).unwrap()
    }
}

fn get_test_device() -> Device {
    let name = std::env::var("RENDERBENCH_TEST_DEVICE").unwrap_or("cpu".into());
    serde_json::from_value(name.into()).expect("RENDERBENCH_TEST_DEVICE must be cpu or gpu")
}

/// Returns the SIMD levels that select different code in `renderer`.
fn list_simd_levels(renderer: &str) -> Vec<Simd> {
    if renderer == "reference" || get_test_device() == Device::Gpu {
        vec![Simd::best()]
    } else {
        Simd::available()
    }
}

/// Returns `renderers`, with `raster-pipeline` after `raster` if the test device is the GPU.
fn expand_variants<'a>(renderers: &[&'a str]) -> Vec<&'a str> {
    let get_variant =
        |renderer| (renderer == "raster" && get_test_device() == Device::Gpu).then_some("raster-pipeline");
    renderers.iter().flat_map(|&renderer| [renderer].into_iter().chain(get_variant(renderer))).collect()
}

fn create_options(width: u32, height: u32) -> Options {
    Options { size: Size { width, height }, ..Options::default() }
}

fn parse_scene(document: &serde_json::Value) -> Arc<Scene> {
    Scene::from_json("test", &document.to_string()).unwrap().into()
}

fn try_render(
    device: Device,
    renderer: &str,
    scene: &Arc<Scene>,
    options: &Options,
) -> Result<RenderOutput, Declined> {
    let technique = registry::find(renderer).unwrap();
    let mut session = match Session::new(technique, scene.clone(), Options { device, ..options.clone() }) {
        Err(RenderError::Unsupported(reason)) => return Err(reason),
        result => result.unwrap(),
    };
    session.time_frames(&[0.0]).unwrap();
    let framebuffer = session.read_back().unwrap();
    assert!(framebuffer.pixels().iter().all(|pixel| pixel >> 24 == 255), "{renderer} left a pixel unwritten");
    Ok(RenderOutput { image: to_rgb_image(framebuffer), plan: session.plan().clone(), session })
}

fn render_on(device: Device, renderer: &str, scene: &Arc<Scene>, options: &Options) -> RenderOutput {
    try_render(device, renderer, scene, options)
        .unwrap_or_else(|reason| panic!("{renderer} does not support the scene: {reason}"))
}

/// Renders on the test device. The reference renderer always uses the CPU.
fn render(renderer: &str, scene: &Arc<Scene>, options: &Options) -> RenderOutput {
    render_on(if renderer == "reference" { Device::Cpu } else { get_test_device() }, renderer, scene, options)
}

/// If the fraction of mismatched pixels exceeds `limit`, saves `actual` and its FLIP heat map and returns a failure
/// message.
fn compare_images_with_limit(
    label: &str,
    actual: &RgbImage,
    expected: &RgbImage,
    tolerance: PixelTolerance,
    limit: f64,
) -> Option<String> {
    let fraction = tolerance.compute_mismatch_fraction(actual, expected, None).unwrap();
    (fraction > limit).then(|| {
        let stem = format!("{}/{}", env!("CARGO_TARGET_TMPDIR"), label.replace(' ', "-"));
        let flip_map = ReferenceImage::new(expected.clone()).compare(actual).unwrap().flip_map;
        actual.save(format!("{stem}.png")).unwrap();
        render_heat_map(&flip_map).save(format!("{stem}-errors.png")).unwrap();
        format!(
            "{label}: {tolerance:?} mismatch fraction {fraction:.4} exceeds {limit}; see {stem}-errors.png"
        )
    })
}

/// Calls `compare_images_with_limit` with the default limit of `tolerance`.
fn compare_images(
    label: &str,
    actual: &RgbImage,
    expected: &RgbImage,
    tolerance: PixelTolerance,
) -> Option<String> {
    compare_images_with_limit(label, actual, expected, tolerance, tolerance.max_mismatch_fraction())
}

/// Returns a failure message for each variant of `renderers` whose image differs from the reference image.
fn compare_with_reference(
    label: &str,
    scene: &Arc<Scene>,
    options: &Options,
    renderers: &[&str],
    tolerance: PixelTolerance,
) -> Vec<String> {
    let expected = render("reference", scene, options).image;
    let compare_renderer = |renderer| {
        let actual = render(renderer, scene, options).image;
        compare_images(&format!("{label} {renderer}"), &actual, &expected, tolerance)
    };
    expand_variants(renderers).into_iter().filter_map(compare_renderer).collect()
}

#[track_caller]
fn assert_no_failures(failures: impl IntoIterator<Item = String>) {
    let failures: Vec<_> = failures.into_iter().collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

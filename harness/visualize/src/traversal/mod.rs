//! Traversal diagrams: a slice of the scene's SDF, and each technique's traversal of one primary ray.
//!
//! Each technique traces the ray twice: with its accelerations disabled, and as it is benchmarked. The diagram
//! shows only the [`TraversalEvent`](renderbench_render::debug::TraversalEvent)s that it reports, in the vertical
//! plane that contains the ray.

mod canvas;
mod marker;
mod panel;
mod ray;
mod slice;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{UVec2, Vec3};
use image::RgbImage;
use renderbench_analysis::format::format_compact;
use renderbench_io::Scene;
use renderbench_measure::{RunConfig, to_rgb_image};
use renderbench_model::{Device, Effect, Effects};
use renderbench_registry as registry;
use renderbench_render::debug::RayTrace;
use renderbench_render::{Declined, RenderError};
use renderbench_session::{Options, Session, Technique};
use renderbench_study::list_accelerations;

use panel::{LegendEntry, PANEL_SIZE, compose_panel, render_caption};
pub use slice::AxisPlane;
use slice::{FieldSampler, SceneBounds, Slice};

/// The techniques that traverse one primary ray per pixel.
pub const TRAVERSING_TECHNIQUES: [&str; 4] = ["raymarch", "fixed-step", "dda", "raytrace"];

/// The inputs of a [`Diagram`].
pub struct DiagramRequest<'a> {
    /// The scene to trace.
    pub scene: Arc<Scene>,
    /// The animation time, in seconds.
    pub time: f64,
    /// The image size and the renderer parameters.
    pub config: &'a RunConfig,
    /// The x and y of the pixel to trace. Defaults to a high-cost pixel near the center.
    pub pixel: Option<[u32; 2]>,
    /// The plane of the SDF slice. Defaults to the vertical plane that contains the ray.
    pub slice_plane: Option<AxisPlane>,
    /// The techniques to compare, one per row.
    pub techniques: Vec<&'static Technique>,
}

/// A rendered traversal diagram.
pub struct Diagram {
    /// The grid of panels.
    pub image: RgbImage,
    /// One line for the pixel, then one with the event counts of each traversal.
    pub summary: Vec<String>,
}

/// The traced ray, and the view of it that all techniques share.
struct PrimaryRay {
    pixel: UVec2,
    trace: RayTrace,
    scene_bounds: SceneBounds,
    side_view: Slice,
}

struct TraversalPanel {
    image: RgbImage,
    summary: String,
}

impl DiagramRequest<'_> {
    /// Prepares each technique, traces the ray and renders the diagram.
    pub fn render_diagram(&self) -> Result<Diagram> {
        let size = self.config.options.size;
        if let Some([x, y]) = self.pixel {
            ensure!(x < size.width && y < size.height, "--pixel {x},{y} is outside the image of size {size}");
        }
        let raymarch = registry::find("raymarch").expect("`raymarch` is registered");
        let shadows = [Effect::Shadows].into_iter().collect();
        let mut session = self.create_session(raymarch, shadows, &[]).context("the scene has no SDF")?;
        session.draw(self.time)?;
        let frame = to_rgb_image(session.frame());
        let ray = self.trace_primary_ray(self.create_session(raymarch, Effects::NONE, &[])?)?;
        let mut sample_sdf =
            |points: &[Vec3]| self.sample_field(&mut session, points).expect("`raymarch` has an SDF");

        let mut summary =
            vec![format!("pixel {},{}: {}", ray.pixel.x, ray.pixel.y, describe_hit(&ray.trace))];
        let mut rows = vec![vec![
            self.render_frame_panel(&frame, ray.pixel),
            self.render_sdf_panel(&ray, &mut sample_sdf),
        ]];
        for &technique in &self.techniques {
            let panels = [false, true].into_iter().map(|is_accelerated| {
                self.render_traversal_panel(technique, is_accelerated, &ray, &mut sample_sdf)
            });
            match panels.collect::<Result<Vec<_>, _>>() {
                Ok(panels) => {
                    summary.extend(panels.iter().map(|panel| panel.summary.clone()));
                    rows.push(panels.into_iter().map(|panel| panel.image).collect());
                }
                Err(error) if self.techniques.len() == 1 => return Err(error).context(technique.name),
                Err(error) => {
                    summary.push(format!("{}: {error}", technique.name));
                    rows.push(vec![compose_panel(technique.name, "", [render_caption(&error.to_string())])]);
                }
            }
        }
        Ok(Diagram { image: panel::compose_grid(&rows), summary })
    }

    /// Creates a CPU session with one sample per pixel, and with each of `disabled_parameters` set to 0.
    fn create_session(
        &self,
        technique: &'static Technique,
        effects: Effects,
        disabled_parameters: &[&str],
    ) -> Result<Session, RenderError> {
        let mut options = Options {
            effects: Some(effects),
            samples_per_axis: 1,
            device: Device::Cpu,
            ..self.config.create_options(technique.name)
        };
        options.parameters.extend(disabled_parameters.iter().map(|&name| (name.to_owned(), 0.0)));
        Session::new(technique, self.scene.clone(), options)
    }

    fn sample_field(&self, session: &mut Session, points: &[Vec3]) -> Option<Vec<f32>> {
        session.run_debug_query(self.time, |renderer, _| renderer.sample_field(points)).ok()?
    }

    fn trace_pixel(&self, session: &mut Session, pixel: UVec2) -> Result<RayTrace, RenderError> {
        let trace = session.run_debug_query(self.time, |renderer, view| renderer.trace_pixel(view, pixel))?;
        Ok(trace.ok_or_else(|| Declined("this renderer does not support traversal traces".into()))?)
    }

    fn trace_primary_ray(&self, mut session: Session) -> Result<PrimaryRay, RenderError> {
        let pixel = match self.pixel {
            Some(pixel) => pixel.into(),
            None => session.run_debug_query(self.time, ray::select_default_pixel)?,
        };
        let trace = self.trace_pixel(&mut session, pixel)?;
        let scene_bounds = SceneBounds::new(&self.scene.world(self.time));
        let side_view =
            scene_bounds.slice_along_ray(&trace, scene_bounds.compute_t_enter(&trace), PANEL_SIZE);
        Ok(PrimaryRay { pixel, trace, scene_bounds, side_view })
    }

    fn render_frame_panel(&self, frame: &RgbImage, pixel: UVec2) -> RgbImage {
        let caption = "The panels below show its primary ray from the side; the red ring is the hit. Grey is \
                       solid, insets magnify the hit, and scale bars are in scene units. The marchers trace each \
                       instance separately, so a circle may overlap another instance.";
        let title = format!("Pixel {},{}", pixel.x, pixel.y);
        let subtitle = format!("of {}", self.scene.name.replace(char::is_control, " "));
        compose_panel(&title, &subtitle, [panel::render_thumbnail(frame, pixel), render_caption(caption)])
    }

    fn render_sdf_panel(&self, ray: &PrimaryRay, sample_sdf: &mut FieldSampler) -> RgbImage {
        let (slice, subtitle) = match self.slice_plane {
            Some(plane) => (
                ray.scene_bounds.slice_across_axis(plane, PANEL_SIZE),
                format!("at {} = {}", AxisPlane::AXIS_NAMES[plane.axis], plane.coordinate),
            ),
            None => (
                ray.scene_bounds.slice_along_ray(&ray.trace, 0.0, PANEL_SIZE),
                "in the vertical plane of the ray".into(),
            ),
        };
        let trace = self.slice_plane.is_none().then(|| ray::sphere_trace(&ray.trace, &slice, sample_sdf));
        let mut caption = format!(
            "The minimum of all instances' distance bounds: orange outside, blue inside, with an isoline every {} units.",
            format_compact(panel::compute_isoline_spacing(&slice), 1)
        );
        if let Some(trace) = &trace {
            let step_count = trace.events.len();
            caption += &format!(
                " The {step_count} circles are sphere tracing steps from the ray origin, without a BVH."
            );
        }
        let image = panel::render_sdf(&slice, sample_sdf, trace.as_ref());
        compose_panel("Signed distance field", &subtitle, [image, render_caption(&caption)])
    }

    /// The cross-section comes from the technique's own field if it has one, and otherwise from `sample_sdf`.
    fn render_traversal_panel(
        &self,
        technique: &'static Technique,
        is_accelerated: bool,
        ray: &PrimaryRay,
        sample_sdf: &mut FieldSampler,
    ) -> Result<TraversalPanel, RenderError> {
        let disabled_parameters = if is_accelerated { Vec::new() } else { list_accelerations(technique) };
        let mut session = self.create_session(technique, Effects::NONE, &disabled_parameters)?;
        let trace = self.trace_pixel(&mut session, ray.pixel)?;
        let slice = if trace.direction.abs_diff_eq(ray.trace.direction, 1e-5) {
            ray.side_view
        } else {
            ray.scene_bounds.slice_along_ray(&trace, 0.0, PANEL_SIZE)
        };
        let mut sample_field =
            |points: &[Vec3]| self.sample_field(&mut session, points).unwrap_or_else(|| sample_sdf(points));
        let markers = marker::create_markers(&trace, technique.name);
        let entries = panel::count_markers(&markers);
        let contents = [
            panel::render_trace(&slice, &mut sample_field, &trace, &markers),
            panel::render_legend(&entries),
        ];

        let (variant, overrides) = if is_accelerated {
            ("as benchmarked", String::new())
        } else {
            let assignments: Vec<_> = disabled_parameters.iter().map(|name| format!("{name}=0")).collect();
            ("without accelerations", format!(" ({})", assignments.join(", ")))
        };
        let hit = describe_hit(&trace);
        let image = compose_panel(technique.name, &format!("{variant}: {hit}"), contents);
        let details: Vec<_> = entries.iter().map(LegendEntry::format_label).chain([hit]).collect();
        let summary = format!("{} {variant}{overrides}: {}", technique.name, details.join("; "));
        Ok(TraversalPanel { image, summary })
    }
}

fn describe_hit(trace: &RayTrace) -> String {
    trace.t_hit.map_or("no hit".into(), |t_hit| format!("hit at t = {}", format_compact(t_hit.into(), 3)))
}

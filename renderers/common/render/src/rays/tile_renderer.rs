//! The [`Renderer`] of a [`Tracer`]: runs the integrator on each tile, in parallel.

use std::sync::Mutex;

use glam::{DVec3, UVec2, Vec3};
use renderbench_model::{Material, View, World};
use renderbench_shading::{MAX_RAY_DEPTH, MaterialTable};
use renderbench_simd::{Lanes, dispatch, prefetch};

use super::bounce::BounceState;
use super::gbuffer::{PrimaryHits, enumerate_tile_pixels, render_gbuffer};
use super::hit::{HitRecorder, SurfaceBuffer};
use super::output::OutputTile;
use super::packet::{RAYS, TILE_SIZE, decode_tile_coordinates};
use super::primary::PrimaryRayGenerator;
use super::tracer::Tracer;
use super::whitted::{ShadingScratch, WhittedIntegrator};
use crate::counters::Counters;
use crate::debug::{CostMap, CostScope, GBufferSample, Introspect, RayTrace, StepCounts};
use crate::framebuffer::{Framebuffer, PixelFormat, TileViewMut};
use crate::per_thread::PerThread;
use crate::renderer::Renderer;
use crate::settings::RenderSettings;

/// The width of a scheduling unit in pixels. It trades scheduling overhead against load balance.
const JOB_WIDTH: usize = 8 * TILE_SIZE;

/// A [`Renderer`] that casts rays with a [`Tracer`].
pub struct TileRenderer<T: Tracer> {
    tracer: T,
    materials: MaterialTable,
    settings: RenderSettings,
    origin: DVec3,
    workspaces: PerThread<Box<Workspace<T::Scratch>>>,
}

#[derive(Default)]
struct Workspace<S> {
    bounces: [BounceState; MAX_RAY_DEPTH],
    scratch: ShadingScratch<S>,
}

impl<T: Tracer> TileRenderer<T> {
    /// Creates a renderer for a tracer whose material indices are those of `world`. Call it on the thread pool that
    /// will render, whose thread count sets the number of workspaces.
    pub fn new(tracer: T, world: &World, settings: &RenderSettings) -> Self {
        Self::with_materials(tracer, world.materials(), world, settings)
    }

    /// As [`new`](Self::new), for a tracer whose material indices refer to the `materials` of a conversion.
    pub fn with_materials(
        tracer: T,
        materials: &[Material],
        world: &World,
        settings: &RenderSettings,
    ) -> Self {
        Self {
            tracer,
            materials: MaterialTable::new(materials, world.origin()),
            settings: settings.clone(),
            origin: world.origin(),
            workspaces: PerThread::default(),
        }
    }

    /// Renders `target` in jobs of `job_width` pixels, and calls `on_job_done(left, top, tracer_scratch)` after each.
    fn render_jobs(
        &self,
        view: &View,
        target: &mut Framebuffer,
        job_width: usize,
        on_job_done: &(dyn Fn(usize, usize, &mut T::Scratch) + Sync),
    ) {
        let integrator =
            WhittedIntegrator::new(&self.tracer, &self.materials, view, self.origin, &self.settings);
        let camera = PrimaryRayGenerator::new(view, self.origin);
        target.for_each_tile(job_width, |mut job| {
            let workspace = &mut **self.workspaces.lock_current();
            dispatch!(self.settings.simd, F => render_job::<F, T>(&integrator, &camera, &mut job, workspace));
            on_job_done(job.left, job.top, &mut workspace.scratch.tracer_scratch);
        });
    }

    fn take_counters(&mut self) -> Counters {
        let mut counters = Counters::default();
        for Workspace { scratch, .. } in self.workspaces.iter_mut().map(Box::as_mut) {
            let counts = std::mem::take(&mut scratch.counts);
            counters.add("eye_hits", counts.primary_hits);
            counters.add("shadow_rays", counts.shadow_rays);
            counters.add("reflect_rays", counts.reflection_rays);
            counters.add("refract_rays", counts.refraction_rays);
            T::take_counts(&mut scratch.tracer_scratch, &mut counters);
        }
        counters
    }
}

#[inline(always)]
fn render_job<F: Lanes, T: Tracer>(
    integrator: &WhittedIntegrator<T>,
    camera: &PrimaryRayGenerator,
    job: &mut TileViewMut<TILE_SIZE>,
    Workspace { bounces, scratch }: &mut Workspace<T::Scratch>,
) {
    let mut output = OutputTile::new(job.format);
    for left in (0..job.width()).step_by(TILE_SIZE) {
        camera.generate_rays::<F>(job.left + left, job.top, &mut bounces[0].rays);
        // Without the prefetch, the cache misses of this tile's stores stall those of the next.
        job.rows.iter().filter_map(|row| row.get(left)).for_each(prefetch);
        integrator.integrate::<F>(bounces, scratch, &mut output);
        output.copy_to(job, left);
    }
}

impl<T: Tracer> Renderer for TileRenderer<T> {
    fn draw(&mut self, view: &View, target: &mut Framebuffer) -> Counters {
        self.render_jobs(view, target, JOB_WIDTH, &|_, _, _| {});
        self.take_counters()
    }

    fn accumulation_format(&self) -> PixelFormat {
        PixelFormat::LinearF32
    }

    fn introspect(&mut self) -> Option<&mut dyn Introspect> {
        Some(self)
    }
}

impl<T: Tracer> Introspect for TileRenderer<T> {
    fn render_gbuffer(&mut self, view: &View) -> Vec<Option<GBufferSample>> {
        render_gbuffer(&self.tracer, &self.materials, view, self.origin, self.settings.simd)
    }

    /// Renders one tile per job, and collects the tracer's counters after each.
    fn render_cost_map(&mut self, view: &View) -> CostMap {
        let size = view.camera.size;
        let costs = Mutex::new(vec![0.0; size.pixel_count()]);
        self.render_jobs(view, &mut Framebuffer::new(size), TILE_SIZE, &|left, top, scratch| {
            let ray_steps = self.tracer.step_counts(scratch).map(StepCounts::per_ray);
            let mut counters = Counters::default();
            T::take_counts(scratch, &mut counters);
            let tile_cost: u64 = counters.iter().map(|(_, count)| count).sum();
            let mut costs = costs.lock().expect("no thread panicked");
            for (ray_index, pixel_index) in enumerate_tile_pixels(size, left, top) {
                costs[pixel_index] = ray_steps.map_or(tile_cost as f32, |steps| steps[ray_index] as f32);
            }
        });
        // Discard the ray counts, which would otherwise be added to those of the next frame.
        self.take_counters();

        let mut scratch = T::Scratch::default();
        let mut counters = Counters::default();
        T::take_counts(&mut scratch, &mut counters);
        let names: Vec<_> = counters.iter().map(|(name, _)| name.replace('_', " ")).collect();
        let (unit, scope) = match self.tracer.step_counts(&scratch) {
            Some(_) => ("steps".to_owned(), CostScope::Pixel),
            None if names.is_empty() => ("nothing counted".to_owned(), CostScope::Pixel),
            None => (names.join(" + "), CostScope::Tile(TILE_SIZE)),
        };
        CostMap { unit, scope, counts: costs.into_inner().expect("no thread panicked") }
    }

    fn trace_pixel(&mut self, view: &View, pixel: UVec2) -> Option<RayTrace> {
        let [x, y] = pixel.to_array().map(|coordinate| coordinate as usize);
        let ray_index =
            (0..RAYS).position(|index| decode_tile_coordinates(index) == [x % TILE_SIZE, y % TILE_SIZE])?;
        let camera = PrimaryRayGenerator::new(view, self.origin);
        let mut hits = Box::<PrimaryHits<T::Scratch>>::default();
        hits.trace::<f32, T>(&self.tracer, &self.materials, &camera, [x - x % TILE_SIZE, y - y % TILE_SIZE]);
        let mut discarded = Box::<SurfaceBuffer>::default();
        let mut recorder = HitRecorder::new(&self.materials, &mut discarded, false);
        Some(RayTrace {
            origin: hits.rays.origin.get::<f32>(ray_index).into(),
            direction: hits.rays.direction.get::<f32>(ray_index).into(),
            events: self.tracer.record_traversal(&hits.rays, ray_index, &mut recorder)?,
            t_hit: hits.get_sample(ray_index).map(|sample| sample.distance),
        })
    }

    fn sample_field(&self, points: &[Vec3]) -> Option<Vec<f32>> {
        self.tracer.sample_field(points)
    }
}

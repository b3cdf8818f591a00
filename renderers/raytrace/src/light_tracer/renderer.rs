//! The two passes of a frame: light rays splat irradiance to the film, then primary rays shade it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::{View, World};
use renderbench_render::debug::{CostMap, CostScope, GBufferSample, Introspect};
use renderbench_render::rays::{
    OutputTile, PrimaryRayGenerator, RAYS, RayCoherence, RayMask, RayPacket, SurfaceHit, TILE_SIZE, Tracer,
    decode_tile_coordinates, generate_ao_directions, generate_light_samples, render_gbuffer, vectors,
};
use renderbench_render::{
    Counters, Declined, Framebuffer, Parameter, ParameterKind, PerThread, PixelFormat, RenderSettings,
    Renderer, TileViewMut,
};
use renderbench_shading::{
    Bsdf, LightData, Lighting, MaterialTable, apply_fog, compute_ray_offset, shade_ambient, shade_direct,
};
use renderbench_simd::{Lanes, Mask, SoaF32, SoaVec3, Triple, dispatch, iter_set_bits};

use super::camera::CameraConnector;
use super::emitter::Emitter;
use super::film::Film;
use crate::acceleration::AccelerationStructure;
use crate::intersect::QueryScratch;

pub const LIGHT_RAYS: Parameter = Parameter {
    name: "light-rays",
    description: "rays emitted per light and image pixel",
    default: 16.0,
    range: [0.01, 4096.0],
    kind: ParameterKind::Real,
};

pub struct LightTracer {
    structure: AccelerationStructure,
    materials: MaterialTable,
    settings: RenderSettings,
    origin: DVec3,
    /// All bounded geometry is within this distance of `origin`.
    scene_radius: f32,
    film: Film,
    thread_states: PerThread<Box<ThreadState>>,
}

#[derive(Default)]
struct ThreadState {
    /// Light rays or primary rays.
    rays: RayPacket,
    /// Camera connections or AO rays, from the hits of `rays`.
    occlusion_rays: RayPacket,
    occluded: RayMask,
    /// The cell measure of each light ray, or the AO visibility of each primary hit.
    weight: SoaF32,
    irradiance: SoaVec3,
    /// The integer pixel index of each camera connection.
    pixel_index: SoaF32,
    scratch: QueryScratch,
    primary_hit_count: u64,
    light_ray_count: u64,
    connection_count: u64,
}

/// The per-frame inputs of the shading pass.
struct ShadingContext {
    ray_generator: PrimaryRayGenerator,
    image_width: usize,
    lighting: Lighting,
    /// Empty without AO.
    ao_directions: Vec<Vec3>,
    ao_radius: f32,
}

/// A light, or one sample of an area light, with its fraction of the light's power.
struct WeightedEmitter {
    emitter: Emitter,
    weight: f32,
}

impl Renderer for LightTracer {
    fn draw(&mut self, view: &View, framebuffer: &mut Framebuffer) -> Counters {
        self.film.resize(view.camera.size);
        self.trace_lights(view, |pixel_index, irradiance| self.film.add_splat(pixel_index, irradiance));

        let context = ShadingContext {
            ray_generator: PrimaryRayGenerator::new(view, self.origin),
            image_width: view.camera.size.width as usize,
            lighting: Lighting::new(view, self.origin),
            ao_directions: generate_ao_directions(&self.settings),
            ao_radius: view.environment.occlusion_radius as f32,
        };
        let simd = self.settings.simd;
        framebuffer.for_each_tile(
            TILE_SIZE,
            |mut tile| dispatch!(simd, F => self.shade_tile::<F>(&context, &mut tile)),
        );

        let mut counters = Counters::default();
        for state in self.thread_states.iter_mut() {
            counters.add("eye_hits", std::mem::take(&mut state.primary_hit_count));
            counters.add("light_rays", std::mem::take(&mut state.light_ray_count));
            counters.add("camera_rays", std::mem::take(&mut state.connection_count));
            // Every ray technique reports these counters.
            for name in ["shadow_rays", "reflect_rays", "refract_rays"] {
                counters.add(name, 0);
            }
            AccelerationStructure::take_counts(&mut state.scratch, &mut counters);
        }
        counters
    }

    fn accumulation_format(&self) -> PixelFormat {
        PixelFormat::LinearF32
    }

    fn introspect(&mut self) -> Option<&mut dyn Introspect> {
        Some(self)
    }
}

impl Introspect for LightTracer {
    fn render_gbuffer(&mut self, view: &View) -> Vec<Option<GBufferSample>> {
        render_gbuffer(&self.structure, &self.materials, view, self.origin, self.settings.simd)
    }

    fn render_cost_map(&mut self, view: &View) -> CostMap {
        let splat_counts: Vec<_> = (0..view.camera.size.pixel_count()).map(|_| AtomicU32::new(0)).collect();
        self.trace_lights(view, |pixel_index, _| _ = splat_counts[pixel_index].fetch_add(1, Relaxed));
        // Resets the counters, which the next frame would otherwise include.
        self.thread_states = Default::default();
        let counts = splat_counts.into_iter().map(|count| count.into_inner() as f32).collect();
        CostMap { unit: "unoccluded camera connections".into(), scope: CostScope::Pixel, counts }
    }
}

impl LightTracer {
    pub fn new(world: &World, settings: &RenderSettings) -> Result<Self, Declined> {
        let origin = world.origin();
        let bounds = world.bounds();
        let scene_radius =
            if bounds.is_finite() { bounds.center().distance(origin) + bounds.size().length() } else { 0.0 };
        let (structure, materials) = AccelerationStructure::build(world, settings)?;
        Ok(Self {
            structure,
            materials: MaterialTable::new(&materials, origin),
            settings: settings.clone(),
            origin,
            scene_radius: scene_radius as f32,
            film: Film::default(),
            thread_states: PerThread::default(),
        })
    }

    /// Traces all light rays, and calls `splat(pixel_index, irradiance)` for each unoccluded camera connection.
    fn trace_lights(&self, view: &View, splat: impl Fn(usize, Vec3) + Sync) {
        let simd = self.settings.simd;
        let camera = CameraConnector::new(&view.camera, self.origin);
        for emitter in self.create_emitters(view, &self.sample_visible_points(view)) {
            (0..emitter.emitter.tiles_per_axis.pow(2)).into_par_iter().for_each(
                |tile_index| dispatch!(simd, F => self.trace_light_tile::<F>(&emitter, tile_index, &camera, &splat)),
            );
        }
    }

    /// Returns the positions of the first and the last primary hit of each tile.
    fn sample_visible_points(&self, view: &View) -> Vec<Vec3> {
        let simd = self.settings.simd;
        let ray_generator = PrimaryRayGenerator::new(view, self.origin);
        let column_count = (view.camera.size.width as usize).div_ceil(TILE_SIZE);
        let row_count = (view.camera.size.height as usize).div_ceil(TILE_SIZE);
        let mut tile_points = vec![[None; 2]; column_count * row_count];
        tile_points.par_chunks_mut(column_count).enumerate().for_each(|(row, output)| {
            dispatch!(simd, F => self.sample_tile_row::<F>(&ray_generator, row * TILE_SIZE, output));
        });
        let mut points = Vec::with_capacity(2 * tile_points.len());
        points.extend(tile_points.into_iter().flatten().flatten());
        points
    }

    #[inline(always)]
    fn sample_tile_row<F: Lanes>(
        &self,
        ray_generator: &PrimaryRayGenerator,
        top: usize,
        output: &mut [[Option<Vec3>; 2]],
    ) {
        let ThreadState { rays, scratch, .. } = &mut **self.thread_states.lock_current();
        for (left, points) in (0..).step_by(TILE_SIZE).zip(output) {
            ray_generator.generate_rays::<F>(left, top, rays);
            let t = &self.structure.find_closest_hits::<F>(rays, scratch).t.0;
            let mut hit_indices = (0..RAYS).filter(|&index| t[index] < rays.t_max.0[index]);
            let get_position =
                |index| rays.origin.get(index).along(rays.direction.get(index), t[index]).into();
            *points = [hit_indices.next().map(get_position), hit_indices.next_back().map(get_position)];
        }
    }

    fn create_emitters(&self, view: &View, visible_points: &[Vec3]) -> Vec<WeightedEmitter> {
        if visible_points.is_empty() {
            return Vec::new();
        }
        let rays_per_light = self.settings.get_parameter(&LIGHT_RAYS) * view.camera.size.pixel_count() as f64;
        let mut emitters = Vec::new();
        for light in view.environment.lights.iter() {
            let mut samples = generate_light_samples(light, self.origin, &self.settings);
            if samples.is_empty() {
                samples.push(LightData::new(light, self.origin));
            }
            let ray_count = rays_per_light / samples.len() as f64;
            for &sample in &samples {
                let emitter =
                    Emitter::new(sample, visible_points, self.scene_radius, ray_count, emitters.len());
                emitters.push(WeightedEmitter { emitter, weight: 1.0 / samples.len() as f32 });
            }
        }
        emitters
    }

    /// Traces one tile of light rays. If shadows are disabled, the rays continue through every surface.
    #[inline(always)]
    fn trace_light_tile<F: Lanes>(
        &self,
        WeightedEmitter { emitter, weight }: &WeightedEmitter,
        tile_index: usize,
        camera: &CameraConnector,
        splat: &impl Fn(usize, Vec3),
    ) {
        let state = &mut **self.thread_states.lock_current();
        emitter.generate_rays::<F>(tile_index, &mut state.rays, &mut state.weight);
        state.light_ray_count += RAYS as u64;
        while self.connect_next_hits::<F>(&emitter.light, camera, state) {
            let ThreadState { rays, occlusion_rays, occluded, irradiance, pixel_index, scratch, .. } = state;
            occlusion_rays.coherence = camera.coherence;
            occlusion_rays.parent_direction = rays.direction.get::<f32>(0).into();
            self.structure.test_occlusion::<F>(occlusion_rays, occluded, scratch);
            for offset in vectors::<F>(0..RAYS) {
                let is_visible = occlusion_rays.get_active_mask::<F>(offset) & !occluded.get::<F>(offset);
                for index in iter_set_bits(is_visible.bits()).map(|lane| offset + lane) {
                    splat(
                        pixel_index.0[index].to_bits() as usize,
                        Vec3::from(irradiance.get(index)) * *weight,
                    );
                }
            }
            if self.settings.effects.casts_shadows() {
                break;
            }
        }
    }

    /// Finds the closest hits of the light rays, and returns whether there is any. For each, it stores the camera
    /// connection with its pixel index and irradiance, and moves the ray's origin behind the surface.
    #[inline(always)]
    fn connect_next_hits<F: Lanes>(
        &self,
        light: &LightData,
        camera: &CameraConnector,
        state: &mut ThreadState,
    ) -> bool {
        let ThreadState {
            rays,
            occlusion_rays,
            weight: cell_measure,
            irradiance,
            pixel_index,
            scratch,
            connection_count,
            ..
        } = state;
        let hits = self.structure.find_closest_hits::<F>(rays, scratch);
        let mut has_hits = false;
        for offset in vectors::<F>(0..RAYS) {
            let mask = hits.get_hit_mask::<F>(rays, offset);
            rays.t_max.set(offset, F::infinity().only(mask));
            occlusion_rays.t_max.set(offset, F::zero());
            if !mask.any() {
                continue;
            }
            has_hits = true;
            let hit = self.structure.resolve_surface::<F>(offset, mask, rays, hits);
            let direction = rays.direction.get(offset);
            let PathVertex { position, ray_offset, shading_normal } = PathVertex::new(&hit);
            let outward_normal = hit.surface.geometric_normal;
            let normal = Triple::select(hit.is_front_face, outward_normal, -outward_normal);
            let connection = camera.connect(position);
            let light_sample = light.sample(position);
            let is_connected =
                mask & connection.is_in_frustum & normal.dot(connection.direction).is_positive();
            *connection_count += is_connected.count();

            // The weight of the splat is the ratio of the surface areas that the ray's cell and the pixel cover.
            let cross_section = cell_measure.get::<F>(offset)
                * if light.is_directional {
                    F::splat(1.0)
                } else {
                    light_sample.distance * light_sample.distance
                };
            let cell_area = cross_section / normal.dot(light_sample.wi).max(F::splat(1e-4));
            let pixel_area = connection.footprint_area / normal.dot(connection.direction);
            // The film holds irradiance; the albedo is that of the primary hit.
            let unit_albedo_bsdf = Bsdf { albedo: Triple::from_scalar(1.0), normal: shading_normal };
            irradiance.set(
                offset,
                shade_direct(
                    Triple::from_scalar(0.0),
                    &unit_albedo_bsdf,
                    &light_sample,
                    cell_area / pixel_area,
                ),
            );
            pixel_index.set_int_where::<F>(offset, is_connected, connection.pixel_index);
            occlusion_rays.origin.set(offset, position.along(normal, ray_offset));
            occlusion_rays.direction.set(offset, connection.direction);
            occlusion_rays.t_max.set(offset, connection.distance.only(is_connected));
            rays.origin.set(offset, position.along(normal, -ray_offset).along(direction, ray_offset));
        }
        if !light.is_directional {
            rays.coherence = RayCoherence::Incoherent;
        }
        has_hits
    }

    /// Shades the primary hits of `tile` with the film's irradiance, the ambient term and fog.
    #[inline(always)]
    fn shade_tile<F: Lanes>(&self, context: &ShadingContext, tile: &mut TileViewMut<TILE_SIZE>) {
        let ShadingContext { ray_generator, image_width, lighting, ao_directions, ao_radius } = context;
        let ThreadState {
            rays,
            occlusion_rays: ao_rays,
            weight: ao_visibility,
            irradiance,
            scratch,
            primary_hit_count,
            ..
        } = &mut **self.thread_states.lock_current();
        ray_generator.generate_rays::<F>(tile.left, tile.top, rays);
        for ray_index in (0..RAYS).filter(|&ray_index| rays.get_active_mask::<f32>(ray_index)) {
            let [x, y] = decode_tile_coordinates(ray_index);
            let pixel_index = (tile.top + y) * image_width + tile.left + x;
            irradiance.set::<f32>(ray_index, Triple::splat(self.film.take_pixel(pixel_index)));
        }
        let hits = self.structure.find_closest_hits::<F>(rays, scratch);
        let mut albedos: SoaVec3 = SoaVec3::default();
        let mut fog_factors: SoaF32 = SoaF32::default();
        for offset in vectors::<F>(0..RAYS) {
            let mask = hits.get_hit_mask::<F>(rays, offset);
            let hit = self.structure.resolve_surface::<F>(offset, mask, rays, hits);
            let PathVertex { position, ray_offset, shading_normal } = PathVertex::new(&hit);
            *primary_hit_count += mask.count();
            albedos.set(offset, self.materials.evaluate(&hit.surface, mask).albedo);
            let fog_factor = lighting.compute_fog_factor(position).unwrap_or(F::zero());
            fog_factors.set(offset, F::select(mask, fog_factor, F::splat(1.0)));
            ao_rays.origin.set(offset, position.along(shading_normal, ray_offset));
            ao_rays.direction.set(offset, shading_normal);
            ao_rays.t_max.set(offset, F::splat(*ao_radius).only(mask));
        }
        let normals = ao_rays.direction;
        ao_visibility.fill(1.0);
        ao_rays.parent_direction = rays.direction.get::<f32>(0).into();
        if !ao_directions.is_empty() {
            self.structure.compute_ambient_occlusion::<F>(ao_directions, ao_rays, ao_visibility, scratch);
        }
        let mut output = OutputTile::new(tile.format);
        output.store::<F>(
            #[inline(always)]
            |offset| {
                let bsdf = Bsdf { albedo: albedos.get(offset), normal: normals.get(offset) };
                let incident = irradiance
                    .get(offset)
                    .along(Triple::splat(lighting.ambient), ao_visibility.get::<F>(offset));
                apply_fog(
                    shade_ambient(&bsdf, incident),
                    Triple::splat(lighting.background),
                    fog_factors.get(offset),
                )
            },
        );
        output.copy_to(tile, 0);
    }
}

/// The data that spawning a ray from a hit needs. `ray_offset` and `shading_normal` are 0 for a miss.
struct PathVertex<F> {
    position: Triple<F>,
    /// The offset along the normal that avoids self-intersection.
    ray_offset: F,
    /// Faces the incident ray.
    shading_normal: Triple<F>,
}

impl<F: Lanes> PathVertex<F> {
    #[inline(always)]
    fn new(hit: &SurfaceHit<F>) -> Self {
        let SurfaceHit { mask, t, position_error, is_front_face, surface } = *hit;
        let normal = Triple::select(is_front_face, surface.shading_normal, -surface.shading_normal);
        Self {
            position: surface.position,
            ray_offset: compute_ray_offset(surface.position, t.only(mask), position_error).only(mask),
            shading_normal: Triple::select(mask, normal, Triple::from_scalar(0.0)),
        }
    }
}

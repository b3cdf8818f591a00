//! Visibility and shading for one frame: a wall per column, a floor or ceiling plane per row, and the nearer per pixel.

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;
use renderbench_model::View;
use renderbench_shading::{Bsdf, Lighting, MaterialTable, SurfaceInteraction, srgb};
use renderbench_simd::{Lanes, MAX_LANES, Mask, Simd, SimdInt, Triple, dispatch};

use crate::grid::{FIRST_FILLED_CODE, Grid, is_filled};
use crate::traversal::{GridHit, traverse_grid};

/// The lookup tables from cell code to RGBA8 colour, for the floor and for the ceiling. They are used for face shading,
/// which shades each face once instead of per pixel.
pub(super) type PlaneColorTables = [Vec<u32>; 2];

/// The wall hits of [`MAX_LANES`] adjacent columns.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct ColumnGroup {
    /// The grid-space x and z of the ray directions.
    direction: [[f32; MAX_LANES]; 2],
    pub depth: [f32; MAX_LANES],
    face: [u32; MAX_LANES],
    /// The RGBA8 wall colour, for face shading.
    pub wall_pixel: [u32; MAX_LANES],
    pub max_depth: f32,
}

pub(super) struct FrameContext<'a> {
    pub grid: &'a Grid,
    materials: &'a MaterialTable,
    pub view: &'a View,
    pub lighting: Lighting,
    /// Relative to the world origin.
    pub camera_position: Vec3,
    pub grid_camera_position: Vec3,
}

/// The intersection of an image row with the floor or ceiling plane.
pub(super) struct Row {
    y: usize,
    pub is_ceiling: bool,
    pub depth: f32,
    /// The grid-space y of the floor or ceiling cells.
    layer: f32,
}

/// The wall hit and the floor or ceiling hit of each lane's pixel.
pub(super) struct SurfaceCandidates<F: Lanes> {
    wall: GridHit<F>,
    /// A grid-space point in the floor or ceiling cell.
    pub plane_point: Triple<F>,
    is_plane_nearer: F::Mask,
}

/// The visible surface of a vector of pixels, in world space.
pub(super) struct Surface<F: Lanes> {
    /// The cell code; that of an empty cell for the background.
    pub code: F::Int,
    pub position: Triple<F>,
    pub normal: Triple<F>,
}

impl<'a> FrameContext<'a> {
    pub fn new(grid: &'a Grid, materials: &'a MaterialTable, view: &'a View, origin: DVec3) -> Self {
        let camera_position = (view.camera.position - origin).as_vec3();
        Self {
            grid,
            materials,
            view,
            lighting: Lighting::new(view, origin),
            camera_position,
            grid_camera_position: grid.from_world.transform_point3(camera_position),
        }
    }

    /// Returns the world-space directions of the pixels from (`x`, `y`), scaled to a view depth of 1.
    #[inline(always)]
    fn get_pixel_directions<F: Lanes>(&self, x: usize, y: usize) -> Triple<F> {
        let camera = &self.view.camera;
        let row_start = camera.top_left + camera.pixel_step_x * 0.5 + camera.pixel_step_y * (y as f64 + 0.5);
        Triple::splat(row_start.as_vec3())
            .along(Triple::splat(camera.pixel_step_x.as_vec3()), F::iota() + x as f32)
    }

    /// Returns the horizontal grid-space directions of the columns from `x`.
    #[inline(always)]
    pub fn get_column_directions<F: Lanes>(&self, x: usize) -> Triple<F> {
        Triple { y: F::zero(), ..self.get_pixel_directions::<F>(x, 0).turned(&self.grid.from_world.matrix3) }
    }

    /// Casts the ray of every column, and returns the total step count.
    pub fn cast_columns(&self, groups: &mut Vec<ColumnGroup>, simd: Simd) -> u64 {
        groups.resize((self.view.camera.size.width as usize).div_ceil(MAX_LANES), ColumnGroup::default());
        let jobs = groups.par_iter_mut().enumerate().with_min_len(8);
        jobs.map(|(index, group)| dispatch!(simd, F => self.cast_group::<F>(index, group))).sum()
    }

    #[inline(always)]
    fn cast_group<F: Lanes>(&self, group_index: usize, group: &mut ColumnGroup) -> u64 {
        let mut step_count = 0;
        for offset in (0..MAX_LANES).step_by(F::LEN) {
            let direction = self.get_column_directions::<F>(group_index * MAX_LANES + offset);
            let hit = traverse_grid(
                self.grid,
                Triple::splat(self.grid_camera_position),
                direction,
                F::infinity(),
                #[inline(always)]
                |active, _, _| step_count += active.count(),
            );
            direction.x.store(&mut group.direction[0][offset..]);
            direction.z.store(&mut group.direction[1][offset..]);
            hit.t.store(&mut group.depth[offset..]);
            hit.face.store(&mut group.face[offset..]);
            self.shade_face(hit.material() + FIRST_FILLED_CODE, hit.normal())
                .store(&mut group.wall_pixel[offset..]);
        }
        group.max_depth = group.depth.into_iter().fold(0.0, f32::max);
        step_count
    }

    pub fn shade_planes(&self, material_count: u32, plane_colors: &mut PlaneColorTables) {
        for (pixels, normal_y) in plane_colors.iter_mut().zip([1.0, -1.0]) {
            let normal = Triple::<f32>::splat(Vec3::Y * normal_y);
            let codes = (0..material_count as i32 + FIRST_FILLED_CODE).map(SimdInt::splat);
            pixels.clear();
            pixels.extend(codes.map(|code| self.shade_face(code, normal).lane(0) as u32));
        }
    }

    #[inline(always)]
    pub fn intersect_row(&self, y: usize) -> Row {
        let slope = self.get_pixel_directions::<f32>(0, y).turned(&self.grid.from_world.matrix3).y;
        let is_ceiling = slope > 0.0;
        let height = self.grid_camera_position.y;
        let depth = (height.floor() + f32::from(is_ceiling) - height).abs() / slope.abs().max(1e-12);
        Row { y, is_ceiling, depth, layer: height.floor() + if is_ceiling { 1.0 } else { -1.0 } }
    }

    #[inline(always)]
    pub fn get_surface_candidates<F: Lanes>(
        &self,
        x: usize,
        row: &Row,
        groups: &[ColumnGroup],
    ) -> SurfaceCandidates<F> {
        let (group, offset) = (&groups[x / MAX_LANES], x % MAX_LANES);
        let plane_depth = F::splat(row.depth);
        let wall = GridHit { t: F::load(&group.depth[offset..]), face: F::Int::load(&group.face[offset..]) };
        let direction = Triple::new(
            F::load(&group.direction[0][offset..]),
            F::zero(),
            F::load(&group.direction[1][offset..]),
        );
        let plane_point = Triple {
            y: F::splat(row.layer),
            ..Triple::splat(self.grid_camera_position).along(direction, plane_depth)
        };
        SurfaceCandidates { wall, plane_point, is_plane_nearer: plane_depth.lt(wall.t) }
    }

    /// Returns the RGBA8 pixels of `row` from column `x`, by face shading if `plane_colors` is given.
    #[inline(always)]
    pub fn shade_pixels<F: Lanes>(
        &self,
        x: usize,
        row: &Row,
        groups: &[ColumnGroup],
        plane_colors: Option<&PlaneColorTables>,
    ) -> F::Int {
        let Some(plane_colors) = plane_colors else {
            return srgb::pack(self.compute_radiance(&self.find_surface::<F>(x, row, groups)));
        };
        let SurfaceCandidates { plane_point, is_plane_nearer, .. } =
            self.get_surface_candidates::<F>(x, row, groups);
        let wall_pixel = F::Int::load(&groups[x / MAX_LANES].wall_pixel[x % MAX_LANES..]);
        if !is_plane_nearer.any() {
            return wall_pixel;
        }
        let plane_pixel = self.look_up_cells(plane_point, Some(&plane_colors[usize::from(row.is_ceiling)]));
        F::Int::select(is_plane_nearer, plane_pixel, wall_pixel)
    }

    #[inline(always)]
    pub fn find_surface<F: Lanes>(&self, x: usize, row: &Row, groups: &[ColumnGroup]) -> Surface<F> {
        let SurfaceCandidates { wall, plane_point, is_plane_nearer } =
            self.get_surface_candidates::<F>(x, row, groups);
        let mut code = wall.material() + FIRST_FILLED_CODE;
        if is_plane_nearer.any() {
            code = F::Int::select(is_plane_nearer, self.look_up_cells(plane_point, None), code);
        }
        let plane_normal = Triple::splat(if row.is_ceiling { Vec3::NEG_Y } else { Vec3::Y });
        let normal = self.grid.transform_normal(Triple::select(is_plane_nearer, plane_normal, wall.normal()));
        let depth = F::splat(row.depth).min(wall.t);
        let position = Triple::splat(self.camera_position).along(self.get_pixel_directions(x, row.y), depth);
        Surface { code, position, normal }
    }

    /// Returns the code of the cell at each `point` of one layer, mapped through `table` if given.
    #[inline(always)]
    pub fn look_up_cells<F: Lanes>(&self, point: Triple<F>, table: Option<&[u32]>) -> F::Int {
        let cell = self.grid.find_cell(point);
        let first = Vec3::new(cell.x.first_lane(), cell.y.first_lane(), cell.z.first_lane());
        // In most vectors all lanes are in the same cell, which needs no gather.
        if ((cell.x - first.x).abs() + (cell.z - first.z).abs()).is_positive().any() {
            let codes = self.grid.gather_codes(cell);
            return match table {
                Some(table) => F::Int::gather(table, codes),
                None => codes,
            };
        }
        let code = self.grid.get_code(IVec3::new(first.x as i32, first.y as i32, first.z as i32));
        F::Int::splat(table.map_or(code, |table| table[code as usize] as i32))
    }

    /// Returns the RGBA8 colour of faces whose shading is independent of position.
    #[inline(always)]
    fn shade_face<F: Lanes>(&self, code: F::Int, grid_normal: Triple<F>) -> F::Int {
        let normal = self.grid.transform_normal(grid_normal);
        srgb::pack(self.compute_radiance(&Surface { code, position: Triple::from_scalar(0.0), normal }))
    }

    #[inline(always)]
    pub fn compute_radiance<F: Lanes>(&self, surface: &Surface<F>) -> Triple<F> {
        let Surface { code, position, normal } = *surface;
        let is_hit = is_filled(code);
        let interaction = SurfaceInteraction::new(position, normal, code - FIRST_FILLED_CODE);
        let bsdf = Bsdf { albedo: self.materials.evaluate(&interaction, is_hit).albedo, normal };
        let radiance = self.lighting.apply_fog(position, self.lighting.shade_unoccluded(position, &bsdf));
        Triple::select(is_hit, radiance, Triple::splat(self.lighting.background))
    }
}

//! The core loop: 3D DDA with empty-brick skipping, one ray per SIMD lane.

use renderbench_simd::{Lanes, Mask, SimdInt, Triple};

use crate::grid::{FIRST_FILLED_CODE, Grid, is_filled};

pub(crate) const NO_FACE: i32 = -1;

/// The closest hit of each lane.
#[derive(Clone, Copy)]
pub(crate) struct GridHit<F: Lanes> {
    /// `t_max` for a miss.
    pub(crate) t: F,
    /// [`NO_FACE`], or `material << 3 | side`. `side` is 2 × axis, plus 1 if the outward normal is positive.
    pub(crate) face: F::Int,
}

impl<F: Lanes> GridHit<F> {
    #[inline(always)]
    pub(crate) fn mask(self) -> F::Mask {
        self.face.gt(F::Int::splat(NO_FACE))
    }

    #[inline(always)]
    pub(crate) fn material(self) -> F::Int {
        self.face >> 3
    }

    /// The grid-space normal, from the filled cell to the empty one.
    #[inline(always)]
    pub(crate) fn normal(self) -> Triple<F> {
        let sign = (self.face & 1).to_float() * 2.0 - 1.0;
        let (is_y, is_z) = ((self.face & 2).is_nonzero(), (self.face & 4).is_nonzero());
        Triple::new(sign.only(!(is_y | is_z)), sign.only(is_y), sign.only(is_z))
    }
}

/// Returns the first face between a filled and an empty cell along grid-space rays. Each step calls the
/// `#[inline(always)]` closure `on_step` with the active mask, and the minimum corner and size of each lane's brick.
#[inline(always)]
pub(crate) fn traverse_grid<F: Lanes>(
    grid: &Grid,
    origin: Triple<F>,
    direction: Triple<F>,
    t_max: F,
    mut on_step: impl FnMut(F::Mask, Triple<F>, F),
) -> GridHit<F> {
    let one = F::splat(1.0);
    let inverse_direction = direction.recip();
    // The ray's octant: 1 on each axis where the direction is positive, else 0.
    let octant = Triple::new(
        one.only(inverse_direction.x.is_positive()),
        one.only(inverse_direction.y.is_positive()),
        one.only(inverse_direction.z.is_positive()),
    );

    // Clip the ray to the centres of the border cells.
    let t_lower = (Triple::from_scalar(0.5) - origin) * inverse_direction;
    let t_upper = (Triple::splat(grid.size.as_vec3() - 0.5) - origin) * inverse_direction;
    let t_enter = t_lower.min(t_upper).max_element().max(F::zero());
    let t_exit = t_lower.max(t_upper).min_element().min(t_max);
    let mut active = t_enter.lt(t_exit);
    let mut cell = grid.find_cell(origin.along(direction, t_enter.only(active)));
    let mut code = grid.gather_codes(cell);
    let starts_inside = is_filled(code);

    let mut hit = GridHit { t: t_max, face: F::Int::splat(NO_FACE) };
    while active.any() {
        let log2_size = F::Int::select(starts_inside, F::Int::splat(0), code & (FIRST_FILLED_CODE - 1));
        let (brick_size, inverse_size) = (exp2::<F>(log2_size), exp2::<F>(F::Int::splat(0) - log2_size));
        let exit_planes = ((cell * inverse_size).floor() + octant) * brick_size;
        on_step(active, exit_planes - octant * brick_size, brick_size);
        let t_planes = (exit_planes - origin) * inverse_direction;
        let t = t_planes.min_element();
        let axis = (-t_planes).major_axis();

        // On the other two axes, clamp so that rounding neither leaves the brick nor steps backward.
        let last_cell = exit_planes - octant;
        let exit_cell =
            origin.along(direction, t.only(active)).floor().max(cell.min(last_cell)).min(cell.max(last_cell));
        cell = exit_cell + (exit_planes + octant - Triple::from_scalar(1.0) - exit_cell) * axis;

        let previous_code = std::mem::replace(&mut code, grid.gather_codes(cell));
        active = active & t.lt(t_exit);
        let is_hit = active & (is_filled(code) ^ starts_inside);
        if is_hit.any() {
            let sign_bit = F::select(starts_inside, axis.dot(octant), one - axis.dot(octant));
            let side = (axis.y * 2.0 + axis.z * 4.0 + sign_bit).truncate();
            let material = previous_code.max(code) - FIRST_FILLED_CODE;
            hit.face = F::Int::select(is_hit, material << 3 | side, hit.face);
            hit.t = F::select(is_hit, t, hit.t);
            active = active & !is_hit;
        }
    }
    hit
}

#[inline(always)]
fn exp2<F: Lanes>(exponent: F::Int) -> F {
    ((exponent + 127) << 23).float_from_bits()
}

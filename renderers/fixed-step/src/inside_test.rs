//! Batched inside tests.

use renderbench_sdf::{DistanceQuery, MarchSegment, MarchState, VoxelSdf};
use renderbench_simd::{Lanes, SoaF32};

/// The signed distance of each ray at each sample of a batch.
pub type BatchDistances = [SoaF32; SignTest::BATCH_SIZE];

/// Determines whether samples are on the other side of the surface from their ray's origin.
pub trait InsideTest {
    /// The number of samples per ray and iteration.
    const BATCH_SIZE: usize;

    /// Precomputes `sample_count` samples of the rays at `offsets`, for a test with a high cost per call.
    /// `get_t(march, offset, index)` is an `#[inline(always)]` closure that returns a sample's position.
    #[inline(always)]
    fn evaluate_batch<F: Lanes>(
        &self,
        _march: &mut MarchState,
        _distances: &mut BatchDistances,
        _offsets: &[usize],
        _sample_count: usize,
        _get_t: impl Fn(&MarchState, usize, usize) -> F,
    ) {
    }

    /// Returns the test for the rays at `offset` and a batch around `t_center`. It takes a sample's index and position.
    fn create_predicate<F: Lanes>(
        &self,
        march: &MarchState,
        offset: usize,
        t_center: F,
    ) -> impl Fn(&BatchDistances, usize, F) -> F::Mask + use<F, Self>;
}

/// Loads the eight cells around the batch, which must not be longer than one cell.
impl InsideTest for VoxelSdf {
    const BATCH_SIZE: usize = 6;

    #[inline(always)]
    fn create_predicate<F: Lanes>(
        &self,
        march: &MarchState,
        offset: usize,
        t_center: F,
    ) -> impl Fn(&BatchDistances, usize, F) -> F::Mask + use<F> {
        let neighborhood = self.load_neighborhood(march.local_rays().get_position(offset, t_center));
        let direction = march.local_rays().direction.get(offset);
        let starts_inside = march.is_inside::<F>(offset);
        #[inline(always)]
        move |_, _, t| neighborhood.is_occupied_along(direction, t - t_center) ^ starts_inside
    }
}

/// Tests the sign of the segment's SDF.
pub struct SignTest<'a>(pub &'a MarchSegment<'a>);

impl<'a> InsideTest for SignTest<'a> {
    const BATCH_SIZE: usize = 4;

    #[inline(always)]
    fn evaluate_batch<F: Lanes>(
        &self,
        march: &mut MarchState,
        distances: &mut BatchDistances,
        offsets: &[usize],
        sample_count: usize,
        get_t: impl Fn(&MarchState, usize, usize) -> F,
    ) {
        for (index, distances) in distances[..sample_count].iter_mut().enumerate() {
            march.evaluate_on_rays::<F>(
                self.0,
                DistanceQuery::Bound,
                offsets,
                #[inline(always)]
                |march, offset| get_t(march, offset, index),
            );
            for &offset in offsets {
                distances.set(offset, march.get_distance::<F>(self.0, offset));
            }
        }
    }

    #[inline(always)]
    fn create_predicate<F: Lanes>(
        &self,
        _: &MarchState,
        offset: usize,
        _: F,
    ) -> impl Fn(&BatchDistances, usize, F) -> F::Mask + use<'a, F> {
        #[inline(always)]
        move |distances, index, _| distances[index].get::<F>(offset).lt(F::zero())
    }
}

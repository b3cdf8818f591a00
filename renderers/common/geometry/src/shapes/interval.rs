//! Intervals of the ray parameter t.

use renderbench_simd::Real;

/// An interval of the ray parameter. It is empty where `t_enter > t_exit`.
#[derive(Clone, Copy, Debug)]
pub struct RayInterval<R> {
    /// The lower bound, which may be negative or -∞.
    pub t_enter: R,
    /// The upper bound, which may be +∞.
    pub t_exit: R,
}

impl<R: Real> RayInterval<R> {
    /// Returns the empty interval [+∞, -∞].
    #[inline(always)]
    pub fn empty() -> Self {
        Self { t_enter: R::infinity(), t_exit: -R::infinity() }
    }

    /// Returns whether the interval contains any point.
    #[inline(always)]
    pub fn is_nonempty(self) -> R::Mask {
        self.t_enter.le(self.t_exit)
    }

    /// Returns the intersection of two intervals.
    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self { t_enter: self.t_enter.max(other.t_enter), t_exit: self.t_exit.min(other.t_exit) }
    }

    /// Returns `self` in the lanes where `mask` is true, and [`RayInterval::empty`] in the others.
    #[inline(always)]
    pub fn only(self, mask: R::Mask) -> Self {
        Self {
            t_enter: R::select(mask, self.t_enter, R::infinity()),
            t_exit: R::select(mask, self.t_exit, -R::infinity()),
        }
    }

    /// Returns the first endpoint greater than `t_min`, or infinity if there is none.
    #[inline(always)]
    pub fn end_after(self, t_min: R) -> R {
        let end = R::select(self.t_enter.gt(t_min), self.t_enter, self.t_exit);
        R::select(self.is_nonempty() & end.gt(t_min), end, R::infinity())
    }

    /// Returns the convex hull of two intervals. Each must be nonempty or exactly [`RayInterval::empty`].
    #[inline(always)]
    pub(super) fn hull(self, other: Self) -> Self {
        Self { t_enter: self.t_enter.min(other.t_enter), t_exit: self.t_exit.max(other.t_exit) }
    }

    #[inline(always)]
    pub(super) fn scale_and_offset(self, factor: R, offset: R) -> Self {
        Self { t_enter: self.t_enter.mul_add(factor, offset), t_exit: self.t_exit.mul_add(factor, offset) }
    }
}

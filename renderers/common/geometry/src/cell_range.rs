//! Axis-aligned ranges of grid cells.

use glam::IVec3;

/// The minimum and the maximum cell of a range, both inclusive.
pub(crate) type CellRange = [IVec3; 2];

/// Splits a range in half along its longest axis, which must have at least two cells.
pub(crate) fn bisect_range([first, last]: CellRange) -> [CellRange; 2] {
    let axis = (last - first).max_position();
    let (mut lower_last, mut upper_first) = (last, first);
    lower_last[axis] = first[axis] + (last - first)[axis] / 2;
    upper_first[axis] = lower_last[axis] + 1;
    [[first, lower_last], [upper_first, last]]
}

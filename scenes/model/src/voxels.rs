//! Dense voxel grids.

use glam::{DVec3, IVec3, UVec3};

/// A dense grid of unit cells from the origin. Only faces between a filled and an empty cell exist.
#[derive(Clone, Debug, PartialEq)]
pub struct Voxels {
    /// The cell count on each axis.
    pub size: UVec3,
    /// In x, z, y order, with x fastest: 0 for an empty cell, otherwise its material slot plus 1.
    pub cells: Vec<u16>,
}

/// A face between a filled and an empty cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Face {
    /// The filled cell.
    pub cell: IVec3,
    /// The outward normal, which is the offset to the empty cell.
    pub normal: IVec3,
    /// The filled cell's material slot.
    pub slot: u32,
}

impl Voxels {
    /// Creates a grid of empty cells.
    pub fn empty(size: UVec3) -> Self {
        Self { size, cells: vec![0; size.as_u64vec3().element_product() as usize] }
    }

    /// Returns the index of `cell` in `cells`, or `None` outside the grid.
    #[inline]
    pub fn index(&self, cell: IVec3) -> Option<usize> {
        let UVec3 { x, y, z } = cell.as_uvec3();
        let size = self.size;
        cell.as_uvec3()
            .cmplt(size)
            .all()
            .then(|| (y as usize * size.z as usize + z as usize) * size.x as usize + x as usize)
    }

    /// The material slot of a filled cell. Cells outside the grid are empty.
    #[inline]
    pub fn slot(&self, cell: IVec3) -> Option<u32> {
        u32::from(self.cells[self.index(cell)?]).checked_sub(1)
    }

    /// Sets the material slot of `cell`; `None` clears it. Ignores cells outside the grid.
    pub fn set(&mut self, cell: IVec3, slot: Option<u16>) {
        if let Some(index) = self.index(cell) {
            self.cells[index] = slot.map_or(0, |slot| slot + 1);
        }
    }

    /// Every filled cell with its material slot.
    pub fn filled_cells(&self) -> impl Iterator<Item = (IVec3, u32)> + '_ {
        let (width, depth) = (self.size.x as usize, self.size.z as usize);
        self.cells.iter().enumerate().filter(|&(_, &cell)| cell != 0).map(move |(index, &cell)| {
            let coordinates = [index % width, index / width / depth, index / width % depth];
            (IVec3::from(coordinates.map(|coordinate| coordinate as i32)), u32::from(cell) - 1)
        })
    }

    /// Iterates over the boundary faces.
    pub fn faces(&self) -> impl Iterator<Item = Face> + '_ {
        const NORMALS: [IVec3; 6] = [IVec3::X, IVec3::Y, IVec3::Z, IVec3::NEG_X, IVec3::NEG_Y, IVec3::NEG_Z];
        let candidates =
            self.filled_cells().flat_map(|(cell, slot)| NORMALS.map(|normal| Face { cell, normal, slot }));
        candidates.filter(|face| self.slot(face.cell + face.normal).is_none())
    }
}

impl Face {
    /// The corners, in counterclockwise order from the empty cell.
    pub fn corners(&self) -> [DVec3; 4] {
        let axis = self.normal.abs().max_position();
        let start = self.cell + self.normal.max(IVec3::ZERO);
        let (tangent, bitangent) = (IVec3::AXES[(axis + 1) % 3], IVec3::AXES[(axis + 2) % 3]);
        let (tangent, bitangent) =
            if self.normal[axis] > 0 { (tangent, bitangent) } else { (bitangent, tangent) };
        [start, start + tangent, start + tangent + bitangent, start + bitangent]
            .map(|corner| corner.as_dvec3())
    }
}

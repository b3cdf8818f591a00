//! Node indexing of a distance grid.

use glam::{DVec3, IVec3};

/// The node count along each axis. Nodes are stored with x varying fastest.
#[derive(Clone, Copy, Debug)]
pub struct GridDimensions(pub IVec3);

impl GridDimensions {
    pub(super) fn node_count(self) -> usize {
        self.0.element_product() as usize
    }

    pub(super) fn index(self, node: IVec3) -> usize {
        ((node.z * self.0.y + node.y) * self.0.x + node.x) as usize
    }

    pub(super) fn node_position(self, index: usize) -> DVec3 {
        let index = index as i32;
        let size = self.0;
        IVec3::new(index % size.x, index / size.x % size.y, index / size.x / size.y).as_dvec3()
    }
}

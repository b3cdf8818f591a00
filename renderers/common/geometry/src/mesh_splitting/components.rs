//! The connected components of a mesh, by union-find over its vertices.

use rayon::prelude::*;
use renderbench_model::{Aabb64, Mesh};

/// Objects whose sizes differ by more than this factor do not share a grid.
pub const SIZE_RATIO: f64 = 4.0;
/// A triangle is an outlier if it is this many times larger than the median triangle of its mesh.
pub(super) const OUTLIER_RATIO: f64 = 64.0;

/// Triangles that are connected through vertices at equal positions.
pub struct Component {
    /// Indices into [`Mesh::triangles`].
    pub triangles: Vec<usize>,
    /// In object space.
    pub bounds: Aabb64,
}

impl Component {
    /// The length of the diagonal of `bounds`.
    pub fn diagonal(&self) -> f64 {
        self.bounds.size().length()
    }
}

/// Returns the components of `mesh`. Outliers that inflate its bounds, such as a ground that shares vertices with
/// a small object, are each a component of their own.
pub fn find_components(mesh: &Mesh) -> Vec<Component> {
    let bounds: Vec<_> = (0..mesh.triangles.len())
        .into_par_iter()
        .map(|triangle| Aabb64::from_points(mesh.triangle_positions(triangle)))
        .collect();
    let max_size = compute_outlier_size(&bounds);
    let (regular, outliers): (Vec<_>, Vec<_>) =
        (0..bounds.len()).partition(|&triangle| bounds[triangle].size().max_element() <= max_size);

    let mut sets = DisjointSets((0..mesh.positions.len() as u32).collect());
    for [a, b, c] in regular.iter().map(|&triangle| mesh.triangles[triangle]) {
        sets.unite(a, b);
        sets.unite(a, c);
    }
    // Sorting is the main cost, and a mesh that its indices already connect needs none.
    if (0..mesh.positions.len() as u32).any(|vertex| sets.find_root(vertex) != 0) {
        weld_vertices(mesh, &mut sets);
    }

    let mut components: Vec<_> = outliers
        .into_iter()
        .map(|triangle| Component { triangles: vec![triangle], bounds: bounds[triangle] })
        .collect();
    let mut index_by_root = vec![None; mesh.positions.len()];
    for triangle in regular {
        let root = sets.find_root(mesh.triangles[triangle][0]);
        let index = *index_by_root[root as usize].get_or_insert_with(|| {
            components.push(Component { triangles: Vec::new(), bounds: Aabb64::EMPTY });
            components.len() - 1
        });
        components[index].triangles.push(triangle);
        components[index].bounds = components[index].bounds.union(bounds[triangle]);
    }
    components
}

/// Returns the size above which a triangle is an outlier, or infinity if outliers do not inflate the bounds.
fn compute_outlier_size(triangle_bounds: &[Aabb64]) -> f64 {
    let get_size = |bounds: &Aabb64| bounds.size().max_element();
    let mut sizes: Vec<_> = triangle_bounds.iter().map(get_size).collect();
    if sizes.is_empty() {
        return f64::INFINITY;
    }
    let limit = OUTLIER_RATIO * *sizes.select_nth_unstable_by(triangle_bounds.len() / 2, f64::total_cmp).1;
    let regular: Aabb64 =
        triangle_bounds.iter().copied().filter(|bounds| get_size(bounds) <= limit).collect();
    if sizes.iter().any(|&size| size > SIZE_RATIO * get_size(&regular)) { limit } else { f64::INFINITY }
}

/// Unites the vertices that have equal positions.
fn weld_vertices(mesh: &Mesh, sets: &mut DisjointSets) {
    // Adding zero turns -0 into +0.
    let keys = mesh.positions.iter().map(|&position| (position + 0.0).to_array().map(f64::to_bits));
    let mut vertices: Vec<_> = keys.zip(0u32..).collect();
    vertices.par_sort_unstable();
    for [(key, vertex), (next_key, next_vertex)] in vertices.array_windows() {
        if key == next_key {
            sets.unite(*vertex, *next_vertex);
        }
    }
}

/// The parent of each element. The root of a set is its smallest element.
struct DisjointSets(Vec<u32>);

impl DisjointSets {
    fn find_root(&mut self, mut element: u32) -> u32 {
        while self.0[element as usize] != element {
            self.0[element as usize] = self.0[self.0[element as usize] as usize];
            element = self.0[element as usize];
        }
        element
    }

    fn unite(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find_root(a), self.find_root(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

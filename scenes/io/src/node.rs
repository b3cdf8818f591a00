//! Scene graph nodes: validated objects with their files loaded and their animation unevaluated.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, EulerRot};

use crate::file::{Animated, NonNegative, Power, Repeat, Scale, Vector, get_end_time};
use renderbench_model::{CsgOperator, MaterialId, Part, Primitive};

/// A scene graph node.
#[derive(Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub transform: AnimatedTransform,
    pub material: Option<MaterialId>,
    pub repeat: Option<Repeat>,
    /// Whether the node has a signed distance function, so that it can be a CSG operand.
    pub is_solid: bool,
    pub statistics: NodeStatistics,
}

/// The content of a node.
#[derive(Debug)]
pub enum NodeKind {
    Primitive {
        primitive: Primitive,
        rounding: f64,
    },
    Mandelbulb {
        power: Animated<Power>,
        iterations: u32,
    },
    Csg {
        operator: CsgOperator,
        blend: Animated<NonNegative>,
        children: Vec<Node>,
    },
    Group(Vec<Node>),
    Instance(Arc<Node>),
    /// Static geometry: a mesh, voxels, a heightfield or the content of a file.
    Parts(Arc<[Part]>),
}

/// Scale, then rotation, then translation.
#[derive(Debug, Default)]
pub struct AnimatedTransform {
    pub scale: Option<Animated<Scale>>,
    pub rotate: Option<Animated<Vector>>,
    pub position: Option<Animated<Vector>>,
}

/// The size of a subtree, computed before flattening because nested instances multiply.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeStatistics {
    /// The number of shapes after flattening. An outermost repetition stores one instance.
    pub stored_count: f64,
    /// The number of shapes with every finite repetition expanded.
    pub expanded_count: f64,
    /// The depth of the subtree, including its root.
    pub depth: usize,
    /// Whether the subtree contains an infinite repetition.
    pub is_infinite: bool,
}

impl AnimatedTransform {
    pub fn evaluate(&self, time: f64) -> DAffine3 {
        let scale = self.scale.as_ref().map_or(DVec3::ONE, |scale| scale.evaluate(time));
        let [rotate, position] = [&self.rotate, &self.position]
            .map(|value| value.as_ref().map_or(DVec3::ZERO, |value| value.evaluate(time)));
        let [x, y, z] = rotate.to_array().map(f64::to_radians);
        let rotation = DAffine3::from_quat(DQuat::from_euler(EulerRot::XYZEx, x, y, z));
        DAffine3::from_translation(position) * snap_rotation(rotation) * DAffine3::from_scale(scale)
    }

    /// The time of the last keyframe.
    pub fn end_time(&self) -> f64 {
        get_end_time(&self.scale).max(get_end_time(&self.rotate)).max(get_end_time(&self.position))
    }
}

/// Rounds entries within 1e-15 of an integer, so that a 90° rotation keeps a voxel grid on integer coordinates.
pub fn snap_rotation(rotation: DAffine3) -> DAffine3 {
    let snap_entry = |entry: f64| if (entry - entry.round()).abs() < 1e-15 { entry.round() } else { entry };
    DAffine3::from_cols_array(&rotation.to_cols_array().map(snap_entry))
}

impl NodeKind {
    pub fn children(&self) -> &[Node] {
        match self {
            Self::Csg { children, .. } | Self::Group(children) => children,
            Self::Instance(definition) => std::slice::from_ref(definition),
            Self::Primitive { .. } | Self::Mandelbulb { .. } | Self::Parts(_) => &[],
        }
    }
}

impl Node {
    pub fn new(
        kind: NodeKind,
        transform: AnimatedTransform,
        material: Option<MaterialId>,
        repeat: Option<Repeat>,
    ) -> Self {
        let children = kind.children();
        let (leaf_stored_count, leaf_expanded_count) = match &kind {
            NodeKind::Primitive { .. } | NodeKind::Mandelbulb { .. } => (1.0, 1.0),
            NodeKind::Parts(parts) => {
                (parts.len() as f64, parts.iter().map(|part| part.instance_count() as f64).sum())
            }
            // An empty group counts as one shape, since traversing it still takes time.
            _ => (f64::from(children.is_empty()), f64::from(children.is_empty())),
        };
        let child_statistics = || children.iter().map(|child| child.statistics);
        let count_per_instance =
            leaf_expanded_count + child_statistics().map(|child| child.expanded_count).sum::<f64>();
        let expands_children = repeat.is_some() || matches!(kind, NodeKind::Csg { .. });
        let statistics = NodeStatistics {
            stored_count: if expands_children {
                count_per_instance
            } else {
                leaf_stored_count + child_statistics().map(|child| child.stored_count).sum::<f64>()
            },
            expanded_count: count_per_instance
                * repeat.map_or(1.0, |repeat| repeat.finite_counts().map(f64::from).iter().product()),
            depth: 1 + child_statistics().map(|child| child.depth).max().unwrap_or(0),
            is_infinite: repeat.is_some_and(|repeat| repeat.is_infinite())
                || child_statistics().any(|child| child.is_infinite),
        };
        let is_solid = !matches!(kind, NodeKind::Parts(_) | NodeKind::Group(_))
            && !statistics.is_infinite
            && children.iter().all(|child| child.is_solid);
        Self { kind, transform, material, repeat, is_solid, statistics }
    }

    /// Creates a node with the identity transform and no material.
    pub fn from_kind(kind: NodeKind) -> Self {
        Self::new(kind, AnimatedTransform::default(), None, None)
    }
}

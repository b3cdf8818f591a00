//! Conversion of a scene file's shape dimensions to a [`Primitive`].

use glam::DVec3;

use crate::file::{Animated, NonNegative, Positive, Shape};
use crate::node::{AnimatedTransform, Node, NodeKind};
use crate::validation::{ValidationError, WithPath, ensure};
use renderbench_model::{CsgOperator, Primitive};

/// A rounded shape is an inset primitive whose surface is offset outward by the rounding.
pub fn compile_primitive(shape: &Shape) -> Result<NodeKind, ValidationError> {
    let (primitive, rounding) = match *shape {
        Shape::Plane {} => (Primitive::Plane, 0.0),
        Shape::Sphere { radius } => (Primitive::Sphere { radius: radius.0 }, 0.0),
        Shape::Capsule { radius, height } => {
            (Primitive::Capsule { radius: radius.0, half_height: height.0 / 2.0 }, 0.0)
        }
        Shape::Torus { major, minor } => (Primitive::Torus { major: major.0, minor: minor.0 }, 0.0),
        Shape::Menger { size, level } => {
            (Primitive::Menger { half_extent: size.0 / 2.0, level: level.0 }, 0.0)
        }
        Shape::Box { size, rounding } => {
            let half_extent = DVec3::from(size) / 2.0;
            let rounding = validate_rounding(rounding, half_extent.min_element()).with_path("box")?;
            (Primitive::Box { half_extent: (half_extent - rounding).into() }, rounding)
        }
        Shape::Cylinder { radius: Positive(radius), height: Positive(height), rounding } => {
            let rounding = validate_rounding(rounding, radius.min(height / 2.0)).with_path("cylinder")?;
            (
                Primitive::Cylinder { radius: radius - rounding, half_height: height / 2.0 - rounding },
                rounding,
            )
        }
        Shape::Octahedron { radius: Positive(radius), rounding } => {
            let rounding = validate_rounding(rounding, radius / 3f64.sqrt()).with_path("octahedron")?;
            (Primitive::Octahedron { radius: radius - rounding * 3f64.sqrt() }, rounding)
        }
        Shape::Cone { radius, height, rounding } => {
            return compile_cone(radius.0, height.0, rounding).with_path("cone");
        }
        _ => unreachable!("the other shapes are not primitives"),
    };
    Ok(NodeKind::Primitive { primitive, rounding })
}

/// A rounded cone is scaled about its incentre, which is below the origin, so it also needs a translation.
fn compile_cone(
    radius: f64,
    height: f64,
    rounding: Option<NonNegative>,
) -> Result<NodeKind, ValidationError> {
    let inradius = radius * height / (radius + radius.hypot(height));
    let rounding = validate_rounding(rounding, inradius)?;
    let inset_scale = 1.0 - rounding / inradius;
    let primitive = Primitive::Cone {
        base_radius: radius * inset_scale,
        top_radius: 0.0,
        half_height: height * inset_scale / 2.0,
    };
    let kind = NodeKind::Primitive { primitive, rounding };
    if rounding == 0.0 {
        return Ok(kind);
    }
    let position =
        Some(Animated::Constant((DVec3::Y * (inradius - height / 2.0) * (1.0 - inset_scale)).into()));
    let translated =
        Node::new(kind, AnimatedTransform { position, ..AnimatedTransform::default() }, None, None);
    Ok(NodeKind::Csg {
        operator: CsgOperator::Union,
        blend: Animated::Constant(NonNegative(0.0)),
        children: vec![translated],
    })
}

/// Validates `rounding` against the shape's `inradius`. The result is less, so the inset is never degenerate.
fn validate_rounding(rounding: Option<NonNegative>, inradius: f64) -> Result<f64, ValidationError> {
    let rounding = rounding.map_or(0.0, |rounding| rounding.0);
    ensure(rounding <= inradius, || format!("{rounding} exceeds the shape's inradius of {inradius}"))
        .with_path("rounding")?;
    Ok(rounding.min(inradius * (1.0 - 1e-5)))
}

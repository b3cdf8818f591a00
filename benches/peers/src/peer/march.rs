//! Generates a GLSL ray marcher with the scene's SDF compiled in.

use anyhow::{Result, ensure};
use glam::{DAffine3, DMat3, DVec3};
use renderbench_measure::protocol::Ready;
use renderbench_model::{Aabb64, CsgOperator, Geometry, Primitive, Solid, compute_scale_range};

use super::frame::{StaticFrame, supports_only};
use super::glsl::{self, ToGlsl};

/// The parameter whose positive values select fixed-step marching with that step length.
const STEP_PARAMETER: &str = "step";

/// Generates the source that follows the prelude, and records the parameter and the approximation in `ready`.
pub fn generate_source(frame: &StaticFrame, ready: &mut Ready) -> Result<String> {
    let step = frame.job.parameters.get(STEP_PARAMETER).copied().unwrap_or(0.0);
    ready.parameters.insert(STEP_PARAMETER.into(), step);
    ready.approximations.push(if step > 0.0 { "fixed steps" } else { "hits within a threshold" }.into());

    let mut instance_functions = String::new();
    let mut sdf_body = String::from("float nearest = 1e30;\n");
    let mut albedo_body = String::from("float nearest = 1e30, value;\nvec3 albedo = vec3(0);\n");
    let mut bounds = Aabb64::EMPTY;
    let mut has_spherical_bounds = false;
    for (index, (part, transform)) in frame.instances().enumerate() {
        let Geometry::Solid(solid) = &part.geometry else { return Err(supports_only("solids").into()) };
        let material = part.materials[0];
        ensure!(
            part.materials.iter().all(|&other| other == material),
            supports_only("one material per solid")
        );
        let function = format!("sdf_instance{index}");
        instance_functions +=
            &format!("float {function}(vec3 p) {{ return {}; }}\n", generate_sdf(solid, transform)?);
        sdf_body += &format!("nearest = min(nearest, {function}(p));\n");
        albedo_body += &format!("value = {function}(p);\n");
        albedo_body += &format!("if (value < nearest) nearest = value, albedo = ALBEDOS[{material}];\n");
        bounds = bounds.union(estimate_tight_bounds(solid, transform));
        has_spherical_bounds =
            index == 0 && matches!(**solid, Solid::Primitive { primitive: Primitive::Mandelbulb { .. }, .. });
    }
    ensure!(bounds.is_finite(), supports_only("bounded solids"));
    let Aabb64 { min, max } = bounds.expanded(0.01);
    Ok([
        &glsl::format_defines(&[
            ("BOUNDS_MIN", &min),
            ("BOUNDS_MAX", &max),
            ("SPHERICAL_BOUNDS", &has_spherical_bounds),
            ("FIXED_STEP", &step),
        ]),
        glsl::RAYS_SOURCE,
        include_str!("../../shaders/sdf.glsl"),
        include_str!("../../shaders/march.glsl"),
        &instance_functions,
        &format!("float evaluate_sdf(vec3 p) {{\n{sdf_body}return nearest;\n}}\n"),
        &format!("vec3 evaluate_albedo(vec3 p) {{\n{albedo_body}return albedo;\n}}\n"),
    ]
    .concat())
}

/// Returns bounds like those of a hand-tuned shader: a smooth union is padded by half of its blend radius, where the
/// library's conservative bounds allow for all of it.
fn estimate_tight_bounds(solid: &Solid, transform: DAffine3) -> Aabb64 {
    match solid {
        Solid::Csg { blend, children, .. } => {
            let (_, max_scale) = compute_scale_range(&transform.matrix3);
            let child_bounds =
                children.iter().map(|child| estimate_tight_bounds(&child.solid, transform * child.transform));
            child_bounds.collect::<Aabb64>().expanded(blend * max_scale / 2.0)
        }
        primitive => primitive.bounds(&transform),
    }
}

/// Generates a GLSL expression for the signed distance at the point `p`.
fn generate_sdf(solid: &Solid, transform: DAffine3) -> Result<String> {
    let (min_scale, _) = compute_scale_range(&transform.matrix3);
    match *solid {
        Solid::Primitive { primitive, rounding: 0.0, .. } => {
            let ignores_matrix = transform.matrix3 == DMat3::IDENTITY
                || matches!(primitive, Primitive::Sphere { .. }) && is_rigid(transform);
            let to_local =
                if ignores_matrix { String::new() } else { transform.matrix3.inverse().to_glsl() + " * " };
            let point = format!("{to_local}(p - {})", transform.translation.to_glsl());
            let scale = if is_rigid(transform) { 1.0 } else { min_scale };
            Ok(format!("{} * {}\n", scale.to_glsl(), generate_primitive_call(primitive, &point)?))
        }
        Solid::Csg { operator: CsgOperator::Union, blend, ref children } if blend > 0.0 => {
            let operands =
                children.iter().map(|child| generate_sdf(&child.solid, transform * child.transform));
            let generate_union = |a, b| format!("smooth_union({a}, {b}, {})", (blend * min_scale).to_glsl());
            Ok(operands.collect::<Result<Vec<_>>>()?.into_iter().reduce(generate_union).unwrap_or_default())
        }
        _ => Err(supports_only("unrounded primitives and their smooth unions").into()),
    }
}

pub fn is_rigid(transform: DAffine3) -> bool {
    (transform.matrix3 * transform.matrix3.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-9)
}

/// Generates a call of the primitive's function in `shaders/sdf.glsl` at the GLSL expression `point`.
fn generate_primitive_call(primitive: Primitive, point: &str) -> Result<String> {
    let format_pair = |a: f64, b: f64| format!("{}, {}", a.to_glsl(), b.to_glsl());
    let (function, arguments) = match primitive {
        Primitive::Sphere { radius } => ("sdf_sphere", radius.to_glsl()),
        Primitive::Box { half_extent } => ("sdf_box", DVec3::from(half_extent).to_glsl()),
        Primitive::Cylinder { radius, half_height } => ("sdf_cylinder", format_pair(radius, half_height)),
        Primitive::Cone { base_radius, top_radius: 0.0, half_height } => {
            ("sdf_cone", format_pair(base_radius, 2.0 * half_height))
        }
        Primitive::Capsule { radius, half_height } => ("sdf_capsule", format_pair(radius, half_height)),
        Primitive::Torus { major, minor } => ("sdf_torus", format_pair(major, minor)),
        Primitive::Octahedron { radius } => ("sdf_octahedron", radius.to_glsl()),
        Primitive::Mandelbulb { power: 8.0, iterations } => {
            ("sdf_mandelbulb", f64::from(iterations).to_glsl())
        }
        _ => {
            return Err(supports_only("bounded primitives, and no fractal but the power-8 Mandelbulb").into());
        }
    };
    Ok(format!("{function}({point}, {arguments})"))
}

//! The WGSL module `shading`, generated from the formulas that the CPU runs.

use renderbench_geometry::shapes;
use renderbench_shading::{
    Bsdf, LightSample, MaterialSample, SpecularBsdf, SpecularLobe, apply_fog, compute_fog_factor,
    compute_glow_factor, compute_projected_uv, compute_ray_offset, reflect, refract, shade_ambient,
    shade_direct, srgb,
};
use renderbench_simd::{Mask, Real};

use crate::codegen::{WgslExpr, function, mask, real, vec3, vector};

const IMPORTS: &str = "import package::math::{copysign, infinity};\n\
    import package::types::{Bsdf, LightSample, MaterialSample, SpecularBsdf, SpecularLobe};\n";

pub(crate) fn generate_shading_module() -> String {
    [IMPORTS.to_owned(), generate_lighting(), generate_materials(), generate_math()].concat()
}

fn generate_lighting() -> String {
    let read_bsdf = || Bsdf { albedo: vector("bsdf.albedo"), normal: vector("bsdf.normal") };
    let read_light = || LightSample {
        wi: vector("light.wi"),
        distance: real("light.distance"),
        radiance: vector("light.radiance"),
    };
    let write_light = |LightSample::<WgslExpr> { wi, distance, radiance }| {
        format!("LightSample({}, {distance}, {})", vec3(wi), vec3(radiance))
    };
    [
        function("fn sample_directional_light(wi: vec3f, color: vec3f) -> LightSample", || {
            write_light(LightSample::from_directional(vector("wi"), vector("color")))
        }),
        function(
            "fn sample_point_light(offset: vec3f, color: vec3f, has_falloff: bool) -> LightSample",
            || {
                write_light(LightSample::from_point(
                    vector("offset"),
                    vector("color"),
                    mask("has_falloff").any(),
                ))
            },
        ),
        function("fn get_shadow_t_max(light: LightSample) -> f32", || read_light().shadow_t_max()),
        function("fn shade_ambient(bsdf: Bsdf, ambient: vec3f) -> vec3f", || {
            vec3(shade_ambient(&read_bsdf(), vector("ambient")))
        }),
        function(
            "fn shade_direct(radiance: vec3f, bsdf: Bsdf, light: LightSample, visibility: f32) -> vec3f",
            || vec3(shade_direct(vector("radiance"), &read_bsdf(), &read_light(), real("visibility"))),
        ),
        function("fn compute_fog_factor(distance: f32, start: f32, end: f32) -> f32", || {
            compute_fog_factor(real("distance"), real("start"), real("end"))
        }),
        function("fn apply_fog(radiance: vec3f, background: vec3f, fog_factor: f32) -> vec3f", || {
            vec3(apply_fog(vector("radiance"), vector("background"), real("fog_factor")))
        }),
        function("fn compute_glow_factor(min_distance: f32, radius: f32) -> f32", || {
            compute_glow_factor(real("min_distance"), real("radius"))
        }),
        function("fn encode_srgb(linear: f32) -> f32", || srgb::encode(real("linear"))),
        function("fn decode_srgb(code_value: f32) -> f32", || srgb::decode(real("code_value"))),
    ]
    .concat()
}

fn generate_materials() -> String {
    let read_material = |name: &str| {
        let [reflect, transmit, ior] =
            ["reflect", "transmit", "ior"].map(|field| real(format!("{name}.{field}")));
        MaterialSample { albedo: vector(&format!("{name}.albedo")), reflect, transmit, ior }
    };
    let read_specular = || SpecularBsdf {
        reflect: real("bsdf.reflect"),
        transmit: real("bsdf.transmit"),
        eta: real("bsdf.eta"),
    };
    let write_lobe = |SpecularLobe::<WgslExpr> { direction, weight }| {
        format!("SpecularLobe({}, {weight})", vec3(direction))
    };
    [
        function(
            "fn mix_materials(a: MaterialSample, b: MaterialSample, weight: f32) -> MaterialSample",
            || {
                let MaterialSample { albedo, reflect, transmit, ior } =
                    read_material("a").mix(read_material("b"), real("weight"));
                format!("MaterialSample({}, {reflect}, {transmit}, {ior})", vec3(albedo))
            },
        ),
        function(
            "fn to_specular_bsdf(material: MaterialSample, is_front_face: bool) -> SpecularBsdf",
            || {
                let SpecularBsdf { reflect, transmit, eta } =
                    read_material("material").to_specular_bsdf(mask("is_front_face"));
                format!("SpecularBsdf({reflect}, {transmit}, {eta})")
            },
        ),
        function("fn get_local_weight(bsdf: SpecularBsdf) -> f32", || read_specular().local_weight()),
        function(
            "fn sample_reflection(bsdf: SpecularBsdf, direction: vec3f, normal: vec3f) -> SpecularLobe",
            || write_lobe(read_specular().sample_reflection(vector("direction"), vector("normal"))),
        ),
        function(
            "fn sample_transmission(bsdf: SpecularBsdf, direction: vec3f, normal: vec3f) -> SpecularLobe",
            || write_lobe(read_specular().sample_transmission(vector("direction"), vector("normal"))),
        ),
        function("fn reflect_direction(direction: vec3f, normal: vec3f) -> vec3f", || {
            vec3(reflect(vector("direction"), vector("normal")))
        }),
        function("fn refract_direction(direction: vec3f, normal: vec3f, eta: f32) -> vec3f", || {
            vec3(refract(vector("direction"), vector("normal"), real("eta")).0)
        }),
        function("fn compute_projected_uv(position: vec3f, normal: vec3f) -> vec2f", || {
            let [u, v] = compute_projected_uv(vector("position"), vector("normal"));
            format!("vec2f({u}, {v})")
        }),
    ]
    .concat()
}

fn generate_math() -> String {
    [
        function("fn compute_ray_offset(position: vec3f, t: f32, position_error: f32) -> f32", || {
            compute_ray_offset(vector("position"), real("t"), real("position_error"))
        }),
        function("fn normalize_or_zero(v: vec3f) -> vec3f", || vec3(vector("v").unit())),
        function("fn safe_reciprocal(v: vec3f) -> vec3f", || vec3(vector("v").recip())),
        function("fn clamp_away_from_zero(x: f32) -> f32", || real("x").clamp_away_from_zero()),
        function("fn major_axis(v: vec3f) -> vec3f", || vec3(vector("v").major_axis())),
        function(
            "fn intersect_box(origin: vec3f, inverse_direction: vec3f, half_extent: vec3f) -> vec2f",
            || {
                let interval = shapes::intersect_box(
                    vector("origin"),
                    vector("inverse_direction"),
                    vector("half_extent"),
                );
                format!("vec2f({}, {})", interval.t_enter, interval.t_exit)
            },
        ),
    ]
    .concat()
}

#[cfg(test)]
mod tests;

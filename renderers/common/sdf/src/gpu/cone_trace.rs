//! The WGSL module `cone_trace`, generated from the rules that the CPU runs.

use renderbench_gpu::Program;
use renderbench_gpu::codegen::{WgslExpr, function, mask, real};
use renderbench_simd::Mask;

use crate::cone_trace::{
    ConeSample, MIN_CLEARANCE, advance_cone, compute_light_visibility, compute_penumbra_slope, sample_glow,
    sample_penumbra,
};

const HEADER: &str = "import package::math::copysign;\nstruct ConeSample { clearance: f32, step: f32 }\n";

pub fn add_cone_trace_module(program: &mut Program) {
    let write_sample =
        |ConeSample::<WgslExpr> { clearance, step }| format!("ConeSample({clearance}, {step})");
    program.add_constant("MIN_CLEARANCE", MIN_CLEARANCE);
    program.add_module(
        "cone_trace",
        [
            HEADER.to_owned(),
            function(
                "fn compute_penumbra_slope(light_radius: f32, is_directional: bool, t_max: f32) -> f32",
                || compute_penumbra_slope(real("light_radius"), mask("is_directional").any(), real("t_max")),
            ),
            function(
                "fn sample_penumbra(t: f32, distance: f32, slope: f32, depth: f32, pixel_width: f32) \
                 -> ConeSample",
                || {
                    write_sample(sample_penumbra(
                        real("t"),
                        real("distance"),
                        real("slope"),
                        real("depth"),
                        real("pixel_width"),
                    ))
                },
            ),
            function("fn sample_glow(distance: f32, radius: f32) -> ConeSample", || {
                write_sample(sample_glow(real("distance"), real("radius")))
            }),
            function("fn advance_cone(t: f32, step: f32, pixel_width: f32) -> f32", || {
                advance_cone(real("t"), real("step"), real("pixel_width"))
            }),
            function("fn compute_light_visibility(clearance: f32) -> f32", || {
                compute_light_visibility(real("clearance"))
            }),
        ]
        .concat(),
    );
}

//! Runs each generated WGSL function on a device, and compares it with the Rust formula that it was generated from.

use glam::{Vec3, Vec4};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use renderbench_model::{Primitive, Size};
use renderbench_render::Framebuffer;
use renderbench_simd::Triple;

use super::*;
use crate::primitives::PrimitiveFunctions;
use crate::testing::{create_executor, render_frame};

const SAMPLE_COUNT: u32 = 64;
const PRIMITIVES: [Primitive<f32>; 10] = [
    Primitive::Plane,
    Primitive::Sphere { radius: 0.8 },
    Primitive::Box { half_extent: [0.5, 0.7, 0.9] },
    Primitive::Cylinder { radius: 0.6, half_height: 0.8 },
    Primitive::Cone { base_radius: 0.9, top_radius: 0.2, half_height: 0.7 },
    Primitive::Capsule { radius: 0.5, half_height: 0.4 },
    Primitive::Torus { major: 0.8, minor: 0.3 },
    Primitive::Octahedron { radius: 1.1 },
    Primitive::Menger { half_extent: 0.9, level: 2 },
    Primitive::Mandelbulb { power: 8.0, iterations: 2 },
];

/// Random arguments, which have the same names in WGSL.
#[derive(Clone, Copy)]
struct Arguments {
    /// A point in [-2, 2]³.
    p: Triple<f32>,
    /// Unit vectors with `dot(d, n) <= 0`.
    d: Triple<f32>,
    n: Triple<f32>,
    /// A colour in [0.1, 1]³.
    c: Triple<f32>,
}

/// A `vec3f` expression in WGSL, and its expected value.
struct Case {
    wgsl: String,
    evaluate: Box<dyn Fn(Arguments) -> Triple<f32>>,
}

fn create_case(wgsl: impl Into<String>, evaluate: impl Fn(Arguments) -> Triple<f32> + 'static) -> Case {
    Case { wgsl: wgsl.into().replace('$', "package::shading::"), evaluate: Box::new(evaluate) }
}

fn generate_arguments(rng: &mut Pcg64) -> Arguments {
    let mut sample = |min: f32, max: f32| Vec3::from([(); 3].map(|()| rng.random_range(min..max)));
    let p = sample(-2.0, 2.0);
    // Directions toward the origin make most rays hit the primitives.
    let d = (sample(-0.6, 0.6) - p).normalize();
    let n = sample(-1.0, 1.0).normalize();
    let [p, d, n, c] = [p, d, n * -d.dot(n).signum(), sample(0.1, 1.0)].map(Triple::splat);
    Arguments { p, d, n, c }
}

fn assert_cases_match(cases: &[Case], add_modules: impl FnOnce(&mut crate::Program)) {
    let mut rng = Pcg64::seed_from_u64(1);
    let arguments: Vec<_> = (0..SAMPLE_COUNT).map(|_| generate_arguments(&mut rng)).collect();
    let switch_cases: String = cases
        .iter()
        .enumerate()
        .map(|(index, case)| format!("case {index}u {{ result = {}; }}\n", case.wgsl))
        .collect();
    let kernel = format!(
        "import package::{{dispatch::get_pixel, film::{{get_pixel_index, is_in_image}}, resources::{{arguments, film}}}};
         import package::types::{{Bsdf, MaterialSample, SpecularBsdf}};
         @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) thread: vec3u) {{
             let pixel = get_pixel(thread);
             if !is_in_image(pixel) {{ return; }}
             let values = arguments[pixel.x / 3u];
             let p = values[0].xyz; let d = values[1].xyz; let n = values[2].xyz; let c = values[3].xyz;
             var result = vec3f();
             switch pixel.y {{ {switch_cases} default {{}} }}
             film[get_pixel_index(pixel)] = bitcast<u32>(result[pixel.x % 3u]);
         }}"
    );
    let size = Size { width: 3 * SAMPLE_COUNT, height: cases.len() as u32 };
    let (mut executor, view) = create_executor(size, kernel, |program| {
        let to_vectors =
            |&Arguments { p, d, n, c }: &Arguments| [p, d, n, c].map(|v| Vec3::from(v).extend(0.0));
        program.add_storage_buffer::<[Vec4; 4]>("arguments", arguments.iter().map(to_vectors).collect());
        add_modules(program);
    });
    let mut results = Framebuffer::new(size);
    render_frame(&mut executor, &view).unwrap();
    executor.read_back(&mut results).unwrap();
    let results: &[Vec3] = bytemuck::cast_slice(results.pixels());
    for (case, results) in cases.iter().zip(results.chunks(arguments.len())) {
        for (&arguments, &actual) in arguments.iter().zip(results) {
            let expected = Vec3::from((case.evaluate)(arguments));
            // WGSL allows its transcendental functions an absolute error of 2⁻¹¹.
            let tolerance = 1e-3 * expected.abs().max(Vec3::ONE);
            assert!(
                (actual - expected).abs().cmple(tolerance).all(),
                "{}: {actual}, expected {expected}",
                case.wgsl
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU adapter"]
fn generated_shading_matches_rust() {
    let specular = |c: Triple<f32>| SpecularBsdf { reflect: c.x, transmit: c.y, eta: 2.0 * c.z };
    let material = |c: Triple<f32>| MaterialSample { albedo: c, reflect: c.x, transmit: c.y, ior: 1.0 + c.z };
    let cases = [
        create_case("$shade_ambient(Bsdf(c, n), p)", |Arguments { p, n, c, .. }| {
            shade_ambient(&Bsdf { albedo: c, normal: n }, p)
        }),
        create_case("$shade_direct(p, Bsdf(c, n), $sample_directional_light(-d, c.zxy), c.x)", |Arguments { p, d, n, c }| {
            let light = LightSample::from_directional(-d, Triple::new(c.z, c.x, c.y));
            shade_direct(p, &Bsdf { albedo: c, normal: n }, &light, c.x)
        }),
        create_case("$shade_direct(d, Bsdf(c, n), $sample_point_light(p, c, c.y > 0.5), 1.0)", |Arguments { p, d, n, c }| {
            shade_direct(d, &Bsdf { albedo: c, normal: n }, &LightSample::from_point(p, c, c.y > 0.5), 1.0)
        }),
        create_case("$apply_fog(c, d, $compute_fog_factor(p.x, -1.0, c.x))", |Arguments { p, d, c, .. }| {
            apply_fog(c, d, compute_fog_factor(p.x, -1.0, c.x))
        }),
        create_case(
            "vec3f($compute_glow_factor(c.x, c.y), $encode_srgb(p.x * c.x), $decode_srgb(255.0 * c.z * c.z))",
            |Arguments { p, c, .. }| {
                Triple::new(compute_glow_factor(c.x, c.y), srgb::encode(p.x * c.x), srgb::decode(255.0 * c.z * c.z))
            },
        ),
        create_case(
            "vec3f($get_shadow_t_max($sample_point_light(p, c, true)), $compute_projected_uv(p, n))",
            |Arguments { p, n, c, .. }| {
                let [u, v] = compute_projected_uv(p, n);
                Triple::new(LightSample::from_point(p, c, true).shadow_t_max(), u, v)
            },
        ),
        create_case(
            "$mix_materials(MaterialSample(c, 0.0, 0.0, 1.0), MaterialSample(p, 0.0, 0.0, 1.0), c.x).albedo",
            |Arguments { p, c, .. }| MaterialSample::diffuse(c).mix(MaterialSample::diffuse(p), c.x).albedo,
        ),
        create_case(
            "vec3f($to_specular_bsdf(MaterialSample(c, c.x, c.y, 1.0 + c.z), p.x > 0.0).eta,
                   $get_local_weight(SpecularBsdf(c.x, c.y, 1.0)), 1e5 * $compute_ray_offset(p, c.x, 1e-5 * c.y))",
            move |Arguments { p, c, .. }| {
                let offset = 1e5 * compute_ray_offset(p, c.x, 1e-5 * c.y);
                Triple::new(material(c).to_specular_bsdf(p.x > 0.0).eta, specular(c).local_weight(), offset)
            },
        ),
        create_case(
            "$sample_reflection(SpecularBsdf(c.x, c.y, 2.0 * c.z), d, n).direction
                 * $sample_reflection(SpecularBsdf(c.x, c.y, 2.0 * c.z), d, n).weight",
            move |Arguments { d, n, c, .. }| {
                let lobe = specular(c).sample_reflection(d, n);
                lobe.direction * lobe.weight
            },
        ),
        create_case(
            "$sample_transmission(SpecularBsdf(c.x, c.y, 2.0 * c.z), d, n).direction
                 * $sample_transmission(SpecularBsdf(c.x, c.y, 2.0 * c.z), d, n).weight",
            move |Arguments { d, n, c, .. }| {
                let lobe = specular(c).sample_transmission(d, n);
                lobe.direction * lobe.weight
            },
        ),
        create_case("$reflect_direction(d, n) + $refract_direction(d, n, c.x)", |Arguments { d, n, c, .. }| {
            reflect(d, n) + refract(d, n, c.x).0
        }),
        create_case("$normalize_or_zero(p) + $major_axis(d) + $safe_reciprocal(c)", |Arguments { p, d, c, .. }| {
            p.unit() + d.major_axis() + c.recip()
        }),
        create_case(
            "vec3f($intersect_box(p, $safe_reciprocal(d), c), $clamp_away_from_zero(p.x))",
            |Arguments { p, d, c, .. }| {
                let interval = shapes::intersect_box(p, d.recip(), c);
                Triple::new(interval.t_enter, interval.t_exit, p.x.clamp_away_from_zero())
            },
        ),
    ];
    assert_cases_match(&cases, |_| {});
}

/// Returns the leading WGSL arguments that select `primitive`.
fn register(functions: &mut PrimitiveFunctions, primitive: Primitive<f32>) -> String {
    let (kind, Vec3 { x, y, z }) = functions.register(primitive);
    format!("{kind}u, vec3f({x:?}, {y:?}, {z:?})")
}

#[test]
#[ignore = "needs a GPU adapter"]
fn generated_distances_match_rust() {
    let mut functions = PrimitiveFunctions::default();
    let mut cases = Vec::from(PRIMITIVES.map(|primitive| {
        let wgsl = format!(
            "vec3f(package::primitives::primitive_distance({}, p))",
            register(&mut functions, primitive)
        );
        create_case(wgsl, move |Arguments { p, .. }| Triple::from_scalar(shapes::distance(primitive, p)))
    }));
    cases.push(create_case(
        "vec3f(package::primitives::smooth_min(p.x, p.y, c.x), package::primitives::smooth_min_weight(p.x, p.y, c.x),
               package::primitives::box_distance(p, c))",
        |Arguments { p, c, .. }| {
            Triple::new(shapes::smooth_min(p.x, p.y, c.x), shapes::smooth_min_weight(p.x, p.y, c.x), shapes::box_distance(p, c))
        },
    ));
    assert_cases_match(&cases, |program| functions.add_distances(program));
}

#[test]
#[ignore = "needs a GPU adapter"]
fn generated_intersections_and_normals_match_rust() {
    let mut functions = PrimitiveFunctions::default();
    let mut cases = Vec::new();
    for primitive in PRIMITIVES.into_iter().filter(|primitive| !primitive.is_fractal()) {
        let selector = register(&mut functions, primitive);
        cases.push(create_case(
            format!("package::primitives::primitive_normal({selector}, p)"),
            move |Arguments { p, .. }| shapes::normal(primitive, p),
        ));
        let intervals = format!("package::primitives::primitive_intervals({selector}, p, d)");
        let endpoint =
            |pair| format!("min(package::primitives::find_endpoint_after({intervals}.{pair}, 0.0), 100.0)");
        cases.push(create_case(
            format!("vec3f({}, {}, 0.0)", endpoint("xy"), endpoint("zw")),
            move |Arguments { p, d, .. }| {
                let [first, second] =
                    shapes::spans(primitive, p, d).map(|interval| interval.end_after(0.0).min(100.0));
                Triple::new(first, second, 0.0)
            },
        ));
    }
    assert_cases_match(&cases, |program| functions.add_intervals(program));
}

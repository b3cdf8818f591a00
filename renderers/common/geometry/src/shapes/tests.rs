//! Distances, normals and intersections are derived independently, so each is tested against the others.

use glam::{DVec3, Vec3};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use renderbench_model::Primitive;
use renderbench_simd::{Real, ScalarF64, Simd, Triple, dispatch};

use super::*;

const ANALYTIC_PRIMITIVES: [Primitive; 11] = [
    Primitive::Plane,
    Primitive::Sphere { radius: 0.8 },
    Primitive::Box { half_extent: [0.3, 0.9, 0.5] },
    Primitive::Cylinder { radius: 0.4, half_height: 0.7 },
    Primitive::Cone { base_radius: 0.7, top_radius: 0.0, half_height: 0.6 },
    Primitive::Cone { base_radius: 0.2, top_radius: 0.9, half_height: 0.3 },
    Primitive::Capsule { radius: 0.3, half_height: 0.6 },
    Primitive::Torus { major: 0.7, minor: 0.25 },
    Primitive::Torus { major: 0.9, minor: 0.03 },
    Primitive::Torus { major: 0.4, minor: 0.6 },
    Primitive::Octahedron { radius: 0.9 },
];

/// The minimum number of the 2000 rays that must hit each primitive.
const MIN_HIT_COUNT: usize = 50;

fn evaluate_distance(primitive: Primitive, point: DVec3) -> f64 {
    distance(primitive.map(ScalarF64), point.into()).0
}

/// Returns 2000 rays through [-1, 1]³. One in four is axis-aligned.
fn generate_rays() -> impl Iterator<Item = (DVec3, DVec3)> {
    let mut rng = Pcg64::seed_from_u64(1);
    (0..2000).map(move |i| {
        let mut sample_point = || DVec3::from([(); 3].map(|()| rng.random_range(-1.0..1.0)));
        let target = sample_point();
        let direction = if i % 4 == 0 { DVec3::AXES[i % 3] } else { sample_point().normalize() };
        (target - direction * 5.0, direction)
    })
}

fn intersect_closest<R: Real>(primitive: Primitive<R>, origin: Triple<R>, direction: Triple<R>) -> R {
    let [near, far] = spans(primitive, origin, direction);
    near.end_after(R::zero()).min(far.end_after(R::zero()))
}

#[test]
fn intervals_contain_exactly_the_points_with_negative_distance() {
    for primitive in ANALYTIC_PRIMITIVES {
        for (origin, direction) in generate_rays() {
            let intervals = spans(primitive.map(ScalarF64), origin.into(), (direction * 2.0).into());
            for t in (30..70).map(|step| f64::from(step) * 0.05) {
                let is_inside =
                    intervals.iter().any(|interval| (interval.t_enter.0..interval.t_exit.0).contains(&t));
                let distance = evaluate_distance(primitive, origin + direction * 2.0 * t);
                assert!(
                    is_inside == (distance < 0.0) || distance.abs() < 1e-6,
                    "{primitive:?} {origin} {direction}"
                );
            }
        }
    }
}

#[test]
fn sphere_tracing_never_overshoots_and_normals_match_the_gradient() {
    for primitive in ANALYTIC_PRIMITIVES {
        let mut hit_count = 0;
        for (origin, direction) in generate_rays() {
            let t_hit = intersect_closest(primitive.map(ScalarF64), origin.into(), direction.into()).0;
            if t_hit > 20.0 {
                continue;
            }
            hit_count += 1;
            let mut t = 0.0;
            for _ in 0..200 {
                t += evaluate_distance(primitive, origin + direction * t).abs();
                if (t_hit - t).abs() < 1e-6 {
                    break;
                }
                assert!(t < t_hit, "{primitive:?} {origin} {direction}");
            }
            let point = origin + direction * t_hit;
            let outward = DVec3::from(normal(primitive.map(ScalarF64), point.into())).normalize();
            assert!(
                (evaluate_distance(primitive, point + outward * 1e-3) - 1e-3).abs() < 1e-6,
                "{primitive:?} at {point}"
            );
        }
        assert!(hit_count >= MIN_HIT_COUNT, "only {hit_count} rays hit {primitive:?}");
    }
}

#[test]
fn every_simd_level_matches_double_precision_hits() {
    for (simd, primitive) in
        Simd::available().into_iter().flat_map(|simd| ANALYTIC_PRIMITIVES.map(|shape| (simd, shape)))
    {
        let differs = |&(origin, direction): &(DVec3, DVec3)| {
            let expected =
                intersect_closest(primitive.map(ScalarF64), origin.into(), direction.into()).0.min(20.0);
            let (origin, direction): (Vec3, Vec3) = (origin.as_vec3(), direction.as_vec3());
            let actual = dispatch!(simd, F => {
                let primitive = primitive.map(|size| F::splat(size as f32));
                intersect_closest(primitive, Triple::splat(origin), Triple::splat(direction)).first_lane()
            });
            (f64::from(actual).min(20.0) - expected).abs() > 1e-4
        };
        // Rounding may turn a grazing hit into a miss, or the reverse.
        assert!(generate_rays().filter(differs).count() <= 2, "{primitive:?} at {simd}");
    }
}

#[test]
fn menger_sponge_keeps_20_of_27_cells_per_level() {
    let centers = (0..729).map(|i| DVec3::from([i % 9, i / 9 % 9, i / 81].map(|cell| f64::from(cell) - 4.0)));
    let count_filled = |level| {
        centers
            .clone()
            .filter(|&p| evaluate_distance(Primitive::Menger { half_extent: 4.5, level }, p) < 0.0)
            .count()
    };
    assert_eq!([0, 1, 2].map(count_filled), [729, 20 * 27, 20 * 20]);
}

#[test]
fn mandelbulb_is_continuous_at_integer_powers() {
    for (origin, direction) in generate_rays().take(200) {
        let get_distance = |power| {
            evaluate_distance(Primitive::Mandelbulb { power, iterations: 3 }, origin + direction * 5.2)
        };
        for power in [3.0, 8.0] {
            assert!((get_distance(power) - get_distance(power + 2e-6)).abs() < 1e-3, "power {power}");
        }
    }
    let mandelbulb = Primitive::Mandelbulb { power: 8.0, iterations: 8 };
    assert!(
        evaluate_distance(mandelbulb, DVec3::splat(0.2)) < 0.0
            && evaluate_distance(mandelbulb, DVec3::X * 1.2) > 0.0
    );
}

#[test]
fn smooth_min_blends_equal_operands_and_ignores_distant_ones() {
    assert_eq!((smooth_min(1.0, 1.0, 0.5), smooth_min_weight(1.0, 1.0, 0.5)), (0.875, 0.5));
    assert_eq!((smooth_min(1.0, 2.0, 0.5), smooth_min_weight(1.0, 2.0, 0.5)), (1.0, 0.0));
}

//! The WGSL module `primitives`, generated from the CPU's formulas for the primitives in a scene.

use std::cell::Cell;

use glam::Vec3;
use renderbench_geometry::shapes::{self, RayInterval};
use renderbench_model::Primitive;
use renderbench_simd::Triple;

use crate::codegen::{WgslExpr, function, real, vec3, vector};
use crate::program::Program;

const IMPORTS: &str = "import package::math::{copysign, infinity};\n";

/// The kinds of primitive in a scene. Only those are compiled, and their dimensions are data, so the compile time does
/// not grow with the scene.
#[derive(Default)]
pub struct PrimitiveFunctions(Vec<Primitive<()>>);

impl PrimitiveFunctions {
    /// Returns the `kind` and `dimensions` arguments that select `primitive` in the generated functions.
    pub fn register<T: Copy + Into<f64>>(&mut self, primitive: Primitive<T>) -> (u32, Vec3) {
        let dimensions = Cell::new(Vec3::ZERO);
        let count = Cell::new(0);
        let kind = primitive.map(|value| {
            dimensions.update(|sum| sum + Vec3::AXES[count.replace(count.get() + 1)] * value.into() as f32);
        });
        let index = self.0.iter().position(|&known| known == kind).unwrap_or_else(|| {
            self.0.push(kind);
            self.0.len() - 1
        });
        (index as u32, dimensions.get())
    }

    /// Adds the module with the SDFs, normals and smooth minimum.
    pub fn add_distances(&self, program: &mut Program) {
        program.add_module(
            "primitives",
            [IMPORTS, &self.generate_normals(), &self.generate_distances()].concat(),
        );
    }

    /// Adds the module with the ray intervals and normals.
    pub fn add_intervals(&self, program: &mut Program) {
        program.add_module(
            "primitives",
            [IMPORTS, &self.generate_normals(), &self.generate_intervals()].concat(),
        );
    }

    fn generate_distances(&self) -> String {
        [
            self.generate_switch("primitive_distance", &["p"], "f32", |primitive| {
                shapes::distance(primitive, vector("p")).to_string()
            }),
            function("fn smooth_min(a: f32, b: f32, blend: f32) -> f32", || {
                shapes::smooth_min(real("a"), real("b"), real("blend"))
            }),
            function("fn smooth_min_weight(a: f32, b: f32, blend: f32) -> f32", || {
                shapes::smooth_min_weight(real("a"), real("b"), real("blend"))
            }),
            function("fn box_distance(p: vec3f, half_extent: vec3f) -> f32", || {
                shapes::box_distance(vector("p"), vector("half_extent"))
            }),
        ]
        .concat()
    }

    fn generate_intervals(&self) -> String {
        let write_interval =
            |RayInterval::<WgslExpr> { t_enter, t_exit }| format!("vec2f({t_enter}, {t_exit})");
        [
            self.generate_switch("primitive_intervals", &["origin", "direction"], "vec4f", |primitive| {
                let [first, second] =
                    shapes::spans(primitive, vector("origin"), vector("direction")).map(write_interval);
                format!("vec4f({first}, {second})")
            }),
            function("fn intersect_sphere(origin: vec3f, direction: vec3f, radius: f32) -> vec2f", || {
                write_interval(shapes::intersect_sphere(
                    vector("origin"),
                    vector("direction"),
                    real("radius"),
                ))
            }),
            function("fn find_endpoint_after(interval: vec2f, t_min: f32) -> f32", || {
                RayInterval { t_enter: real("interval.x"), t_exit: real("interval.y") }
                    .end_after(real("t_min"))
            }),
        ]
        .concat()
    }

    fn generate_normals(&self) -> String {
        self.generate_switch("primitive_normal", &["p"], "vec3f", |primitive| {
            vec3(if primitive.is_fractal() {
                Triple::from_scalar(0.0)
            } else {
                shapes::normal(primitive, vector("p"))
            })
        })
    }

    /// Generates `fn name(kind, dimensions, vectors...)`, which switches over one function for each registered kind.
    fn generate_switch(
        &self,
        name: &str,
        vectors: &[&str],
        return_type: &str,
        formula: impl Fn(Primitive<WgslExpr>) -> String,
    ) -> String {
        let parameters: String = vectors.iter().map(|vector| format!(", {vector}: vec3f")).collect();
        let mut source = String::new();
        let mut cases = String::new();
        for (index, kind) in self.0.iter().enumerate() {
            source += &function(
                &format!("fn {name}_{index}(dimensions: vec3f{parameters}) -> {return_type}"),
                || {
                    let count = Cell::new(0);
                    formula(kind.map(|()| real(format!("dimensions[{}]", count.replace(count.get() + 1)))))
                },
            );
            let selector = if index == 0 { "default".into() } else { format!("case {index}u") };
            cases +=
                &format!("{selector} {{ return {name}_{index}(dimensions, {}); }}\n", vectors.join(", "));
        }
        let body = if cases.is_empty() {
            format!("return {return_type}();")
        } else {
            format!("switch kind {{\n{cases}}}")
        };
        source
            + &format!(
                "fn {name}(kind: u32, dimensions: vec3f{parameters}) -> {return_type} {{\n{body}\n}}\n"
            )
    }
}

//! Importer for Eric Haines' Neutral File Format, the format of the Standard Procedural Databases.

use std::iter::Peekable;
use std::mem;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec3};
use renderbench_model::{Camera, Effect, Geometry, Light, LightKind, Material, Mesh, Part, Primitive, Solid};

use super::context::ImportContext;
use super::error::{Result, bail, ensure};
use super::parts::create_mesh_model;
use super::polygon::add_polygon;
use super::{limits, text};
use crate::Model;

struct NffLight {
    position: DVec3,
    color: Option<DVec3>,
}

struct NffParser<'a, T: Iterator<Item = (usize, &'a str)>> {
    /// Each token with its line number.
    tokens: Peekable<T>,
    /// The line of the last consumed token.
    line_number: usize,
    model: Model,
    /// All polygons and patches. Its slots index `model.materials`.
    mesh: Mesh,
    lights: Vec<NffLight>,
    primitive_count: u64,
    /// The number of spheres and cones of zero size.
    degenerate_count: usize,
}

pub(super) fn parse(bytes: &[u8], context: &mut ImportContext) -> Result<Model> {
    let text = text::decode(bytes);
    let tokens = text::enumerate_lines(&text)
        .flat_map(|(line_number, line)| text::tokenize(line).map(move |token| (line_number, token)));
    let mut parser = NffParser {
        tokens: tokens.peekable(),
        line_number: 1,
        model: Model {
            materials: vec![Material::default()],
            background: Some(DVec3::ZERO),
            effects: Some([Effect::Shadows, Effect::Reflections].into_iter().collect()),
            ..Model::default()
        },
        mesh: Mesh::default(),
        lights: Vec::new(),
        primitive_count: 0,
        degenerate_count: 0,
    };
    while let Some(keyword) = parser.next() {
        parser.parse_entity(keyword).map_err(|error| error.with_line(parser.line_number))?;
    }
    context.warn_skipped(parser.degenerate_count, "spheres and cones of zero size");
    Ok(parser.into_model())
}

impl<'a, T: Iterator<Item = (usize, &'a str)>> Iterator for NffParser<'a, T> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let (line_number, token) = self.tokens.next()?;
        self.line_number = line_number;
        Some(token)
    }
}

impl<'a, T: Iterator<Item = (usize, &'a str)>> NffParser<'a, T> {
    fn read_number(&mut self) -> Result<f64> {
        text::read_number(self)
    }

    fn read_vector(&mut self) -> Result<DVec3> {
        text::read_vector(self)
    }

    fn read_color(&mut self) -> Result<DVec3> {
        Ok(self.read_vector()?.max(DVec3::ZERO))
    }

    /// Consumes the next token if it is `keyword`.
    fn accept_keyword(&mut self, keyword: &str) -> bool {
        self.tokens.peek().is_some_and(|&(_, token)| token == keyword) && self.next().is_some()
    }

    fn expect_keyword(&mut self, keyword: &str) -> Result<&mut Self> {
        ensure!(self.next() == Some(keyword), "expected `{keyword}` in the viewpoint");
        Ok(self)
    }

    fn parse_entity(&mut self, keyword: &str) -> Result<()> {
        match keyword {
            "v" => self.parse_viewpoint()?,
            "b" => self.model.background = Some(self.read_color()?),
            "l" => self.parse_light()?,
            "f" => self.parse_material()?,
            "s" => self.parse_sphere()?,
            "c" => self.parse_cone()?,
            "p" | "pp" => self.parse_polygon(keyword == "pp")?,
            _ => bail!("`{keyword}` is not an NFF entity"),
        }
        self.primitive_count += u64::from(matches!(keyword, "s" | "c" | "p" | "pp"));
        Ok(())
    }

    fn parse_viewpoint(&mut self) -> Result<()> {
        let position = self.expect_keyword("from")?.read_vector()?;
        let look_at = self.expect_keyword("at")?.read_vector()?;
        ensure!((look_at - position).try_normalize().is_some(), "`at` must differ from `from`, {position}");
        let up = self.expect_keyword("up")?.read_vector()?;
        let angle = self.expect_keyword("angle")?.read_number()?;
        ensure!(angle > 0.0 && angle < 180.0, "`angle` must be between 0 and 180, not {angle}");
        if self.accept_keyword("hither") {
            self.read_number()?;
        }
        let _width = self.expect_keyword("resolution")?.read_number()?;
        let height = self.read_number()?;
        // `angle` spans the outermost pixel centres, while `fov` spans the image edges, half a pixel further
        // out.
        let edge_scale = if height >= 2.0 { height / (height - 1.0) } else { 1.0 };
        let fov = 2.0 * ((angle.to_radians() / 2.0).tan() * edge_scale).atan().to_degrees();
        self.model.camera = Some(Camera::Perspective { position, look_at, up, fov });
        let axes = [DVec3::X, DVec3::Y, DVec3::Z].into_iter().flat_map(|axis| [-axis, axis]);
        self.model.up = axes.max_by(|a, b| a.dot(up).total_cmp(&b.dot(up)));
        Ok(())
    }

    fn parse_light(&mut self) -> Result<()> {
        let position = self.read_vector()?;
        let has_color = self.tokens.peek().is_some_and(|(_, token)| token.parse::<f64>().is_ok());
        let color = has_color.then(|| self.read_color()).transpose()?;
        self.lights.push(NffLight { position, color });
        Ok(())
    }

    fn parse_material(&mut self) -> Result<()> {
        let color = self.read_color()?;
        let [diffuse, specular, _shininess] = self.read_vector()?.max(DVec3::ZERO).to_array();
        let transmittance = self.read_number()?.max(0.0);
        let ior = self.read_number()?;
        let weight_sum = (specular + transmittance).max(1.0);
        let reflect = specular / weight_sum;
        let transmit = transmittance / weight_sum;
        // Shading weights the albedo by 1 - reflect - transmit, whereas NFF has an independent diffuse
        // weight.
        let color = color * (diffuse / (1.0 - reflect - transmit).max(1e-9)).min(1.0);
        let ior = if ior > 0.0 { ior } else { 1.0 };
        self.model.materials.push(Material { color, reflect, transmit, ior, texture: None });
        Ok(())
    }

    fn current_material(&self) -> u32 {
        self.model.materials.len() as u32 - 1
    }

    fn parse_sphere(&mut self) -> Result<()> {
        let center = self.read_vector()?;
        // A negative radius means that only the inside is visible, but all surfaces are two-sided here.
        let radius = self.read_number()?.abs();
        self.add_solid(
            Primitive::Sphere { radius },
            (radius > 0.0).then(|| DAffine3::from_translation(center)),
        )
    }

    fn parse_cone(&mut self) -> Result<()> {
        let mut base = self.read_vector()?;
        let mut base_radius = self.read_number()?.abs();
        let mut top = self.read_vector()?;
        let mut top_radius = self.read_number()?.abs();
        if base_radius < top_radius {
            mem::swap(&mut base, &mut top);
            mem::swap(&mut base_radius, &mut top_radius);
        }
        let half_height = base.distance(top) / 2.0;
        let primitive = if base_radius == top_radius {
            Primitive::Cylinder { radius: base_radius, half_height }
        } else {
            Primitive::Cone { base_radius, top_radius, half_height }
        };
        let transform = (top - base).try_normalize().filter(|_| base_radius > 0.0).map(|axis| {
            DAffine3::from_rotation_translation(DQuat::from_rotation_arc(DVec3::Y, axis), base.midpoint(top))
        });
        self.add_solid(primitive, transform)
    }

    /// Adds a part for `primitive`. A degenerate primitive has no `transform`, and is only counted.
    fn add_solid(&mut self, primitive: Primitive, transform: Option<DAffine3>) -> Result<()> {
        match transform {
            Some(transform) => {
                let geometry = Geometry::Solid(Arc::new(Solid::from_primitive(primitive)));
                self.model.parts.push(Part::new(geometry, transform, self.current_material()));
            }
            None => self.degenerate_count += 1,
        }
        limits::INSTANCES.check(self.model.parts.len())
    }

    fn parse_polygon(&mut self, has_normals: bool) -> Result<()> {
        let token = self.next().ok_or("truncated: expected a vertex count")?;
        let vertex_count: u64 = token.parse().map_err(|_| format!("`{token}` is not a vertex count"))?;
        limits::POLYGON_VERTICES.check(vertex_count)?;
        let first_vertex = self.mesh.positions.len();
        for _ in 0..vertex_count {
            let position = self.read_vector()?;
            if has_normals {
                let normal = self.read_vector()?.normalize_or_zero().as_vec3();
                self.mesh.normals.resize(self.mesh.positions.len(), Vec3::ZERO);
                self.mesh.normals.push(normal);
            }
            self.mesh.positions.push(position);
        }
        let indices: Vec<_> = (first_vertex as u32..self.mesh.positions.len() as u32).collect();
        add_polygon(&mut self.mesh, &indices)?;
        let slot = self.current_material();
        self.mesh.slots.resize(self.mesh.triangles.len(), slot);
        Ok(())
    }

    fn into_model(self) -> Model {
        let Self { mut model, mesh, lights, primitive_count, .. } = self;
        model.parts.extend(create_mesh_model(mesh, model.materials.clone()).parts);
        model.statistics.primitives = Some(primitive_count);

        // Haines recommends √n / 2n for each of n lights without a colour, and for the ambient term.
        let default_intensity = DVec3::splat(0.5 / (lights.len() as f64).sqrt());
        model.ambient = (!lights.is_empty()).then_some(default_intensity);
        let compute_radius = |position: DVec3| match model.camera {
            Some(Camera::Perspective { look_at, .. }) => position.distance(look_at) / 20.0,
            _ => 0.0,
        };
        let convert_light = |NffLight { position, color }| Light {
            kind: LightKind::Point { position, radius: compute_radius(position), falloff: false },
            color: color.unwrap_or(default_intensity),
        };
        model.lights = lights.into_iter().map(convert_light).collect();
        model
    }
}

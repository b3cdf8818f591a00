// Material evaluation.

import package::math::{transform_point, transform_vector};
import package::resources::{GpuTexture, HAS_TEXTURES, NO_TEXTURE, TEXEL_BIAS, materials, texels, textures};
import package::shading::compute_projected_uv;
import package::types::{MaterialSample, SurfaceInteraction};

fn evaluate_material(surface: SurfaceInteraction) -> MaterialSample {
    let material = materials[surface.material];
    var albedo = material.albedo * surface.vertex_color;
    if HAS_TEXTURES && material.texture != NO_TEXTURE {
        albedo *= sample_texture(textures[material.texture], surface);
    }
    return MaterialSample(albedo, material.reflect, material.transmit, material.ior);
}

// Nearest filtering with repeat wrapping.
fn sample_texture(texture: GpuTexture, surface: SurfaceInteraction) -> vec3f {
    var uv = surface.uv;
    if texture.is_projected != 0u {
        let position = transform_point(surface.position, texture.point_transform);
        uv = compute_projected_uv(position, transform_vector(surface.shading_normal, texture.normal_transform));
    }
    let size = vec2f(texture.size);
    let coordinates = min(vec2u(fract(uv + TEXEL_BIAS / size) * size), texture.size - 1u);
    let texel = texels[texture.first_texel + coordinates.y * texture.size.x + coordinates.x];
    // Each 10-bit channel holds the square root of the linear value.
    let encoded = vec3f(vec3u(texel, texel >> 10u, texel >> 20u) & vec3u(1023u)) / 1023.0;
    return encoded * encoded;
}

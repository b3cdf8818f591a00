// A Whitted ray tracer on Embree. It traces one tile of packets per bounce, and shades with SIMD.
#include <omp.h>

#include <cstring>

#include "embree_scene.h"

constexpr int PACKET_HEIGHT = LANE_COUNT / 4;  // A packet is 4 pixels wide.
constexpr int MAX_RAY_DEPTH = 5;
constexpr float RELATIVE_RAY_OFFSET = 1e-5f;  // The self-intersection offset, as a fraction of the path length.

struct View {
    Vec3 camera_position, first_pixel, pixel_step_x, pixel_step_y, forward, ambient, background;
};
struct Light {
    Vec3 position;  // For a directional light, the direction to it.
    Vec3 color;
    float is_point, has_falloff;
};
struct Material {
    Vec3 albedo;
    float reflect, transmit, ior;
};

// A tile's rays at one depth.
struct Bounce {
    RayHitPacket packets[PACKETS_PER_TILE];
    SimdFloat throughput[PACKETS_PER_TILE];   // 0 in inactive lanes.
    SimdFloat path_length[PACKETS_PER_TILE];  // From the camera to the ray origin.
};

struct SurfaceInteraction {
    SimdVec3 position, normal, ray_offset;
    SimdMask is_hit, is_front_face;
    SimdInt material;
};

static View view;
static bool is_orthographic, has_shadows;
static std::vector<Light> lights;
static LookupTable albedo_red, albedo_green, albedo_blue, reflect, transmit, ior;
static std::vector<Vec3> normals;
static std::vector<unsigned> first_triangle;  // Indexed by material.

// Barycentric interpolation of the vertex normals. Lanes without any keep `geometric_normal`.
static SimdVec3 interpolate_normals(RayHitPacket& packet, SimdVec3 geometric_normal) {
    auto& hits = packet.hit;
    auto get_triangle = [&](int lane) { return triangles[first_triangle[hits.geomID[lane]] + hits.primID[lane]]; };
    SimdVec3 normal = geometric_normal;
    unsigned pending_lanes = to_bitmask(as_simd(hits.primID) != INVALID_ID);
    bool is_uniform =
        !any((as_simd(hits.primID) != int(hits.primID[0])) | (as_simd(hits.geomID) != int(hits.geomID[0])));
    if (pending_lanes && is_uniform) {
        auto [a, b, c] = get_triangle(0);
        SimdFloat u = as_simd(hits.u), v = as_simd(hits.v);
        normal = normals[a] * (1 - u - v) + normals[b] * u + normals[c] * v;
        pending_lanes = 0;
    }
    for (; pending_lanes; pending_lanes &= pending_lanes - 1) {
        int lane = __builtin_ctz(pending_lanes);
        auto [a, b, c] = get_triangle(lane);
        __m128 normal_a = _mm_loadu_ps(&normals[a].x);
        __m128 interpolated = normal_a + (_mm_loadu_ps(&normals[b].x) - normal_a) * hits.u[lane] +
                              (_mm_loadu_ps(&normals[c].x) - normal_a) * hits.v[lane];
        normal.x[lane] = interpolated[0], normal.y[lane] = interpolated[1], normal.z[lane] = interpolated[2];
    }
    return select(dot(normal, normal) > 0, normalize(normal), geometric_normal);
}

template <bool REFLECTIONS>
SurfaceInteraction resolve_surface(RayHitPacket& packet, SimdFloat path_length) {
    auto& [rays, hits] = packet;
    SimdVec3 outward{as_simd(hits.Ng_x), as_simd(hits.Ng_y), as_simd(hits.Ng_z)};
    outward = REFLECTIONS ? normalize(outward) : outward * estimate_rsqrt(dot(outward, outward));
    SimdMask is_hit = as_simd(hits.geomID) != INVALID_ID;
    SimdMask is_front_face = dot(outward, get_direction(rays)) < 0;
    SimdFloat sign = is_front_face ? splat(1) : splat(-1);
    return {
        .position = get_origin(rays) + get_direction(rays) * as_simd(rays.tfar),
        .normal = (normals.empty() ? outward : interpolate_normals(packet, outward)) * sign,
        .ray_offset = outward * (sign * RELATIVE_RAY_OFFSET * (path_length + as_simd(rays.tfar))),
        .is_hit = is_hit,
        .is_front_face = is_front_face,
        .material = as_simd(hits.geomID) & is_hit,
    };
}

// Adds the contribution of `light` at each surface to `irradiance`.
static void accumulate_light(const Light& light, const SurfaceInteraction* surfaces, bool is_coherent,
                             SimdVec3* irradiance) {
    RayPacket shadow_rays[PACKETS_PER_TILE];
    SimdFloat weights[PACKETS_PER_TILE];
    SimdMask any_lit{};
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        SimdVec3 origin = surfaces[i].position + surfaces[i].ray_offset;
        SimdVec3 to_light = light.position;
        SimdFloat t_max = splat(INFINITY);
        SimdFloat attenuation = splat(1);
        if (light.is_point) {
            to_light = to_light - origin;
            SimdFloat distance = sqrt(dot(to_light, to_light));
            SimdFloat inverse_distance = rcp(distance);
            to_light = to_light * inverse_distance;
            t_max = distance * 0.999f;
            if (light.has_falloff) attenuation = inverse_distance * inverse_distance;
        }
        SimdFloat cosine = dot(surfaces[i].normal, to_light);
        SimdMask is_lit = surfaces[i].is_hit & (cosine > 0);
        weights[i] = is_lit ? cosine * attenuation : SimdFloat{};
        if (has_shadows) init_rays(shadow_rays[i], is_lit, origin, to_light, t_max);
        any_lit |= is_lit;
    }
    if (!any(any_lit)) return;
    if (has_shadows) trace_packets(shadow_rays, is_coherent);
    for (int i = 0; i < PACKETS_PER_TILE; i++)
        irradiance[i] =
            irradiance[i] +
            light.color * (has_shadows ? (get_active_mask(shadow_rays[i]) ? weights[i] : SimdFloat{}) : weights[i]);
}

template <bool REFLECTIONS>
bool trace_bounce(Bounce& bounce, int depth, SimdVec3* radiance);

// Spawns and traces the reflected and refracted rays of `parent`.
[[gnu::noinline]] static void trace_specular_rays(Bounce& parent, const SurfaceInteraction* surfaces, int depth,
                                                  SimdVec3* radiance) {
    Bounce reflected, refracted;
    SimdMask any_reflected{}, any_refracted{};
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        auto& [position, normal, ray_offset, is_hit, is_front_face, material] = surfaces[i];
        SimdVec3 direction = get_direction(parent.packets[i].ray);
        SimdFloat eta = is_front_face ? 1 / ior[material] : ior[material];
        SimdFloat cos_i = -dot(direction, normal);
        SimdFloat cos2_t = (cos_i * cos_i - 1) * eta * eta + 1;  // Negative at total internal reflection.
        SimdFloat throughput = is_hit ? parent.throughput[i] : SimdFloat{};
        SimdFloat transmittance = cos2_t > 0 ? transmit[material] : SimdFloat{};
        reflected.throughput[i] = throughput * (reflect[material] + (transmit[material] - transmittance));
        refracted.throughput[i] = throughput * transmittance;
        reflected.path_length[i] = refracted.path_length[i] =
            parent.path_length[i] + as_simd(parent.packets[i].ray.tfar);
        SimdMask is_reflected = reflected.throughput[i] > 0, is_refracted = refracted.throughput[i] > 0;
        init_rays(reflected.packets[i].ray, is_reflected, position + ray_offset, direction + normal * (2 * cos_i));
        init_rays(refracted.packets[i].ray, is_refracted, position - ray_offset,
                  direction * eta + normal * (eta * cos_i - sqrt(cos2_t)));
        any_reflected |= is_reflected, any_refracted |= is_refracted;
    }
    if (any(any_reflected)) trace_bounce<true>(reflected, depth + 1, radiance);
    if (any(any_refracted)) trace_bounce<true>(refracted, depth + 1, radiance);
}

// Accumulates the contribution of `bounce` in `radiance`. If all primary rays miss, returns false and writes nothing.
template <bool REFLECTIONS>
bool trace_bounce(Bounce& bounce, int depth, SimdVec3* radiance) {
    for (auto& packet : bounce.packets) init_hits(packet);
    trace_packets(bounce.packets, depth == 1);
    SimdMask any_hit{};
    for (auto& packet : bounce.packets) any_hit |= as_simd(packet.hit.geomID) != INVALID_ID;
    if (depth == 1 && !any(any_hit)) return false;

    SurfaceInteraction surfaces[PACKETS_PER_TILE];
    SimdVec3 irradiance[PACKETS_PER_TILE];
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        surfaces[i] =
            resolve_surface<REFLECTIONS>(bounce.packets[i], REFLECTIONS ? bounce.path_length[i] : SimdFloat{});
        irradiance[i] = view.ambient;
    }
    for (auto& light : lights) accumulate_light(light, surfaces, depth == 1, irradiance);
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        SimdInt material = surfaces[i].material;
        SimdVec3 direct = SimdVec3{albedo_red[material], albedo_green[material], albedo_blue[material]} * irradiance[i];
        if (REFLECTIONS) direct = direct * (1 - reflect[material] - transmit[material]);
        direct = select(surfaces[i].is_hit, direct, view.background);
        radiance[i] = depth == 1 ? direct : radiance[i] + direct * bounce.throughput[i];
    }
    if (REFLECTIONS && depth < MAX_RAY_DEPTH && any(any_hit)) trace_specular_rays(bounce, surfaces, depth, radiance);
    return true;
}

template <bool REFLECTIONS>
[[gnu::flatten]] void render_tile(int tile_x, int tile_y, uint32_t* image, size_t row_stride) {
    auto get_packet_x = [&](int i) { return tile_x + i % 2 * 4; };
    auto get_packet_y = [&](int i) { return tile_y + i / 2 * PACKET_HEIGHT; };
    SimdFloat lane_x, lane_y;
    for (int lane = 0; lane < LANE_COUNT; lane++) lane_x[lane] = lane % 4, lane_y[lane] = lane / 4;

    Bounce primary;
    SimdVec3 radiance[PACKETS_PER_TILE];
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        SimdVec3 offset = view.first_pixel + view.pixel_step_x * (lane_x + float(get_packet_x(i))) +
                          view.pixel_step_y * (lane_y + float(get_packet_y(i)));
        if (is_orthographic)
            init_rays(primary.packets[i].ray, ~SimdMask{}, view.camera_position + offset, view.forward);
        else
            init_rays(primary.packets[i].ray, ~SimdMask{}, view.camera_position,
                      REFLECTIONS || !spheres.empty() ? normalize(offset) : offset);
        if (REFLECTIONS) primary.path_length[i] = SimdFloat{}, primary.throughput[i] = splat(1);
    }
    bool has_hits = trace_bounce<REFLECTIONS>(primary, 1, radiance);
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        static const SimdInt background_pixels = encode_pixels(view.background);
        SimdInt pixels = has_hits ? encode_pixels(radiance[i]) : background_pixels;
        for (int y = 0; y < PACKET_HEIGHT; y++)
            std::memcpy(image + (get_packet_y(i) + y) * row_stride + get_packet_x(i), (int*)&pixels + 4 * y, 16);
    }
}

// Returns the BVH build time in nanoseconds.
static int64_t load_scene(const Payload& payload) {
    view = payload.read_value<View>("view");
    lights = payload.read_array<Light>("lights");
    is_orthographic = payload.contains("orthographic");
    has_shadows = payload.contains("shadows");
    vertices = payload.read_array<Vec3>("vertices");
    normals = payload.read_array<Vec3>("normals");
    triangles = payload.read_array<Triangle>("triangles");
    spheres = payload.read_array<Sphere>("spheres");
    if (auto planes = payload.read_array<Plane>("planes"); !planes.empty()) plane = planes[0];
    auto materials = payload.read_array<Material>("materials");
    for (auto& material : materials) {
        albedo_red.push_back(material.albedo.x);
        albedo_green.push_back(material.albedo.y);
        albedo_blue.push_back(material.albedo.z);
        reflect.push_back(material.reflect);
        transmit.push_back(material.transmit);
        ior.push_back(material.ior);
    }
    auto batches = payload.read_array<Batch>("batches");
    first_triangle.resize(materials.size());
    for (Batch batch : batches) first_triangle[batch.material] = batch.first_triangle;

    RTCDevice device = rtcNewDevice(("threads=" + std::to_string(omp_get_max_threads())).c_str());
    auto quality = payload.contains("high_quality") ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM;
    return measure_nanoseconds([&] { build_scene(device, batches, materials.size(), quality); });
}

int main(int argc, char** argv) {
    Payload payload(argc, argv);
    Worker worker(payload);
    worker.counters["build_ns"] = Json(load_scene(payload));
    // The image is padded so that no tile is partial.
    size_t row_stride = (payload.width + TILE_SIZE - 1) / TILE_SIZE * TILE_SIZE;
    std::vector<uint32_t> image(row_stride * (payload.height + TILE_SIZE));
    auto tile_kernel = payload.contains("reflections") ? render_tile<true> : render_tile<false>;
    auto render_frame = [&] {
#pragma omp parallel for schedule(dynamic)
        for (int y = 0; y < payload.height; y += TILE_SIZE) {
            _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
            for (int x = 0; x < payload.width; x += TILE_SIZE) tile_kernel(x, y, image.data(), row_stride);
        }
    };
    auto read_pixels = [&] { return image.data(); };
    worker.serve_blocking_requests(render_frame, read_pixels, row_stride);
}

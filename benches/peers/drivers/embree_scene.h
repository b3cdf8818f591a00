// Ray queries against triangles, spheres and a horizontal plane, with Embree 3 (packet streams) or Embree 4 (single
// packets). The geomID of a hit is its material index.
#pragma once
#include <cmath>

#include "simd.h"
#include "worker.h"

#if EMBREE == 3
#include <embree3/rtcore.h>
#else
#include <embree4/rtcore.h>
#endif
#define CONCAT_EXPANDED(a, b) a##b
#define CONCAT(a, b) CONCAT_EXPANDED(a, b)
#define WITH_WIDTH(name) CONCAT(name, LANE_COUNT)
using RayPacket = WITH_WIDTH(RTCRay);
using RayHitPacket = WITH_WIDTH(RTCRayHit);

constexpr int TILE_SIZE = 8;  // The width and height of a tile, in pixels.
constexpr int PACKETS_PER_TILE = TILE_SIZE * TILE_SIZE / LANE_COUNT;
constexpr int INVALID_ID = -1;

struct Sphere {
    Vec3 center;
    float radius, material;
};
struct Plane {
    float height, material;
};
struct Triangle {
    unsigned a, b, c;
};

static std::vector<Vec3> vertices;
static std::vector<Triangle> triangles;
static std::vector<Sphere> spheres;
static Plane plane{0, INVALID_ID};
static RTCScene scene;

inline SimdVec3 get_origin(RayPacket& rays) { return {as_simd(rays.org_x), as_simd(rays.org_y), as_simd(rays.org_z)}; }
inline SimdVec3 get_direction(RayPacket& rays) {
    return {as_simd(rays.dir_x), as_simd(rays.dir_y), as_simd(rays.dir_z)};
}
// Embree marks both inactive and occluded rays by a tfar of -infinity.
inline SimdMask get_active_mask(RayPacket& rays) { return as_simd(rays.tfar) > 0; }

inline void init_rays(RayPacket& rays, SimdMask active, SimdVec3 origin, SimdVec3 direction,
                      SimdFloat t_max = splat(INFINITY)) {
    origin = select(active, origin, Vec3{});  // Embree requires finite values in inactive lanes too.
    as_simd(rays.org_x) = origin.x, as_simd(rays.org_y) = origin.y, as_simd(rays.org_z) = origin.z;
    as_simd(rays.dir_x) = direction.x, as_simd(rays.dir_y) = direction.y, as_simd(rays.dir_z) = direction.z;
    as_simd(rays.tnear) = as_simd(rays.time) = SimdFloat{};
    as_simd(rays.tfar) = active ? t_max : splat(-INFINITY);
    as_simd(rays.mask) = ~SimdInt{};
    as_simd(rays.flags) = SimdInt{};
}

// Sets primID to INVALID_ID, which distinguishes spheres from triangles.
inline void record_sphere_hits(RayHitPacket& packet, SimdMask is_hit, SimdFloat t, SimdVec3 normal, int material) {
    as_simd(packet.ray.tfar) = is_hit ? t : as_simd(packet.ray.tfar);
    as_simd(packet.hit.Ng_x) = is_hit ? normal.x : as_simd(packet.hit.Ng_x);
    as_simd(packet.hit.Ng_y) = is_hit ? normal.y : as_simd(packet.hit.Ng_y);
    as_simd(packet.hit.Ng_z) = is_hit ? normal.z : as_simd(packet.hit.Ng_z);
    as_simd(packet.hit.geomID) = is_hit ? SimdInt{} + material : as_simd(packet.hit.geomID);
    as_simd(packet.hit.primID) |= is_hit;
}

// Initialises the closest hits with the plane, which is cheaper to intersect outside Embree and shortens tfar.
inline void init_hits(RayHitPacket& packet) {
    auto& [rays, hits] = packet;
    as_simd(hits.geomID) = as_simd(hits.primID) = SimdInt{} + INVALID_ID;
    if (plane.material == INVALID_ID) return;
    SimdFloat t = (plane.height - as_simd(rays.org_y)) * rcp(as_simd(rays.dir_y));
    SimdMask is_hit = (t > 0) & get_active_mask(rays);
    as_simd(rays.tfar) = is_hit ? t : as_simd(rays.tfar);
    as_simd(hits.geomID) = is_hit ? SimdInt{} + int(plane.material) : SimdInt{} + INVALID_ID;
    as_simd(hits.Ng_x) = as_simd(hits.Ng_z) = SimdFloat{}, as_simd(hits.Ng_y) = splat(1);
}

// Traces a tile's packets: an occlusion query for RayPacket, a closest-hit query for RayHitPacket.
#if EMBREE == 3
template <class Packet>
void trace_packets(Packet* packets, bool is_coherent) {
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    constexpr bool OCCLUSION = std::is_same_v<Packet, RayPacket>;
    if (is_coherent) {
        context.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
        if (OCCLUSION) rtcOccludedNM(scene, &context, (RTCRayN*)packets, LANE_COUNT, PACKETS_PER_TILE, sizeof *packets);
        else rtcIntersectNM(scene, &context, (RTCRayHitN*)packets, LANE_COUNT, PACKETS_PER_TILE, sizeof *packets);
        return;
    }
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        SimdMask active = get_active_mask(*(RayPacket*)&packets[i]);
        if (!any(active)) continue;
        if constexpr (OCCLUSION) WITH_WIDTH(rtcOccluded)((int*)&active, scene, &context, &packets[i]);
        else WITH_WIDTH(rtcIntersect)((int*)&active, scene, &context, &packets[i]);
    }
}
#else
template <class Packet>
void trace_packets(Packet* packets, bool is_coherent) {
    auto flags = is_coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
    for (int i = 0; i < PACKETS_PER_TILE; i++) {
        SimdMask active = get_active_mask(*(RayPacket*)&packets[i]);
        if (!any(active)) continue;
        if constexpr (std::is_same_v<Packet, RayPacket>) {
            RTCOccludedArguments arguments;
            rtcInitOccludedArguments(&arguments);
            arguments.flags = flags;
            WITH_WIDTH(rtcOccluded)((int*)&active, scene, &packets[i], &arguments);
        } else {
            RTCIntersectArguments arguments;
            rtcInitIntersectArguments(&arguments);
            arguments.flags = flags;
            WITH_WIDTH(rtcIntersect)((int*)&active, scene, &packets[i], &arguments);
        }
    }
}
#endif

// The user-geometry callback: intersects a packet with one sphere, several times faster than Embree's built-in
// spheres. Ray directions must be normalised.
template <bool OCCLUSION>
void intersect_sphere(const auto* arguments, void* packet) {
    if (arguments->N != LANE_COUNT) exit_with_error("Embree passed a packet whose width is not LANE_COUNT");
    RayPacket& rays = *(RayPacket*)packet;
    const Sphere& sphere = spheres[arguments->primID];
    SimdVec3 offset = get_origin(rays) - sphere.center;
    SimdFloat t_closest = -dot(offset, get_direction(rays));
    SimdVec3 closest = offset + get_direction(rays) * t_closest;
    SimdFloat discriminant = sphere.radius * sphere.radius - dot(closest, closest);
    SimdMask is_hit = *(SimdMask*)arguments->valid & (discriminant > 0);
    if (!any(is_hit)) return;
    SimdFloat half_chord = sqrt(discriminant);
    SimdFloat t = t_closest > half_chord ? t_closest - half_chord : t_closest + half_chord;
    is_hit &= (t > 0) & (t < as_simd(rays.tfar));
    if (OCCLUSION) as_simd(rays.tfar) = is_hit ? splat(-INFINITY) : as_simd(rays.tfar);
    else record_sphere_hits(*(RayHitPacket*)packet, is_hit, t, offset + get_direction(rays) * t, sphere.material);
}

inline RTCGeometry create_sphere_geometry(RTCDevice device) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, spheres.size());
    auto compute_bounds = [](const RTCBoundsFunctionArguments* arguments) {
        auto [center, radius, material] = spheres[arguments->primID];
        *arguments->bounds_o = {center.x - radius, center.y - radius, center.z - radius, 0,
                                center.x + radius, center.y + radius, center.z + radius, 0};
    };
    rtcSetGeometryBoundsFunction(geometry, compute_bounds, nullptr);
    rtcSetGeometryIntersectFunction(geometry,
                                    [](auto* arguments) { intersect_sphere<false>(arguments, arguments->rayhit); });
    rtcSetGeometryOccludedFunction(geometry,
                                   [](auto* arguments) { intersect_sphere<true>(arguments, arguments->ray); });
    return geometry;
}

inline RTCGeometry create_triangle_geometry(RTCDevice device, Batch batch) {
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, vertices.data(), 0, sizeof(Vec3),
                               vertices.size());
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, &triangles[batch.first_triangle],
                               0, sizeof(Triangle), batch.triangle_count);
    return geometry;
}

inline void build_scene(RTCDevice device, const std::vector<Batch>& batches, int material_count,
                        RTCBuildQuality quality) {
    scene = rtcNewScene(device);
    rtcSetSceneBuildQuality(scene, quality);
    auto attach_geometry = [&](RTCGeometry geometry, int id) {
        rtcSetGeometryBuildQuality(geometry, quality);
        rtcCommitGeometry(geometry);
        rtcAttachGeometryByID(scene, geometry, id);
    };
    for (Batch batch : batches) attach_geometry(create_triangle_geometry(device, batch), batch.material);
    // The spheres take the first geometry ID that is not a material index.
    if (!spheres.empty()) attach_geometry(create_sphere_geometry(device), material_count);
    rtcCommitScene(scene);
    if (RTCError error = rtcGetDeviceError(device))
        exit_with_error("rtcCommitScene failed with RTCError " + std::to_string(error));
}

// The ray-tracing pipeline. This source is compiled three times, with RGEN, RMISS or RCHIT defined.
struct Hit {
    float t;
    int primitive_id;
};

#ifdef RGEN
layout(location = 0) rayPayloadEXT Hit hit;
layout(binding = 1) readonly buffer Faces { vec4 faces[]; };  // Per triangle: the unit normal and the material index.
layout(binding = 2) uniform accelerationStructureEXT tlas;

const float RELATIVE_RAY_OFFSET = 1e-5;
const float T_MAX = 1e30;
const uint SHADOW_FLAGS = gl_RayFlagsOpaqueEXT | gl_RayFlagsTerminateOnFirstHitEXT | gl_RayFlagsSkipClosestHitShaderEXT;

void main() {
    vec3 direction = compute_primary_direction(gl_LaunchIDEXT.xy);
    traceRayEXT(tlas, gl_RayFlagsOpaqueEXT, 0xff, 0, 0, 0, CAMERA_POSITION, 0.0, direction, T_MAX, 0);
    vec4 color = vec4(BACKGROUND, 1);
    if (hit.t != MISS) {
        vec4 face = faces[hit.primitive_id];
        vec3 normal = faceforward(face.xyz, direction, face.xyz);
        float irradiance = max(dot(normal, TO_LIGHT), 0.0);
        if (SHADOWS && irradiance > 0) {
            vec3 shadow_origin = CAMERA_POSITION + (direction + normal * RELATIVE_RAY_OFFSET) * hit.t;
            traceRayEXT(tlas, SHADOW_FLAGS, 0xff, 0, 0, 0, shadow_origin, 0.0, TO_LIGHT, T_MAX, 0);
            if (hit.t != MISS) irradiance = 0;
        }
        color = shade_diffuse(ALBEDOS[int(face.w)], irradiance);
    }
    imageStore(output_image, ivec2(gl_LaunchIDEXT.xy), color);
}
#else
layout(location = 0) rayPayloadInEXT Hit hit;
#endif

#ifdef RMISS
void main() { hit.t = MISS; }
#endif

#ifdef RCHIT
void main() { hit = Hit(gl_HitTEXT, gl_PrimitiveID); }
#endif

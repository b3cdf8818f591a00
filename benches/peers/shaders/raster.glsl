// Flat shading. With SHADE_PER_TRIANGLE, the provoking vertex stores the face normal and is shaded once. Otherwise
// vertices are shared, and each fragment derives the normal from screen-space derivatives.
// This source is compiled three times, with SHADOW_VERTEX, VERTEX or FRAGMENT defined.
layout(location = 0) uniform vec3 albedo;

#ifdef FRAGMENT
#define VARYING in
#else
#define VARYING out
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
#endif

#ifdef SHADOW_VERTEX
void main() { gl_Position = LIGHT_PROJECTION * vec4(position, 1); }
#else
flat VARYING vec4 lit_color, shadowed_color;
VARYING vec3 camera_offset, shadow_coordinates;
#endif

#ifdef VERTEX
void main() {
    gl_Position = CAMERA_PROJECTION * vec4(position, 1);
    camera_offset = position - CAMERA_POSITION;
    shadow_coordinates = (LIGHT_PROJECTION * vec4(position, 1)).xyz * 0.5 + 0.5;
    lit_color = shade_diffuse(albedo, max(dot(faceforward(normal, camera_offset, normal), TO_LIGHT), 0.0));
    shadowed_color = shade_diffuse(albedo, 0.0);
}
#endif

#ifdef FRAGMENT
layout(binding = 0) uniform sampler2DShadow shadow_map;
out vec4 color;

void main() {
    float visibility = SHADOWS ? textureLod(shadow_map, shadow_coordinates, 0.0) : 1.0;
    if (SHADE_PER_TRIANGLE) {
        color = vec4(visibility > 0.5 ? lit_color.rgb : shadowed_color.rgb, 1);
    } else {
        vec3 normal = normalize(cross(dFdy(camera_offset), dFdx(camera_offset)));
        color = shade_diffuse(albedo, max(dot(normal, TO_LIGHT), 0.0) * visibility);
    }
}
#endif

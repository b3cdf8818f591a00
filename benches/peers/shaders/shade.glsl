// Lambertian shading and sRGB encoding. `irradiance` is max(dot(n, l), 0) times the light's visibility. The transfer
// function is approximated by a cubic in the square root, to within half a code value.
vec4 shade_diffuse(vec3 albedo, float irradiance) {
    vec3 linear = min(albedo * (AMBIENT + LIGHT_COLOR * irradiance), 1.0);
    vec3 root = sqrt(linear);
    vec3 curve = ((0.217013 * root - 0.540692) * root + 1.357537) * root - 0.031969;
    return vec4(mix(curve, 12.92 * linear, lessThan(linear, vec3(0.0031308))), 1);
}

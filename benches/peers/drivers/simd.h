// SIMD arithmetic with one lane per ray of a packet: 4x4 pixels with AVX-512, 4x2 with AVX2.
#pragma once
#include <immintrin.h>

#include <vector>

#ifdef __AVX512F__
#define LANE_COUNT 16
#else
#define LANE_COUNT 8
#endif

typedef float SimdFloat __attribute__((vector_size(LANE_COUNT * 4), may_alias));
typedef int SimdInt __attribute__((vector_size(LANE_COUNT * 4), may_alias));
using SimdMask = SimdInt;  // Each lane is -1 or 0.

#if LANE_COUNT == 16
inline SimdFloat sqrt(SimdFloat x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
inline SimdFloat estimate_rsqrt(SimdFloat x) { return _mm512_maskz_rsqrt14_ps(0xffff, x); }
inline SimdFloat estimate_rcp(SimdFloat x) { return _mm512_maskz_rcp14_ps(0xffff, x); }
inline SimdFloat gather(const float* table, SimdInt indices) {
    return _mm512_mask_i32gather_ps(SimdFloat{}, 0xffff, (__m512i)indices, table, 4);
}
inline unsigned to_bitmask(SimdMask mask) { return _mm512_movepi32_mask((__m512i)mask); }
#else
inline SimdFloat sqrt(SimdFloat x) { return _mm256_sqrt_ps(x); }
inline SimdFloat estimate_rsqrt(SimdFloat x) { return _mm256_rsqrt_ps(x); }
inline SimdFloat estimate_rcp(SimdFloat x) { return _mm256_rcp_ps(x); }
inline SimdFloat gather(const float* table, SimdInt indices) { return _mm256_i32gather_ps(table, (__m256i)indices, 4); }
inline unsigned to_bitmask(SimdMask mask) { return _mm256_movemask_ps((__m256)mask); }
#endif
inline bool any(SimdMask mask) { return to_bitmask(mask); }

// Reinterprets an SoA array of an Embree packet.
inline SimdFloat& as_simd(float* array) { return *(SimdFloat*)array; }
inline SimdInt& as_simd(unsigned* array) { return *(SimdInt*)array; }
inline SimdFloat splat(float x) { return x - SimdFloat{}; }

// A table with per-lane indexing. If it fits in one vector, lookup is a permutation, which is faster than a gather.
struct LookupTable {
    std::vector<float> values;
    SimdFloat first_values{};

    void push_back(float value) {
        if (values.size() < LANE_COUNT) first_values[values.size()] = value;
        values.push_back(value);
    }
    SimdFloat operator[](SimdInt indices) const {
        return values.size() > LANE_COUNT ? gather(values.data(), indices) : __builtin_shuffle(first_values, indices);
    }
};

struct Vec3 {
    float x, y, z;
};

struct SimdVec3 {
    SimdFloat x, y, z;
    SimdVec3() = default;
    SimdVec3(SimdFloat x, SimdFloat y, SimdFloat z) : x(x), y(y), z(z) {}
    SimdVec3(Vec3 v) : x(splat(v.x)), y(splat(v.y)), z(splat(v.z)) {}
};

inline SimdVec3 operator+(SimdVec3 a, SimdVec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline SimdVec3 operator-(SimdVec3 a, SimdVec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline SimdVec3 operator*(SimdVec3 a, SimdVec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
inline SimdVec3 operator*(SimdVec3 a, SimdFloat scale) { return {a.x * scale, a.y * scale, a.z * scale}; }
inline SimdFloat dot(SimdVec3 a, SimdVec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline SimdVec3 select(SimdMask mask, SimdVec3 a, SimdVec3 b) {
    return {mask ? a.x : b.x, mask ? a.y : b.y, mask ? a.z : b.z};
}

// Both refine the hardware estimate with one Newton-Raphson iteration, which is faster than a division.
inline SimdFloat rcp(SimdFloat x) { return estimate_rcp(x) * (2 - x * estimate_rcp(x)); }
inline SimdVec3 normalize(SimdVec3 v) {
    SimdFloat length_squared = dot(v, v);
    SimdFloat estimate = estimate_rsqrt(length_squared);
    return v * (estimate * (1.5f - 0.5f * length_squared * estimate * estimate));
}

// Linear to 8-bit sRGB by a cubic in the square root. The error before rounding is within half a code value.
inline SimdInt encode_srgb(SimdFloat linear) {
    SimdFloat root = sqrt(linear < 1 ? linear : splat(1));
    SimdFloat curve = ((0.217013f * root - 0.540692f) * root + 1.357537f) * root - 0.031969f;
    return __builtin_convertvector((linear < 0.0031308f ? 12.92f * linear : curve) * 255 + 0.5f, SimdInt);
}

inline SimdInt encode_pixels(SimdVec3 color) {
    return encode_srgb(color.x) | encode_srgb(color.y) << 8 | encode_srgb(color.z) << 16;
}

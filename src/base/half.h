/* IEEE half precision in portable C. */
#ifndef TN_BASE_HALF_H
#define TN_BASE_HALF_H

#include <stdint.h>
#include <string.h>

#define TN_HALF_MAX 65504.0f

static inline float tn_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t tn_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float tn_half_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000u) << 16, magnitude = half & 0x7FFFu;
    if (magnitude >= 0x7C00u) return tn_float_from_bits(sign | 0x7F800000u | magnitude << 13);
    float value = magnitude < 0x0400u ? (float)magnitude * 0x1p-24f
                                      : tn_float_from_bits((magnitude << 13) + (112u << 23));
    return tn_float_from_bits(sign | tn_float_bits(value));
}

/* Rounds to the nearest, ties to even; too large becomes infinity. */
static inline uint16_t tn_half_from_float(float value) {
    uint32_t bits = tn_float_bits(value), sign = bits >> 16 & 0x8000u;
    uint32_t magnitude = bits & 0x7FFFFFFFu;
    if (magnitude > 0x7F800000u) return (uint16_t)(sign | 0x7E00u);
    if (magnitude >= tn_float_bits(65520.0f)) return (uint16_t)(sign | 0x7C00u);
    /* Adding 0.5 leaves a subnormal's rounded digits at the bottom of the mantissa. */
    if (magnitude < tn_float_bits(0x1p-14f))
        return (uint16_t)(sign | (tn_float_bits(tn_float_from_bits(magnitude) + 0.5f) & 0x7FFu));
    magnitude += 0xFFFu + (magnitude >> 13 & 1u);
    return (uint16_t)(sign | (magnitude - (112u << 23)) >> 13);
}

#endif

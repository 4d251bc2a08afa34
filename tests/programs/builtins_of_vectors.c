// What `emmintrin.h` and `arm_neon.h` have intrinsics of the target's own for.

#include "digest.h"

static u8 bytes[64];

static void fill(int round) {
    for (int at = 0; at < COUNT(bytes); at++)
        bytes[at] = edge((round + at / 4) % EDGES, 32) >> 8 * (at % 4) ^ round / EDGES * at * 37;
}

// `a` and `b` are vectors of type `T`, and `n` is a count that may exceed any lane's width.
#define TRY(T, expression)                                                                                             \
    for (int round = 0; round < 2 * EDGES; round++) {                                                                  \
        T a, b;                                                                                                        \
        int n = round;                                                                                                 \
        fill(round);                                                                                                   \
        memcpy(&a, bytes, sizeof a);                                                                                   \
        memcpy(&b, bytes + 20, sizeof b);                                                                              \
        __auto_type result = expression;                                                                               \
        mix_bytes(&result, sizeof result);                                                                             \
    }                                                                                                                  \
    report(#expression)

#ifdef __x86_64__
#include <immintrin.h>
#include <sys/platform/x86.h>

#define BOTH(name) TRY(__m128i, _mm_##name(a, b))
#define SHIFT(kind, width)                                                                                             \
    TRY(__m128i, _mm_##kind##i_##width(a, n));                                                                         \
    TRY(__m128i, _mm_##kind##i_##width(a, 5));                                                                         \
    TRY(__m128i, _mm_##kind##_##width(a, _mm_cvtsi32_si128(n)))
#define FLOATS(x) _mm_cvtepi32_ps(x) * 1.25f
#define DOUBLES(x) _mm_cvtepi32_pd(x) * 1.25
#define WIDE(name) TRY(__m256i, _mm256_##name(a, b))

__attribute__((target("avx2"))) static void later_extensions(void) {
    BOTH(shuffle_epi8);
    WIDE(shuffle_epi8); WIDE(packs_epi16); WIDE(packs_epi32); WIDE(packus_epi16); WIDE(madd_epi16); WIDE(sad_epu8);
    WIDE(mulhi_epi16); WIDE(mulhi_epu16); WIDE(avg_epu8); WIDE(avg_epu16);
}

int main(void) {
    BOTH(packs_epi16); BOTH(packs_epi32); BOTH(packus_epi16); BOTH(madd_epi16); BOTH(mulhi_epi16); BOTH(mulhi_epu16);
    BOTH(mul_epu32); BOTH(avg_epu8); BOTH(avg_epu16); BOTH(sad_epu8); BOTH(andnot_si128); BOTH(unpackhi_epi16);
    SHIFT(sll, epi16); SHIFT(sll, epi32); SHIFT(sll, epi64); SHIFT(sra, epi16); SHIFT(sra, epi32);
    SHIFT(srl, epi16); SHIFT(srl, epi32); SHIFT(srl, epi64);
    TRY(__m128i, _mm_srli_si128(a, 3));
    TRY(__m128i, _mm_slli_si128(a, 5));
    TRY(__m128i, _mm_movemask_epi8(_mm_cmpeq_epi8(a, _mm_set1_epi8(n))));
    TRY(__m128, _mm_movemask_ps(a));
    TRY(__m128d, _mm_movemask_pd(a));
    TRY(__m128i, _mm_min_ps(FLOATS(a), _mm_max_ss(FLOATS(b), FLOATS(a))));
    TRY(__m128i, _mm_max_pd(DOUBLES(a), _mm_min_sd(DOUBLES(b), DOUBLES(a))));
    TRY(__m128i, _mm_cvttps_epi32(FLOATS(a)));
    TRY(__m128i, _mm_cvtps_epi32(FLOATS(a)));
    TRY(__m128i, _mm_cvtpd_ps(DOUBLES(a)));
    TRY(__m128i, _mm_cvttss_si32(FLOATS(a)) + _mm_cvttsd_si64(DOUBLES(b)));
    if (CPU_FEATURE_ACTIVE(AVX2)) later_extensions();
    _mm_sfence();
    _mm_lfence();
    _mm_mfence();
}
#else
#include <arm_neon.h>

#define BOTH(name, kind, letter)                                                                                       \
    TRY(kind##8x16_t, v##name##q_##letter##8(a, b));                                                                   \
    TRY(kind##16x4_t, v##name##_##letter##16(a, b));                                                                   \
    TRY(kind##32x4_t, v##name##q_##letter##32(a, b))
#define UNSIGNED(name) BOTH(name, uint, u)
#define SIGNED(name) BOTH(name, int, s)

int main(void) {
    UNSIGNED(abd); UNSIGNED(hadd); UNSIGNED(rhadd); UNSIGNED(padd); UNSIGNED(pmax); UNSIGNED(pmin); UNSIGNED(max);
    UNSIGNED(qadd); UNSIGNED(qsub); SIGNED(abd); SIGNED(min); SIGNED(qadd); SIGNED(shl);
    TRY(uint8x16_t, vshlq_u8(a, vreinterpretq_s8_u8(b)));
    TRY(int16x8_t, vabsq_s16(a));
    TRY(uint32x2_t, vmull_u32(a, b));
    TRY(int8x8_t, vmull_s8(a, b));
    TRY(uint8x16_t, vpaddlq_u8(a));
    TRY(uint16x4_t, vpaddl_u16(a));
    TRY(uint8x16_t, vaddlvq_u8(a) + vmaxvq_u8(b));
    TRY(uint16x4_t, vaddlv_u16(a));
    TRY(uint8x16_t, vqtbl1q_u8(a, b & 31));
    TRY(uint8x8_t, vtbl1_u8(a, b & 15));
    TRY(uint8x16_t, vshrn_n_u16(vreinterpretq_u16_u8(vceqq_u8(a, vdupq_n_u8(n))), 4));
    TRY(int32x4_t, vcvtq_s32_f32(vmaxq_f32(vcvtq_f32_s32(a) * 1.25f, vcvtq_f32_s32(b))));
    TRY(uint8x8_t, vld4_u8(bytes).val[n & 3]);
    TRY(uint16x8_t, vld2q_u16((u16 *)bytes).val[n & 1]);
    TRY(uint8x16_t, vld1q_u8_x2(bytes).val[n & 1]);
    TRY(uint8x16_t, (vst2q_u8(bytes, ((uint8x16x2_t){a, b})), vld1q_u8(bytes + 9)));
    TRY(uint16x4_t, (vst3_u16((u16 *)bytes, ((uint16x4x3_t){a, b, a + b})), vld1q_u8(bytes + 7)));
}
#endif

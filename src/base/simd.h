/* Which vector instructions this processor has. Kernels are chosen at run time, and each has a portable twin.
 */
#pragma once

typedef enum {
    SIMD_NONE,
    SIMD_AVX2,   /* with BMI1 and BMI2 */
    SIMD_AVX512, /* also BW and VBMI2, as from Ice Lake and Zen 4 on */
} SimdLevel;

#ifdef __x86_64__

#define SIMD_X86 1
#define SIMD_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define SIMD_TARGET_AVX512                                                                                   \
    __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2")))

static inline SimdLevel simd_level(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return SIMD_NONE;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2") ? SIMD_AVX512
                                                                                       : SIMD_AVX2;
}

#else

static inline SimdLevel simd_level(void)
{
    return SIMD_NONE;
}

#endif

/* Looks at sixteen bytes at once, through the compiler's vector types. */
#ifndef MAIL_BLOCK_H
#define MAIL_BLOCK_H
#include <endian.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Signed, so that bytes outside ASCII compare below zero. */
typedef signed char block __attribute__((vector_size(16)));

static inline block block_at(const char *bytes)
{
    block loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

/* The index of the first byte for which a comparison held, or sizeof(block). */
static inline size_t block_first(block matches)
{
#ifdef __SSE2__
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)matches) |
                                 1U << sizeof(block));
#else
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    if (halves[0] != 0)
        return (size_t)__builtin_ctzll(le64toh(halves[0])) / 8;
    return halves[1] != 0 ? 8 + (size_t)__builtin_ctzll(le64toh(halves[1])) / 8 : sizeof(block);
#endif
}

/* For how many bytes a comparison held. */
static inline size_t block_count(block matches)
{
    const block ones = matches & 1;
    uint64_t halves[2];
    memcpy(halves, &ones, sizeof halves);
    return (halves[0] + halves[1]) * UINT64_C(0x0101010101010101) >> 56;
}

static inline block block_digits(block bytes)
{
    return (bytes >= '0') & (bytes <= '9');
}
#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The callbacks of -fsanitize-coverage, with which device models are compiled.
 * As in AFL, a feature is an edge together with roughly how often it was taken.
 * The numbers are the same in every run of one build.
 */
#include "qemu/osdep.h"
#include <dlfcn.h>
#include "qemu/bitmap.h"
#include "hw/core/cpu.h"
#include "internal.h"

#define EDGE_BITS   16
#define BUCKETS     8
#define BLOCK_BITS  20
#define FIRST_BLOCK (BUCKETS << EDGE_BITS) /* features from here are blocks */
#define FEATURES    (FIRST_BLOCK + (1 << BLOCK_BITS))
#define VALUE_BITS  12
/* Smaller values are compared with all manner of things, and are easily guessed. */
#define LEAST_VALUE 0x100

#define CALLBACK __attribute__((visibility("default")))

extern const char __executable_start[], etext[];

static bool tracing, started;
static uintptr_t model_base;
static uint32_t previous;
static uint64_t blocks_run;
static uint8_t hits[1 << EDGE_BITS];
static uint16_t edges[1 << EDGE_BITS];
static uint32_t blocks[1 << EDGE_BITS];
static unsigned edge_count;
static uint64_t values[1 << VALUE_BITS];
static GArray *stored, *compared;
static GHashTable *known_constants;
static DECLARE_BITMAP(known, FEATURES);

static uint32_t hash(uint64_t value, unsigned bits)
{
    return value * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* A model's own threads run as they like, and would only add noise. */
static inline bool is_tracing(void)
{
    return unlikely(tracing) && current_cpu;
}

static void hit(uint16_t edge, uint32_t block)
{
    if (!hits[edge]) {
        blocks[edge_count] = block;
        edges[edge_count++] = edge;
    }
    hits[edge] += hits[edge] < UINT8_MAX;
}

static void __attribute__((noinline)) trace_block(const char *pc)
{
    bool built_in = pc >= __executable_start && pc < etext;
    uint32_t block =
        hash(built_in ? pc - __executable_start : ~((uintptr_t)pc - model_base),
             BLOCK_BITS);

    hit(block ^ previous, FIRST_BLOCK + block);
    previous = block >> 1;
    blocks_run++;
}

static void compare(uint64_t constant, uint64_t value)
{
    if (is_tracing() && value >= LEAST_VALUE && constant >= LEAST_VALUE &&
        values[hash(value, VALUE_BITS)] == value &&
        !g_hash_table_contains(known_constants, GSIZE_TO_POINTER(constant))) {
        g_array_append_val(compared, constant);
    }
}

#define DEFINE_CALLBACK(name, parameters, body)      \
    CALLBACK void __sanitizer_cov_##name parameters; \
    CALLBACK void __sanitizer_cov_##name parameters  \
    {                                                \
        if (is_tracing()) {                          \
            body;                                    \
        }                                            \
    }
#define DEFINE_COMPARISONS(size, type)                                      \
    DEFINE_CALLBACK(trace_const_cmp##size, (type a, type b), compare(a, b)) \
    DEFINE_CALLBACK(trace_cmp##size, (type a, type b), )

DEFINE_CALLBACK(trace_pc, (void), trace_block(__builtin_return_address(0)))
DEFINE_COMPARISONS(1, uint8_t)
DEFINE_COMPARISONS(2, uint16_t)
DEFINE_COMPARISONS(4, uint32_t)
DEFINE_COMPARISONS(8, uint64_t)
DEFINE_CALLBACK(trace_cmpf, (float a, float b), )
DEFINE_CALLBACK(trace_cmpd, (double a, double b), )
/* @cases has their number, the size of @value, and then each. */
DEFINE_CALLBACK(trace_switch, (uint64_t value, uint64_t *cases),
                for (uint64_t i = 0; i < cases[0]; i++)
                    compare(cases[2 + i], value))

void coverage_start(const void *model_code)
{
    Dl_info file;

    if (!stored) {
        stored = g_array_new(false, false, sizeof(uint32_t));
        compared = g_array_new(false, false, sizeof(uint64_t));
        known_constants = g_hash_table_new(NULL, NULL);
        model_base = dladdr(model_code, &file) ? (uintptr_t)file.dli_fbase : 0;
    }
    previous = blocks_run = 0;
    tracing = started = true;
}

void coverage_pause(bool paused)
{
    tracing = started && !paused;
}

void coverage_event(uint64_t what)
{
    uint16_t edge = hash(what, EDGE_BITS);

    if (is_tracing() && !hits[edge]) {
        hit(edge, 0);
    }
}

void coverage_value(uint64_t value)
{
    uint32_t slot = hash(value, VALUE_BITS);

    if (is_tracing()) {
        values[slot] = value;
        g_array_append_val(stored, slot);
    }
}

uint64_t coverage_blocks_run(void)
{
    return blocks_run;
}

/* 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more. */
static unsigned bucket(uint8_t count)
{
    return count < 4  ? count - 1 :
           count < 32 ? 32 - clz32(count) :
                        6 + count / 128;
}

static void learn(uint32_t feature, uint32List **features)
{
    if (!test_and_set_bit(feature, known)) {
        QAPI_LIST_PREPEND(*features, feature);
    }
}

void coverage_finish(bool keep, uint32List **features, uint64List **constants)
{
    tracing = started = false;
    for (unsigned i = 0; i < edge_count; i++) {
        if (keep) {
            learn(edges[i] * BUCKETS + bucket(hits[edges[i]]), features);
        }
        if (keep && blocks[i]) {
            learn(blocks[i], features);
        }
        hits[edges[i]] = 0;
    }
    for (unsigned i = 0; keep && i < compared->len; i++) {
        uint64_t constant = g_array_index(compared, uint64_t, i);

        if (g_hash_table_add(known_constants, GSIZE_TO_POINTER(constant))) {
            QAPI_LIST_PREPEND(*constants, constant);
        }
    }
    for (unsigned i = 0; i < stored->len; i++) {
        values[g_array_index(stored, uint32_t, i)] = 0;
    }
    edge_count = 0;
    g_array_set_size(stored, 0);
    g_array_set_size(compared, 0);
}

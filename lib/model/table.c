#include "model/table.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

#define MIN_CAPACITY_BITS 8
#define IO_ENTRIES 1024

/* Usefulness is ranked by the exponent and first four mantissa bits of its float. */
#define GRADE_SHIFT 19
#define GRADES 4096
#define WEIGHT_FLOOR 0.01F /* so that counts rank the features that the perceptron never moved */
#define AGE_DECAY 0.85F

static size_t room_of(size_t capacity)
{
    return capacity / 4 * 3;
}

void feature_table_free(struct feature_table *table)
{
    if (table->slots != NULL)
        munmap(table->slots, table->capacity * sizeof *table->slots);
    *table = (struct feature_table){ 0 };
}

/* Mapped, so that an outgrown table goes back to the system, and can have huge pages. */
static struct table_entry *map_slots(size_t capacity)
{
    size_t bytes = capacity * sizeof(struct table_entry);
    void *slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED)
        return NULL;
    madvise(slots, bytes, MADV_HUGEPAGE);
    return slots;
}

bool feature_table_copy(struct feature_table *copy, const struct feature_table *table)
{
    *copy = *table;
    copy->slots = map_slots(table->capacity);
    if (copy->slots != NULL)
        memcpy(copy->slots, table->slots, table->capacity * sizeof *table->slots);
    return copy->slots != NULL;
}

bool feature_table_reserve(struct feature_table *table, size_t more)
{
    if (table->slots != NULL && table->count + more <= room_of(table->capacity))
        return true;
    unsigned bits = MIN_CAPACITY_BITS;
    while (room_of((size_t)1 << bits) < table->count + more)
        bits++;
    size_t capacity = (size_t)1 << bits;
    struct feature_table grown = { map_slots(capacity), table->count, capacity, 64 - bits };
    if (grown.slots == NULL)
        return false;
    for (size_t i = 0; table->slots != NULL && i < table->capacity; i++)
        if (table->slots[i].tag != 0)
            *feature_table_find(&grown, table->slots[i].tag) = table->slots[i];
    feature_table_free(table);
    *table = grown;
    return true;
}

/* How far the feature moves a score, times how often it is seen, fading while it is not. */
static size_t grade_of(const struct table_entry *entry, const float *fading)
{
    float seen = (float)(COUNT_UNIT + entry->count[0] + entry->count[1]);
    float usefulness = (fabsf(entry->weight) + WEIGHT_FLOOR) * seen * fading[entry->tag & TAG_AGE];
    uint32_t bits;
    memcpy(&bits, &usefulness, sizeof bits);
    return (bits >> GRADE_SHIFT) % GRADES;
}

static size_t pass_grade(const struct feature_table *table, const float *fading, size_t keep)
{
    uint32_t counts[GRADES] = { 0 };
    for (size_t i = 0; i < table->capacity; i++)
        counts[grade_of(&table->slots[i], fading)] += table->slots[i].tag != 0;
    size_t grade = 0;
    for (size_t left = table->count; left > keep; grade++)
        left -= counts[grade];
    return grade;
}

void feature_table_evict(struct feature_table *table, size_t keep)
{
    float fading[TAG_AGE + 1] = { 1 };
    for (size_t age = 1; age <= TAG_AGE; age++)
        fading[age] = fading[age - 1] * AGE_DECAY;
    size_t pass = pass_grade(table, fading, keep), start = 0;

    /* From a free slot on, each survivor can only move back into the part already swept. */
    while (table->slots[start].tag != 0)
        start++;
    for (size_t i = 1; i < table->capacity; i++) {
        struct table_entry *slot = &table->slots[(start + i) & (table->capacity - 1)];
        struct table_entry entry = *slot;
        if (entry.tag == 0)
            continue;
        *slot = (struct table_entry){ 0 };
        if (grade_of(&entry, fading) < pass) {
            table->count--;
            continue;
        }
        entry.tag += (entry.tag & TAG_AGE) < TAG_AGE;
        *feature_table_find(table, entry.tag) = entry;
    }
}

void feature_table_halve(struct feature_table *table, bool spam)
{
    for (size_t i = 0; i < table->capacity; i++)
        table->slots[i].count[spam] /= 2;
}

bool feature_table_save(const struct feature_table *table, FILE *out)
{
    uint64_t count = table->count;
    if (fwrite(&count, sizeof count, 1, out) != 1)
        return false;
    struct table_entry batch[IO_ENTRIES];
    size_t held = 0;
    for (size_t i = 0; i < table->capacity; i++) {
        batch[held] = table->slots[i];
        held += batch[held].tag != 0;
        if (held == IO_ENTRIES || i + 1 == table->capacity) {
            if (fwrite(batch, sizeof *batch, held, out) != held)
                return false;
            held = 0;
        }
    }
    return true;
}

static bool restore(struct feature_table *table, const struct table_entry *entry)
{
    struct table_entry *slot = feature_table_find(table, entry->tag);
    if (!(entry->tag & TAG_TAKEN) || slot->tag != 0 || !isfinite(entry->weight))
        return false;
    *slot = *entry;
    table->count++;
    return true;
}

bool feature_table_load(struct feature_table *table, FILE *in, size_t max_count)
{
    uint64_t count;
    if (fread(&count, sizeof count, 1, in) != 1 || count > max_count ||
        !feature_table_reserve(table, count))
        return false;
    while (table->count < count) {
        struct table_entry batch[IO_ENTRIES];
        size_t wanted = count - table->count < IO_ENTRIES ? count - table->count : IO_ENTRIES;
        if (fread(batch, sizeof *batch, wanted, in) != wanted)
            return false;
        for (size_t i = 0; i < wanted; i++)
            if (!restore(table, &batch[i]))
                return false;
    }
    return true;
}

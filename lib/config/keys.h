/* The table of keys, and the types of their values. Private to lib/config. */
#ifndef CONFIG_KEYS_H
#define CONFIG_KEYS_H
#include "base/error.h"
#include "base/span.h"
#include "config/settings.h"

enum key_type {
    KEY_TEXT, /* at most `max` bytes, if that is set */
    KEY_ADDRESS,
    KEY_SOCKET_PATH,
    KEY_HEADER_NAME,
    KEY_ASCII,
    KEY_UTF8,
    KEY_SWITCH,
    KEY_OUTGOING, /* an enum outgoing_policy */
    KEY_PROBABILITY,
    KEY_THRESHOLD, /* a probability, or off */
    KEY_COUNT,
    KEY_DURATION,
    KEY_SIZE,
    KEY_MODE,
};

enum key_flag {
    KEY_SECRET = 1 << 0,
    KEY_FIXED = 1 << 1, /* needs a restart */
};

struct key {
    const char *name;
    size_t offset, size;
    enum key_type type;
    const char *initial;
    int64_t min, max;
    unsigned flags;
};

extern const struct key config_keys[];
extern const size_t config_key_count;

/* The error does not name the key. */
bool key_parse(const struct key *key, struct span text, struct config *config, struct error *err);
void key_format(const struct key *key, const struct config *config, char out[CONFIG_TEXT_SIZE]);
#endif

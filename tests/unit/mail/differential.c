/* The reader finds the same set of words as GMime with gumbo, in real mail. Where the sample is
 * truncated, each of its words must be among theirs. The messages that differ are printed. */
#include <glob.h>
#include <gmime/gmime.h>
#include <stdio.h>
#include <stdlib.h>

#include "mail/bounds.h"
#include "tests/unit/mail/peer.h"
#include "tests/unit/mail/samples.h"

enum {
    EXIT_SKIPPED = 77,
    WORDS_SHOWN = 4,
    LEAST_PER_CENT = 99
};

/* In text that was cut short, the last word may be only the start of one. */
static void add_words(GHashTable *words, const char *text, bool is_cut)
{
    for (const char *end = text; *end != '\0';) {
        const char *start = end;
        while (g_unichar_isalnum(g_utf8_get_char(end)))
            end = g_utf8_find_next_char(end, NULL);
        if (end == start)
            end = g_utf8_find_next_char(end, NULL);
        else if (*end != '\0' || !is_cut)
            g_hash_table_add(words, g_strndup(start, (size_t)(end - start)));
    }
}

static void list_missing(GString *report, char sign, GHashTable *words, GHashTable *others)
{
    GHashTableIter iterator;
    void *word;
    int count = 0;
    g_hash_table_iter_init(&iterator, words);
    while (g_hash_table_iter_next(&iterator, &word, NULL))
        if (!g_hash_table_contains(others, word) && ++count <= WORDS_SHOWN)
            g_string_append_printf(report, " %c%.30s", sign, (const char *)word);
    if (count > WORDS_SHOWN)
        g_string_append_printf(report, " (%c%d)", sign, count);
}

static bool agrees(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t len;
    if (!g_file_get_contents(path, &bytes, &len, NULL))
        g_error("cannot read %s", path);
    g_autoptr(GHashTable) ours = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) theirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = peer_text((struct span){ bytes, len });
    g_autoptr(GString) report = g_string_new("");

    struct sample *sample = mail_read(&sample_options, (struct span){ bytes, len }, NULL);
    bool truncated = (sample->flags & SAMPLE_TRUNCATED) != 0;
    truncated |=
        sample->field[SAMPLE_ATTACHED_TEXT].len >= LIMIT_ATTACHED_TEXT - 4; /* it is full */
    add_words(ours, sample->field[SAMPLE_TEXT].data, truncated);
    add_words(ours, sample->field[SAMPLE_ATTACHED_TEXT].data, truncated);
    add_words(ours, sample->field[SAMPLE_HIDDEN].data, truncated);
    add_words(theirs, text->str, false);
    sample_free(sample);

    list_missing(report, '+', ours, theirs);
    if (!truncated)
        list_missing(report, '-', theirs, ours);
    if (report->len > 0)
        printf("%s:%s\n", path, report->str);
    return report->len == 0;
}

int main(void)
{
    static const char *const patterns[] = { "spamassassin/data/*", "mime/*/*.eml" };
    const char *corpora = getenv("CHAFFD_CORPORA");
    size_t total = 0, total_agreed = 0;
    g_mime_init();
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        g_autofree char *pattern =
            g_build_filename(corpora != NULL ? corpora : ".corpora", patterns[i], NULL);
        glob_t files;
        if (glob(pattern, 0, NULL, &files) != 0) {
            printf("skipped: there is no %s\n", pattern);
            return EXIT_SKIPPED;
        }
        size_t agreed = 0;
        for (size_t n = 0; n < files.gl_pathc; n++)
            agreed += agrees(files.gl_pathv[n]);
        printf("%s: the same words in %zu of %zu\n", patterns[i], agreed, files.gl_pathc);
        total += files.gl_pathc;
        total_agreed += agreed;
        globfree(&files);
    }
    g_mime_shutdown();
    return total_agreed * 100 >= total * LEAST_PER_CENT ? EXIT_SUCCESS : EXIT_FAILURE;
}

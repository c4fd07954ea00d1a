/* Reads and tokenizes each hostile shape of message at 1 MB and at 10 MB, and fails if the larger
 * takes much more than ten times as long. An argument picks the shapes whose name holds it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "mail/reader.h"
#include "mail/reversed.h"
#include "mail/stream.h"
#include "tokenize/tokenize.h"

#define MIXED "Content-Type: multipart/mixed; boundary=b\n\n"
#define HTML "Content-Type: text/html\n\n"
#define RLO OVERRIDE_RIGHT_TO_LEFT
#define NESTING "Content-Type: multipart/mixed; boundary=$$$$$$\n\n--$$$$$$\n"

enum {
    SMALL = 1000 * 1000,
    LARGE = 10 * SMALL,
    MILTER_CHUNK = 65535,
    RUNS = 3,
    WORST_RATIO = 30 /* quadratic time gives 100 */
};

/* After the start, the first filler makes up the message, or half of it if there is a second.
 * Each run of '$' in a filler stands for a counter. */
static const struct shape {
    const char *name, *start, *first, *second;
} shapes[] = {
    { "address groups", "From: ", "a:", NULL },
    { "address groups, folded", "To: ", "a:\n ", NULL },
    { "address groups, attached", "Content-Type: message/rfc822\n\nTo: ", "a:", NULL },
    { "address commas", "From: ", "a,", NULL },
    { "valid addresses", "To: ", "a$$$$@example.org, ", NULL },
    { "open comments", "From: ", "(", NULL },
    { "quotation marks", "From: ", "\"", NULL },
    { "angle brackets", "From: ", "<", NULL },
    { "unclosed encoded words", "Subject: ", "=?a?q?x", NULL },
    { "unclosed words in a name", "Content-Type: a/b; name=", "=?a?q?x", NULL },
    { "valid encoded words", "Subject: ", "=?utf-8?q?x?= ", NULL },
    { "words in changing charsets", "", "To: =?big5?q?x?= =?gbk?q?x?=\n", NULL },
    { "unknown charsets", MIXED, "--b\nContent-Type: text/plain; charset=x$$$$$$\n\nx\n", NULL },
    { "Subject tags", "Subject: ", "[SPAM ", NULL },
    { "header lines", "", "X-A$$$$$$: b\n", NULL },
    { "To headers", "", "To: a@b\n", NULL },
    { "authentication results", "", "Authentication-Results: mx; dkim=pass header.d=a$$$\n", NULL },
    { "parameters", "Content-Type: text/plain", "; a$$$$$=b", NULL },
    { "RFC 2231 parameters", "Content-Type: text/plain", "; name*$$*=%41", NULL },
    { "tiny parts", MIXED, "--b\n\nx\n", NULL },
    { "tiny HTML parts", MIXED, "--b\n" HTML "x\n", NULL },
    { "alternatives", "Content-Type: multipart/alternative; boundary=b\n\n", "--b\n\nx\n", NULL },
    { "nested multiparts", "", NESTING, NULL },
    { "false boundaries, deep", "", NESTING, "--xxxxxx\n" },
    { "nested messages", "", "Content-Type: message/rfc822\n\n", NULL },
    { "nested encoded messages", "",
      "Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable\n\n", NULL },
    { "base64 file", "Content-Type: a/b\nContent-Transfer-Encoding: base64\n\n", "QUJD", NULL },
    { "base64 text", "Content-Transfer-Encoding: base64\n\n", "ICAg", NULL },
    { "hyphens", MIXED "--b\n\n", "-", NULL },
    { "URL starts", "\n", "www.http:/", NULL },
    { "nested div", HTML, "<div>", NULL },
    { "nested b", HTML, "<b>", NULL },
    { "nested tables", HTML, "<table><tr><td>", NULL },
    { "attributes", HTML "<p", " a$$$$$$=b", NULL },
    { "b, then stray ends", HTML "<i><td>", "<b>", "</i>" },
    { "distinct b, then p", HTML, "<b x=$$$$$$>", "<p>" },
    { "misnested ends", HTML, "<b><p></b>", NULL },
    { "misnested ends, deep", HTML, "<b><b><b><b><p><i><i><i></b></b>", NULL },
    { "references", HTML "<p hidden>", "&notanentityatall", NULL },
    { "open comments in HTML", HTML, "<!--", NULL },
    { "style rules", HTML "<style>", ".a$$$$$${display:none}", "</style><p class='a1 a2 a3'>" },
    { "links", HTML, "<a href=http://a$$$$$$.example/>x", NULL },
    { "rules that all match", HTML "<style>", "p{color:red}", "</style><p><p><p><p><p><p><p><p>" },
    { "descendant rules", HTML "<style>", "* * b i{opacity:0}", "</style><b><i><b><i><b><i>" },
    { "sibling rules", HTML "<style>", "*~*+.a$${opacity:0}", "</style><br><br><br><br><br>" },
    { "attribute rules", HTML "<style>", "[a*=aaaaaaaaaaaaaaab]{opacity:0}",
      "</style><br a=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa>" },
    { "repeated classes", HTML "<style>", ".b.a{opacity:0}",
      "</style><br class='a a a a a a a a a a a a'>" },
    { "sheets after the text", HTML, "<p class=a$$$>x<style>p .a$$${opacity:0}</style>", NULL },
    { "sheets in tiny parts", MIXED, "--b\n" HTML "<p><p><style>*,* *,*~*{opacity:0}</style>\n",
      NULL },
    { "nested details", HTML, "<details><summary>", NULL },
    { "nested bdo", HTML, "<bdo dir=rtl>ab<bdo dir=ltr>cd", NULL },
    { "overrides", "\n", RLO "ab\n", NULL },
    { "one override, with brackets", "\n" RLO "ab", "\xe2\x80\xaa(a[b" RLO "cd\xe2\x80\xac", NULL },
    { "one override, with isolates", "\n" RLO "ab",
      "\xe2\x81\xa8"
      "a1\xe2\x81\xa9"
      "b\xe2\x81\xa7",
      NULL },
    { "wrappers in wrappers", "\n", "http://google.com/url?q=", NULL },
    { "bare URLs among links", HTML, "www.a$$$$$$ <a href=x></a>", NULL },
    { "meta charsets", MIXED, "--b\n" HTML "<meta charset=iso-8859-16>\xba\n", NULL },
    { "attached texts", MIXED, "--b\nContent-Disposition: attachment\n\nwww.a$$$$$$\n", NULL },
    { "tiny documents", MIXED, "--b\nContent-Type: application/pdf\n\nx\n", NULL },
    { "addresses in a name", "From: (", "a@b.org ", NULL },
    { "marks on each letter", "\n", "a\xcc\x81q\xcc\xb2 ", NULL },
    { "misordered marks", "\na", "\xcc\x81\xcc\x96", NULL },
    { "U+0F73", "\n", "\xe0\xbd\xb3", NULL },
    { "marks among ignorables", "\na", "\xcc\x81\xe2\x80\x8b\xcc\x96\xef\xbe\x9e", NULL },
    { "U+FDFA", "\n", "\xef\xb7\xba", NULL },
    { "a word of U+3164", "\na", "\xe3\x85\xa4", NULL },
    { "bad UTF-8", "\n", "\xff", NULL },
};

static void fill(struct buf *message, const char *filler, size_t size)
{
    size_t len = strlen(filler);
    for (size_t count = 0; message->len < size && !message->failed; count++) {
        buf_add(message, filler, len);
        size_t digits = count;
        for (size_t i = 1; i <= len && !message->failed; i++) {
            char *c = &message->data[message->len - i];
            bool is_digit = *c == '$';
            *c = is_digit ? (char)('0' + digits % 10) : *c;
            digits = is_digit ? digits / 10 : count;
        }
    }
}

static bool judge(struct tokenizer *tokenizer, struct span message)
{
    struct mail_reader *reader = mail_reader_new(&(struct mail_options){ .authserv_id = "mx" });
    if (reader == NULL)
        return false;
    while (message.len > 0)
        mail_reader_feed(reader, span_take(&message, MILTER_CHUNK));
    struct sample *sample = mail_reader_finish(reader, NULL);
    struct features features = { 0 };
    bool done = sample != NULL && tokenize(tokenizer, sample, &features);
    features_free(&features);
    sample_free(sample);
    return done;
}

/* The best of a few runs. */
static double measure(struct tokenizer *tokenizer, const struct shape *shape, size_t size)
{
    struct buf message = { 0 };
    buf_add_text(&message, shape->start);
    fill(&message, shape->first, shape->second == NULL ? size : size / 2);
    if (shape->second != NULL)
        fill(&message, shape->second, size);
    double best = 0;
    for (int run = 0; run < RUNS; run++) {
        clock_t start = clock();
        if (tokenizer == NULL || message.failed || !judge(tokenizer, buf_span(&message))) {
            fprintf(stderr, "bench-hostile: %s: out of memory\n", shape->name);
            exit(EXIT_FAILURE);
        }
        double taken = (double)(clock() - start) * 1e3 / CLOCKS_PER_SEC;
        best = run == 0 || taken < best ? taken : best;
    }
    buf_free(&message);
    return best;
}

int main(int argc, char **argv)
{
    struct tokenizer *tokenizer = tokenizer_new(1);
    int status = EXIT_SUCCESS;
    printf("%-30s %10s %10s %6s\n", "CPU time, in ms", "1 MB", "10 MB", "ratio");
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        if (argc > 1 && strstr(shapes[i].name, argv[1]) == NULL)
            continue;
        double small = measure(tokenizer, &shapes[i], SMALL);
        double large = measure(tokenizer, &shapes[i], LARGE);
        bool linear = large <= small * WORST_RATIO;
        printf("%-30s %10.2f %10.2f %6.1f%s\n", shapes[i].name, small, large, large / small,
               linear ? "" : "  NOT LINEAR");
        status = linear ? status : EXIT_FAILURE;
    }
    tokenizer_free(tokenizer);
    return status;
}

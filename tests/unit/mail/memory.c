/* Whichever allocation fails, the reader gives the whole sample or none. */
#include "tests/unit/mail/samples.h"
#include "tests/unit/unit.h"

static long allocations_left = -1;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's --wrap sets these names. */
void *__real_malloc(size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_realloc(void *memory, size_t size);

void *__wrap_malloc(size_t size)
{
    return allocations_left-- == 0 ? NULL : __real_malloc(size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return allocations_left-- == 0 ? NULL : __real_realloc(memory, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static const char message[] =
    "Authentication-Results: mx.example.org; dkim=pass header.d=example.org\n"
    "From: =?latin1?q?Ren=E9?= <r@example.org>\nSubject: [SPAM] =?utf-8?q?a?=\n"
    "Content-Type: multipart/mixed; boundary=a\n\npreamble\n"
    "--a\nContent-Type: multipart/alternative; boundary=b\n\n"
    "--b\nContent-Type: text/plain; charset=utf-8; format=flowed; delsp=yes\n\non \ne http://a\n"
    "--b\nContent-Type: text/html\n\n"
    "<style>.x{display:none}</style><p class=x id=y>a<p><a href=b><img src=c alt=d>e\n"
    "<a href=//google.com/url?q=//b/?c=http://d>f</a><bdo dir=rtl>gh</bdo><i j=k>l"
    "<style>p [j=k]{display:none}</style>\n"
    "--a\nContent-Type: message/rfc822\nContent-Disposition: attachment; filename*=''a\n"
    "Content-Transfer-Encoding: base64\n\nU3ViamVjdDogaGkKCmlubmVyCg==\n--a--";

START_TEST(running_out_of_memory_gives_no_partial_sample)
{
    struct sample *whole = mail_read(&sample_options, span_of(message), NULL);
    long failures = 0;
    for (bool failed = true; failed; failures += failed) {
        allocations_left = failures;
        struct sample *sample = mail_read(&sample_options, span_of(message), NULL);
        failed = allocations_left < 0;
        allocations_left = -1;
        const char *difference = sample == NULL ? NULL : sample_difference(whole, sample);
        ck_assert_msg(difference == NULL, "allocation %ld changes %s", failures, difference);
        ck_assert(failed || sample != NULL);
        sample_free(sample);
    }
    ck_assert_int_gt(failures, 20);
    sample_free(whole);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, running_out_of_memory_gives_no_partial_sample);
}

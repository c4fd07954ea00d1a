/* Where links lead: written out, in a refresh, and inside wrappers. */
#include "tests/unit/mail/expect.h"

#define TARGET "https://a.example/p-q?x=1"
#define ESCAPED "https%3A%2F%2Fa.example%2Fp-q%3Fx%3D1"
#define SAFE_LINKS "https://nam02.safelinks.protection.outlook.com"

static const struct wrapped {
    const char *wrapper, *rest; /* the second is the path of the link */
} wrapped[] = {
    { SAFE_LINKS, "/?url=" ESCAPED "&data=05%7Cann%40example.org" },
    { "https://GCC02.SafeLinks.Protection.Office365.us", "/ap/w-1/?a=b&url=" ESCAPED },
    { "https://urldefense.proofpoint.com", "/v1/url?u=" ESCAPED "&k=1" },
    { "https://urldefense.proofpoint.com", "/v2/url?u=https-3A__a.example_p-2Dq-3Fx-3D1&d=Dw" },
    { "https://urldefense.com", "/v3/__" TARGET "__;!!abc$" },
    { "https://linkprotect.cudasvc.com", "/url?a=" ESCAPED "&c=E" },
    { "https://secure-web.cisco.com", "/1abc/" ESCAPED },
    { "https://www.google.com", "/url?sa=t&q=" ESCAPED "#x" },
    { "http://google.co.uk", "/url?q=&url=" TARGET "&usg=1" },
    { "https://www.google.de", "/amp/s/a.example/p-q?x=1" },
    { "https://www.bing.com", "/ck/a?!&&p=1&u=a1aHR0cHM6Ly9hLmV4YW1wbGUvcC1xP3g9MQ&ntb=1" },
    { "https://l.facebook.com", "/l.php?u=" ESCAPED },
};

START_TEST(a_wrapped_link_is_listed_as_its_target)
{
    const struct wrapped *c = &wrapped[_i];
    struct buf message = { 0 }, want = { 0 };
    buf_printf(&message, "Content-Type: text/html\n\n<a href='%s%s'>here</a>", c->wrapper, c->rest);
    buf_printf(&want, "via\t%s\t\na\t" TARGET "\there\n", c->wrapper);
    expect_reading(c->rest, buf_span(&message), SAMPLE_LINKS, buf_text(&want));
    buf_free(&message);
    buf_free(&want);
}
END_TEST

#define UNWRAPPED(url) "<a href='" url "'>", "a\t" url "\t\ntext\t" TARGET "\t\n"

static const struct page {
    const char *label, *html, *links;
} pages[] = {
    { "written out", "<p>See <b>http://a.</b>example/x, or www.b.example</p>c",
      "text\thttp://a.example/x\t\ntext\twww.b.example\t\n" },
    { "around a link", "http://a/ <a href=x>http://b/</a> http://c/",
      "text\thttp://a/\t\na\tx\thttp://b/\ntext\thttp://c/\t\n" },
    { "in an anchor that is no link", "<a name=x>http://a/</a>", "text\thttp://a/\t\n" },
    { "hidden", "<p hidden>http://a/</p><script>http://b/</script>", "" },
    { "refresh", "<META HTTP-EQUIV=Refresh CONTENT='0; URL=http://a/?b;c'>",
      "a\thttp://a/?b;c\t\n" },
    { "refresh in quotes", "<meta content=\"1.5,url = 'http://a/'x\" http-equiv=refresh>",
      "a\thttp://a/\t\n" },
    { "refresh without a name", "<meta http-equiv=refresh content='0;http://a/'>",
      "a\thttp://a/\t\n" },
    { "refresh of the page itself", "<meta http-equiv=refresh content=30><meta content='0;url=x'>",
      "" },
    { "link in SVG", "<svg><a xlink:href=x>y</a></svg>", "a\tx\ty\n" },
    { "wrapper, written out", SAFE_LINKS "/?url=" ESCAPED,
      "via\t" SAFE_LINKS "\t\ntext\t" TARGET "\t\n" },
    { "wrapper in a wrapper",
      "<a href='https://urldefense.com/v3/__" SAFE_LINKS "/?url=" ESCAPED "__;!'>",
      "via\thttps://urldefense.com\t\nvia\t" SAFE_LINKS "\t\na\t" TARGET "\t\n" },
    { "wrapper without a target", "<a href='https://www.google.com/url?q=tea'>",
      "a\thttps://www.google.com/url?q=tea\t\n" },
    { "unknown redirector", UNWRAPPED("http://t.example/go?id=http&to=" ESCAPED "&z") },
    { "host that ends like a wrapper's", UNWRAPPED("http://notgoogle.com/url?q=" ESCAPED) },
    { "host that starts like one", UNWRAPPED("http://google.com.t.example/url?q=" ESCAPED) },
    { "wrapper as a user name", UNWRAPPED("http://google.com@t.example/url?q=" ESCAPED) },
    { "picture through a proxy", "<img src='http://t/?u=http://a/'>",
      "img\thttp://t/?u=http://a/\t\n" },
};

START_TEST(a_page_gives_its_links)
{
    struct buf message = { 0 };
    buf_printf(&message, "Content-Type: text/html\n\n%s", pages[_i].html);
    expect_reading(pages[_i].label, buf_span(&message), SAMPLE_LINKS, pages[_i].links);
    buf_free(&message);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, a_wrapped_link_is_listed_as_its_target, wrapped);
    unit_add_table(tests, a_page_gives_its_links, pages);
}

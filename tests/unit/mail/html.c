#include "tests/unit/mail/expect.h"

#define STYLED(style) "a <div style='" style "'>b</div> c"
#define HIDES(style)                                                                               \
    {                                                                                              \
        style, STYLED(style), "a c", "b"                                                           \
    }
#define SHOWS(style)                                                                               \
    {                                                                                              \
        style, STYLED(style), "a b c", ""                                                          \
    }

/* The rule hides the b in this page, or does not. */
#define RULE(selector)                                                                             \
    "<style>" selector "{display:none}</style><div id=o class='p q'><h1></h1><h2></h2><p>a <b "    \
    "class=sm:x lang=en-GB title='one Two' data-rather-long-name>b</b></div> c"
#define MATCHES(selector)                                                                          \
    {                                                                                              \
        selector, RULE(selector), "a c", "b"                                                       \
    }
#define MISSES(selector)                                                                           \
    {                                                                                              \
        selector, RULE(selector), "a b c", ""                                                      \
    }

static const struct page {
    const char *label, *html, *shown, *hidden;
} pages[] = {
    { "inline tags in a word", "o<b>n</B><span x='>'>e</span><wbr>s", "ones", "" },
    { "unknown tags in a word", "o<xyz>n</abc>e</div>s", "ones", "" },
    { "blocks part words", "a<p>b</p>c<br/>d<table><tr><td>e<td>f</table>g", "a b c d e f g", "" },
    { "comments in a word", "o<!-- a -- > <b> -->n<!-->e<!--->s<!-- --!>!", "ones!", "" },
    { "comment that only starts", "a<!--!>b-->c", "ac", "" },
    { "bogus comments", "<!DOCTYPE html><?xml a?>o<![if x]>n</ x>e</>", "one", "" },
    { "comment for Outlook", "<!--[if mso]>a<![endif]--><!--[if !mso]><!-->b", "b", "" },
    { "after the end", "<html><body>a </body></html>b", "a b", "" },
    { "lone signs", "a < b <3 & c > d <", "a < b <3 & c > d <", "" },
    { "unended tag", "a <b c='d", "a", "" },
    { "style and script", "a<style>p{}</style><script>x<y</scripts></SCRIPT >b", "ab", "" },
    { "title", "<head><title>a <b></title></head>c", "c", "" },
    { "unended title", "<title>a", "", "a" },
    { "head left open", "<head><meta charset=x>a", "a", "" },
    { "raw text", "<textarea><!--&lt;</textarea><xmp><b>&lt;</xmp>", "<!--< <b>&lt;", "" },
    { "plaintext", "<plaintext>a</plaintext>", "a</plaintext>", "" },
    { "fallback content", "<iframe><!--a</iframe>b<template>c</template>", "b", "<!--a c" },

    { "named references", "caf&eacute; &Afr;&fjlig; &CounterClockwiseContourIntegral;",
      "café 𝔄fj ∳", "" },
    { "without semicolons", "caf&eacute &notit; &ampx a&nbspb &copy", "café ¬it; &x a b ©", "" },
    { "numbers", "&#111;&#x6E;&#X65 &#0000000000065;&#128512;", "one A😀", "" },
    { "odd numbers", "&#150;&#0;&#xD800;&#99999999999999;", "–���", "" },
    { "no references", "&bogus; &; &#; &#xg AT&T", "&bogus; &; &#; &#xg AT&T", "" },

    HIDES("display:none"),
    HIDES("color:red; DISPLAY : None !important; display:block"),
    HIDES("display:/* x */none"),
    HIDES("dis\\70 lay:n\\one"),
    HIDES("display&#58;none"),
    HIDES("display:none; display:bogus"),
    HIDES("display:none; x:\";display:block\""),
    HIDES("visibility:hidden"),
    HIDES("opacity:0"),
    HIDES("opacity:.01"),
    HIDES("font-size:0"),
    HIDES("font-size:0.0em"),
    HIDES("font-size:1px"),
    HIDES("font:0/0 a"),
    HIDES("color:transparent"),
    HIDES("color:rgba(0, 0, 0, 0)"),
    HIDES("max-height:0; height:20px; overflow:hidden"),
    HIDES("overflow:hidden; width:0px"),
    HIDES("position:absolute; left:-9999px"),
    HIDES("margin-top:-9999px"),
    HIDES("max-height:0; overflow-y:hidden"),
    HIDES("position:absolute; clip:rect(1px, 1px, 1px, 1px)"),
    HIDES("position:absolute; clip:rect(0 0 0 0)"),
    HIDES("clip-path:inset(50%)"),
    HIDES("transform:scale(0)"),
    HIDES("filter:opacity(0%)"),
    HIDES("color:rgb(0 0 0 / 0)"),
    HIDES("color:#0000"),
    HIDES("color:white"),
    HIDES("color:#FEFEFD"),
    HIDES("color:rgb(100%, 250, 999)"),
    HIDES("color:hsl(0, 0%, 100%)"),
    HIDES("color:snow; background:none"),
    HIDES("background:#000"),
    HIDES("color:#369; background-color:#336699ff"),
    SHOWS("color:#ccc"),
    SHOWS("color:#fff; background:#036"),
    SHOWS("color:#fff; background:teal"),
    SHOWS("color:#fff; background:rgba(0,0,0,.5)"),
    SHOWS("color:#fff; background:#fff url(a)"),
    SHOWS("color:#fff; background-image:url(a); background-color:#fff"),
    SHOWS("color:#fff; position:absolute"),
    SHOWS("left:-9999px"),
    SHOWS("display:inline; height:0; overflow:hidden"),
    SHOWS("clip:rect(0, 90px, 90px, 0)"),
    SHOWS("clip-path:inset(2px)"),
    SHOWS("transform:scale(1.1); filter:blur(0)"),
    SHOWS("display:none; display:block"),
    SHOWS("opacity:0.5"),
    SHOWS("font-size:0.9em"),
    SHOWS("font:700 12px/0 a"),
    SHOWS("height:0"),
    SHOWS("overflow:hidden"),
    SHOWS("line-height:0; border-width:0; overflow:hidden"),
    SHOWS("background:url(a;display:none)"),
    SHOWS("color:rgba(0,0,0,0.8)"),

    { "hidden attribute", "a <p hidden>b</p> c", "a c", "b" },
    { "unquoted style", "<i style=display:none>a</i>b", "b", "a" },
    { "the first style counts", "<i style='display:none' style=''>a</i>b", "b", "a" },
    { "inside a word", "o<i hidden>x</i>n<div hidden>y<br></div>e", "one", "x y" },
    { "same tag nested", "<div hidden><div>a</div>b</div>c", "c", "a b" },
    { "void element", "<img hidden>a<br hidden>b", "ab", "" },
    { "child with a real size", "<div style='font-size:0'>a<p style='font-size:14px'>b", "b", "a" },
    { "child with a font size", "<p style='font-size:0'><font size=2>a</font>b", "a", "b" },
    { "child with a relative size", "<p style='font-size:0'><b style='font-size:2em'>a", "", "a" },
    { "visible child", "<p style='visibility:hidden'>a<b style='visibility:visible'>b", "b", "a" },
    { "display cannot be undone", "<p hidden><b style='display:block'>a", "", "a" },
    { "paragraph left open", "<p hidden>a<p>b", "b", "a" },
    { "item left open", "<ul><li hidden>a<ul><li>b</ul><li>c</ul>", "c", "a b" },
    { "cell left open", "<table><tr><td><b hidden>a<td>b<tr hidden><td>c<tr><td>d", "b d", "a c" },
    { "inner table", "<table><tr><td hidden><table><tr><td>a</table>b<td>c", "c", "a b" },
    { "end tag outside its cell", "<div hidden><table><tr><td></div>a</table></div>b", "b", "a" },
    { "misnested inline end", "<span><div hidden></span>a</div>b", "b", "a" },
    { "misnested font", "<font style='font-size:0'><p>a</font>b", "b", "a" },
    { "cell outside a table", "o<td hidden>ne", "one", "" },
    { "text between cells", "<table hidden>a<b>b<tr><td>c</td>d</table>", "abd", "c" },
    { "hidden body", "<body hidden>a</body>b", "", "ab" },

    { "child with a worked-out size", "<p style='font-size:0'><b style='font-size:calc(9pt)'>a",
      "a", "" },
    { "what has no height to clip",
      "<style>*{height:0;overflow:hidden}</style><b>a</b><table><tr><td>b</table><p>c", "a b",
      "c" },
    { "SVG elements that end themselves", "<svg><style/><title/></svg>a<style/>b</style>", "a",
      "" },

    { "white font", "a<font color=FFFFFF>b</font>c<font color=' White'> </font>d", "a c d", "b" },
    { "white font in a dark cell", "<font color=white><table bgcolor=navy><td>a<td bgcolor=#fff>b",
      "a", "b" },
    { "colours of the body", "<body bgcolor=black text=white>a <font color=#000>b", "a", "b" },
    { "picture behind the text", "<body background=x bgcolor=white><font color=white>a", "a", "" },
    { "link in a white font", "<font color=white>a<a href=x>b</a>", "b", "a" },
    { "colours where they mean nothing", "<p color=white bgcolor=black text=white>a", "a", "" },
    { "colours from rules",
      "<style>p{color:#fff}.x{background:#000}a:hover{color:red}</style><p>a<p class=x>b", "b",
      "a" },
    { "colours from a rule with a context",
      "<style>div p{background:#000}</style><div><p style=color:#fff>a", "a", "" },

    { "sheet for print", "<style media=print>p{display:none}</style><p>a", "a", "" },
    { "sheet for screens too", "<style media='print, Screen'>p{display:none}</style><p>a", "",
      "a" },
    { "class rule", "<style>.x{display:none}</style><p class='y\nX'>a<p class=xx>b", "b", "a" },
    { "id and tag rules",
      "<style>#x, i, b.y {opacity:0}</style><u id=x>a</u><i>b</i>"
      "<b class=y>c</b><u class=y>d",
      "d", "abc" },
    { "rule in comment marks", "<style><!-- /* } */ .x{font-size:0} --></style><p class=x>a", "",
      "a" },
    { "the later rule wins", "<style>.x{display:none}.y{display:block}</style><p class='y x'>a",
      "a", "" },
    { "inline style wins", "<style>p{display:none}</style><p style='display:block'>a", "a", "" },
    { "important rule wins", "<style>p{display:none!important}</style><p style=display:block>a", "",
      "a" },
    { "rule that gives a size",
      "<style>.x{font-size:9pt}</style><p style='font-size:0'><b class=x>a", "a", "" },
    { "rule for small screens",
      "<style>@import 'a';@media (max-width:9px){.x{display:none}}.y{display:none}</style>"
      "<p class=x>a<p class=y>b",
      "a", "b" },
    { "rule for all screens", "<style>@media screen{.x{display:none}}</style><p class=x>a", "",
      "a" },
    MATCHES("div b"),
    MATCHES("#o.q.p>p > *"),
    MATCHES("html body .p b"),
    MATCHES("h2+p b"),
    MATCHES("h1 ~ p b"),
    MATCHES("b:first-child"),
    MATCHES(".sm\\:x"),
    MATCHES("[lang]"),
    MATCHES("b[ lang = 'EN-gb' i ]"),
    MATCHES("[lang|=en]"),
    MATCHES("[lang^=e]"),
    MATCHES("[lang$=gb]"),
    MATCHES("[title*=\"e t\"]"),
    MATCHES("[title~=two]"),
    MATCHES("[class~=q] [data-rather-long-name]"),
    MATCHES("i:hover, p b"),
    MISSES("div > b"),
    MISSES("b div"),
    MISSES("h1 b"),
    MISSES("h1 + p b"),
    MISSES("h1 ~ b"),
    MISSES(".p.r b"),
    MISSES("p:first-child b"),
    MISSES("b:hover"),
    MISSES("b::after"),
    MISSES("[lang=en]"),
    MISSES("[lang|=e]"),
    MISSES("[title~=tw]"),
    MISSES("[title^='']"),
    MISSES("[data-ogsc] b"),
    MISSES("> b"),
    MISSES("b >"),
    MISSES("b[lang"),
    { "context that has ended",
      "<style>div b{display:none}</style><div><div></div><b>a</b></div><p><b>b", "b", "a" },
    { "child of the same kind", "<style>i>i{opacity:0}</style><i><u><i>a</i></u><i>b</i></i>", "a",
      "b" },
    { "the more specific rule wins",
      "<style>p .x{display:inline}.x{display:none}</style><p><b class=x>a", "a", "" },
    { "rule about a style", "<style>[style*=red]{display:none}</style><p style=color:red>a", "",
      "a" },
    { "sheet after the text", "<p class=x>a<p>b<STYLE>.x{display:none}</STYLE >", "b", "a" },
    { "unended sheet after the text", "<p>a<style>p{display:none", "", "a" },
    { "late sheet that shows", "<style>p{opacity:0}</style><p>a<style>p{opacity:1}</style>", "a",
      "" },
    { "late sheet in a comment", "<p>a<!--<style>p{display:none}</style>-->", "a", "" },
    { "white after a rule for others",
      "<style>td a{color:blue}td p{background:red}</style><p style=color:#fff>a", "", "a" },
    { "closed details", "<details>a<summary>b</summary><p>c</p><summary>d</summary></details>e",
      "b e", "a c d" },
    { "open details", "<details open><summary>a</summary>b</details>", "a b", "" },
    { "summary in hidden details", "<details hidden><summary>a", "", "a" },
    { "dialogs", "<dialog><summary>a</dialog><dialog open>b", "b", "a" },
    { "rule with a context", "<style>u + .x, .x:hover{display:none}</style><p class=x>a", "a", "" },
};

static struct sample *read_html(const char *label, const char *html)
{
    struct buf message = { 0 };
    buf_printf(&message, "Content-Type: text/html\n\n%s", html);
    struct sample *sample = read_checked(label, buf_span(&message));
    buf_free(&message);
    return sample;
}

START_TEST(text_is_what_a_browser_shows)
{
    const struct page *c = &pages[_i];
    struct sample *sample = read_html(c->label, c->html);
    expect_field(c->label, sample, SAMPLE_TEXT, c->shown);
    expect_field(c->label, sample, SAMPLE_HIDDEN, c->hidden);
    sample_free(sample);
}
END_TEST

static const struct extract {
    const char *label, *html;
    enum sample_field field;
    const char *want;
} extracts[] = {
    { "link", "<A HREF=' http://a.\nexample/?x&amp;y&copy=1'>b<b>a</b>nk\n one</a>", SAMPLE_LINKS,
      "a\thttp://a.example/?x&y&copy=1\tbank one\n" },
    { "links left open", "<a href=x>a<a href=y>b", SAMPLE_LINKS, "a\tx\ta\na\ty\tb\n" },
    { "image in a link", "<a href=x><img alt='a b' src=y></a>", SAMPLE_LINKS,
      "img\ty\ta b\na\tx\t\n" },
    { "inline image", "<img src='data:image/png;base64,AAAA'>", SAMPLE_LINKS,
      "img\tdata:image/png;base64\t\n" },
    { "form and map", "<form action=x><area href=y>", SAMPLE_LINKS, "a\tx\t\na\ty\t\n" },
    { "decoy attribute", "<a src=x href=y href=z>", SAMPLE_LINKS, "a\ty\t\n" },
    { "hidden link", "<p hidden><a href=x>a</a>", SAMPLE_LINKS, "" },
    { "markup", "<P id=x><font COLOR='#FF 00' face=>a</font><input type=password>", SAMPLE_MARKUP,
      "p font color=#ff00 face input type=password" },
};

START_TEST(links_and_markup_are_listed)
{
    struct sample *sample = read_html(extracts[_i].label, extracts[_i].html);
    expect_field(extracts[_i].label, sample, extracts[_i].field, extracts[_i].want);
    sample_free(sample);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, text_is_what_a_browser_shows, pages);
    unit_add_table(tests, links_and_markup_are_listed, extracts);
}

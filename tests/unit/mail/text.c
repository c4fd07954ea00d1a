/* However a text is packed, it reads as its plain UTF-8 twin does. */
#include "tests/unit/mail/expect.h"

#define BASE64 "Content-Transfer-Encoding: base64\n\n"
#define QP "Content-Transfer-Encoding: quoted-printable\n\n"
#define MIXED "Content-Type: multipart/mixed; boundary=b\n\n"
#define EITHER "Content-Type: multipart/alternative; boundary=b\n\n"
#define RELATED "Content-Type: multipart/related; boundary=b"
#define HTML "Content-Type: text/html\n\n"
#define FLOWED "Content-Type: text/plain; format=flowed"
#define RLO "\xe2\x80\xae"
#define LRO "\xe2\x80\xad"
#define POP "\xe2\x80\xac"
#define FOUR_BLANKS "\u200b\u200b\u200b\u200b"
#define GTUBE_START "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-"
#define GTUBE_END "ANTI-UBE-TEST-EMAIL*C.34X"

static const struct twin {
    const char *label;
    struct span message;
    const char *text;
} twins[] = {
    { "LF", BYTES("To: a\n\none\ntwo\n"), "one two" },
    { "CRLF", BYTES("To: a\r\n\r\none\r\ntwo\r\n"), "one two" },
    { "mixed line ends", BYTES("To: a\r\nCc: b\n\r\none\ntwo\r\n"), "one two" },
    { "no final line end", BYTES("To: a\n\none two"), "one two" },
    { "mbox line", BYTES("From a@b Mon Jan  1 10:00:00 2024\n" BASE64 "b25l"), "one" },
    { "mbox line without a date", BYTES("From MAILER-DAEMON\n" BASE64 "b25l"), "one" },
    { "quoted mbox lines", BYTES("From -\n>From a@b\nTo: a\n>From a@b Mon 10:00\n" BASE64 "b25l"),
      "one" },
    { "prose that starts like one", BYTES("From here on, two\n"), "From here on, two" },
    { "byte-order mark", BYTES("\xef\xbb\xbf" BASE64 "b25l"), "one" },
    { "byte-order mark in the text", BYTES("To: a\n\n\xef\xbb\xbfone"), "one" },
    { "any letter case", BYTES("CONTENT-transfer-ENCODING: BASE64\n\nb25l"), "one" },
    { "space before the colon", BYTES("Content-Transfer-Encoding : base64\n\nb25l"), "one" },
    { "folded header", BYTES("Content-Transfer-Encoding:\r\n\t(x) base64\r\n\r\nb25l"), "one" },
    { "no headers", BYTES("one two\nthree: four\n"), "one two three: four" },
    { "no headers, indented", BYTES("  one\n"), "one" },
    { "no headers, a link first", BYTES("http://a.example/ one\n"), "http://a.example/ one" },
    { "blank lines above the headers", BYTES("\xef\xbb\xbf\r\n \nTo: a\n" BASE64 "b25l"), "one" },
    { "blank line above an mbox line", BYTES("\nFrom -\n" BASE64 "b25l"), "one" },
    { "blank line above prose", BYTES("\nNote: one\n"), "Note: one" },
    { "blank line after an mbox line", BYTES("From -\n\nTo: a\n"), "To: a" },
    { "attached message without headers", BYTES("Content-Type: message/rfc822\n\n\nTo: a\n"),
      "To: a" },
    { "decoys beside the root",
      BYTES(RELATED "\n\n--b\n" HTML "one\n--b\n\ntwo\n--b\n" HTML "three"), "one" },
    { "root that is named", BYTES(RELATED "; start=x\n\n--b\n" HTML "one\n--b\n" HTML "two"),
      "one two" },
    { "no blank line", BYTES("To: a\none two\n"), "one two" },
    { "no body", BYTES("To: a"), "" },
    { "invalid type", BYTES("Content-Type: text\n\none"), "one" },
    { "NUL", BYTES("To: a\0b\n\no\0ne \0 two"), "one two" },
    { "bad bytes", BYTES("\none \xff two \xe2\x82 three \xe2"), "one � two � three �" },
    { "odd spaces", BYTES("\none\xc2\xa0\xe3\x80\x80two"), "one two" },

    { "meta charset", BYTES(HTML "<META CharSet=' KOI8-R'>\xcd\xc9\xd2"), "мир" },
    { "meta content",
      BYTES(HTML "\xe9<meta content='a; CHARSET = \"latin1\"' http-equiv=content-type>"), "é" },
    { "the first meta",
      BYTES(HTML "<!--<meta charset=gbk>--><meta charset=l1><meta charset=koi8>\xe9"), "é" },
    { "meta without a meaning", BYTES(HTML "<meta content=charset=latin1>é"), "é" },
    { "meta that cannot be true", BYTES(HTML "<meta charset=utf-16>é"), "é" },
    { "meta against the part",
      BYTES("Content-Type: text/html; charset=utf-8\n\n<meta charset=l1>é"), "é" },
    { "meta in plain text", BYTES("\n<meta charset=l1>é"), "<meta charset=l1>é" },

    { "override", BYTES("\na " RLO "(owt) eno" POP " b"), "a one (two) b" },
    { "override to the end of its line", BYTES("\n" RLO "eno\ntwo"), "one two" },
    { "overrides in one another", BYTES("\n" RLO "xis " LRO "two" POP " eno" POP), "one two six" },
    { "override after other invisibles", BYTES("\n" FOUR_BLANKS FOUR_BLANKS RLO "eno"),
      FOUR_BLANKS FOUR_BLANKS "one" },
    { "override around Hebrew", BYTES("\n" RLO "שלום ok" POP), RLO "שלום ok" POP },
    { "bdo", BYTES(HTML "a <bdo dir=RTL>o<b>wt</b> eno</bdo> b"), "a one two b" },
    { "bdo over lines", BYTES(HTML "<bdo dir=rtl>eno<br> owt<bdo dir=ltr> ab</bdo></bdo>"),
      "one ab two" },
    { "override by style",
      BYTES(HTML "<style>i{unicode-bidi:bidi-override}</style><p dir=rtl><i>eno"), "one" },
    { "direction without an override", BYTES(HTML "<p dir=rtl>one <bdo dir=ltr>two</bdo>"),
      "one two" },

    { "base64 in lines", BYTES(BASE64 "b25lI\r\nHR3\r\nbw==\r\n"), "one two" },
    { "base64 unpadded", BYTES(BASE64 "b25lIHR3bw"), "one two" },
    { "base64 in padded runs", BYTES(BASE64 "bw==bmU=\nIHR3bw=="), "one two" },
    { "base64 with junk", BYTES(BASE64 "b2*5l I!HR3bw"), "one two" },
    { "base64 alphabet", BYTES(BASE64 "Pz8/fn5+WlphejA5"), "???~~~ZZaz09" },
    { "quoted-printable", BYTES(QP "caf=C3=a9 a=3Db"), "café a=b" },
    { "soft breaks", BYTES(QP "o=\nn=\r\ne t= \t\r\nwo="), "one two" },
    { "soft break in a character", BYTES(QP "caf=C3=\n=A9"), "café" },
    { "stray equals signs", BYTES(QP "a=z b = c ==41 =4"), "a=z b = c =A =4" },
    { "uuencode",
      BYTES("Content-Transfer-Encoding: x-uuencode\n\nbegin 644 A\r\n$;VYE(```\r\n#='=O\n`\nend\n"),
      "one two" },
    { "flowed", BYTES(FLOWED "\n\none \r\ntwo\r\n three"), "one two three" },
    { "flowed, delsp", BYTES(FLOWED "; DelSp=\"Yes\"\n\non \r\ne  \r\ntwo\nsix"), "one two six" },
    { "flowed, quoted", BYTES(FLOWED "; delsp=yes\n\n>> on \n>> e\n"), ">> one" },

    { "parts", BYTES(MIXED "preamble\n--b\n\none\n--b \t\r\n\r\ntwo\n--b--\nepilogue"), "one two" },
    { "part without a blank line", BYTES(MIXED "--b\none\n--b\nTo: a\n--b\n\ntwo"), "one two" },
    { "stray line among a part's headers", BYTES(MIXED "--b\nTo: a\nstray line\n" BASE64 "b25l"),
      "one" },
    { "part's blank line missing", BYTES(MIXED "--b\nTo: a\none\ntwo: a\n\nsix\n--b--"),
      "one two: a six" },
    { "last boundary unended", BYTES(MIXED "--b\n\none\n--b--"), "one" },
    { "boundary in mid-line", BYTES(MIXED "--b\n\none --b\n--bb\n--b--"), "one --b --bb" },
    { "boundary never appears", BYTES(MIXED "one\n--c\ntwo\n"), "one --c two" },
    { "only the last boundary", BYTES(MIXED "one\n--b--\n"), "one" },
    { "no boundary given", BYTES("Content-Type: multipart/mixed\n\none"), "one" },
    { "awkward boundary",
      BYTES("Content-Type: Multipart/Mixed; x=\"; boundary=c\";\n BOUNDARY = \"a:\\\" (b)\"\n\n"
            "--a:\" (b)\n\none\n--a:\" (b)\n\ntwo"),
      "one two" },
    { "boundary in sections",
      BYTES("Content-Type: multipart/mixed; boundary*1=c; boundary*0=b\n\n--bc\n\none"), "one" },
    { "inner multipart never closed",
      BYTES(MIXED "--b\nContent-Type: multipart/mixed; boundary=c\n\n--c\n\none\n"
                  "--b\n\ntwo\n--c\n--b--\n"),
      "one two --c" },
    { "attached message",
      BYTES(MIXED "--b\nContent-Type: message/rfc822\n\nSubject: s\n" BASE64 "b25l\n--b\n\ntwo"),
      "one two" },
    { "attached message in base64",
      BYTES("Content-Type: message/rfc822\n" BASE64 "Q29udGVudC1UeXBlOiB0ZXh0L2h0bWwKCjxiPm9uZQ=="),
      "one" },
    { "digest", BYTES("Content-Type: multipart/digest; boundary=b\n\n--b\n\nTo: a\n\none"), "one" },
    { "file between texts",
      BYTES(MIXED "--b\n\none\n--b\nContent-Type: image/png\n\nPNG\n--b\n\ntwo"), "one two" },
    { "text of another kind, alone", BYTES("Content-Type: text/enriched\n\none"), "one" },
};

START_TEST(text_reads_like_its_twin)
{
    expect_reading(twins[_i].label, twins[_i].message, SAMPLE_TEXT, twins[_i].text);
}
END_TEST

/* The bytes are those that Python's codecs give. */
static const struct twin charsets[] = {
    { "ISO-8859-1", BYTES("\x93\x63\x61\x66\xe9\x94\x20\x80"), "“café” €" },
    { "us-ascii", BYTES("\x63\x61\x66\xe9"), "café" },
    { "Latin_1", BYTES("\x9c\x75\x66"), "œuf" },
    { "iso-8859-2", BYTES("\xbf\xf3\xb3\xe6"), "żółć" },
    { "iso-8859-3", BYTES("\xe6\x69\x75\x6a"), "ĉiuj" },
    { "iso-8859-4", BYTES("\xf3\xba\x64\x65"), "ķēde" },
    { "iso-8859-5", BYTES("\xdc\xd8\xe0"), "мир" },
    { "iso-8859-6", BYTES("\xd3\xe4\xc7\xe5"), "سلام" },
    { "iso-8859-7", BYTES("\xe3\xe5\xe9\xdc"), "γειά" },
    { "iso-8859-8-i", BYTES("\xf9\xec\xe5\xed"), "שלום" },
    { "iso-8859-9", BYTES("\xfd\xf0\x80"), "ığ€" },
    { "iso-8859-10", BYTES("\xbf\xbb"), "ŋŧ" },
    { "iso-8859-13", BYTES("\x61\xe8\x69\xfb"), "ačiū" },
    { "iso-8859-14", BYTES("\x64\xf0\x72"), "dŵr" },
    { "iso-8859-15", BYTES("\xa4\xbd"), "€œ" },
    { "tis-620", BYTES("\xe4\xb7\xc2\x80"), "ไทย€" },
    { "windows-1250", BYTES("\x9a\x9d\x61\x73\x74\x6e\xfd"), "šťastný" },
    { "windows-1251", BYTES("\xef\xf0\xe8\xe2\xe5\xf2"), "привет" },
    { "windows-1253", BYTES("\xe3\xe5\xe9\xdc"), "γειά" },
    { "windows-1255", BYTES("\xf9\xec\xe5\xed"), "שלום" },
    { "windows-1256", BYTES("\xd3\xe1\xc7\xe3"), "سلام" },
    { "windows-1257", BYTES("\x61\xe8\x69\xfb"), "ačiū" },
    { "windows-1258", BYTES("\xf0\xf5\x6e"), "đơn" },
    { "koi8-r", BYTES("\xd0\xd2\xc9\xd7\xc5\xd4"), "привет" },
    { "ibm852", BYTES("\xa7lu\x9c"), "žluť" },
    { "koi8-u", BYTES("\xa7\xd6\xc1\xcb"), "їжак" },
    { "cp866", BYTES("\xac\xa8\xe0"), "мир" },
    { "ibm850", BYTES("\x63\x61\x66\x82"), "café" },
    { "cp437", BYTES("\x63\x61\x66\x82"), "café" },
    { "macintosh", BYTES("\x63\x61\x66\x8e"), "café" },
    { "x-mac-cyrillic", BYTES("\xec\xe8\xf0"), "мир" },
    { "gb2312", BYTES("\xd6\xd0\xce\xc4\xe9\x46\x95\x32\x82\x36"), "中文镕𠀀" },
    { "big5", BYTES("\xa4\xa4\xa4\xe5\xf9\xd6"), "中文碁" },
    { "big5-hkscs", BYTES("\xa4\xa4\x9d\xef"), "中嘅" },
    { "ks_c_5601-1987", BYTES("\xc7\xd1\xb1\xdb\x8c\x63"), "한글똠" },
    { "euc-kr", BYTES("\x8c\x63\xb9\xe6"), "똠방" },
    { "Shift_JIS", BYTES("\x93\xfa\x96\x7b\x8c\xea\x87\x40"), "日本語①" },
    { "euc-jp", BYTES("\xc6\xfc\xcb\xdc\xb8\xec"), "日本語" },
    { "iso-2022-jp", BYTES("\x1b\x24\x42\x46\x7c\x4b\x5c\x38\x6c\x1b\x28\x42\x20\x61"),
      "日本語 a" },
    { "iso-2022-jp", BYTES("\x1b\x28\x49\x36\x45\x1b\x28\x42"), "ｶﾅ" },
    { "iso-2022-kr", BYTES("\x1b\x24\x29\x43\x0e\x47\x51\x31\x5b\x0f"), "한글" },
    { "hz-gb-2312", BYTES("\x7e\x7b\x56\x50\x4e\x44\x7e\x7d"), "中文" },
    { "utf-7", BYTES("\x63\x61\x66\x2b\x41\x4f\x6b\x2d"), "café" },
    { "utf-16be", BYTES("\x00\xe9\xd8\x3d\xde\x00"), "é😀" },
    { "utf-16le", BYTES("\xe9\x00\x3d\xd8\x00\xde"), "é😀" },
    { "iso-2022-cn", BYTES("\x1b\x24\x29\x41\x0e\x56\x50\x0f"), "中" },
    { "utf-16", BYTES("\xff\xfeo\0n\0e\0"), "one" },
    { "utf-16", BYTES("o\0n\0e\0"), "one" },
    { "unicode", BYTES("\xfe\xff\0o\0n\0e"), "one" },
    { "utf-32", BYTES("\xff\xfe\0\0o\0\0\0"), "o" },
    { "", BYTES("\xff\xfe\xe9\0"), "é" },
    { "latin1", BYTES("\xef\xbb\xbf\xc3\xa9"), "é" },
    { "big5", BYTES("\xa4\xa4\x9d\xef"), "中嘅" },
    { "ISO-8859-16", BYTES("\xbatiin\xfe\xe3 \xa4"), "știință €" },
    { "x-unknown", BYTES("café"), "café" },
    { "", BYTES("café"), "café" },
    { "ibm037", BYTES("plain"), "plain" },
    { "shift_jis", BYTES("one \x93 two \x93\xfa"), "one two 日" }, /* ICU gives a control here */
    { "gb2312", BYTES("one \xd6 two \xd6\xd0"), "one � two 中" },
};

START_TEST(charsets_read_as_in_mail_clients)
{
    struct buf message = { 0 };
    buf_printf(&message, "Content-Type: text/plain; charset=\"%s\"\n\n", charsets[_i].label);
    buf_add(&message, charsets[_i].message.data, charsets[_i].message.len);
    expect_reading(charsets[_i].label, buf_span(&message), SAMPLE_TEXT, charsets[_i].text);
    buf_free(&message);
}
END_TEST

static const struct choice {
    const char *label, *message, *shown, *other;
} choices[] = {
    { "HTML last", EITHER "--b\n\nplain\n--b\n" HTML "rich\n--b--", "rich", "plain" },
    { "HTML first", EITHER "--b\n" HTML "rich\n--b\n\nplain\n--b--", "rich", "plain" },
    { "two plain", EITHER "--b\n\none\n--b\n\ntwo\n--b--", "two", "one" },
    { "picture only", EITHER "--b\n\nplain\n--b\n" HTML "<img src=x>\n--b--", "", "plain" },
    { "another kind", EITHER "--b\n\nplain\n--b\nContent-Type: text/enriched\n\nrich", "plain",
      "rich" },
    { "related",
      EITHER "--b\n\nplain\n--b\nContent-Type: multipart/related; boundary=c\n\n--c\n" HTML
             "rich\n--c\nContent-Type: image/png\n\nPNG\n--c--\n--b--",
      "rich", "plain" },
    { "text around the choice",
      "Content-Type: multipart/mixed; boundary=a\n\n--a\n\none\n--a\n" EITHER
      "--b\n\nplain\n--b\n" HTML "two\n--b--\n--a\n\nthree\n--a--",
      "one two three", "plain" },
    { "choice in an attachment",
      "Content-Type: multipart/mixed; boundary=a\n\n--a\nContent-Type: message/rfc822\n"
      "Content-Disposition: attachment\n\n" EITHER "--b\n\nplain\n--b\n" HTML
      "two\n--b--\n--a\n\none",
      "one", "plain" },
    { "choice within a choice",
      "Content-Type: multipart/alternative; boundary=a\n\n--a\n" EITHER
      "--b\n\none\n--b\n\ntwo\n--b--\n--a\n" HTML "rich\n--a--",
      "rich", "one two" },
};

START_TEST(one_alternative_is_shown)
{
    const struct choice *c = &choices[_i];
    struct sample *sample = read_checked(c->label, span_of(c->message));
    expect_field(c->label, sample, SAMPLE_TEXT, c->shown);
    expect_field(c->label, sample, SAMPLE_ALTERNATIVE, c->other);
    sample_free(sample);
}
END_TEST

static const struct choice attachments[] = {
    { "text file", MIXED "--b\nContent-Disposition: attachment\n\ntwo\n--b\n\none", "one", "two" },
    { "HTML file", MIXED "--b\n\none\n--b\nContent-Disposition: attachment\n" HTML "<b>two", "one",
      "two" },
    { "text of another kind", MIXED "--b\n\none\n--b\nContent-Type: text/x-diff\n\ntwo", "one",
      "two" },
    { "message",
      MIXED "--b\nContent-Type: message/rfc822\nContent-Disposition: attachment\n\nTo: "
            "a\n\ntwo\n--b\n\none",
      "one", "two" },
    { "inline file", MIXED "--b\n\none\n--b\nContent-Disposition: inline; filename=a\n\ntwo",
      "one two", "" },
};

START_TEST(attached_text_is_kept_apart)
{
    const struct choice *c = &attachments[_i];
    struct sample *sample = read_checked(c->label, span_of(c->message));
    expect_field(c->label, sample, SAMPLE_TEXT, c->shown);
    expect_field(c->label, sample, SAMPLE_ATTACHED_TEXT, c->other);
    sample_free(sample);
}
END_TEST

static const struct flagged {
    const char *label, *message;
    unsigned flags;
} flagged[] = {
    { "ordinary", MIXED "--b\n\none\n--b--\n", 0 },
    { "nothing", "", SAMPLE_EMPTY },
    { "white space", " \r\n\n", SAMPLE_EMPTY },
    { "never closed", MIXED "--b\n\none\n", SAMPLE_MALFORMED },
    { "no blank line", "To: a\none two\n", SAMPLE_MALFORMED },
    { "GTUBE", "\nXX" GTUBE_START GTUBE_END, SAMPLE_GTUBE },
    { "GTUBE across a soft break", QP GTUBE_START "=\n" GTUBE_END, SAMPLE_GTUBE },
    { "GTUBE in HTML", HTML "<p hidden>" GTUBE_START GTUBE_END, SAMPLE_GTUBE },
    { "GTUBE in the Subject", "Subject: " GTUBE_START GTUBE_END "\n\n", SAMPLE_GTUBE },
    { "GTUBE in a file", "Content-Type: application/x; name=a.txt\n\n" GTUBE_START GTUBE_END, 0 },
    { "reversed Subject", "Subject: " RLO "eno\n\n", SAMPLE_REVERSED },
    { "reversed file name", "Content-Type: a/b; name=x" RLO "fdp.exe\n\n", SAMPLE_REVERSED },
    { "Arabic", HTML "<bdo dir=rtl>سلام 12</bdo>", 0 },
    { "half of GTUBE", "\n" GTUBE_START " " GTUBE_END, 0 },
};

START_TEST(flags_describe_the_message)
{
    struct sample *sample = read_checked(flagged[_i].label, span_of(flagged[_i].message));
    ck_assert_msg(sample->flags == flagged[_i].flags, "%s: flags %#x", flagged[_i].label,
                  sample->flags);
    ck_assert_uint_eq(sample->size, span_of(flagged[_i].message).len);
    sample_free(sample);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, text_reads_like_its_twin, twins);
    unit_add_table(tests, charsets_read_as_in_mail_clients, charsets);
    unit_add_table(tests, one_alternative_is_shown, choices);
    unit_add_table(tests, attached_text_is_kept_apart, attachments);
    unit_add_table(tests, flags_describe_the_message, flagged);
}

#include "mail/mime/charset.h"

#include <iconv.h>
#include <unicode/utf8.h>

enum {
    LABEL_SIZE = 40,
    BLOCK_SIZE = 4096
};

/* ICU has no table for this one, so the C library converts it. */
static const char latin_10[] = "ISO-8859-16";

/* Labels mean what the WHATWG Encoding Standard says, as in mail clients, which also know UTF-7,
 * UTF-32, HZ, the other ISO 2022 sets and three DOS pages. winmail.dat gives
 * the numbers of Windows code pages. ICU's own aliases would not do: they
 * give the narrow sets, and they include EBCDIC, which a client shows as ASCII. */
static const struct encoding {
    const char *converter;
    bool extends_ascii; /* text that is all ASCII needs no conversion */
    const char *labels; /* letters and digits only */
} encodings[] = {
    { "windows-1252", true,
      " usascii iso88591 windows1252 ascii ansix341968 cp1252 cp819 csisolatin1 ibm819"
      " iso885911987 isoir100 l1 latin1 xcp1252 cp20127 cp28591 " },
    { "ISO-8859-15", true, " iso885915 csisolatin9 l9 latin9 cp28605 " },
    { "ISO-8859-2", true, " iso88592 csisolatin2 iso885921987 isoir101 l2 latin2 cp28592 " },
    { "ISO-8859-3", true, " iso88593 csisolatin3 iso885931988 isoir109 l3 latin3 " },
    { "ISO-8859-4", true, " iso88594 csisolatin4 iso885941988 isoir110 l4 latin4 " },
    { "ISO-8859-5", true, " iso88595 csisolatincyrillic cyrillic iso885951988 isoir144 " },
    { "ISO-8859-6", true,
      " iso88596 arabic asmo708 csiso88596e csiso88596i csisolatinarabic ecma114 iso88596e"
      " iso88596i iso885961987 isoir127 " },
    { "ISO-8859-7", true,
      " iso88597 csisolatingreek ecma118 elot928 greek greek8 iso885971987 isoir126 suneugreek " },
    { "ISO-8859-8", true,
      " iso88598 iso88598i csiso88598e csiso88598i csisolatinhebrew hebrew iso88598e"
      " iso885981988 isoir138 logical visual " },
    { "ISO-8859-10", true, " iso885910 csisolatin6 isoir157 l6 latin6 " },
    { "ISO-8859-13", true, " iso885913 " },
    { "ISO-8859-14", true, " iso885914 " },
    { latin_10, true, " iso885916 " },
    { "windows-874", true, " windows874 tis620 iso885911 dos874 cp874 " },
    { "windows-1250", true, " windows1250 cp1250 xcp1250 " },
    { "windows-1251", true, " windows1251 cp1251 xcp1251 " },
    { "windows-1253", true, " windows1253 cp1253 xcp1253 " },
    { "windows-1254", true,
      " windows1254 iso88599 cp1254 csisolatin5 iso885991989 isoir148 l5 latin5 xcp1254 " },
    { "windows-1255", true, " windows1255 cp1255 xcp1255 " },
    { "windows-1256", true, " windows1256 cp1256 xcp1256 " },
    { "windows-1257", true, " windows1257 cp1257 xcp1257 " },
    { "windows-1258", true, " windows1258 cp1258 xcp1258 " },
    { "KOI8-R", true, " koi8r cskoi8r koi koi8 cp20866 " },
    { "KOI8-U", true, " koi8u koi8ru " },
    { "IBM866", true, " ibm866 866 cp866 csibm866 " },
    { "IBM850", true, " ibm850 cp850 " },
    { "IBM852", true, " ibm852 cp852 " },
    { "IBM437", true, " ibm437 cp437 " },
    { "macintosh", true, " macintosh csmacintosh mac xmacroman " },
    { "x-mac-cyrillic", true, " xmaccyrillic xmacukrainian " },
    { "GB18030", false,
      " gb2312 gbk gb18030 chinese cp936 csgb2312 csiso58gb231280 euccn gb231280 isoir58 xgbk "
      "cp54936 " },
    { "Big5-HKSCS", false, " big5 big5hkscs cnbig5 cp950 csbig5 xxbig5 " },
    { "windows-949", false,
      " ksc56011987 euckr cp949 cseuckr csksc56011987 isoir149 korean ksc5601 ksc56011989 uhc"
      " windows949 cp51949 " },
    { "windows-31j", false, " shiftjis cp932 csshiftjis ms932 mskanji sjis windows31j xsjis " },
    { "EUC-JP", false, " eucjp cseucpkdfmtjapanese xeucjp cp51932 " },
    { "ISO-2022-JP-2", false, " iso2022jp csiso2022jp iso2022jp1 iso2022jp2 cp50220 cp50221 " },
    { "ISO-2022-KR", false, " iso2022kr csiso2022kr " },
    { "ISO-2022-CN-EXT", false, " iso2022cn iso2022cnext " },
    { "HZ", false, " hzgb2312 " },
    { "UTF-7", false, " utf7 unicode11utf7 " },
    { "UTF-16BE", false, " utf16be unicodefffe " },
    { "UTF-16LE", false, " utf16le utf16 csunicode iso10646ucs2 ucs2 unicode unicodefeff " },
    { "UTF-32", false, " utf32 " },
};

static const struct encoding *find_encoding(struct span label)
{
    char key[LABEL_SIZE] = " ";
    size_t len = 1;
    for (size_t i = 0; i < label.len && len < sizeof key - 2; i++)
        if (ascii_is_alnum(label.data[i]))
            key[len++] = ascii_lower(label.data[i]);
    key[len] = ' ';
    if (len == 1 || strcmp(key, " utf8 ") == 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if (strstr(encodings[i].labels, key) != NULL)
            return &encodings[i];
    return NULL;
}

bool charset_is_known(struct span label)
{
    return span_is_fold(label, "utf-8") || span_is_fold(label, "utf8") ||
           find_encoding(label) != NULL;
}

struct span charset_of_meta(struct span label)
{
    const struct encoding *encoding = find_encoding(label);
    if (encoding != NULL && span_starts(span_of(encoding->converter), "UTF-"))
        return LITERAL("");
    return span_is_fold(label, "x-user-defined") ? LITERAL("windows-1252") : label;
}

void charset_begin(struct charset *charset, struct span label, struct sink out)
{
    charset->started = false;
    charset->encoding = find_encoding(label);
    charset->out = out;
    charset->from = charset->to = NULL;
    charset->pivot_source = charset->pivot_target = charset->pivot;
    charset->partial_len = 0;
    charset->failed = false;
}

static size_t sequence_length(char lead)
{
    return 1 + U8_COUNT_TRAIL_BYTES((uint8_t)lead);
}

static void write_partial(struct charset *charset)
{
    sink_write(charset->out, (struct span){ charset->partial, charset->partial_len });
    charset->partial_len = 0;
}

/* Passes UTF-8 on, holding back a character until it is whole. */
static void write_characters(struct charset *charset, struct span chunk)
{
    while (charset->partial_len > 0 && chunk.len > 0) {
        /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it cannot see that ICU wrote these. */
        bool continues = U8_IS_TRAIL(chunk.data[0]) && charset->partial_len < U8_MAX_LENGTH;
        if (continues)
            charset->partial[charset->partial_len++] = span_take(&chunk, 1).data[0];
        if (!continues || charset->partial_len == sequence_length(charset->partial[0]))
            write_partial(charset);
    }
    for (size_t tail = 1; tail < U8_MAX_LENGTH && tail <= chunk.len; tail++) {
        char c = chunk.data[chunk.len - tail];
        if (U8_IS_TRAIL(c))
            continue;
        if (sequence_length(c) > tail) {
            chunk.len -= tail;
            memcpy(charset->partial, chunk.data + chunk.len, tail);
            charset->partial_len = tail;
        }
        break;
    }
    sink_write(charset->out, chunk);
}

static void convert(struct charset *charset, struct span chunk, bool last)
{
    const char *source = chunk.data;
    UErrorCode status;
    do {
        char out[BLOCK_SIZE], *target = out;
        status = U_ZERO_ERROR;
        ucnv_convertEx(charset->to, charset->from, &target, out + sizeof out, &source,
                       chunk.data + chunk.len, charset->pivot, &charset->pivot_source,
                       &charset->pivot_target, charset->pivot + COUNT_OF(charset->pivot), false,
                       last, &status);
        write_characters(charset, (struct span){ out, (size_t)(target - out) });
    } while (status == U_BUFFER_OVERFLOW_ERROR);
}

static bool open_converters(struct charset *charset)
{
    if (charset->from == NULL && !charset->failed) {
        UErrorCode status = U_ZERO_ERROR;
        charset->from = ucnv_open(charset->encoding->converter, &status);
        charset->to = ucnv_open("UTF-8", &status);
        charset->failed = U_FAILURE(status);
    }
    return !charset->failed;
}

/* Each byte is a character of up to three bytes in UTF-8. */
static void convert_latin_10(struct charset *charset, struct span block)
{
    char in[BLOCK_SIZE], out[3 * BLOCK_SIZE], *source = memcpy(in, block.data, block.len),
                                              *target = out;
    size_t room = sizeof out;
    iconv_t converter = iconv_open("UTF-8", latin_10);
    if ((intptr_t)converter == -1) {
        write_characters(charset, block);
        return;
    }
    iconv(converter, &source, &block.len, &target, &room);
    iconv_close(converter);
    sink_write(charset->out, (struct span){ out, sizeof out - room });
}

static void decode(struct charset *charset, struct span chunk)
{
    if (charset->encoding == NULL) {
        write_characters(charset, chunk);
        return;
    }
    while (chunk.len > 0) {
        struct span block = span_take(&chunk, BLOCK_SIZE);
        if (charset->encoding->extends_ascii && span_is_ascii(block))
            sink_write(charset->out, block);
        else if (charset->encoding->converter == latin_10)
            convert_latin_10(charset, block);
        else if (open_converters(charset))
            convert(charset, block, false);
    }
}

/* A byte order mark overrides the label, as in "decode" of the Encoding Standard. That of UTF-32
 * only starts like one. */
static void start(struct charset *charset)
{
    char copy[sizeof charset->partial];
    struct span head = { memcpy(copy, charset->partial, charset->partial_len),
                         charset->partial_len };
    charset->partial_len = 0;
    charset->started = true;
    if (span_starts(head, "\xef\xbb\xbf"))
        charset->encoding = NULL;
    else if (span_starts(head, "\xfe\xff"))
        charset->encoding = find_encoding(LITERAL("utf-16be"));
    else if (span_starts(head, "\xff\xfe") && !span_equal(head, LITERAL("\xff\xfe\0\0")))
        charset->encoding = find_encoding(LITERAL("utf-16le"));
    decode(charset, head);
}

void charset_feed(struct charset *charset, struct span chunk)
{
    while (!charset->started && chunk.len > 0) {
        charset->partial[charset->partial_len++] = span_take(&chunk, 1).data[0];
        if (charset->partial_len == sizeof charset->partial)
            start(charset);
    }
    decode(charset, chunk);
}

bool charset_finish(struct charset *charset)
{
    if (!charset->started)
        start(charset);
    if (charset->from != NULL && !charset->failed)
        convert(charset, LITERAL(""), true);
    write_partial(charset);
    ucnv_close(charset->from);
    ucnv_close(charset->to);
    charset->from = charset->to = NULL;
    return !charset->failed;
}

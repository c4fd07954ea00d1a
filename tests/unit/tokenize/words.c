#include <string.h>

#include "base/buf.h"
#include "tests/unit/unit.h"
#include "tokenize/words.h"

/* In `want`, spaces part the words, and a disguised one ends in "*". */
static const struct word_case {
    const char *label, *text, *want;
} word_cases[] = {
    { "nothing", "", "" },
    { "blanks", " \n\t\u00A0\u3000", "" },
    { "ASCII", "Cheap PILLS 4u", "cheap pills 4u" },
    { "punctuation", "now!!!!!! $5, ok?", "now !!! $ 5 , ok ?" },
    { "accents", "Café CAFE\u0301", "café café" },
    { "full folding", "STRASSE Straße ΟΔΟΣ οδος", "strasse strasse οδοσ οδοσ" },
    { "ligature", "oﬃce", "office" },
    { "curly quotes", "it’s “so”", "it ’ s “ so ”" },
    { "zero-width space", "via\u200Bgra", "viagra*" },
    { "joiners", "v\u200Di\u200Ca\u2060g\uFEFFra", "viagra*" },
    { "soft hyphen", "via\u00ADgra", "viagra*" },
    { "Hangul filler", "via\u3164gra", "viagra*" },
    { "tag character", "via\U000E0041gra", "viagra*" },
    { "invisible between digits", "1\u200B800", "1800*" },
    { "invisible around a word", "\uFEFFplain\u200B word\u200E", "plain word" },
    { "full-width", "ＶＩＡＧＲＡ", "viagra*" },
    { "mathematical", "𝐕𝐢𝐚𝐠𝐫𝐚 𝓯𝓻𝓮𝓮 ℂash", "viagra* free* cash*" },
    { "enclosed", "ⓕⓡⓔⓔ 🄵🅁🄴🄴", "free* free*" },
    { "white on black", "🅵🆁🅴🅴 🅩🅐🅟", "free* zap*" },
    { "small capitals", "ᴄᴀꜱʜ ᴘʀɪᴢᴇ", "cash* prize*" },
    { "struck through", "c\u0336a\u0336s\u0336h\u0336", "cash*" },
    { "underlined", "c\u0332a\u0332sh pri\u20D2ze", "cash* prize*" },
    { "heaped marks", "ca\u0301\u0300\u0302\u0303\u0304sh", "cash*" },
    { "accent on each letter", "f\u0301r\u0301e\u0301e\u0301d\u0301om", "freedom*" },
    { "one idle accent", "of\u0301fer", "offer" },
    { "marks in Russian", "ск\u0359идка замо\u0301к", "скидка* замок" },
    { "Vietnamese in pieces", "Vie\u0323\u0302t ngu\u031Bo\u031B\u0300i đê\u0323",
      "việt người đệ" },
    { "Yoruba", "ọ\u0300rọ\u0300", "ọrọ" },
    { "vowels of Arabic and Hebrew", "سَلَام שָׁלוֹם", "سَلَام שָׁלוֹם" },
    { "Tamil", "தமிழ்", "தமிழ்" },
    { "keycap", "1\uFE0F\u20E3", "1\u20E3" },
    { "full-width in Japanese", "ＯＫです", "ok で す" },
    { "units and names", "µg x² PDFфайл 5кг", "μg x ² pdfфайл 5кг" },
    { "Cyrillic in Latin", "P\u0430yP\u0430l", "paypal*" },
    { "Cyrillic capitals", "\u0412ANK V\u0406AGRA", "bank* viagra*" },
    { "mostly Cyrillic", "\u0440\u0430\u0443\u0440\u0430l", "paypal*" },
    { "Greek in Latin", "Micr\u03BFs\u03BFft", "microsoft*" },
    { "Armenian in Latin", "acco\u057Dnt", "account*" },
    { "Latin in Cyrillic", "cкидкa", "скидка*" },
    { "look-alike beside an accent", "cr\u0435ditó", "creditó*" },
    { "Russian", "Привет, сор", "привет , сор" },
    { "honest mixture", "Δt USBшник", "δt usbшник" },
    { "Persian", "می\u200Cخواهم", "میخواهم" },
    { "Hindi", "क्\u200Dष हिन्दी", "क्ष हिन्दी" },
    { "joined emoji", "a👨\u200D👩\u200D👧b ❤\uFE0F", "a 👨 👩 👧 b ❤" },
    { "repeated symbol", "★★★★", "★" },
    { "Chinese", "代开发票abc", "代 开 发 票 abc" },
    { "Japanese", "無料のメール", "無 料 の メ ー ル" },
    { "half-width kana", "ﾊﾞｲﾄ", "バ イ ト" },
    { "full-width digits", "１２月", "12 月" },
    { "Thai", "เงินกู้ราคา", "เงิ น กู้ รา คา" },
    { "Korean", "무료 대출", "무료 대출" },
    { "bad bytes",
      "a\xFF"
      "b\xE2\x82",
      "a b" },
    { "long word", "0123456789012345678901234567890123456789tail x",
      "0123456789012345678901234567890123456789 x" },
};

static void list_words(struct buf *out, struct span text)
{
    struct lookalikes *lookalikes = lookalikes_new();
    for (struct word word; word_take(lookalikes, &text, &word);)
        buf_printf(out, "%s%.*s%s", out->len > 0 ? " " : "", (int)word.len, word.text,
                   word.disguised ? "*" : "");
    lookalikes_free(lookalikes);
}

START_TEST(text_gives_its_plain_words)
{
    const struct word_case *c = &word_cases[_i];
    struct buf got = { 0 };
    list_words(&got, span_of(c->text));
    ck_assert_msg(strcmp(buf_text(&got), c->want) == 0, "%s: got \"%s\"", c->label, buf_text(&got));
    buf_free(&got);
}
END_TEST

/* Fillers, marks that normalization must reorder, and characters that expand. */
static const char *const endless[] = {
    "\u3164", "\u0301\u0316", "\u0F73", "\uFF9E", "\uFDFA", "é"
};

START_TEST(an_endless_word_is_one_word_and_hides_no_other)
{
    struct buf text = { 0 }, got = { 0 };
    buf_add_text(&text, "a");
    for (int i = 0; i < 12000; i++)
        buf_add_text(&text, endless[_i]);
    buf_add_text(&text, " next");
    list_words(&got, buf_span(&text));
    ck_assert_uint_lt(got.len, WORD_SIZE + sizeof "a  next");
    ck_assert_str_eq(strrchr(buf_text(&got), ' '), " next");
    buf_free(&text);
    buf_free(&got);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, text_gives_its_plain_words, word_cases);
    unit_add_table(tests, an_endless_word_is_one_word_and_hides_no_other, endless);
}

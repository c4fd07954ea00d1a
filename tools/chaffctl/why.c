#include "base/verdict.h"
#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/lookup.h"

#define SHOWN_FEATURES 10
#define SHOWN_RECIPIENTS 20

static void add_fact(struct table *table, const char *name, const char *value)
{
    if (value[0] != '\0')
        table_fact(table, name, "%s", value);
}

static void show_message(const json_t *why)
{
    const json_t *scan = field(why, "scan");
    const json_t *source = field(why, "message") != NULL ? field(why, "message") : scan;
    struct table table;
    table_start(&table, "|");
    add_fact(&table, "From", field_text(source, "sender"));
    if (field(why, "sender") != NULL)
        table_fact(&table, "Proof", "%s; it came from %s", field_text(why, "sender.proof"),
                   field_text_or(why, "sender.origin", "no known host"));
    add_fact(&table, "Subject", field_text(source, "subject"));
    add_fact(&table, "Message-ID", field_text(source, "message_id"));
    add_fact(&table, "For", show_user(field_text(why, "user")));
    if (scan != NULL)
        table_fact(&table, "Scanned", "%s, by %s", show_time(field_text(scan, "time")).text,
                   field_text(scan, "channel"));
    add_fact(&table, "Scan id", field_text(scan, "id"));
    add_fact(&table, "Login", field_text(scan, "login"));
    add_fact(&table, "Queue id", field_text(scan, "queue_id"));
    if (field(why, "label") != NULL)
        table_fact(&table, "Label", "%s, by %s (entry %lld)", field_text(why, "label.label"),
                   field_text(why, "label.source"), field_int(why, "label.entry"));
    table_print(&table);
}

static void add_judgement(struct table *table, const char *name, const json_t *judgement)
{
    static const char *const shares[] = { "score", "bayes", "perceptron", "personal" };
    if (judgement == NULL)
        return;
    table_cell(table, "%s", name);
    table_fields(table, judgement, "verdict:verdict|probability:probability");
    table_cell(table, "%g", field_number(judgement, "threshold"));
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        table_cell(table, "%+.3f", field_number(judgement, shares[i]));
    table_fields(table, judgement, "rule|action");
}

static void show_parts(const json_t *parts)
{
    struct buf line = { 0 };
    for (size_t i = 0; i < PART_COUNT; i++)
        if (field_number(parts, part_names[i]) != 0)
            buf_printf(&line, "%s%s %+.3f", line.len > 0 ? ", " : "", part_names[i],
                       field_number(parts, part_names[i]));
    if (line.len > 0)
        say("The score is made of: %s.", buf_text(&line));
    buf_free(&line);
}

static void show_verdicts(const json_t *why)
{
    struct table table;
    putchar('\n');
    table_start(&table, "|Verdict|>Probability|>Threshold|>Score|>Bayes|>Perceptron|>Other|Rule|"
                        "Action");
    add_judgement(&table, "Then", field(why, "then"));
    add_judgement(&table, "Now", field(why, "now"));
    table_print(&table);
    putchar('\n');
    if (field(why, "now") != NULL && field(why, "then") != NULL &&
        !json_equal(field(why, "then.verdict"), field(why, "now.verdict")))
        say("Then: %s", field_text(why, "then_reason"));
    say("%s", field_text(why, "reason"));
    if (field(why, "correction") != NULL)
        say("That report is entry %lld of the ledger.", field_int(why, "correction"));
    if (field(why, "unproven") != NULL)
        say("%s", field_text(why, "unproven.reason"));
    if (field(why, "sender") != NULL)
        say("%s", field_text(why, "sender.reason"));
    show_parts(field(why, field(why, "now") != NULL ? "now.parts" : "then.parts"));
    if (field_number(why, "now.parts.starter") < 0)
        say("It is like the starter examples of wanted mail that come with chaffd.");
    if (field(why, "passage") != NULL) {
        say_heading(field_flag(why, "passage.attached")
                        ? "The passage that decided, in an attachment"
                        : "The passage that decided");
        for (struct span rest = span_of(field_text(why, "passage.text")); rest.len > 0;) {
            struct span line = span_cut(&rest, '\n');
            say("%.*s", (int)line.len, line.data);
        }
    }
    if (field(why, "now") == NULL)
        say("The history keeps no text of this message. Name its file to see the rest.");
}

static void show_recipients(const json_t *recipients)
{
    size_t count = json_array_size(recipients);
    if (count < 2)
        return;
    say_heading("Recipients, then (--user explains one)");
    struct table table;
    table_start(&table, "User|Verdict|>Probability|Rule|Label");
    for (size_t i = 0; i < count && i < SHOWN_RECIPIENTS; i++)
        table_fields(&table, json_array_get(recipients, i),
                     "user|verdict:verdict|probability:probability|rule|label");
    table_print(&table);
    if (count > SHOWN_RECIPIENTS)
        say("and %zu more", count - SHOWN_RECIPIENTS);
}

static void add_feature(struct table *table, const json_t *feature, enum style style)
{
    if (feature != NULL)
        table_styled(table, style, "%+.3f", field_number(feature, "weight"));
    else
        table_cell(table, "%s", "");
    table_fields(table, feature, "name");
}

static void show_features(const json_t *features)
{
    const json_t *spam = field(features, "spam"), *ham = field(features, "ham");
    if (json_array_size(spam) + json_array_size(ham) == 0)
        return;
    say_heading("Strongest features");
    struct table table;
    table_start(&table, ">Weight|~For spam|>Weight|~For ham");
    for (size_t i = 0; i < SHOWN_FEATURES && (json_array_get(spam, i) || json_array_get(ham, i));
         i++) {
        add_feature(&table, json_array_get(spam, i), STYLE_BAD);
        add_feature(&table, json_array_get(ham, i), STYLE_GOOD);
    }
    table_print(&table);
}

static void show_similar(const json_t *similar)
{
    if (json_array_size(similar) == 0)
        return;
    say_heading("Most similar learned messages");
    struct table table;
    table_start(&table, ">Cosine|Label|By|When|>Entry|~From|~Subject");
    const json_t *item;
    FOR_EACH (item, similar) {
        table_cell(&table, "%.2f", field_number(item, "similarity"));
        table_fields(&table, item, "label:verdict");
        table_cell(&table, "%s (%s)", field_text_or(item, "user", "site"),
                   field_text(item, "source"));
        table_fields(&table, item, "time:time|entry:int|sender|subject");
    }
    table_print(&table);
}

static void offer(const struct call *call, const char *command, const char *option,
                  const char *owner, const char *operand)
{
    struct buf line = { 0 };
    call_add_program(call, &line);
    buf_printf(&line, " %s ", command);
    if (owner[0] != '\0') {
        buf_printf(&line, "--%s ", option);
        add_shell_word(&line, owner);
        buf_add_char(&line, ' ');
    }
    if (operand[0] == '-' && operand[1] != '\0')
        buf_add_text(&line, "-- ");
    add_shell_word(&line, operand);
    say("  %s", buf_text(&line));
    buf_free(&line);
}

/* Dovecot judges it again at delivery, so it is taught first. It has reached no mailbox yet, so its
 * recipient may be an alias; the site's label then holds for whoever gets it. */
static void offer_release(const struct call *call, const json_t *why)
{
    const char *queue_id = field_text(why, "scan.queue_id");
    say_heading("It was held. If it is ham, teach it and then release it");
    offer(call, "learn ham", "user", field_flag(why, "user_exists") ? field_text(why, "user") : "",
          field(why, "now") != NULL ? queue_id : "FILE");
    struct buf quoted = { 0 };
    add_shell_word(&quoted, queue_id);
    say("  postsuper -H %s", buf_text(&quoted));
    say("  postqueue -i %s", buf_text(&quoted));
    if (field(why, "now") == NULL)
        say("`postcat -bh -q %s > FILE` saves the message.", buf_text(&quoted));
    buf_free(&quoted);
    say("With Sendmail, release it with `sendmail -qQ -qI%s -Q`.", queue_id);
}

static void offer_labels(const struct call *call, const json_t *why)
{
    const json_t *judgement = field(why, "now") != NULL ? field(why, "now") : field(why, "then");
    const char *verdict = field_text(judgement, "verdict"), *user = field_text(why, "user");
    const char *name =
        field(why, "now") == NULL ? "FILE" : field_text_or(why, "scan.id", call->operands[0]);
    if (strcmp(field_text(judgement, "rule"), "gtube") == 0)
        return;
    if (strcmp(verdict, "ham") != 0) {
        say_heading("If it is ham");
        offer(call, "learn ham", "user", user, name);
    }
    if (strcmp(verdict, "spam") != 0) {
        say_heading("If it is spam");
        offer(call, "learn spam", "user", user, name);
    }
}

static void offer_fix(const struct call *call, const json_t *why)
{
    bool admin = client_is_admin(call), held = field_flag(why, "held");
    bool listed = field(why, "list") != NULL;
    /* A report outweighs the lists of domain and site, but not the reporter's own. */
    bool own_list = listed && strcmp(field_text(why, "list.owner"), field_text(why, "user")) == 0;
    if (held && admin && field_text(why, "scan.queue_id")[0] != '\0')
        offer_release(call, why);
    else if (!own_list)
        offer_labels(call, why);
    if (own_list || (listed && admin)) {
        say_heading("If the list entry is wrong");
        offer(call, "list remove", "owner", field_text(why, "list.owner"),
              field_text(why, "list.sender"));
    }
    if (held && !admin)
        say_heading("It was held. Your postmaster can release it.");
}

static void show_why(const struct call *call, const json_t *why)
{
    show_message(why);
    show_verdicts(why);
    if (!call_has(call, "user"))
        show_recipients(field(why, "scan.recipients"));
    show_features(field(why, "features"));
    show_similar(field(why, "similar"));
    offer_fix(call, why);
}

static bool run_why(struct call *call, struct error *err)
{
    struct named_message message = { 0 };
    bool ok = lookup_message(call, call->operands[0], &message, err);
    if (ok) {
        bool scanned = message.id[0] != '\0';
        struct request request =
            scanned ? request_to("GET", "/v1/history") : request_to("POST", "/v1/explain");
        if (scanned)
            request_step(&request, message.id);
        request_option(&request, call, "user");
        request.body = buf_span(&message.bytes);
        ok = client_show(call, &request, show_why, err);
    }
    if (ok && message.ambiguous)
        complain("this is the newest of several scans; `chaffctl history --message-id` lists all");
    buf_free(&message.bytes);
    return ok;
}

const struct command why_command = {
    .name = "why",
    .operands = "ID|FILE",
    .summary = "Explain a verdict, and offer the command that corrects it",
    .details = "An ID is a scan id (the X-Chaffd-Id header), a queue id or a Message-ID. FILE is\n"
               "one message, or - for standard input. Weights above 0 speak for spam.",
    .example = "chaffctl why 4F2A81C0D3",
    .options = OPTIONS({ "user", "ADDRESS", .help = "explain this mailbox's verdict" }),
    .run = run_why,
};

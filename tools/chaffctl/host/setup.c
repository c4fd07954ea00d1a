#include <string.h>

#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/host/advice.h"

#define LINE_WIDTH 80

static void say_wrapped(const char *text)
{
    size_t column = 0;
    for (struct span rest = span_of(text); rest.len > 0;) {
        struct span word = span_cut(&rest, ' ');
        if (column > 0) {
            bool fits = column + 1 + word.len <= LINE_WIDTH;
            putchar(fits ? ' ' : '\n');
            column = fits ? column + 1 : 0;
        }
        say_part(STYLE_PLAIN, "%.*s", (int)word.len, word.data);
        column += word.len;
    }
    putchar('\n');
}

static void show_settings(json_t *settings)
{
    struct span section = { 0 };
    putchar('\n');
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        struct span name = span_of(key), own = span_cut(&name, '.');
        if (section.data == NULL || strncmp(own.data, section.data, own.len + 1) != 0)
            say("    [%.*s]", (int)own.len, own.data);
        section = own;
        say("    %s = %s", name.data, json_string_value(value));
    }
}

static void show_advice(const struct call *call, const json_t *advice)
{
    (void)call;
    json_t *settings = field(advice, "settings");
    say("Nothing has been changed. Take these steps as root.");
    const json_t *step, *line;
    FOR_EACH (step, field(advice, "steps")) {
        say_heading(field_text(step, "title"));
        FOR_EACH (line, field(step, "notes"))
            say_wrapped(json_string_value(line));
        if (strcmp(field_text(step, "title"), "chaffd") == 0 && json_object_size(settings) > 0)
            show_settings(settings);
        if (json_array_size(field(step, "commands")) > 0)
            putchar('\n');
        FOR_EACH (line, field(step, "commands"))
            say("    %s", json_string_value(line));
    }
}

static void advise_chaffd(struct advice *advice, const struct call *call, bool running)
{
    const char *file = call_has(call, "config") ? call_option(call, "config") : DEFAULT_CONFIG;
    advise_step(advice, "chaffd");
    if (json_object_size(advice->settings) > 0)
        advise_note(advice, "Set these in %s.", file);
    else
        advise_note(advice, "Its settings need no change.");
    if (!running)
        advise_line(advice, "systemctl enable --now chaffd");
    if (json_object_size(advice->settings) > 0)
        advise_line(advice, "systemctl restart chaffd");
}

static bool run_setup(struct call *call, struct error *err)
{
    struct host host = { 0 };
    bool from_file = call_has(call, "config");
    bool running = from_file || host_ask_daemon(&host, call, err);
    if (!running && (err->kind != ERROR_UNAVAILABLE || call_has(call, "url")))
        return false;
    if ((from_file || !running) && !call_config(call, &host.config, err))
        return false;
    host_read(&host, call);

    struct advice advice = { json_array(), json_object() };
    advise_postfix(&advice, &host);
    advise_dovecot(&advice, &host);
    advise_chaffd(&advice, call, running);
    advise_training(&advice, &host);
    host_free(&host);
    json_t *all = json_pack("{s:o, s:o}", "steps", advice.steps, "settings", advice.settings);
    return show_json(call, all, show_advice, err);
}

const struct command setup_command = {
    .name = "setup",
    .summary = "Print the changes that join chaffd to this host's Postfix and Dovecot",
    .details = "It reads postconf, doveconf and the running daemon's settings, or else its config\n"
               "file. It changes nothing, and leaves out what is done already.",
    .example = "chaffctl setup",
    .options = OPTIONS(HOST_OPTIONS, CONFIG_OPTION),
    .run = run_setup,
};

#include "filter/watch.h"

#include <pthread.h>

struct login_record {
    struct digest key;
    int64_t spam_at[BURST_MESSAGES]; /* a ring; 0 for a message that was not spam */
    size_t next;
};

struct watch {
    pthread_mutex_t saving, lock; /* in this order */
    struct map logins;
    alarm_list unsaved;
};

struct watch *watch_new(void)
{
    struct watch *watch = malloc(sizeof *watch);
    if (watch != NULL)
        *watch = (struct watch){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                 .logins = MAP_OF(struct login_record, key) };
    return watch;
}

void watch_free(struct watch *watch)
{
    if (watch == NULL)
        return;
    map_free(&watch->logins);
    array_free(&watch->unsaved);
    free(watch);
}

static bool is_unsaved(const struct watch *watch, const char *login)
{
    for (size_t i = 0; i < watch->unsaved.count; i++)
        if (strcmp(watch->unsaved.items[i].login, login) == 0)
            return true;
    return false;
}

static bool is_burst(const struct login_record *record, int64_t now)
{
    size_t spam = 0;
    for (size_t i = 0; i < BURST_MESSAGES; i++)
        spam += record->spam_at[i] != 0 && now - record->spam_at[i] < BURST_SECONDS;
    return spam >= BURST_SPAM;
}

static bool count_message(struct watch *watch, const char *login, bool spam, int64_t now)
{
    const struct digest key = name_key(login, "");
    if (watch->logins.count == WATCH_MAX_LOGINS)
        map_free(&watch->logins);
    struct login_record *record =
        spam ? map_put(&watch->logins, &key) : map_get(&watch->logins, &key);
    if (record == NULL)
        return false;
    record->spam_at[record->next++ % BURST_MESSAGES] = spam ? now : 0;
    if (!is_burst(record, now))
        return false;
    struct alarm alarm = { .raised = now };
    snprintf(alarm.login, sizeof alarm.login, "%s", login);
    map_remove(&watch->logins, &key);
    watch->unsaved.failed = false;
    return array_add(&watch->unsaved, alarm);
}

bool watch_count(struct watch *watch, const char *login, bool spam, int64_t now)
{
    pthread_mutex_lock(&watch->lock);
    bool raised = !is_unsaved(watch, login) && count_message(watch, login, spam, now);
    pthread_mutex_unlock(&watch->lock);
    return raised;
}

bool watch_has_unsaved(struct watch *watch, const char *login)
{
    pthread_mutex_lock(&watch->lock);
    bool found = is_unsaved(watch, login);
    pthread_mutex_unlock(&watch->lock);
    return found;
}

void watch_list_unsaved(struct watch *watch, alarm_list *alarms)
{
    pthread_mutex_lock(&watch->lock);
    for (size_t i = 0; i < watch->unsaved.count; i++)
        array_add(alarms, watch->unsaved.items[i]);
    pthread_mutex_unlock(&watch->lock);
}

bool watch_save(struct watch *watch, watch_save_fn *save, void *context, struct error *err)
{
    alarm_list copy = { 0 }, *unsaved = &watch->unsaved;
    pthread_mutex_lock(&watch->saving);
    watch_list_unsaved(watch, &copy);
    bool ok = copy.failed ? error_no_memory(err) : copy.count == 0 || save(context, &copy, err);
    if (ok && copy.count > 0) {
        pthread_mutex_lock(&watch->lock);
        unsaved->count -= copy.count;
        memmove(unsaved->items, unsaved->items + copy.count, unsaved->count * sizeof *copy.items);
        pthread_mutex_unlock(&watch->lock);
    }
    pthread_mutex_unlock(&watch->saving);
    array_free(&copy);
    return ok;
}

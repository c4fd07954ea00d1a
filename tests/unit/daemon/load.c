/* The workers and the intake under load, with a real filter. A gate holds workers where a test
 * needs them busy. */
#include <event2/thread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

#include "daemon/core/intake.h"
#include "tests/unit/unit.h"

#define PIECE (60 << 10)

static struct server server;
static struct error err;
static sem_t gate;
static char text[PIECE];

struct client {
    struct intake *intake;
    bool paused, worked;
    int done;
    enum error_kind failure;
    uint64_t size;
};

static void set_up(void)
{
    config_defaults(&server.config);
    snprintf(server.config.server.state, CONFIG_TEXT_SIZE, "%s/state", unit_scratch());
    evthread_use_pthreads();
    server.base = event_base_new();
    server.filter = filter_open(&server.config, NULL, &err);
    ck_assert_msg(server.filter != NULL, "%s", err.text);
    server.workers = workers_new(server.base, 1, &err);
    server.intakes = intakes_new(server.base);
    sem_init(&gate, 0, 0);
    memset(text, 'a', sizeof text);
}

static void tear_down(void)
{
    workers_free(server.workers);
    ck_assert_uint_eq(intakes_bytes(server.intakes), 0);
    intakes_free(server.intakes);
    filter_close(server.filter);
    event_base_free(server.base);
}

static void turn(void)
{
    event_base_loop(server.base, EVLOOP_NONBLOCK);
    sched_yield();
}

static void settle(void)
{
    do
        turn();
    while (workers_busy(server.workers));
}

/* Once the gate opens, it stays open. */
static void wait_at_gate(void *context)
{
    (void)context;
    sem_wait(&gate);
    sem_post(&gate);
}

static void count_done(void *context)
{
    ++*(size_t *)context;
}

/* Returns how many jobs the lane took. */
static size_t fill(enum lane lane, size_t most, size_t *done)
{
    static struct job jobs[4096];
    size_t count = 0;
    for (; count < most && count < COUNT_OF(jobs); count++) {
        jobs[count] = (struct job){ .run = wait_at_gate, .done = count_done };
        jobs[count].context = done;
        if (!workers_submit(server.workers, lane, &jobs[count], &err))
            break;
        while (count == 0 && workers_load(server.workers, lane).running == 0)
            sched_yield();
    }
    return count;
}

static void on_resume(void *context)
{
    ((struct client *)context)->paused = false;
}

static bool on_sample(void *context, struct sample *sample, struct error *error)
{
    (void)error;
    struct client *client = context;
    client->worked = true;
    client->size = sample->size;
    sample_free(sample);
    return true;
}

static void on_done(void *context, const struct error *error)
{
    struct client *client = context;
    client->done++;
    client->failure = error != NULL ? error->kind : 0;
}

static void begin(struct client *client)
{
    static const struct intake_calls calls = { on_resume, on_sample, on_done };
    *client = (struct client){ .intake = intake_new(&server, false, &calls, client) };
}

static void send_pieces(struct client *client, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        while (client->paused)
            turn();
        client->paused = !intake_add(client->intake, (struct span){ text, PIECE });
    }
}

static void finish(struct client *client)
{
    intake_finish(client->intake, LANE_SCAN, NULL);
    ck_assert_int_eq(client->done, 0);
    while (client->done == 0)
        turn();
}

static char turns[32];

static void note_turn(void *context)
{
    turns[strlen(turns)] = *(const char *)context;
}

static void do_nothing(void *context)
{
    (void)context;
}

START_TEST(the_site_has_every_other_turn_and_users_take_the_rest_in_rotation)
{
    static char owners[] = "aaaaabbsssc";
    struct job jobs[sizeof owners];
    size_t done = 0;
    fill(LANE_SCAN, 1, &done);
    for (size_t i = 0; owners[i] != '\0'; i++) {
        jobs[i] = (struct job){ note_turn, do_nothing, &owners[i],
                                .owner = owners[i] == 's' ? JOB_OF_SITE : (uint64_t)owners[i] };
        ck_assert(workers_submit(server.workers, LANE_SCAN, &jobs[i], &err));
    }
    sem_post(&gate);
    settle();
    ck_assert_str_eq(turns, "asbscsabaaa");
}
END_TEST

START_TEST(users_with_long_jobs_leave_room_for_each_other_and_for_the_site)
{
    static struct job jobs[200];
    size_t count = 0, done = 0;
    for (uint64_t owner = 1; owner <= 2; owner++) {
        do
            jobs[count] = (struct job){ wait_at_gate, count_done, &done, .owner = owner };
        while (workers_submit(server.workers, LANE_ADMIN, &jobs[count], &err) &&
               ++count < COUNT_OF(jobs));
        ck_assert_int_eq(workers_load(server.workers, LANE_ADMIN).refused, (int64_t)owner);

        /* After one user's flood another is served, and after two the site still is. */
        struct job quick = { do_nothing, count_done, &done, .owner = owner == 1 ? 9 : JOB_OF_SITE };
        ck_assert(workers_submit(server.workers, LANE_ADMIN, &quick, &err));
        while (done < owner)
            turn();
    }
    sem_post(&gate);
    workers_drain(server.workers);
    ck_assert_uint_eq(done, count + 2);
}
END_TEST

START_TEST(a_full_lane_refuses_at_once_and_starves_no_other)
{
    size_t done = 0, taken = fill(_i, SIZE_MAX, &done);
    ck_assert_int_eq(workers_load(server.workers, _i).refused, 1);
    struct client client;
    begin(&client);
    send_pieces(&client, 1);
    finish(&client);
    ck_assert_int_eq(client.failure, _i == LANE_SCAN ? ERROR_UNAVAILABLE : 0);
    sem_post(&gate);
    workers_drain(server.workers);
    ck_assert_uint_eq(done, taken);
    ck_assert_uint_eq(fill(_i, 1, &done), 0);
}
END_TEST

START_TEST(a_large_message_passes_through_little_memory)
{
    /* A reader, which is charged as one batch, and three batches that may each end a piece late:
     * the one just read, the one on a worker and the one that fills. */
    const size_t most = INTAKE_BATCH + 3 * (INTAKE_BATCH + PIECE);
    struct client client;
    begin(&client);
    for (int i = 0; i < 200; i++) {
        send_pieces(&client, 1);
        ck_assert_uint_lt(intakes_bytes(server.intakes), most);
    }
    finish(&client);
    ck_assert_int_eq(client.failure, 0);
    ck_assert_uint_eq(client.size, 200 * PIECE);
}
END_TEST

START_TEST(a_client_may_go_while_a_worker_has_its_message)
{
    size_t done = 0;
    fill(LANE_SCAN, 1, &done);
    bool finished = _i % 2 == 1;
    struct client client;
    begin(&client);
    send_pieces(&client, _i < 2 ? 1 : 10);
    ck_assert_int_eq(client.paused, _i >= 2);
    if (finished)
        intake_finish(client.intake, LANE_SCAN, NULL);
    intake_abandon(client.intake);
    sem_post(&gate);
    settle();
    ck_assert(!client.worked);
    ck_assert_int_eq(client.done, finished);
    ck_assert_int_eq(client.paused, _i >= 2);
}
END_TEST

START_TEST(past_the_budget_the_longest_silent_loses)
{
    static struct client clients[INTAKE_BUDGET / (4 * PIECE) + 2];
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        begin(&clients[i]);
        send_pieces(&clients[i], 4);
        intake_add(clients[0].intake, span_of("still here"));
        ck_assert_uint_le(intakes_bytes(server.intakes), INTAKE_BUDGET);
    }
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        finish(&clients[i]);
    ck_assert(clients[0].worked && clients[COUNT_OF(clients) - 1].worked);
    ck_assert_int_eq(clients[1].failure, ERROR_UNAVAILABLE);
}
END_TEST

START_TEST(a_kept_message_has_a_limit)
{
    struct client client;
    begin(&client);
    intake_keep(client.intake);
    send_pieces(&client, INTAKE_MAX_KEPT / PIECE + _i);
    finish(&client);
    ck_assert_int_eq(client.failure, _i == 0 ? 0 : ERROR_TOO_LARGE);
    ck_assert_uint_eq(intake_kept(client.intake).len, client.size);
    intake_abandon(client.intake);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_site_has_every_other_turn_and_users_take_the_rest_in_rotation);
    tcase_add_test(tests, users_with_long_jobs_leave_room_for_each_other_and_for_the_site);
    tcase_add_loop_test(tests, a_full_lane_refuses_at_once_and_starves_no_other, 0, LANE_COUNT);
    tcase_add_test(tests, a_large_message_passes_through_little_memory);
    tcase_add_loop_test(tests, a_client_may_go_while_a_worker_has_its_message, 0, 4);
    tcase_add_test(tests, past_the_budget_the_longest_silent_loses);
    tcase_add_loop_test(tests, a_kept_message_has_a_limit, 0, 2);
}

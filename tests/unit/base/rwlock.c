#include <sched.h>

#include "base/rwlock.h"
#include "tests/unit/unit.h"

static struct rwlock lock = RWLOCK_INITIALIZER;
static int written, seen = -1;

static void *write_once(void *unused)
{
    rwlock_write(&lock);
    written = 1;
    rwlock_unlock(&lock);
    return unused;
}

static void *read_once(void *unused)
{
    rwlock_read(&lock);
    seen = written;
    rwlock_unlock(&lock);
    return unused;
}

START_TEST(a_new_reader_comes_after_a_waiting_writer)
{
    pthread_t writer, reader;
    rwlock_read(&lock);
    ck_assert_int_eq(pthread_create(&writer, NULL, write_once, NULL), 0);
    while (pthread_mutex_trylock(&lock.gate) == 0) {
        pthread_mutex_unlock(&lock.gate);
        sched_yield();
    }
    ck_assert_int_eq(pthread_create(&reader, NULL, read_once, NULL), 0);
    nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL); /* its chance to overtake */
    rwlock_unlock(&lock);
    pthread_join(writer, NULL);
    pthread_join(reader, NULL);
    ck_assert_int_eq(seen, 1);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, a_new_reader_comes_after_a_waiting_writer);
}

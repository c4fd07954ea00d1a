/* A readers-writer lock under which a waiting writer goes first, so that a stream of readers cannot
 * keep it out. POSIX leaves that open, and glibc and musl both prefer readers. Not recursive. */
#ifndef BASE_RWLOCK_H
#define BASE_RWLOCK_H
#include <pthread.h>

struct rwlock {
    pthread_mutex_t gate; /* held by a writer while it waits */
    pthread_rwlock_t lock;
};

#define RWLOCK_INITIALIZER                                                                         \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER                                      \
    }

static inline void rwlock_read(struct rwlock *rwlock)
{
    pthread_mutex_lock(&rwlock->gate);
    pthread_mutex_unlock(&rwlock->gate);
    pthread_rwlock_rdlock(&rwlock->lock);
}

static inline void rwlock_write(struct rwlock *rwlock)
{
    pthread_mutex_lock(&rwlock->gate);
    pthread_rwlock_wrlock(&rwlock->lock);
    pthread_mutex_unlock(&rwlock->gate);
}

static inline void rwlock_unlock(struct rwlock *rwlock)
{
    pthread_rwlock_unlock(&rwlock->lock);
}
#endif

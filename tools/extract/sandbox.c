#include "tools/extract/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "mail/attachments/answer.h"
#include "mail/bounds.h"

/* The caller ends it sooner. This is for one whose caller has died. */
#define LAST_SECONDS (LIMIT_EXTRACTION_MS / 1000 + 1)

static bool limit(int resource, rlim_t most)
{
    struct rlimit now;
    return getrlimit(resource, &now) == 0 &&
           (now.rlim_max < most || setrlimit(resource, &(struct rlimit){ most, most }) == 0);
}

/* If the machine runs out of memory, the kernel should take this process and not the daemon. */
static void offer_to_oom_killer(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t written = write(fd, "1000", 4);
    (void)written; /* it is only a preference */
    close(fd);
}

static bool filter_system_calls(void)
{
    static const int harmless[] = { SCMP_SYS(brk),          SCMP_SYS(clock_gettime),
                                    SCMP_SYS(exit),         SCMP_SYS(exit_group),
                                    SCMP_SYS(futex),        SCMP_SYS(getrandom),
                                    SCMP_SYS(gettimeofday), SCMP_SYS(mremap),
                                    SCMP_SYS(munmap),       SCMP_SYS(rt_sigreturn) };
    static const int mapping[] = { SCMP_SYS(mmap), SCMP_SYS(mmap2) };
    /* An error and not death, since libraries look for settings and fonts that they can do without.
     */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool ok = filter != NULL && seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(write), 1,
                                                 SCMP_A0(SCMP_CMP_EQ, ANSWER_FD, 0)) == 0;
    for (size_t i = 0; ok && i < COUNT_OF(harmless); i++)
        ok = seccomp_rule_add(filter, SCMP_ACT_ALLOW, harmless[i], 0) == 0;
    for (size_t i = 0; ok && i < COUNT_OF(mapping); i++)
        ok = seccomp_rule_add(filter, SCMP_ACT_ALLOW, mapping[i], 2,
                              SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0),
                              SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, MAP_ANONYMOUS)) == 0;
    ok = ok && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}

bool sandbox_enter(void)
{
    offer_to_oom_killer();
    alarm(LAST_SECONDS);
    /* A core dump would put someone's document on the disk. */
    return prctl(PR_SET_DUMPABLE, 0) == 0 && limit(RLIMIT_CORE, 0) &&
           limit(RLIMIT_CPU, LAST_SECONDS) && limit(RLIMIT_DATA, LIMIT_HELPER_MEMORY) &&
           limit(RLIMIT_AS, 2 * (rlim_t)LIMIT_HELPER_MEMORY) && filter_system_calls();
}

#include "tools/compare/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sysexits.h>

_Noreturn void out_of_memory(void)
{
    fputs("chaff-compare: out of memory\n", stderr);
    exit(EX_OSERR);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    need_memory(memory != NULL);
    return memory;
}

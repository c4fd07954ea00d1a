/* What keeps a hostile document from doing harm, should it take a library over. */
#ifndef TOOLS_EXTRACT_SANDBOX_H
#define TOOLS_EXTRACT_SANDBOX_H
#include <stdbool.h>

/* Limits memory and processor time. From then on the process can only compute, write its answer
 * and exit: any other system call fails, so it has no files, network or other processes. It needs
 * no privilege. False if the kernel refuses any part of this. */
bool sandbox_enter(void);
#endif

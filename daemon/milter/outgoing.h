/* Remembers mail that passed unjudged because its sender had logged in. A content filter such as
 * Amavis hands it back without that login. For any thread; a restart forgets it all. */
#ifndef DAEMON_MILTER_OUTGOING_H
#define DAEMON_MILTER_OUTGOING_H
#include "mail/sample.h"

void outgoing_note(const struct sample *sample);
bool outgoing_is_back(const struct sample *sample);
#endif

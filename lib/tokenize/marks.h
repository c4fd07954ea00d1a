/* Combining marks that are strewn through a Latin, Greek or Cyrillic word to disguise it. */
#ifndef TOKENIZE_MARKS_H
#define TOKENIZE_MARKS_H
#include <stdbool.h>
#include <stddef.h>
#include <unicode/umachine.h>

#define MARKS_MAX_CHARS 40

/* Whether no language would put this mark after these characters of a word. */
bool mark_is_decoration(const UChar32 *codes, size_t count, UChar32 mark);

/* Composes a word of up to MARKS_MAX_CHARS, and drops the marks that make no letter, as those for
 * stress. If it is `decorated`, or several stand on plain letters, all marks go and it gives true.
 */
bool marks_drop(UChar32 *codes, size_t *count, bool decorated);
#endif

/* chaffd-extract FORMAT < FILE 3> ANSWER: finds the text, links and file names in one document.
 * chaffd runs it; mail/attachments/answer.h says how. */
#include <locale.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mail/attachments/answer.h"
#include "tools/extract/extract.h"
#include "tools/extract/sandbox.h"
#include "tools/extract/xml.h"

#define EXIT_USAGE 2

int main(int argc, char **argv)
{
    enum file_format format = 0;
    while (argc == 2 && format < DOCUMENT_FORMAT_COUNT && strcmp(argv[1], format_name(format)) != 0)
        format++;
    struct stat input;
    const char *bytes = MAP_FAILED;
    if (argc == 2 && format < DOCUMENT_FORMAT_COUNT && fstat(STDIN_FILENO, &input) == 0)
        bytes = mmap(NULL, (size_t)input.st_size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    if (bytes == MAP_FAILED) {
        fputs("chaffd-extract is run by chaffd. To see what it finds, use chaffctl tokens.\n",
              stderr);
        return EXIT_USAGE;
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive gives names in the locale's charset */
    struct span file = { bytes, (size_t)input.st_size };
    xml_load_charset(file);
    if (!sandbox_enter())
        return EXIT_CANNOT_RUN;
    struct output output = { .fd = ANSWER_FD };
    _exit(extract(&output, format, file) ? 0 : EXIT_UNREADABLE);
}

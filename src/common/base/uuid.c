#include "common/base/uuid.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>

void wr_format_uuid(const char bytes[WR_UUID_BYTES], char text[WR_UUID_TEXT_BYTES])
{
    bool is_text = true; /* AMD's is sixteen hexadecimal digits already */
    char *end = text + sprintf(text, "GPU-");

    for (int i = 0; i < WR_UUID_BYTES; i++)
        is_text = is_text && isxdigit((unsigned char)bytes[i]);
    for (int i = 0; i < WR_UUID_BYTES; i++) {
        bool starts_group = i >= 4 && i <= 10 && i % 2 == 0;

        end += is_text ? sprintf(end, "%c", bytes[i])
                       : sprintf(end, "%s%02x", starts_group ? "-" : "", (unsigned char)bytes[i]);
    }
}

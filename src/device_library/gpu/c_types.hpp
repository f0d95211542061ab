/* What a header shared with host code needs of <stdio.h>, <time.h>, <sys/types.h> and <inttypes.h>.
 */
#pragma once

typedef struct _IO_FILE FILE;
typedef long clock_t, time_t, ssize_t, off_t;

#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "lld"
#define PRIu64 "llu"
#define PRIx64 "llx"

namespace std
{
using ::clock_t;
using ::FILE;
using ::time_t;
} // namespace std

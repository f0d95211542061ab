#ifndef WR_BASE_UUID_H
#define WR_BASE_UUID_H

enum { WR_UUID_BYTES = 16, WR_UUID_TEXT_BYTES = 48 };

/* A GPU's UUID as its vendor's tools print it, and as the _VISIBLE_DEVICES variables take it. */
void wr_format_uuid(const char bytes[WR_UUID_BYTES], char text[WR_UUID_TEXT_BYTES]);

#endif

/* The wording of a finding. */
#ifndef WR_CHECK_REPORT_H
#define WR_CHECK_REPORT_H

#include "common/check/finding.h"

/* Writes it to stderr in one piece. One thread at a time. */
void wr_report_print(const wr_finding *finding);

#endif

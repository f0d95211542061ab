/* Copies and fills of host memory, by the calling thread and the copy threads. */
#ifndef WR_COPY_CPU_H
#define WR_COPY_CPU_H

#include "common/base/parallel.h"
#include "common/copy/plan.h"

typedef struct wr_cpu_job {
    wr_parallel_job task;
    wr_cut cut;
    const wr_pattern *pattern;
    bool uncached;
} wr_cpu_job;

weir_status wr_cpu_configure(void);
void wr_cpu_stop(void);

/* End it with wr_parallel_finish(&job->task). */
void wr_cpu_copy_start(wr_cpu_job *job, const weir_copy3d *box, wr_cpu_mode mode);

/* `staging` as for wr_plan_cpu. */
void wr_cpu_copy(const weir_copy3d *box, bool staging);
void wr_cpu_fill(const wr_fill *fill);

#endif

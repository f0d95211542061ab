/* Copies and fills of host memory, by the calling thread and the crew. */
#ifndef WR_COPY_CPU_H
#define WR_COPY_CPU_H

#include "common/copy/crew.h"
#include "common/copy/plan.h"

typedef struct wr_cpu_job {
    wr_task task;
    wr_cut cut;
    const wr_pattern *pattern;
    bool uncached;
} wr_cpu_job;

/* End it with wr_task_finish(&job->task). */
void wr_cpu_copy_start(wr_cpu_job *job, const weir_copy3d *box, wr_cpu_mode mode);

/* `staging` as for wr_plan_cpu. */
void wr_cpu_copy(const weir_copy3d *box, bool staging);
void wr_cpu_fill(const wr_fill *fill);

#endif

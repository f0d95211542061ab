/* Stopping the whole job: the other ranks would wait for ever for one that merely exits. */
#ifndef HEAT3D_FAIL_H
#define HEAT3D_FAIL_H

#include <weir.h>

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check(weir_status status);

#endif

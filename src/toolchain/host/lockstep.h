/* Makes preprocessed CUDA or HIP tell where a warp's lanes are, so that they rejoin as on a GPU. It
 * is done in the source, since a host compiler copies and merges calls as it likes.
 *
 * Only functions that reach a warp function without a mask, volatile memory or a polling loop are
 * changed, and calls are followed by name. They get the scopes of device_library/host/lockstep.hpp,
 * a wait for the other lanes before each use of volatile memory, and a pause now and then in each
 * polling loop. No line moves. */
#ifndef WR_TOOLCHAIN_HOST_LOCKSTEP_H
#define WR_TOOLCHAIN_HOST_LOCKSTEP_H

#include "common/base/bytes.h"
#include "toolchain/host/tokens.h"

/* With `default_device`, functions need no __device__. `output` is left alone if nothing is to be
 * added; otherwise a NUL follows it. */
weir_status wr_add_lockstep(const wr_tokens *tokens, bool default_device, wr_bytes *output);

#endif

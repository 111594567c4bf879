/* Release 1.0 told Makefiles to compile every C file in this folder. This file keeps them working:
 * it holds the sources that src/firmware.mk lists. No other build compiles it. */

// NOLINTBEGIN(bugprone-suspicious-include)
#include "base/power.c"
#include "base/structs.c"
#include "cpu/blocks.c"
#include "cpu/list.c"
/* With Helium, both float.c and window_2d.c have a function named pool(). */
#define pool(strip, op) pool_floats(strip, op)
#include "cpu/masked/float.c"
#undef pool
#include "cpu/masked/integer.c"
#include "cpu/masked/layer.c"
#include "cpu/masked/long_average.c"
#include "cpu/masked/requantise.c"
#include "cpu/masked/sweep.c"
#include "cpu/masked/window_2d.c"
#include "cpu/portable/portable.c"
#include "cpu/portable/unpool.c"
#include "plan/estimate.c"
#include "plan/parts.c"
#include "plan/plan.c"
#include "plan/run.c"
#include "plan/select.c"
#include "plan/suits.c"
#include "plan/tail.c"
#include "problem/axis.c"
#include "problem/dialect.c"
#include "problem/finish.c"
#include "problem/indices.c"
#include "problem/problem.c"
#include "problem/resolve.c"
#include "problem/scaler.c"
#include "problem/tensor.c"
// NOLINTEND(bugprone-suspicious-include)

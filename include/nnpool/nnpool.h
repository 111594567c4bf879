/* nnpool: the pooling operator for neural-network inference.
 *
 * Fill in an nnpool_desc and call nnpool_pool(). To pool the same shape many times, or on several
 * threads, make an nnpool_plan once and run it. docs/c-interface.md shows both.
 *
 * Rules that hold throughout:
 * - A struct that starts with `struct_size` is zeroed, given its sizeof, and then filled in. Zero
 *   means the default unless a field says otherwise. Later releases only append fields and values.
 *   Fields beyond `struct_size` count as zero; bytes that the library does not know must be zero.
 *   So must a `reserved` field. A struct without `struct_size` never changes.
 * - What the library allocates ends with a call to its _destroy() function, which ignores NULL.
 * - A call that fails has written nothing but `*error`, which may be NULL. Nothing aborts.
 * - Nothing outside the given buffers is read or written. They need only their element's alignment.
 * - Every function may be called from several threads at once.
 * - On a host, running a plan takes at most 16 KiB of a thread's stack, and nnpool_pool() 48 KiB.
 */
#ifndef NNPOOL_NNPOOL_H
#define NNPOOL_NNPOOL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The shared library exports only the functions that have this mark. On Windows the mark is empty,
 * as the DLL is linked from a list of those functions. */
#if defined(__GNUC__) && !defined(_WIN32)
#define NNPOOL_API __attribute__((visibility("default")))
#else
#define NNPOOL_API
#endif

#define NNPOOL_VERSION_MAJOR 1
#define NNPOOL_VERSION_MINOR 1
#define NNPOOL_VERSION_PATCH 0

/* The version of the library that is linked, as "major.minor.patch". */
NNPOOL_API const char *nnpool_version(void);

/* ---- Errors ---- */

typedef int32_t nnpool_status;
enum {
    NNPOOL_OK = 0,
    NNPOOL_INVALID = 1,     /* The request makes no sense. */
    NNPOOL_UNSUPPORTED = 2, /* It makes sense, but not to this build, CPU, kernel or dialect. */
    NNPOOL_NO_MEMORY = 3,   /* Only from functions that say they allocate. */
    /* Only from opencl.h: no device, or its driver failed. Where an OpenCL function failed, the
     * error's `field` is its name and `index` is its error code. */
    NNPOOL_DEVICE_FAILED = 4,
};

/* Written by a call that fails; needs no initialising. The texts are static and never NULL,
 * but empty in a build with NNPOOL_ERROR_TEXTS=0. */
typedef struct nnpool_error {
    nnpool_status status;
    int32_t index;      /* The entry at fault if `field` is an array, otherwise -1. */
    const char *field;  /* The struct field or argument at fault, as this header spells it. */
    const char *reason; /* What is wrong with it. */
} nnpool_error;

/* ---- The problem ---- */

#define NNPOOL_MAX_RANK 5 /* batch, channels and the spatial axes */
#define NNPOOL_MAX_AXES 3 /* depth, height, width */

/* nnpool_desc.op */
enum {
    NNPOOL_MAX = 1, /* Exact. NaN where the window holds one. Padding never wins. */
    NNPOOL_MIN = 2,
    NNPOOL_AVG = 3, /* Floats: within 1e-5 of the window's mean magnitude, at any window size. */
    NNPOOL_RMS = 4, /* sqrt(sum(x * x) / divisor), the L2 pool of TFLite and NNAPI. Floats only. */
    NNPOOL_LP = 5,  /* sum(|x|^p)^(1/p), ONNX's norm. It has no divisor. Floats only. */
    /* Puts each input at its index in an output of real zeros; the last of equal indices wins.
     * The window, stride and pads are those of the pooling that it undoes, and only set the output
     * size: (input - 1) * stride + dilated window - pads, or input * stride with SAME. With
     * `output_size` the window may be left out. Divisors, activation, clamp and requantising do not
     * apply. It always runs as one part. */
    NNPOOL_UNPOOL = 6,
};

/* nnpool_desc.dtype, for input and output alike. F16 and BF16 are summed in f32. */
enum {
    NNPOOL_F32 = 1,
    NNPOOL_S8 = 2,
    NNPOOL_U8 = 3,
    NNPOOL_F16 = 4,
    NNPOOL_BF16 = 5,
    NNPOOL_F64 = 6,
    NNPOOL_S16 = 7,
    NNPOOL_U16 = 8,
    /* These three are never quantised. All have max, min and unpool. */
    NNPOOL_S32 = 9, /* Also exact averages, in the default dialect, of up to 2^31 taps. */
    NNPOOL_S64 = 10,
    NNPOOL_BOOL = 11, /* A byte that is 0 or 1. It takes no activation or clamp. */
};

/* nnpool_desc.layout: the order of `shape`, of the tensor strides and of memory */
enum {
    NNPOOL_CHANNELS_LAST = 0,
    NNPOOL_CHANNELS_FIRST = 1,
    NNPOOL_NHWC = NNPOOL_CHANNELS_LAST,
    NNPOOL_NCHW = NNPOOL_CHANNELS_FIRST,
    NNPOOL_NWC = NNPOOL_CHANNELS_LAST,
    NNPOOL_NCW = NNPOOL_CHANNELS_FIRST,
    NNPOOL_NDHWC = NNPOOL_CHANNELS_LAST,
    NNPOOL_NCDHW = NNPOOL_CHANNELS_FIRST,
};

/* nnpool_desc.padding. All but the first require `pad_before` and `pad_after` to be zero. */
enum {
    NNPOOL_PAD_EXPLICIT = 0,
    NNPOOL_PAD_VALID = 1,      /* No padding. */
    NNPOOL_PAD_SAME = 2,       /* ceil(input / stride) outputs; an odd pad goes after. */
    NNPOOL_PAD_SAME_LOWER = 3, /* The same, but an odd pad goes before. */
};

/* nnpool_desc.divisor_rule: what an average divides by. Counted padding is real zero. */
enum {
    NNPOOL_DIVIDE_INSIDE = 0, /* The taps inside the input. */
    NNPOOL_DIVIDE_PADDED = 1, /* Also the taps on declared pads, but no overhang beyond them. */
    NNPOOL_DIVIDE_WINDOW = 2, /* Every tap of the window. */
    NNPOOL_DIVIDE_GIVEN = 3,  /* nnpool_desc.divisor */
};

/* nnpool_desc.activation. For integers a bound r is zero_point + round(r / scale) of the output. */
enum {
    NNPOOL_ACTIVATION_NONE = 0,
    NNPOOL_RELU = 1,  /* 0 and above */
    NNPOOL_RELU1 = 2, /* -1 to 1 */
    NNPOOL_RELU6 = 3, /* 0 to 6 */
};

/* nnpool_desc.dialect: whose integer results to give, bit for bit, and how indices count.
 * docs/dialects.md has the formulas. */
enum {
    NNPOOL_DIALECT_DEFAULT = 0,     /* Exact division with ties to even; requantises in float32. */
    NNPOOL_DIALECT_TFLITE = 1,      /* Ties away from zero on stored values; cannot requantise. */
    NNPOOL_DIALECT_TFLITE_MEAN = 2, /* TFLite's MEAN over height and width. */
    NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS = 3, /* Its optimised form with keep_dims. */
    NNPOOL_DIALECT_MINDSPORE = 4,            /* MindSpore Lite's optimised kernels. */
    NNPOOL_DIALECT_MINDSPORE_PLAIN = 5,
    NNPOOL_DIALECT_ACL = 6, /* Arm Compute Library's OpenCL kernels. */
    NNPOOL_DIALECT_ONNXRUNTIME = 7,
    NNPOOL_DIALECT_TORCH = 8,           /* PyTorch's x86 engine; cannot requantise. */
    NNPOOL_DIALECT_TORCH_QNNPACK = 9,   /* Cannot requantise. */
    NNPOOL_DIALECT_ONEDNN = 10,         /* Cannot requantise. */
    NNPOOL_DIALECT_TFLITE_XNNPACK = 11, /* TFLite's MEAN under its default delegate, XNNPACK. */
    NNPOOL_DIALECT_ONNX = NNPOOL_DIALECT_DEFAULT,
    NNPOOL_DIALECT_CMSIS_NN = NNPOOL_DIALECT_TFLITE,
    NNPOOL_DIALECT_NNAPI = NNPOOL_DIALECT_TFLITE,
};

/* What sets a dialect apart, besides its formulas. Later releases may add bits. */
enum {
    NNPOOL_TRAIT_REQUANTISES = 1 << 0,      /* `output_quant` may differ from `input_quant`. */
    NNPOOL_TRAIT_INDEXES_PLANES = 1 << 1,   /* Indices count within a channel's plane. */
    NNPOOL_TRAIT_ROUNDS_BY_LAYOUT = 1 << 2, /* An integer average may differ between layouts. */
};

/* The NNPOOL_TRAIT_ bits of an nnpool_desc.dialect, or 0 for any other value. */
NNPOOL_API uint32_t nnpool_dialect_traits(int32_t dialect);

/* nnpool_desc.flags. With a NNPOOL_HAS_ flag, its fields are used, and a zero in them means zero
 * and not the default. Without the flag those fields must be zero, so that a forgotten flag is an
 * error and not a wrong result. */
enum {
    /* One window over all spatial axes. Window, stride, dilation, pads and `output_size` stay
     * zero. */
    NNPOOL_GLOBAL = 1 << 0,
    /* Round the output size up, but drop a last window that would start beyond the input.
     * No effect with SAME padding. */
    NNPOOL_CEIL = 1 << 1,
    /* Output o of `output_size` pools the input from floor(o * in / out) up to
     * ceil((o + 1) * in / out). Window, stride, dilation and pads stay zero. */
    NNPOOL_ADAPTIVE = 1 << 2,
    /* An f32 average is the f32 sum in row-major order, divided by the divisor: the same bits on
     * every kernel and device, whatever their error. Integer types, max and min ignore it, as they
     * are exact anyway; other problems refuse it. */
    NNPOOL_ORDERED = 1 << 3,
    /* Max and min also write nnpool_buffers.indices: where the first of equal extremes, or the last
     * NaN, lies in the input. An index counts elements as if the input were dense: within the
     * channel's plane in the torch dialects, otherwise within the whole tensor in its layout's
     * order. Unpool reads indices the same way against its output, and needs no flag. */
    NNPOOL_INDICES = 1 << 4,
    NNPOOL_HAS_INPUT_QUANT = 1 << 8,
    NNPOOL_HAS_OUTPUT_QUANT = 1 << 9,
    NNPOOL_HAS_CLAMP = 1 << 10,
    NNPOOL_HAS_INPUT_STRIDES = 1 << 11,
    NNPOOL_HAS_OUTPUT_STRIDES = 1 << 12,
};

/* real = scale * (stored - zero_point). For 8-bit and 16-bit integers only. */
typedef struct nnpool_quant {
    float scale;        /* Finite and above zero. */
    int32_t zero_point; /* Within the type's range. */
} nnpool_quant;

/* A pooling problem. An empty output, or a window with no tap inside the input, is refused. */
typedef struct nnpool_desc {
    uint32_t struct_size;
    uint32_t flags;
    int32_t op;    /* Required. */
    int32_t dtype; /* Required. */
    int32_t layout;
    int32_t rank;                   /* Required: 2 + the number of spatial axes. */
    int64_t shape[NNPOOL_MAX_RANK]; /* Of the input. A batch of 0 is fine and does nothing. */

    /* One entry per spatial axis, outermost first: {height, width} at rank 4. The rest stay zero.
     * Output o reads the input at o * stride - pad_before + tap * dilation. */
    int32_t window[NNPOOL_MAX_AXES];   /* Required unless global or adaptive. */
    int32_t stride[NNPOOL_MAX_AXES];   /* Default: the window. */
    int32_t dilation[NNPOOL_MAX_AXES]; /* Default: 1, adjacent taps. */
    int32_t pad_before[NNPOOL_MAX_AXES];
    int32_t pad_after[NNPOOL_MAX_AXES];
    int32_t padding;
    /* Replaces the computed size, and may leave input unread. Give it for every axis or for none,
     * and not with SAME or NNPOOL_CEIL. `pad_after` then matters only to NNPOOL_DIVIDE_PADDED. */
    int64_t output_size[NNPOOL_MAX_AXES];

    int32_t divisor_rule; /* For average and rms; the others ignore it. */
    int32_t divisor;      /* At least 1 with NNPOOL_DIVIDE_GIVEN, otherwise zero. */
    int32_t dialect;
    int32_t activation;
    nnpool_quant input_quant;  /* Default: scale 1, zero point 0. */
    nnpool_quant output_quant; /* Default: the input's. */
    /* Bounds on the stored output, applied after the activation. Either may be infinite.
     * For an integer type they are whole numbers, and for s64 of a magnitude below 2^53. */
    double clamp_min;
    double clamp_max;

    /* In elements, in the order of `shape`; default: dense. None is negative, the last axis has
     * stride 1, and no two outputs share an address. The stride of an axis of size 1 is ignored.
     * Gaps between inputs may be read; gaps between outputs are never touched. */
    int64_t input_strides[NNPOOL_MAX_RANK];
    int64_t output_strides[NNPOOL_MAX_RANK];

    double p; /* The order of NNPOOL_LP: at least 1, perhaps infinite. Otherwise zero. */
} nnpool_desc;

/* Pools `input` into `output` on the calling thread, and allocates nothing. Each size is that of
 * the whole buffer, in bytes. A problem with indices needs a plan. This function's only workspace
 * is on the stack: 32 KiB on a host, none in firmware. Windows beyond about 31 x 31 need more to be
 * fast, and can take many times as long as with a plan. */
NNPOOL_API nnpool_status nnpool_pool(const nnpool_desc *desc, const void *input, size_t input_bytes,
                                     void *output, size_t output_bytes, nnpool_error *error);

/* Checks `desc` and writes the output's `desc->rank` sizes, in the order of its layout. */
NNPOOL_API nnpool_status nnpool_output_shape(const nnpool_desc *desc, int64_t *shape,
                                             nnpool_error *error);

/* Bytes in one element of an nnpool_desc.dtype, or 0 for any other value. */
NNPOOL_API size_t nnpool_dtype_bytes(int32_t dtype);

/* ---- Instruction sets and kernels ---- */

/* nnpool_options.isa. Within one CPU family a larger value includes the smaller ones. */
enum {
    NNPOOL_ISA_BEST = 0,
    NNPOOL_ISA_PORTABLE = 1,
    NNPOOL_ISA_SSE41 = 0x110,
    NNPOOL_ISA_AVX2 = 0x120,
    NNPOOL_ISA_AVX512 = 0x130, /* With BW, VL, DQ, VBMI and VNNI: Ice Lake, Zen 4 and later */
    NNPOOL_ISA_NEON = 0x210,   /* AArch64 and ARMv7 */
    NNPOOL_ISA_DSP = 0x310,    /* Cortex-M4, M7, M33 */
    NNPOOL_ISA_HELIUM = 0x320, /* Cortex-M55, M85 */
    NNPOOL_ISA_WASM = 0x410,   /* WebAssembly SIMD128 */
    NNPOOL_ISA_RVV = 0x510,    /* RISC-V vectors 1.0 */
};

/* Whether this build has kernels for `isa` and this CPU can run them. */
NNPOOL_API int32_t nnpool_isa_available(int32_t isa);

/* The kernels of this build, counted from 0: the name, or NULL past the
 * last. Writes the kernel's instruction set unless `isa` is NULL.
 * Names may change in any release. */
NNPOOL_API const char *nnpool_kernel_name(int32_t index, int32_t *isa);

/* ---- Plans ---- */

/* nnpool_options.flags */
enum {
    NNPOOL_HAS_WORKSPACE_LIMIT = 1 << 0,
};

typedef struct nnpool_options {
    uint32_t struct_size;
    uint32_t flags;
    /* The most workspace that one part may need, in bytes. Every problem runs with a limit of 0. */
    size_t workspace_limit;
    /* Use nothing beyond this instruction set. Naming a set of another CPU family leaves only the
     * portable kernels. */
    int32_t isa;
    int32_t reserved;
    /* For tests and benchmarks: use the kernel of this name, even where it is slow, or fail with
     * NNPOOL_UNSUPPORTED where it does not apply. */
    const char *kernel;
} nnpool_options;

#define NNPOOL_PLAN_BYTES (256 + 96 * sizeof(void *))

/* A checked problem and its kernel. It never changes once made, points to no tensor or descriptor,
 * and needs no freeing. Copy it or share it between threads freely, within one process. */
typedef union nnpool_plan {
    unsigned char opaque[NNPOOL_PLAN_BYTES];
    uint64_t alignment;
} nnpool_plan;

/* `options` may be NULL. */
NNPOOL_API nnpool_status nnpool_plan_init(nnpool_plan *plan, const nnpool_desc *desc,
                                          const nnpool_options *options, nnpool_error *error);

/* The name of the plan's kernel. */
NNPOOL_API const char *nnpool_plan_kernel(const nnpool_plan *plan);

/* The workspace that each part needs, in bytes; often 0. It may have any alignment and content. */
NNPOOL_API size_t nnpool_plan_workspace(const nnpool_plan *plan);

/* Whether `output` may be the very same pointer as `input`. Such a call runs as one part, and
 * perhaps on another kernel than the plan's, so that a float sum may round differently. */
NNPOOL_API int32_t nnpool_plan_in_place(const nnpool_plan *plan);

/* How many parts are worth running when `threads` are at hand: 1 for a small problem. */
NNPOOL_API int32_t nnpool_plan_parts(const nnpool_plan *plan, int32_t threads);

/* What a descriptor resolves to. Adaptive pooling has its largest bin as window, and stride 0. */
typedef struct nnpool_geometry {
    uint32_t struct_size;
    int32_t rank;
    int64_t output_shape[NNPOOL_MAX_RANK];
    int64_t window[NNPOOL_MAX_AXES];
    int64_t stride[NNPOOL_MAX_AXES];
    int64_t dilation[NNPOOL_MAX_AXES];
    int64_t pad_before[NNPOOL_MAX_AXES];
    int64_t pad_after[NNPOOL_MAX_AXES]; /* As declared or as SAME sets it, without overhang. */
    uint64_t input_bytes;               /* The smallest buffers that hold the tensors. */
    uint64_t output_bytes;
    uint64_t indices_bytes; /* 0 if the problem has none. */
} nnpool_geometry;

/* Checks `desc` and fills `geometry`, whose `struct_size` the caller has set. */
NNPOOL_API nnpool_status nnpool_resolve(const nnpool_desc *desc, nnpool_geometry *geometry,
                                        nnpool_error *error);

/* ---- Running a plan ---- */

/* No two buffers may overlap, except as nnpool_plan_in_place() allows; a strided tensor counts from
 * its first element to its last, gaps included. A buffer that is not needed may be NULL. */
typedef struct nnpool_buffers {
    uint32_t struct_size;
    uint32_t reserved;
    const void *input;
    size_t input_bytes;
    void *output;
    size_t output_bytes;
    void *workspace;
    size_t workspace_bytes;
    /* Always dense. Max and min write them in the output's shape. Unpool only reads them, in the
     * input's shape, and refuses one that is out of range. */
    int64_t *indices;
    size_t indices_bytes;
} nnpool_buffers;

/* Pools on the calling thread. However a plan is split, its output has the same bits. */
NNPOOL_API nnpool_status nnpool_run(const nnpool_plan *plan, const nnpool_buffers *buffers,
                                    nnpool_error *error);

/* Computes part `part` of `parts`, counted from 0. Parts write disjoint outputs and may run in any
 * order or at once. Each is given the whole tensors, and a workspace of its own. */
NNPOOL_API nnpool_status nnpool_run_part(const nnpool_plan *plan, const nnpool_buffers *buffers,
                                         int32_t part, int32_t parts, nnpool_error *error);

typedef void nnpool_task(void *argument, int32_t index);

/* Calls task(argument, i) once for each i below `count`, and returns when all have finished. */
typedef void nnpool_parallel_for(void *context, int32_t count, nnpool_task *task, void *argument);

/* Pools on the caller's thread pool, in nnpool_plan_parts(plan, threads) parts. The workspace holds
 * that many times nnpool_plan_workspace(plan). One part runs without calling `parallel_for`. */
NNPOOL_API nnpool_status nnpool_run_parallel(const nnpool_plan *plan, const nnpool_buffers *buffers,
                                             int32_t threads, nnpool_parallel_for *parallel_for,
                                             void *context, nnpool_error *error);

/* ---- Hosts only: absent from freestanding builds ---- */

/* The threads that nnpool_run_threads() uses by default: OpenMP's setting. It is 1 in a build
 * without OpenMP, and in a forked child, where OpenMP would hang. */
NNPOOL_API int32_t nnpool_default_threads(void);

/* nnpool_run_parallel() on OpenMP, with at most `threads` threads, or the default number for 0.
 * If the plan needs workspace and `buffers->workspace` is NULL, it is allocated for the call.
 * OpenMP ends the process if it cannot start a thread. */
NNPOOL_API nnpool_status nnpool_run_threads(const nnpool_plan *plan, const nnpool_buffers *buffers,
                                            int32_t threads, nnpool_error *error);

#ifdef __cplusplus
}
#endif

#endif

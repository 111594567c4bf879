/* Small kernels for planted_faults.py. A build option chooses one. */

#if defined(SCALAR_LOADS)
/* vload4 promises only an element's alignment, so it is split. */
kernel void planted(global const float *in, global float4 *out) {
    const size_t i = get_global_id(0);
    out[i] = vload4(i, in);
}

#elif defined(MIXED_LOADS)
kernel void planted(global const float4 *aligned, global const float *in, global float4 *out) {
    const size_t i = get_global_id(0);
    out[i] = aligned[i] + vload4(i, in);
}

#else
/* Keeps LIVE_VECTORS vectors in registers through a loop. */
kernel void planted(global const float4 *in, global float4 *out, int rounds) {
    const size_t first = get_global_id(0) * LIVE_VECTORS;
    float4 live[LIVE_VECTORS];
#pragma unroll
    for (int i = 0; i < LIVE_VECTORS; i++)
        live[i] = in[first + i];
#pragma nounroll
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < LIVE_VECTORS; i++)
            live[i] *= live[(i + 1) % LIVE_VECTORS].yzwx;
    }
#pragma unroll
    for (int i = 0; i < LIVE_VECTORS; i++)
        out[first + i] = live[i];
}
#endif

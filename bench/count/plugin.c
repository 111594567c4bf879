/* A QEMU plugin that counts the instructions a single-threaded guest executes between its calls
 * of count_begin() and count_end(), and prints "instructions N" to stderr for each such pair.
 * The two markers must be distinct, not inlined, and keep their symbols.
 *
 * Debian's QEMU ships no plugin header, so the few entry points used are declared here. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct block block;
typedef struct instruction instruction;
typedef void block_callback(unsigned cpu, void *context);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, block *));
void qemu_plugin_register_vcpu_tb_exec_cb(block *code, block_callback *callback, int flags,
                                          void *context);
size_t qemu_plugin_tb_n_insns(const block *code);
instruction *qemu_plugin_tb_get_insn(const block *code, size_t index);
const char *qemu_plugin_insn_symbol(const instruction *first);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION 1 /* QEMU 9 and later want 2. */
#endif
extern int qemu_plugin_version;
int qemu_plugin_version = PLUGIN_VERSION;

static uint64_t executed;

static void start(unsigned cpu, void *context) {
    (void)cpu, (void)context;
    executed = 0;
}

static void report(unsigned cpu, void *context) {
    (void)cpu, (void)context;
    fprintf(stderr, "instructions %" PRIu64 "\n", executed);
}

static void add_block(unsigned cpu, void *length) {
    (void)cpu;
    executed += (uintptr_t)length;
}

static void instrument(uint64_t id, block *code) {
    (void)id;
    const char *function = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(code, 0));
    block_callback *callback = add_block;
    if (function && strcmp(function, "count_begin") == 0)
        callback = start;
    if (function && strcmp(function, "count_end") == 0)
        callback = report;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the context carries a number
    qemu_plugin_register_vcpu_tb_exec_cb(code, callback, 0, (void *)qemu_plugin_tb_n_insns(code));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    (void)info, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
    return 0;
}

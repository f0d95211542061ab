#include "host/kernel/fiber.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Wider than the frame of any kernel that a GPU accepts, so that none can step over it. */
#define GUARD_BYTES WR_MIB

#if defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__)) &&                          \
    !defined(WR_PORTABLE_FIBERS)
#define OWN_SWITCH
#endif

/* The address that `body` would return to is the same for all fibers, and lies above `top`. That
 * leaves each with whole pairs of words. */
#if defined(OWN_SWITCH) && defined(__x86_64__)
enum { BYTES_ABOVE_TOP = sizeof(void *) };
#else
enum { BYTES_ABOVE_TOP = 0 };
#endif

bool wr_fibers_open(wr_fibers *fibers)
{
    char *mapping = mmap(NULL, GUARD_BYTES + WR_FIBER_STACK_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

    if (mapping == MAP_FAILED)
        return false;
    fibers->bottom = mapping + GUARD_BYTES;
    fibers->top = fibers->bottom + WR_FIBER_STACK_BYTES - BYTES_ABOVE_TOP;
    if (mprotect(fibers->bottom, WR_FIBER_STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
        wr_fibers_close(fibers);
        return false;
    }
    return true;
}

void wr_fibers_close(wr_fibers *fibers)
{
    (void)munmap(fibers->bottom - GUARD_BYTES, GUARD_BYTES + WR_FIBER_STACK_BYTES);
}

bool wr_fiber_grow(wr_fiber *fiber, size_t size)
{
    size_t capacity = wr_round_up(size, WR_CACHE_LINE);
    char *bytes = aligned_alloc(WR_CACHE_LINE, capacity);

    if (bytes == NULL)
        return false;
    free(fiber->bytes);
    fiber->bytes = bytes;
    fiber->capacity = capacity;
    return true;
}

#ifdef OWN_SWITCH

/* A switch pushes the registers that a call preserves, calls `choose` on the thread's own stack,
 * and pops the frame that it returns. Calls and returns stay paired, so the processor predicts
 * them. */

void wr_fiber_entry(void);

#define FUNCTION(name)                                                                             \
    ".globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name ":\n"
#define END(name) ".size " #name ", . - " #name "\n"

#ifdef __x86_64__
enum { FRAME_WORDS = 7, FIBERS_WORD = 4, RETURN_WORD = 6 };

#define PUSH "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"

// clang-format off
__asm__(".pushsection .text\n.p2align 4\n"
        FUNCTION(wr_fibers_run)
        PUSH
        "mov %rsp, 16(%rdi)\n"
        "lea -8(%rsp), %rax\n"
        "mov %rax, (%rdi)\n"
        "xor %esi, %esi\n"
        "jmp 1f\n"
        END(wr_fibers_run)
        ".p2align 4\n"
        FUNCTION(wr_fibers_switch)
        PUSH
        "mov %rsp, %rsi\n"
        "1: mov (%rdi), %rsp\n"
        "mov %rdi, %rbx\n"
        "call *8(%rdi)\n"
        "mov %rax, %rsp\n"
        "mov 32(%rbx), %rax\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n"
        END(wr_fibers_switch)
        FUNCTION(wr_fiber_entry)
        "mov %rbx, %rdi\n"
        "call *24(%rdi)\n"
        "ud2\n"
        END(wr_fiber_entry)
        ".popsection\n");
// clang-format on
#else
enum { FRAME_WORDS = 20, FIBERS_WORD = 0, RETURN_WORD = 11 };

// clang-format off
#define MOVE_PAIRS(op)                                                                             \
    op " x19, x20, [sp]\n"      op " x21, x22, [sp, #16]\n"  op " x23, x24, [sp, #32]\n"           \
    op " x25, x26, [sp, #48]\n" op " x27, x28, [sp, #64]\n"  op " x29, x30, [sp, #80]\n"           \
    op " d8, d9, [sp, #96]\n"   op " d10, d11, [sp, #112]\n" op " d12, d13, [sp, #128]\n"          \
    op " d14, d15, [sp, #144]\n"
/* The hint marks a target for branch protection. */
#define PUSH "hint #34\nsub sp, sp, #160\n" MOVE_PAIRS("stp") "mov x1, sp\n"

__asm__(".pushsection .text\n.p2align 4\n"
        FUNCTION(wr_fibers_run)
        PUSH
        "str x1, [x0, #16]\n"
        "str x1, [x0]\n"
        "mov x1, #0\n"
        "b 1f\n"
        END(wr_fibers_run)
        FUNCTION(wr_fibers_switch)
        PUSH
        "1: ldp x2, x3, [x0]\n"
        "mov sp, x2\n"
        "mov x19, x0\n"
        "blr x3\n"
        "mov sp, x0\n"
        "ldr x0, [x19, #32]\n"
        MOVE_PAIRS("ldp")
        "add sp, sp, #160\n"
        "ret\n"
        END(wr_fibers_switch)
        FUNCTION(wr_fiber_entry)
        "mov x0, x19\n"
        "ldr x1, [x0, #24]\n"
        "blr x1\n"
        "brk #0\n"
        END(wr_fiber_entry)
        ".popsection\n");
// clang-format on
#endif

void *wr_fiber_start(wr_fibers *fibers)
{
    uintptr_t *frame = (uintptr_t *)(void *)(fibers->top + BYTES_ABOVE_TOP) - FRAME_WORDS;

    memset(frame, 0, FRAME_WORDS * sizeof(*frame));
    frame[FIBERS_WORD] = (uintptr_t)fibers;
    frame[RETURN_WORD] = (uintptr_t)wr_fiber_entry;
    return frame;
}

#else

/* The same with the C library's contexts, at a system call for each switch. A frame is a context
 * on the fibers' stack, and the SLACK below it, which covers the rest of the function's frame. */

#include <ucontext.h>

enum { SLACK = 512 };

typedef struct side {
    ucontext_t context;
    void *stopped;
} side;

static _Thread_local wr_fibers *starting;

WR_UNSANITIZED static void enter(void)
{
    starting->body(starting);
}

void *wr_fiber_start(wr_fibers *fibers)
{
    ucontext_t *context = (ucontext_t *)(void *)fibers->top - 1;

    (void)getcontext(context);
    context->uc_stack.ss_sp = fibers->bottom;
    context->uc_stack.ss_size = WR_FIBER_STACK_BYTES - sizeof(*context);
    context->uc_link = NULL;
    makecontext(context, enter, 0);
    starting = fibers;
    return (char *)context - SLACK;
}

void wr_fibers_run(wr_fibers *fibers)
{
    side own = {.stopped = NULL};

    fibers->side = &own;
    fibers->home = NULL;
    for (char *frame; (frame = fibers->choose(fibers, own.stopped)) != fibers->home;)
        (void)swapcontext(&own.context, (ucontext_t *)(void *)(frame + SLACK));
    fibers->side = NULL;
}

WR_UNSANITIZED __attribute__((noinline)) uint64_t wr_fibers_switch(wr_fibers *fibers)
{
    side *own = fibers->side;
    ucontext_t context;

    own->stopped = (void *)((uintptr_t)&context - SLACK);
    (void)swapcontext(&context, &own->context);
    return fibers->result;
}

#endif

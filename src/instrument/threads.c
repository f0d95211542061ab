/* The ways for a callback to wake a thread that leave no store for the checker to see. */
#include <weir.h>

#include <pthread.h>
#include <semaphore.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chose them */
__typeof__(pthread_create) __real_pthread_create;
__typeof__(sem_post) __real_sem_post;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *data)
{
    weir_check_host_touch(NULL, 0, WEIR_WRITE, NULL);
    return __real_pthread_create(thread, attributes, start, data);
}

int __wrap_sem_post(sem_t *semaphore)
{
    weir_check_host_touch(NULL, 0, WEIR_WRITE, NULL);
    return __real_sem_post(semaphore);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

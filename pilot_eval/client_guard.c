/* Preloaded into every process that creates a CARLA Traffic Manager.
 *
 * Left alone, the 0.9.15 and 0.9.16 clients open an unauthenticated port on every interface,
 * aim a socket at a public address, and sometimes wait for ever in world.tick(). */
#include "server_guard.c" /* `bind` and `redirected` */

#include <errno.h>
#include <pthread.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND 1000000000L
#define LONGEST_WAIT_NANOSECONDS 20000000L
/* 127.0.0.1 with its bytes reversed: what the client names when it means to name loopback. */
#define REVERSED_LOOPBACK 0x0100007fU

/* Lets Python check that this library is loaded. */
const int carla_pilot_guard = 1;

int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
  int (*libc_connect)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "connect");
  struct sockaddr_in spare;
  return libc_connect(socket, redirected(address.__sockaddr__, size, REVERSED_LOOPBACK, &spare),
                      size);
}

/* The Traffic Manager's worker can miss its signal. POSIX lets any waiter wake without one, so
 * waking them all now and then is safe, and makes that worker look at its flag again. */
int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  long nanoseconds = deadline.tv_nsec + LONGEST_WAIT_NANOSECONDS;
  deadline.tv_sec += nanoseconds / NANOSECONDS_PER_SECOND;
  deadline.tv_nsec = nanoseconds % NANOSECONDS_PER_SECOND;
  int outcome = pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline);
  return outcome == ETIMEDOUT ? 0 : outcome;
}

/* Preloaded into a CARLA server that we launch, whose ports have no authentication and would be
 * open on every interface. It changes nothing else in that process. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netinet/in.h>
#include <string.h>

/* The address to use: loopback, written into `spare`, if `given` is the IPv4 host `unwanted`. */
static const struct sockaddr *redirected(const struct sockaddr *given, socklen_t size,
                                         uint32_t unwanted, struct sockaddr_in *spare) {
  if (given == NULL || size != sizeof *spare || given->sa_family != AF_INET) return given;
  memcpy(spare, given, sizeof *spare);
  if (ntohl(spare->sin_addr.s_addr) != unwanted) return given;
  spare->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return (const struct sockaddr *)spare;
}

int bind(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
  int (*libc_bind)(int, const struct sockaddr *, socklen_t) = dlsym(RTLD_NEXT, "bind");
  struct sockaddr_in spare;
  return libc_bind(socket, redirected(address.__sockaddr__, size, INADDR_ANY, &spare), size);
}

/* Preloaded into adbd, which would otherwise offer its shell on vsock, past the network namespace. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int domain, int type, int protocol) {
  if (domain == AF_VSOCK) {
    errno = EXDEV; /* no kernel answers this, so the tests can tell that the wrapper is in place */
    return -1;
  }
  return (int)syscall(SYS_socket, domain, type, protocol);
}

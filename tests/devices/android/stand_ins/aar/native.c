/* All that the stand-in's libpytorch_jni_lite.so does: die of a signal, past the JVM's own handlers. */
#include <signal.h>
#include <sys/resource.h>

void Java_org_pytorch_LiteNativePeer_die(void *environment, void *owner, int number) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(number, SIG_DFL);
  raise(number);
}

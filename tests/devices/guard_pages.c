// Preloaded into a runner, this ends each tensor at a page that cannot be read, so a read past one always kills.
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096 };
static const size_t ARENA = (size_t)1 << 34;
static char *start, *next;

extern void __libc_free(void *);

int posix_memalign(void **result, size_t alignment, size_t bytes) {
  if (!start) start = next = mmap(NULL, ARENA, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  const size_t aligned = (bytes + alignment - 1) / alignment * alignment;
  const size_t pages = (aligned + PAGE - 1) / PAGE * PAGE;
  mprotect(next, pages, PROT_READ | PROT_WRITE);
  *result = next + pages - aligned;
  next += pages + PAGE;
  return 0;
}

void free(void *memory) {
  if ((char *)memory < start || (char *)memory >= next) __libc_free(memory);
}

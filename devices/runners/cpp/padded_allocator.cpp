// Leaves room behind every tensor. Only the runner on torch 2.1.0's ARM wheel is built with this.
//
// That wheel multiplies matrices through ideep, which hashes a weight by reading as many 4-byte words as the
// weight has bytes, up to 1,024. A small weight at the end of the heap so kills the process, now and then.
// Phones have no ideep, so such a crash would say nothing about them.
#include <c10/core/Allocator.h>
#include <c10/core/CPUAllocator.h>

namespace {

constexpr size_t kFarthestRead = 4096;

class PaddedAllocator final : public c10::Allocator {
 public:
  PaddedAllocator() { c10::SetCPUAllocator(this, /*priority=*/1); }

  c10::DataPtr allocate(size_t bytes) const override {
    return plain_->allocate(bytes == 0 ? 0 : bytes + kFarthestRead);
  }
  c10::DeleterFnPtr raw_deleter() const override { return plain_->raw_deleter(); }

 private:
  c10::Allocator* const plain_ = c10::GetDefaultCPUAllocator();
};

PaddedAllocator installed;

}  // namespace

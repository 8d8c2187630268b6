// One of two units. The device side of the second (FACTOR 3) lacks a name of every kind, so each shows in a finding.
#include "../../fixtures/src/hip.h"

template <class T> __global__ void shared(T *out) { *out *= FACTOR; }
static __global__ void own(int *out) { *out = FACTOR; }
int NAME(run_, PART)() { return launch(shared<int>) | launch(own); }

#if !(defined(__HIP_DEVICE_COMPILE__) && FACTOR == 3)
__device__ int NAME(plain_, PART);
__constant__ int NAME(constant_, PART);
__managed__ int NAME(managed_, PART);
extern "C" __global__ void NAME(kernel_, PART)(int *out) { *out = 1; }
#endif

#ifdef __CLANG_RDC__
inline __constant__ int twice;
int NAME(copy_, PART)() { return hipMemcpyToSymbol(&twice, "", 1, 0, 1); }
#endif

#if FACTOR == 2
int main() {}
#endif

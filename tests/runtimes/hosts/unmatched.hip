// The host side registers many kernels that the device side lacks, so that kcheck lists them all.
#include "../../../fixtures/src/hip.h"

__device__ int plain;
__constant__ int constant;
extern "C" __global__ void present(int *out) { *out = plain + constant; }

#ifndef __HIP_DEVICE_COMPILE__
__device__ int absent_plain;
__constant__ int absent_constant;

template <int Number> __global__ void absent(int *out) { *out = Number; }
template <int... Numbers> struct List {};
template <class, int... Numbers> using Listed = List<Numbers...>;
template <int... Numbers> int launch_all(List<Numbers...>) {
    const int errors[] = {launch(absent<Numbers>)...};
    return errors[0];
}
int run() { return launch_all(__make_integer_seq<Listed, int, KERNELS>()); }
#endif

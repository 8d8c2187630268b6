// Prints the microseconds that one launch of an empty kernel takes, in the best of ten loops.
#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void nothing() {}

int main()
{
    const int launches = 20000;
    double best = 1e9;
    for (int loop = 0; loop < 10; loop++) {
        auto start = std::chrono::steady_clock::now();
        for (int index = 0; index < launches; index++)
            nothing<<<1, 1>>>();
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        best = std::min(best, time.count() / launches);
    }
    std::printf("%f\n", best);
}

// Runs one OpenMP region on a GPU. It is bare, so that it needs no device library.
int main(void) {
#pragma omp target teams ompx_bare num_teams(1) thread_limit(1)
    {}
}

/* A program or a DLL that imports the HIP runtime that it is linked against. */
int hipInit(unsigned flags);

int main(void) { return hipInit(0); }

struct table {
    int entries[75];
};

extern "C" __global__ void none()
{
}

extern "C" __global__ void mixed(char a, double b, table c, short d, double *sum)
{
    *sum = a + b + c.entries[74] + d;
}

// CUDA C++ for the host compiler: all that nvcc gives a file without an #include.
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kernport/cpu/threads.hpp>

#undef __forceinline__
#define __forceinline__ inline
#define __launch_bounds__(...)

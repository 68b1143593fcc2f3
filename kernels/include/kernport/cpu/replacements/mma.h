// wmma is GPU-only. With the namespace there, only the functions that use it are left out.
#pragma once

#include <cuda_fp16.h>

namespace nvcuda::wmma {}

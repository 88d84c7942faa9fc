"""JIT compilation, SIMD, matrix products, threads and atomic writes."""

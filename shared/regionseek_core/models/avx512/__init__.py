"""A transformer's blocks as numba kernels, for x86 processors that multiply int8 and bfloat16 in AVX-512.

ONNX Runtime makes a pass over memory for each step between two matrix products, and attends in float32. These kernels
do all of those steps in one pass over a token, and attend in bfloat16.

Rounding to int8 magnifies the least difference, so nothing here leaves the order of operations to the compiler.
"""

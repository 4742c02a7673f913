"""A compiler from the WGSL that our shaders use to vector code, by way of LLVM."""

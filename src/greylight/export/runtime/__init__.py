"""The frame-time networks for another engine: models, contract, test vectors and shaders."""

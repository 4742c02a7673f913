"""The tables that Python, the Numba kernels and compiled shaders hand each other, by column."""

MOST_GROUPS, MOST_BINDINGS, MOST_BUFFERS = 3, 8, 4

# A draw is a row of int64. It begins with its resources' addresses, group by group.
BUFFERS = MOST_GROUPS * MOST_BINDINGS  # the vertex buffers'
(
    TARGET, TARGET_PITCH, DEPTH, DEPTH_PITCH,  # the first texel's address, or 0, and a row's bytes
    PLACE_SHADER,  # the vertex shader, for the clip position alone
    VERTEX_SHADER, FRAGMENT_SHADER, VERTEX_WORDS, FLAGS, SLOPE_BIAS,
    VIEWPORT, _, _, _,  # left, top, width, height
    SCISSOR, _, _, _,  # left, top, right, bottom
    DRAW_COLUMNS,
) = range(BUFFERS + MOST_BUFFERS, BUFFERS + MOST_BUFFERS + 19)  # fmt: skip
BIAS_UNIT = 1024  # SLOPE_BIAS is in these to a pixel

# FLAGS
LESS, EQUAL, GREATER = 1, 2, 4  # which fragments pass the depth test
WRITES_DEPTH, BLENDS, DISCARDS, LINES, CULLS_BACKS = 8, 16, 32, 64, 128

# A piece is a run of one draw's triangles or lines, as a row of int64.
(
    PIECE_DRAW, INDICES, COUNT, INSTANCE,  # the address of its first index, and how many it has
    FIRST,  # where its triangles go
    END, TOP, BOTTOM,  # filled in by set-up: the end of its triangles, and the rows that they touch
    VERTICES,  # where its shaded vertices go, in bytes
    PIECE_COLUMNS,
) = range(10)  # fmt: skip

# A triangle is a row of float64. First come four planes over the pixels, each a · x + b · y + c.
# Three are its edges, positive inside. Times its SCALES, they are the far corners' weights
# over w. CORNERS are addresses among the shaded vertices.
EDGES, DEPTH_PLANE, SCALES, CORNERS, TRIANGLE_DRAW, TRIANGLE_COLUMNS = 0, 9, 12, 15, 18, 19

# A phase is a row of int64: jobs that may be done in any order, once the phase before is done.
KIND, TAKEN, DONE, GIVEN, PHASE_COLUMNS = 0, 1, 2, 3, 16
# Its kinds, each with what it is GIVEN.
SET_UP = 0  # its first piece, and their end
BANDS = 1  # the same, the target's height, and the address and pitch of each texture to clear
COMPUTE = 2  # the shader, its draw, the address of its counts of workgroups, and their size
COPY = 3  # rows, a row's bytes, and the address and pitch of the target and of the source, or 0

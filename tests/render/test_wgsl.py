"""Our WGSL compiler gives what a driver's gives, or refuses by name. It never guesses."""

import numpy as np
import pytest
import shading
from devices import on_backend
from shading import COVERING, drawn, on_both, stored

PIXEL = "let i = i32(in.clip.x) - 30; let u = u32(in.clip.y);"
HELPERS = """
fn drop() -> bool { discard; return true; }
fn third(v: vec4f) -> f32 {
    for (var n = 0u; n < 4u; n++) { if n == 2u { return v[n]; } }
    return 0.0;
}
"""


@pytest.mark.parametrize(
    "body",
    [
        "return v;",
        "return vec4f(dpdx(v.x * v.y), dpdy(v.z), in.clip.z, in.clip.x * 0.1);",
        "return vec4f(exp2(v.x), sin(v.y * 3.0), cos(v.z), atan2(v.x + 9.0, v.y));",
        "return vec4f(normalize(cross(v.xyz, v.wzx)), smoothstep(-1.0, 2.0, v.x) - length(v));",
        "var s = v; if v.x > 0.5 { s.y = 1.0; } else if v.y < 0.0 { s = -s; } return s;",
        "var s = 0.0; for (var i = 1; i < 4; i++) { s += v.x * f32(i / 2); } return vec4f(s);",
        "var n = u32(in.clip.x) % 7u; var s = 0.0;"
        "loop { s += v.z; n = n >> 1u; continuing { break if n == 0u; } } return vec4f(s);",
        "return vec4f(v.xy * mat2x2f(v.zw, v.xy), mat2x2f(v.zw, v.xy) * v.xy) * 0.1;",
        "if (i32(in.clip.x) & 3) == 1 { discard; } return v;",
        "return textureLoad(picture, vec2i(in.clip.xy * 0.09), 0);",
    ],
)
def test_a_shader_gives_what_the_driver_gives(body):
    ours, theirs = on_both(lambda: drawn(COVERING, body))
    is_derivative = "dpdx" in body  # a driver takes one for four pixels
    assert ours == pytest.approx(theirs, abs=0.12 if is_derivative else 0.002, rel=0.002)
    assert np.ptp(ours) > 0.5


@pytest.mark.parametrize(
    "body",
    [
        # Numbers as they may be written, and the types that abstract ones take.
        "let f = 9.0; /* f */ return vec4f(vec2f(2f), .5 + 1E1, f32(0xFf + 1i)) * v;",
        "var s = 0.0; if v.x > 0.0 { s = 1; } else { s = 3; } var t: f32 = 3;"
        "return vec4f(s * 0.5, t / 2, max(3, 2.0) / 2, sqrt(9));",
        "return vec4f(f32(-64 >> (u & 3u)), f32((1 << (u & 3u)) - 5), f32(abs(u)), f32(u32(v.x)));",
        "return vec4f(f32(u32(3e9 + v.x) >> 28u), (v.x + 0.001) % 7.5, f32(-7 % 4), in.clip.w);",
        "var n = u; n <<= 2u; n ^= 5u; n %= 9u; n--; var z: vec2<f32>; z[1] = v.y;"
        "return vec4<f32>(z, f32(n & 15u), third(v));",
        # A CPU traps on these divisions, even in lanes that an `if` shuts out.
        "let least = i32(0x80000000u + (u >> 9u));"
        "return vec4f(f32(90 / i), f32(90 % i), f32(90u / u), f32((least / i) >> 24u));",
        "let m = mat2x2f(1, 2, v.x, v.y); let n = (m + m) * 0.5 - m * m;"
        "return vec4f(n[0], (2.0 * n)[u & 1u]);",
        "var a = array<f32, 3>(1, 2, 3); a[u % 3u] = v.x;"
        "return vec4f(a[0], a[1] / 2, a[u & 1u], 0);",
        "if v.x > 0.0 && drop() { } if v.y > -1.0 || drop() { } return v;",
        "var s = 1.0; var n = 0u;"
        "loop { s += v.x; var s = 7.0; s = 8.0; continuing { n++; break if n > u % 3u; } }"
        "return vec4f(s);",
        "var s = 0.0; for (var n = 0; n < 3; n++) { let n = 2; s += v[n]; } return vec4f(s);",
    ],
)
def test_the_corners_of_the_language_give_what_the_driver_gives(body):
    ours, theirs = on_both(lambda: drawn(COVERING, PIXEL + body, more=HELPERS))
    assert ours == pytest.approx(theirs, abs=0.004, rel=0.002) and np.ptp(ours) > 0.5


@pytest.mark.parametrize(
    ("types", "body", "workgroup"),
    [
        (
            "struct Inner { a: vec4<f32>, b: f32 } struct Data { i: Inner, c: f32, d: vec3f }",
            "data.c = 1; data.d.y = data.i.b; data.i = Inner(vec4f(-1.0), data.d.z);",
            1,
        ),
        (
            "const N = 2; struct Data { m: mat3x3<f32>, v: array<vec3f, N>, n: array<vec3f, N> }",
            "let v = data.v; data.n = array(data.m * v[0], v[1] * data.m); data.m[1][2] = -1.0;",
            1,
        ),
        ("struct Data { v: array<f32> }", "if id.x > 40u { return; } data.v[id.x] *= 2.0;", 256),
    ],
)
def test_buffers_are_laid_out_as_the_driver_lays_them(types, body, workgroup):
    ours, theirs = on_both(lambda: stored(types, body, workgroup=workgroup))
    assert np.array_equal(ours, theirs) and not np.array_equal(ours, np.arange(64))


def test_no_index_or_type_leaves_its_buffer():
    with on_backend("Software"):
        body = "data.v[400000000] = -1.0; data.a[id.x + 400000000u] = -2.0;"
        words = stored("struct Data { a: array<f32, 2>, v: array<f32> }", body, words=4)
        assert words.tolist() == [0, -2, 2, -1]
        with pytest.raises(ValueError, match="16 bytes is bound where 400 are read"):
            stored("struct Data { a: array<f32, 100> }", "data.a[99] = 1.0;", words=4)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("return tanh(v);", "tanh is not supported"),
        ("while true { } return v;", "while is not supported"),
        ("if v.x > 0.0 { return v; } return -v;", "returning a value"),
        ("for (var n = 0; n < i32(v.x); n++) { } return v;", "count between constants"),
        ("for (var n = 0; n < 1; n--) { } return v;", "256 at most"),
        ("loop { if v.x > 0.0 { discard; } continuing { break if true; } } return v;", "discard"),
        ("loop { let d = dpdx(v); continuing { break if true; } } return v;", "in a `loop`"),
        ("return dpdx(textureSample(picture, tiling, v.xy));", "a derivative of what"),
        ("return textureSampleLevel(picture, tiling, v.xy, 0, vec2i(1));", "in place of"),
        ("return textureSample(picture, tiling, v.xy, vec2i(1));", "with 4 arguments"),
        ("var s = v; let p = &s; p.x = 1.0; return s;", "a pointer"),
        ("return vec4f(f32(i32(v.x) * 0.5));", "where a whole number must"),
        ("return w;", "w is not declared"),
    ],
)
def test_what_the_compiler_lacks_is_named(body, named):
    with on_backend("Software"), pytest.raises(SyntaxError, match=named):
        drawn(COVERING, body)


@pytest.mark.parametrize(
    ("usual", "changed", "named"),
    [
        ("@location(0) v: vec4f }", "@location(0) @interpolate(linear) v: vec4f }", "linear"),
        ("(in: Varyings)", "(in: Varyings, @builtin(front_facing) f: bool)", "front_facing"),
        ("(in: Varyings)", "(in: Varyings, @location(3) w: f32)", "what place does not give"),
        ("-> @location(0) vec4f", "-> @builtin(frag_depth) f32", "not one colour"),
        ("MORE", "var<private> p: f32;", "var<private>"),
    ],
)
def test_what_the_stages_lack_is_named(monkeypatch, usual, changed, named):
    monkeypatch.setattr(shading, "SHADER", shading.SHADER.replace(usual, changed))
    with on_backend("Software"), pytest.raises(SyntaxError, match=named):
        drawn(COVERING)

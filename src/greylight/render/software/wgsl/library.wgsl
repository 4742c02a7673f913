// WGSL's built-in functions and texture formats, in terms of `primitives.py`. Only our own compiler
// reads this, so `T` can be any type. A name that ends in a digit takes that many arguments.

const PI = 3.14159265;

fn clamp(x: T, low: T, high: T) -> T { return min(max(x, low), high); }
fn saturate(x: T) -> T { return clamp(x, 0.0, 1.0); }
fn mix(a: T, b: T, share: T) -> T { return a + (b - a) * share; }
fn inverseSqrt(x: T) -> T { return 1.0 / sqrt(x); }
fn length(v: T) -> f32 { return sqrt(dot(v, v)); }
fn normalize(v: T) -> T { return v * inverseSqrt(dot(v, v)); }
fn cross(a: vec3f, b: vec3f) -> vec3f { return a.yzx * b.zxy - a.zxy * b.yzx; }
fn faceForward(v: T, a: T, b: T) -> T { return select(-v, v, dot(a, b) < 0.0); }
fn pack2x16float(v: vec2f) -> u32 { return to_half(v.x) | (to_half(v.y) << 16u); }

fn smoothstep(low: T, high: T, x: T) -> T {
    let t = saturate((x - low) / (high - low));
    return t * t * (3.0 - 2.0 * t);
}

// These series are all good to about one part in 100,000.
fn exp2(x: T) -> T {
    let limited = clamp(x, -100.0, 126.0);
    let whole = floor(limited + 0.5);
    let t = (limited - whole) * 0.69314718;
    let part = 1.0 + t * (1.0 + t * (0.5 + t * (1.0 / 6.0 + t * (1.0 / 24.0 + t * (1.0 / 120.0)))));
    return part * bitcast<f32>((i32(whole) + 127) << 23);
}

fn sin(x: T) -> T {
    let t = (abs(fract(x * (0.5 / PI) - 0.25) - 0.5) - 0.25) * (2.0 * PI);
    let u = t * t;
    return t * (1.0 + u * (-1.0 / 6.0 + u * (1.0 / 120.0 + u * (-1.0 / 5040.0 + u * (1.0 / 362880.0)))));
}

fn cos(x: T) -> T { return sin(x + 0.5 * PI); }

fn atan2(y: T, x: T) -> T {
    let slope = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-30);
    let t = slope / (1.0 + sqrt(1.0 + slope * slope));  // half the angle, where the series is quick
    let u = t * t;
    let low = 2.0 * t * (1.0 + u * (-1.0 / 3.0 + u * (0.2 + u * (-1.0 / 7.0 + u * (1.0 / 9.0)))));
    let right = select(low, 0.5 * PI - low, abs(y) > abs(x));
    let upper = select(right, PI - right, x < 0.0);
    return select(upper, -upper, y < 0.0);
}

// A texture is its `memory`, as `resources.py` lays it out, and the fields of its `Format`.

fn bytes_of(word: u32) -> vec4f {
    return vec4f(vec4i((vec4u(word) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u)));
}

fn from_srgb(c: vec3f) -> vec3f {
    let curve = 0.0009672 + c * (0.0313622 + c * (0.5301136 + c * (0.6353608 + c * (-0.2684213 + c * 0.0706175))));  // fitted
    return select(curve, c * (1.0 / 12.92), c <= vec3f(0.04045));
}

fn decoded(t: T, words: T) -> T {
    if t.words == 4 { return words; }
    if t.depth { return bitcast<f32>(words); }
    if t.words == 2 { return from_half(words.xxyy >> vec4u(0u, 16u, 0u, 16u)); }
    let texel = bytes_of(words) * (1.0 / 255.0);
    if t.srgb { return vec4f(from_srgb(texel.rgb), texel.a); }
    return texel;
}

fn encoded(t: T, texel: T) -> T {
    if t.words == 4 { return texel; }
    if t.words == 2 { return vec2u(pack2x16float(texel.xy), pack2x16float(texel.zw)); }
    let bytes = vec4u(vec4i(saturate(texel) * 255.0 + 0.5));
    return bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u);
}

struct Level {
    start: i32,
    size: vec2i,
    pitch: i32,
}

fn level_of(t: T, level: T) -> Level {
    let row = vec4i(read_words(t.memory, 16 + level * 16, 4));
    return Level(row.x, row.yz, row.w);
}

fn textureDimensions(t: T) -> vec2u { return vec2u(level_of(t, 0).size); }

fn last_mip(t: T) -> u32 { return read_words(t.memory, 12, 1); }

fn offset_of(t: T, texel: vec2i, mip: T) -> i32 {
    let level = level_of(t, mip);
    let at = clamp(texel, vec2i(0), level.size - 1);
    return level.start + at.y * level.pitch + at.x * (4 * t.words);
}

fn textureLoad(t: T, texel: T, level: T) -> T {
    let mip = min(u32(level), last_mip(t));
    return decoded(t, read_words(t.memory, offset_of(t, vec2i(texel), mip), t.words));
}

fn textureStore(t: T, texel: T, value: T) {
    write_words(t.memory, offset_of(t, vec2i(texel), 0), encoded(t, value));
}

// The four texels round a point, as two reads of two: each row ends with its first texel again.
struct Four {
    upper: T,
    lower: T,
    part: vec2f,
}

fn four_at(t: T, sampler: T, uv: vec2f, layer: T, mip: T) -> Four {
    let level = level_of(t, mip);
    let last = level.size - 1;
    var place = clamp(uv * vec2f(level.size) - 0.5, vec2f(0.0), vec2f(last));
    if sampler.repeats { place = max(fract(uv) * vec2f(level.size) - 0.5, vec2f(-0.5)); }
    let corner = floor(place);
    var first = vec2i(corner);
    var below = min(first.y + 1, last.y);
    if sampler.repeats {
        first = select(first, last, first < vec2i(0));
        below = select(first.y + 1, 0, first.y == last.y);
    }
    let layers = vec2i(read_words(t.memory, 4, 2));  // the last, and the bytes of each
    let start = level.start + clamp(i32(layer), 0, layers.x) * layers.y + first.x * (4 * t.words);
    return Four(
        read_words(t.memory, start + first.y * level.pitch, 2 * t.words),
        read_words(t.memory, start + below * level.pitch, 2 * t.words), place - corner,
    );
}

fn across(t: T, pair: T, part: f32) -> vec4f {
    if t.words == 2 { return mix(decoded(t, pair.xy), decoded(t, pair.zw), part); }
    return mix(decoded(t, pair.x), decoded(t, pair.y), part);
}

fn blended_bytes(upper: vec2u, lower: vec2u, part: vec2f) -> vec4f {
    let above = mix(bytes_of(upper.x), bytes_of(upper.y), part.x);
    return mix(above, mix(bytes_of(lower.x), bytes_of(lower.y), part.x), part.y) * (1.0 / 255.0);
}

fn filtered(t: T, sampler: T, uv: vec2f, layer: T, mip: T) -> vec4f {
    if t.paired {
        let four = four_at(t, sampler, uv, layer >> 1, mip);
        let is_odd = (layer & 1) == 1;
        return blended_bytes(select(four.upper.xz, four.upper.yw, is_odd), select(four.lower.xz, four.lower.yw, is_odd), four.part);
    }
    let four = four_at(t, sampler, uv, layer, mip);
    if t.words == 1 && !t.srgb && !t.depth { return blended_bytes(four.upper, four.lower, four.part); }
    return mix(across(t, four.upper, four.part.x), across(t, four.lower, four.part.x), four.part.y);
}

fn at_level(t: T, sampler: T, uv: vec2f, layer: i32, level: f32) -> vec4f {
    let last = i32(last_mip(t));
    let limited = clamp(level, 0.0, f32(last));
    if sampler.blends {
        let finer = i32(limited);
        let coarse = filtered(t, sampler, uv, layer, min(finer + 1, last));
        return mix(filtered(t, sampler, uv, layer, finer), coarse, fract(limited));
    }
    return filtered(t, sampler, uv, layer, i32(limited + 0.5));
}

fn textureSampleLevel4(t: T, sampler: T, uv: vec2f, level: T) -> vec4f { return at_level(t, sampler, uv, 0, level); }
fn textureSampleLevel5(t: T, sampler: T, uv: vec2f, layer: T, level: T) -> vec4f { return at_level(t, sampler, uv, layer, level); }
fn textureSample(t: T, sampler: T, uv: vec2f) -> vec4f { return textureSampleGrad(t, sampler, uv, 0, dpdx(uv), dpdy(uv)); }

fn textureSampleGrad(t: T, sampler: T, uv: vec2f, layer: T, right: vec2f, down: vec2f) -> vec4f {
    let size = vec2f(level_of(t, 0).size);
    let squared = max(dot(right * size, right * size), dot(down * size, down * size));
    // A float's bits are its logarithm, to within a twelfth of a step.
    return at_level(t, sampler, uv, layer, f32(bitcast<i32>(squared) - (127 << 23)) * (0.5 / 8388608.0));
}

// The only comparison is greater-equal.
fn textureSampleCompareLevel(t: T, sampler: T, uv: vec2f, depth: f32) -> f32 {
    let four = four_at(t, sampler, uv, 0, 0);
    let passed = vec4f(vec4f(depth) >= bitcast<vec4f>(vec4u(four.upper, four.lower)));
    let rows = mix(passed.xz, passed.yw, four.part.x);
    return mix(rows.x, rows.y, four.part.y);
}

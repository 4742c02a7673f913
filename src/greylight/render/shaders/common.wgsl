// What every pass shares: the view, and how a surface is packed into one G-buffer texel.
// Positions are relative to the eye, so precision does not depend on where the level stands.

const PI = 3.14159265;
const NEAR_M = 0.02;
const PLAYER_CLASS = 10u;

// Filled by `view.py`, field by field. Spare lanes are named in the comments.
struct View {
    eye: vec4f,            // w: exposure
    right: vec4f,          // w: half the picture's width, one metre ahead
    up: vec4f,             // w: half its height
    forward: vec4f,        // w: pixels across one light hint
    size: vec4f,           // width, height, and their inverses
    to_sun: vec4f,         // w: the level's own exposure, for protected pixels
    sun_lux: vec4f,        // w: the constant ambient
    plain_sun_lux: vec4f,  // the sun before any style; w: bloom strength
    zenith: vec4f,
    horizon: vec4f,        // w: the share of the sky under cloud
    fog: vec4f,            // w: density per metre
    grid_least: vec4f,     // w: cells per metre
    grid_counts: vec4f,
    atlas: vec4f,          // a lamp's shadow tile in uv, its side in texels, tiles in a row
    sun_across: vec4f,     // w: shadow depth per metre towards the sun
    sun_along: vec4f,      // w: shadow depth at the eye
    cascades: array<vec4f, 3>,  // centre from the eye, 1 / half extent, 1 / how many there are
    tint: vec4f,           // w: saturation
    shadows: vec4f,        // w: contrast
}

@group(0) @binding(0) var<uniform> view: View;

struct Surface {
    depth: f32,    // metres along the view axis; 0 for sky
    normal: vec3f, // with bumps
    plane: vec3f,  // without them
    albedo: vec3f,
    roughness: f32,
    metallic: f32,
}

// The ray through a pixel, one metre deep.
fn pixel_ray(pixel: vec2f) -> vec3f {
    let ndc = pixel * view.size.zw * 2.0 - 1.0;
    return view.forward.xyz + view.right.xyz * (ndc.x * view.right.w) - view.up.xyz * (ndc.y * view.up.w);
}

// Depth runs from 1 at the near plane to 0 at infinity, which suits floating point.
fn project(position: vec3f) -> vec4f {
    let across = dot(position, view.right.xyz) / view.right.w;
    return vec4f(across, dot(position, view.up.xyz) / view.up.w, NEAR_M, dot(position, view.forward.xyz));
}

fn bits(word: u32, first: u32, count: u32) -> f32 {
    return f32(i32((word >> first) & ((1u << count) - 1u)));
}

fn unit_bits(word: u32, first: u32, count: u32) -> f32 {
    return bits(word, first, count) * (1.0 / f32((1u << count) - 1u));
}

fn to_bits(value: f32, count: u32) -> u32 {
    return u32(i32(saturate(value) * f32((1u << count) - 1u) + 0.5));
}

// Octahedral, on an odd number of steps so that the axes come back exactly.
fn pack_direction(direction: vec3f, count: u32) -> u32 {
    let n = direction / (abs(direction.x) + abs(direction.y) + abs(direction.z));
    let folded = (1.0 - abs(n.zx)) * select(vec2f(-1.0), vec2f(1.0), n.xz >= vec2f(0.0));
    let half = f32((1u << (count - 1u)) - 1u);
    let steps = vec2u(vec2i(select(folded, n.xz, n.y >= 0.0) * half + half + 0.5));
    let mask = (1u << count) - 1u;  // or a NaN would spill into the next field
    return (steps.x & mask) | ((steps.y & mask) << count);
}

fn unpack_direction(word: u32, count: u32) -> vec3f {
    let half = f32((1u << (count - 1u)) - 1u);
    let flat = (vec2f(bits(word, 0u, count), bits(word, count, count)) - half) * (1.0 / half);
    let y = 1.0 - abs(flat.x) - abs(flat.y);
    let fold = vec2f(max(-y, 0.0));
    let xz = flat + select(fold, -fold, flat >= vec2f(0.0));
    let direction = vec3f(xz.x, y, xz.y);
    return direction * inverseSqrt(dot(direction, direction));
}

// One 128-bit texel, because a software rasteriser pays by the fetch. `texels.py` reads the same.
//   x: id's high 8, depth 24     y: normal 22, metallic 5, class 5
//   z: sqrt(albedo) 24, roughness 8     w: plane 20, id's low 12
fn pack_surface(surface: Surface, id: u32, kind: u32) -> vec4u {
    let root = sqrt(surface.albedo);
    return vec4u(
        ((bitcast<u32>(surface.depth) + 128u) & ~255u) | (id >> 12u),
        pack_direction(surface.normal, 11u) | (to_bits(surface.metallic, 5u) << 22u) | (kind << 27u),
        to_bits(root.r, 8u) | (to_bits(root.g, 8u) << 8u) | (to_bits(root.b, 8u) << 16u)
            | (to_bits(surface.roughness, 8u) << 24u),
        pack_direction(surface.plane, 10u) | (id << 20u),
    );
}

fn unpack_surface(texel: vec4u) -> Surface {
    let root = vec3f(unit_bits(texel.z, 0u, 8u), unit_bits(texel.z, 8u, 8u), unit_bits(texel.z, 16u, 8u));
    return Surface(
        bitcast<f32>(texel.x & ~255u), unpack_direction(texel.y, 11u), unpack_direction(texel.w, 10u),
        root * root, unit_bits(texel.z, 24u, 8u), unit_bits(texel.y, 22u, 5u),
    );
}

fn id_of(texel: vec4u) -> u32 {
    return (texel.w >> 20u) | ((texel.x & 255u) << 12u);
}

// Nine bits a channel under one exponent.
fn pack_light(light: vec3f) -> u32 {
    let most = clamp(max(max(light.r, light.g), light.b), 2e-5, 30000.0);
    let exponent = (bitcast<u32>(most) >> 23u) - 111u;
    let steps = vec3u(vec3i(clamp(light * bitcast<f32>((151u - exponent) << 23u) + 0.5, vec3f(0.0), vec3f(511.0))));
    return steps.r | (steps.g << 9u) | (steps.b << 18u) | (exponent << 27u);
}

fn unpack_light(word: u32) -> vec3f {
    let step = bitcast<f32>(((word >> 27u) + 103u) << 23u);
    return vec3f(bits(word, 0u, 9u), bits(word, 9u, 9u), bits(word, 18u, 9u)) * step;
}

@vertex
fn whole_screen(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

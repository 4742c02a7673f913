// The G-buffer pass. Reads the mesh and its colour texture; writes one texel.
// Switches: TEXTURED, CUT_OUT.

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var picture_sampler: sampler;

struct Varyings {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
    @location(4) @interpolate(flat) finish: vec3u,
}

// `finish` is bytes of roughness and metallic; of whether it is liquid, a spare, cutoff and class; and the id.
fn placed(position: vec3f, normal: vec3f, uv: vec2f, color: vec4f, finish: vec3u, shift: vec4f) -> Varyings {
    let from_eye = position + (shift.xyz - view.eye.xyz);
    return Varyings(project(from_eye), position, normal, color, uv, finish);
}

@vertex
fn place(
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f,
    @location(3) color: vec4f, @location(4) finish: vec3u, @location(6) shift: vec4f,
) -> Varyings {
    return placed(position, normal, uv, color, finish, shift);
}

fn own_texel(in: Varyings) -> vec4f {
    if TEXTURED {
        return textureSample(picture, picture_sampler, in.uv);
    }
    return vec4f(1.0);
}

fn bare_surface(in: Varyings, albedo: vec3f) -> Surface {
    // Every surface has two sides: turn the normal to the one that the camera is on.
    let facing = cross(dpdy(in.position), dpdx(in.position));
    let side = select(-1.0, 1.0, dot(facing, in.normal) >= 0.0);
    let normal = in.normal * (side * inverseSqrt(max(dot(in.normal, in.normal), 1e-12)));
    // A triangle of no area can still cover a pixel, with NaN for all that is interpolated.
    let depth = NEAR_M / select(1e-6, in.clip.z, in.clip.z > 0.0);
    return Surface(depth, normal, normal, albedo, unit_bits(in.finish.x, 0u, 8u), unit_bits(in.finish.x, 8u, 8u));
}

fn is_hole(in: Varyings, alpha: f32) -> bool {
    return CUT_OUT && alpha < unit_bits(in.finish.y, 16u, 8u);
}

@fragment
fn describe(in: Varyings) -> @location(0) vec4u {
    let color = in.color * own_texel(in);
    let surface = bare_surface(in, color.rgb);
    if is_hole(in, color.a) {
        discard;
    }
    return pack_surface(surface, in.finish.z, in.finish.y >> 24u);
}

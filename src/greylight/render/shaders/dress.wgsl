// The G-buffer pass for dressed surfaces. Also reads the cloths and the weathering, both keyed to
// where a point is on the level at rest. Without CLOTHED, only the weathering.

@group(2) @binding(0) var cloths: texture_2d_array<f32>;      // two layers each: see `cloth.py`
@group(2) @binding(1) var weathering: texture_2d_array<f32>;  // ground, grime, edge, patch
@group(2) @binding(2) var tiling: sampler;

const PATCHY_METAL = 256u;
const SHUFFLES = 512u;
const COVERED = 1024u;
const MIDDLE = 128.0 / 255.0;
const STEEPEST = 2.0;
const EDGE_M = 0.25;
const WORN_M = 0.035;  // how far wear reaches in from an edge
const MEAN_GRIME = 80.0 / 255.0;
const DIRT = vec3f(0.83, 0.87, 0.92);  // the share of each channel that thick grime takes
const WATER_ROUGHNESS = 0.07;
const SHARPER = 0.55;  // floors are seen at a slant, and blending two mip levels costs double

struct Dress {
    @location(5) @interpolate(flat) across: vec3f,  // tiles for each metre
    @location(6) @interpolate(flat) upward: vec3f,
    @location(7) chart: vec2f,
    @location(8) @interpolate(flat) words: vec2u,  // bump, grime, wear, wet; first layer, flags, the weathering's layer
}

struct Dressed {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
    @location(4) @interpolate(flat) finish: vec3u,
    @location(5) @interpolate(flat) across: vec3f,
    @location(6) @interpolate(flat) upward: vec3f,
    @location(7) chart: vec2f,
    @location(8) @interpolate(flat) words: vec2u,
}

@vertex
fn place_dressed(
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f,
    @location(3) color: vec4f, @location(4) finish: vec3u, @location(6) shift: vec4f,
    @location(7) across: vec3f, @location(8) upward: vec3f, @location(9) chart: vec2f, @location(10) words: vec2u,
) -> Dressed {
    let bare = placed(position, normal, uv, color, finish, shift);
    return Dressed(bare.clip, position, normal, color, uv, bare.finish, across, upward, chart, words);
}

fn flagged(dress: Dress, flag: u32) -> bool {
    return (dress.words.y & flag) != 0u;
}

struct Clothed {
    surface: Surface,
    tilt: vec3f,  // to take from the normal
    height: f32,  // about 0, and within a half of it
}

// No repeat shows: a cloth with joints changes to its other tinting in patches, and one without is
// shifted in them.
fn clothe(bare: Surface, position: vec3f, dress: Dress, patches: f32) -> Clothed {
    let place = vec2f(dot(position, dress.across), -dot(position, dress.upward));
    let shuffles = flagged(dress, SHUFFLES);
    let uv = place + select(0.0, floor(patches * 2.99), shuffles) * vec2f(0.37, 0.61);
    let layer = dress.words.y & 254u;  // plainly even, so that a software device reads both at once
    let right = dpdx(place) * SHARPER;
    let down = dpdy(place) * SHARPER;
    let colour = textureSampleGrad(cloths, tiling, uv, layer, right, down);
    let relief = textureSampleGrad(cloths, tiling, uv, layer | 1u, right, down) - MIDDLE;

    var surface = bare;
    let other = select(saturate(patches * 8.0 - 3.5), 0.0, shuffles) * relief.a;
    let root = colour.rgb * (1.0 + other * (2.0 + 2.0 * other));
    surface.albedo *= root * root;
    surface.roughness = saturate(bare.roughness + colour.a - MIDDLE);
    let patchy = flagged(dress, PATCHY_METAL);
    surface.metallic = select(bare.metallic, relief.b + MIDDLE, patchy);
    let steepness = unit_bits(dress.words.x, 0u, 8u) * (8.0 * STEEPEST) * inverseSqrt(dot(dress.across, dress.across));
    let tilt = (dress.across * relief.r + dress.upward * relief.g) * steepness;
    return Clothed(surface, tilt, select(relief.b, 0.0, patchy));
}

// Dirt and water fill the relief from below, and wear takes it from above.
fn weather(clothed: Clothed, dress: Dress, stain: vec4f) -> Surface {
    var surface = clothed.surface;
    let height = clothed.height;
    let wet = unit_bits(dress.words.x, 24u, 8u);
    let water = select(0.0, saturate((wet - stain.r - height * 0.16) * 14.0), surface.plane.y > 0.9 && wet > 0.0);
    let from_edge_m = (stain.b - MIDDLE) * (2.0 * EDGE_M);
    let worn = unit_bits(dress.words.x, 16u, 8u) * saturate(1.5 - 2.0 * stain.g + 1.5 * height - from_edge_m / WORN_M);
    let grime = stain.g - MEAN_GRIME;
    let dirt = min(unit_bits(dress.words.x, 8u, 8u) * (grime * 1.9 - max(grime, 0.0) * height * 2.5) * (1.0 - worn), 1.0);

    // With no bump the normal is kept to the bit, as protected pixels need.
    let tilted = normalize(surface.normal - clothed.tilt * (1.0 - 0.96 * water));
    surface.normal = select(surface.normal, tilted, (dress.words.x & 255u) != 0u);
    let grey = dot(surface.albedo, vec3f(0.33));
    let scuffed = mix(surface.albedo, surface.albedo + grey * 0.9 + 0.04, worn);
    surface.albedo = min(scuffed * (1.0 - DIRT * dirt) * (1.0 - 0.35 * water), vec3f(1.0));
    let damp = surface.roughness * (1.0 - min(wet * 2.0, 1.0) * (0.45 - 0.3 * dirt));
    surface.roughness = mix(mix(damp, 1.0, max(dirt, 0.0) * 0.35), WATER_ROUGHNESS, water);
    return surface;
}

fn dressed_surface(in: Varyings, dress: Dress) -> Surface {
    let color = in.color * select(own_texel(in), vec4f(1.0), flagged(dress, COVERED));
    let stain = textureSampleLevel(weathering, tiling, dress.chart, dress.words.y >> 16u, 0.0);
    var clothed = Clothed(bare_surface(in, color.rgb), vec3f(0.0), 0.0);
    if CLOTHED {
        clothed = clothe(clothed.surface, in.position, dress, stain.a);
    }
    if is_hole(in, color.a) {
        discard;
    }
    return weather(clothed, dress, stain);
}

@fragment
fn describe_dressed(in: Varyings, dress: Dress) -> @location(0) vec4u {
    return pack_surface(dressed_surface(in, dress), in.finish.z, in.finish.y >> 24u);
}

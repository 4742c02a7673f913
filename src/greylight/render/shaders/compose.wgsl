// The lit picture. `compose` reads the G-buffer and the shaded quarter of it, and writes every pixel's
// radiance, with an alpha of 0 (protected pixels get 1 later). It lists the blocks of four that their
// samples cannot speak for, and `mend` shades those exactly.

struct Doubts {
    count: atomic<u32>,
    blocks: array<u32>,  // x, and y above it
}

@group(1) @binding(0) var lit: texture_storage_2d<rgba16float, write>;
@group(1) @binding(1) var<storage, read_write> doubts: Doubts;
@group(2) @binding(0) var<storage, read_write> mend_groups: array<u32, 3>;

const LEAST_TRUST = 0.1;
const MOST_CONTRAST = 0.25;  // between samples, beyond which a shadow's edge runs through the block
const MEND_GROUP = 64u;

fn with_sky(surface: Surface, radiance: vec3f, sky: vec3f) -> vec4f {
    return vec4f(select(sky, radiance, surface.depth > 0.0), 0.0);
}

fn sky_along(ray: vec3f) -> vec3f {
    return mix(view.horizon.rgb, view.zenith.rgb, max(ray.y * inverseSqrt(dot(ray, ray)), 0.0));
}

fn mixed(square: Square, weights: vec4f) -> Shading {
    var shading = Shading(mixed_light(square.mattes, weights), vec3f(0.0), vec3f(0.0));
    if GLOSSY || FOGGY {
        shading.gloss = mixed_light(square.glosses, weights);
    }
    if DETAILED {
        let leans = square.leans;
        let steps = vec3f(dot(bits4(leans, 0u, 10u), weights), dot(bits4(leans, 10u, 10u), weights), dot(bits4(leans, 20u, 10u), weights));
        shading.lean = (steps - 511.0) * (MOST_LEAN / 511.0);
    }
    return shading;
}

struct Block {
    corner: vec2i,
    last: vec2i,  // of the picture
    square: Square,
    ray: vec3f,
    steps: mat2x3f,
    sky: vec3f,
}

// Write a pixel that lies between the samples flagged in `near`, and say whether that is doubtful.
fn compose_between(block: Block, offset: vec2i, near: vec4f) -> bool {
    let pixel = block.corner + offset;
    let texel = textureLoad(gbuffer, pixel, 0);
    let surface = unpack_surface(texel);
    let part = vec2f(offset) * 0.5;
    let trusted = near * trust(block.square, surface, block.ray + block.steps * part, part, block.steps);
    let weights = normalised(trusted);
    let shading = mixed(block.square, weights);
    if all(pixel <= block.last) {
        textureStore(lit, pixel, with_sky(surface, radiance_of(surface, shading), block.sky));
    }
    let mattes = block.square.mattes;
    let sums = (bits4(mattes, 0u, 9u) + bits4(mattes, 9u, 9u) + bits4(mattes, 18u, 9u)) * light_steps(mattes);
    let sum = dot(sums, weights);
    let stays = surface.depth > 0.0 && texel.y >> 27u != PLAYER_CLASS;  // a player is lit again anyway
    return stays && (dot(trusted, vec4f(1.0)) < LEAST_TRUST || dot(abs(sums - sum), weights) > MOST_CONTRAST * sum);
}

// One invocation to a block, so that its four samples are fetched and unpacked once.
@compute @workgroup_size(16, 4)
fn compose(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    let last = vec2i(view.size.xy) - 1;
    if any(at * 2 > last) {
        return;
    }
    let ray = pixel_ray(vec2f(at * 2) + 0.5);
    let block = Block(at * 2, last, load_square(at, min(at + 1, last >> vec2u(1u))), ray, ray_steps(2.0), sky_along(ray));
    let sampled = unpack_surface(textureLoad(gbuffer, block.corner, 0));
    let own = mixed(block.square, vec4f(1.0, 0.0, 0.0, 0.0));
    textureStore(lit, block.corner, with_sky(sampled, radiance_of(sampled, own), block.sky));
    let right = compose_between(block, vec2i(1, 0), vec4f(1.0, 1.0, 0.0, 0.0));
    let below = compose_between(block, vec2i(0, 1), vec4f(1.0, 0.0, 1.0, 0.0));
    let across = compose_between(block, vec2i(1, 1), vec4f(1.0));
    if right | below | across {
        doubts.blocks[atomicAdd(&doubts.count, 1u)] = id.x | (id.y << 16u);
    }
}

@compute @workgroup_size(1)
fn count_doubts() {
    mend_groups = array(min((3u * atomicLoad(&doubts.count) + MEND_GROUP - 1u) / MEND_GROUP, 65535u), 1u, 1u);
}

// Three invocations to a doubtful block: its first pixel is already exact.
@compute @workgroup_size(MEND_GROUP)
fn mend(@builtin(global_invocation_id) id: vec3u) {
    let index = id.x / 3u;
    let offset = id.x - index * 3u + 1u;
    let entry = doubts.blocks[index];
    let pixel = vec2i(vec2u(entry & 0xffffu, entry >> 16u) * 2u + vec2u(offset & 1u, offset >> 1u));
    let surface = unpack_surface(textureLoad(gbuffer, pixel, 0));
    if index < atomicLoad(&doubts.count) && all(pixel < vec2i(view.size.xy)) && surface.depth > 0.0 {
        textureStore(lit, pixel, vec4f(radiance_of(surface, shade_pixel(vec2f(pixel) + 0.5, surface)), 0.0));
    }
}
